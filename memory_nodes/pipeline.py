"""The path of a frame. Owns the order of the steps and the transactions."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import separation
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.scene import Scene
from memory_nodes.history.album import Album
from memory_nodes.history.clock import Clock, fingerprint
from memory_nodes.mapping.alignment import Placed, Tracker
from memory_nodes.mapping.comparison import compare
from memory_nodes.mapping.trust import is_elsewhere
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import MapChange, VoxelMap
from memory_nodes.perception.attention import Attention, Reason
from memory_nodes.perception.perceiver import Eyes
from memory_nodes.perception.upright import turned, turns_to_upright
from memory_nodes.records import SECOND, Frame
from memory_nodes.settings import Settings
from memory_nodes.store import blocks
from memory_nodes.store.database import Database
from memory_nodes.store.visits import Visit

_COMMIT_EVERY_S = 0.5
_CHECK_EVERY = 0.19 * SECOND
_CHECK_AFTER = (0.3, np.radians(12))


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one frame."""

    dropped: str | None = None
    """Why the frame was not used, if it was not."""
    change: MapChange | None = None
    looked: Reason | None = None
    """Why the detector ran, if it did."""
    clock_offset: int = 0
    """What was added to the stamp to keep history in order."""


@dataclass(eq=False)
class _Camera:
    visit: Visit
    tracker: Tracker
    attention: Attention
    checked: tuple[int, Array] | None = None
    turns: int = 0

    def is_due(self, frame: Frame) -> bool:
        """Every frame is aligned and mapped; things are checked about five times a second, or more often in haste."""
        if self.checked is None or frame.stamp - self.checked[0] >= _CHECK_EVERY:
            return True
        return bool(np.greater(separation(self.checked[1], frame.world_from_camera), _CHECK_AFTER).any())


class Pipeline:
    """Takes frames into one memory file."""

    def __init__(self, db: Database, settings: Settings, eyes: Eyes | None) -> None:
        self._db, self._eyes, self._range_m = db, eyes, settings.range_m
        voxel_m = db.settle("voxel_m", settings.voxel_m)
        if voxel_m != settings.voxel_m and "voxel_m" in settings.model_fields_set:
            raise InputError(f"The memory has voxels of {voxel_m} m. Build another one for {settings.voxel_m} m.")
        self.voxels = VoxelMap.read(db, settings)
        self._clock, self._album, self._ledger = Clock(db), Album(db), Ledger(db)
        self._scene = Scene(self._ledger, self._album.index, settings.range_m)
        self._cameras: dict[str, _Camera] = {}
        self._committed, self._now = time.monotonic(), 0
        self._vouched = False

    def observe(self, given: Frame) -> Outcome:
        """Take in one frame."""
        given = self._levelled(given)
        content = fingerprint(given)
        visit = self._clock.admit(given, content)
        if isinstance(visit, str):
            return Outcome(dropped=visit)
        camera = self._camera(visit)
        camera.turns = turns_to_upright(given.world_from_camera, camera.turns)
        frame = replace(turned(given, camera.turns), stamp=visit.ended)
        view = View.of(frame)

        poses = camera.tracker.place(frame, view)
        if isinstance(poses, str):
            return Outcome(dropped=poses)
        frame, placed, self._now = replace(frame, world_from_camera=poses[0]), poses[1], frame.stamp
        self._clock.record(given, content, visit)
        change = self.voxels.integrate(frame)
        looked = None
        if camera.is_due(frame):
            camera.checked = frame.stamp, frame.world_from_camera
            looked = self._attend(camera, frame, content, view, placed)
        if time.monotonic() - self._committed >= _COMMIT_EVERY_S:
            self.commit()
        return Outcome(None, change, looked, visit.clock_offset)

    def _attend(self, camera: _Camera, frame: Frame, content: int, view: View, placed: Placed) -> Reason | None:
        """Check what is known, look if it pays, and revise what changed."""
        doubts = self._scene.check(frame, placed)
        references = [k for k in self._album.index.like(view, frame.world_from_camera) if k.looked or not self._eyes]
        comparison = compare(view, placed.world_from_camera, self._album.index, references, self._range_m)
        self._album.hold(comparison, frame.stamp)
        better_view = self._scene.has_better_view(frame)
        reason = camera.attention.reason(frame.stamp, view, comparison, doubts, better_view)
        if reason:
            anchor = self._album.anchor(frame, content, camera.visit.id)
            look = self._eyes.look(frame) if self._eyes else None
            matches = self._scene.identify(anchor, look.sightings, placed.slack_m) if look else []
            kept = reason != "stale" or any(stay is None for _, stay in matches)
            if kept:
                self._album.keep(anchor, view, (self._eyes.model, look.embedding) if self._eyes and look else None)
                self.voxels.credit(int(anchor.id, 16))
            else:
                self._album.hold(comparison, frame.stamp, looked=True)
            if look:
                self._scene.revise(anchor, matches, placed.slack_m, kept)
        self._scene.link_moves(frame.stamp)
        self._ledger.save()
        return reason if self._eyes else None

    def vouch_for(self, sample: Sequence[Frame]) -> bool:
        """Whether frames from all over a recording fit the map. If so, its visits need not wait for agreement."""
        self._vouched = not is_elsewhere([self._levelled(frame) for frame in sample], self._album.index)
        return self._vouched

    def commit(self, finished: bool = False) -> None:
        """Make map, graph and the record of known frames durable together. When `finished`, nothing is held back."""
        if finished:
            self._scene.link_moves(self._now, now=True)
            self._vouched = False
        self._ledger.save()
        self._album.save()
        blocks.write(self._db, *self.voxels.unsaved(everything=finished))
        self._db.commit()
        self._committed = time.monotonic()

    @cached_property
    def _world_from_source(self) -> Array:
        return np.array(self._db.settle("world_from_source", np.eye(4).tolist()))

    def _levelled(self, frame: Frame) -> Frame:
        return replace(frame, world_from_camera=self._world_from_source @ frame.world_from_camera)

    def _camera(self, visit: Visit) -> _Camera:
        camera = self._cameras.get(visit.camera)
        if camera is None or camera.visit is not visit:
            self._scene.link_moves(self._now, now=True)
            tracker = Tracker(self._album.index, visit.started, self._vouched or not self._album.index.all)
            camera = _Camera(visit, tracker, Attention(visit.started))
            self._cameras[visit.camera] = camera
        return camera
