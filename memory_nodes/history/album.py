"""Keeping keyframes, and noting how long what they show stays true."""

import hashlib
import itertools

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.comparison import Comparison
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.views import View
from memory_nodes.records import SECOND, TILES, Anchor, Frame, Keyframe
from memory_nodes.store import keyframes
from memory_nodes.store.database import Database

_ONE_PASS = 10 * SECOND


class Album:
    """The keyframes of a memory that is being written."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.index = Keyframes(lambda keyframe: keyframes.read_picture(db, keyframe.anchor.id), keyframes.read(db))
        self._unsaved: dict[Keyframe, None] = {}

    def anchor(self, frame: Frame, content: int, visit: int) -> Anchor:
        """An anchor for a frame. Its id comes from time and content, so it does not collide with another robot's."""
        seeds = (f"{frame.stamp} {content} {salt}".encode() for salt in itertools.count())
        ids = (hashlib.blake2b(seed, digest_size=6).hexdigest() for seed in seeds)
        free = next(anchor_id for anchor_id in ids if not keyframes.has_anchor(self._db, anchor_id))
        return Anchor(free, frame.stamp, visit, frame.camera, frame.intrinsics, frame.world_from_camera)

    def snap(self, anchor: Anchor, view: View) -> str:
        """Store a picture that later frames are not compared with, and give its id."""
        keyframes.add_anchor(self._db, anchor)
        keyframes.add_picture(self._db, anchor.id, view.picture, view.depth)
        return anchor.id

    def keep(self, anchor: Anchor, view: View) -> Keyframe:
        """Store a keyframe."""
        self.snap(anchor, view)
        keyframe = Keyframe(anchor, None, np.full((TILES, TILES), anchor.stamp))
        self._unsaved |= dict.fromkeys([keyframe, *self.index.add(keyframe)])
        return keyframe

    def retouch(self, anchor: Anchor, view: View) -> None:
        """Store another picture for a keyframe."""
        keyframes.replace_picture(self._db, anchor.id, view.picture, view.depth)
        self.index.view.cache_clear()

    def looked_at(self, keyframe: Keyframe, stamp: int, embedding: Array | None = None) -> None:
        """The detector has seen the keyframe, whose picture has this embedding; or else the same view again."""
        keyframe.looked, self._unsaved[keyframe] = stamp, None
        if embedding is not None:
            keyframes.add_embedding(self._db, keyframe.anchor.id, embedding)

    def hold(self, comparison: Comparison, stamp: int) -> None:
        """The nearest keyframe's unchanged tiles still hold."""
        if keyframe := comparison.nearest:
            began, ended = keyframe.compared
            if stamp - ended > _ONE_PASS:
                keyframe.held_on_last_pass, began = keyframe.held.copy(), stamp
            keyframe.compared = began, stamp
            keyframe.held[comparison.unchanged] = stamp
            self._unsaved[keyframe] = None

    def save(self) -> None:
        """Write what changed."""
        keyframes.write(self._db, self._unsaved)
        self._unsaved = {}
