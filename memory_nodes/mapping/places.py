"""Which keyframes may show the place of a view that has no pose."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import are_within
from memory_nodes.mapping.corners import Corners
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.views import View
from memory_nodes.records import Keyframe
from memory_nodes.store import keyframes, previews
from memory_nodes.store.database import Database

_SHORTLIST = 200
_BY_CORNERS, _BY_COLOURS = 9, 3
_ONE_PLACE, _MOST_OF_A_PLACE = (1.0, np.radians(30)), 3
"""A place that was seen often must not crowd out its look-alikes, or they would go unnoticed."""
_CACHED = 4096
"""Keyframes whose codes are kept, at up to 16 kB each."""
_BINS = 8


def corners_of(view: View) -> Corners:
    """Corners that are found again from nearer, further, and in dim light."""
    return Corners.of(view, count=500, levels=4, contrast=7)


class Places:
    """The current keyframes of a file. All are ranked by their colours, and only the best by their corners."""

    def __init__(self, db: Database) -> None:
        self._db, self._rollbacks = db, db.rollbacks
        self._palettes: dict[str, Array] = {}
        self._codes = lru_cache(_CACHED)(lambda key: corners_of(self.index.view(self.index.by_id[key])).codes)
        self._load([])

    def catch_up(self) -> None:
        """Take in what was written, or rolled back, since the last call."""
        if self._rollbacks != self._db.rollbacks:
            self._rollbacks = self._db.rollbacks
            self._codes.cache_clear()
            self._load([])
        if previews.current_ids(self._db) != self._palettes.keys():
            self._load([keyframe for keyframe in keyframes.read(self._db) if keyframe.superseded is None])

    def like(self, view: View, corners: Corners) -> list[Keyframe]:
        """The dozen keyframes that are most worth fitting the view to, whichever way up it is."""
        height, width = view.picture.shape[:2]
        palette = _palette(cv2.resize(view.picture, (width // 8, height // 8), interpolation=cv2.INTER_AREA))
        order = np.argsort(-(self._table @ palette), kind="stable")
        shortlist = [self.index.all[i] for i in order[:_SHORTLIST]]
        ours = corners.codes.view(np.uint64)
        ranked = sorted(shortlist, key=lambda k: -_shared(ours, self._codes(k.anchor.id).view(np.uint64)))
        return list(dict.fromkeys(_varied(ranked, _BY_CORNERS) + _varied(shortlist, _BY_COLOURS)))

    def _load(self, current: list[Keyframe]) -> None:
        db, known = self._db, self._palettes
        ids = [keyframe.anchor.id for keyframe in current]
        self._palettes = {key: known[key] if key in known else _palette(previews.read_preview(db, key)) for key in ids}
        self._table = np.array(list(self._palettes.values())).reshape(-1, _BINS**3)
        self.index = Keyframes(lambda keyframe: keyframes.read_picture(db, keyframe.anchor.id), current)


def _varied(ranked: Iterable[Keyframe], count: int) -> list[Keyframe]:
    chosen: list[Keyframe] = []
    for keyframe in ranked:
        pose = keyframe.anchor.world_from_camera
        if sum(are_within(pose, other.anchor.world_from_camera, _ONE_PLACE) for other in chosen) < _MOST_OF_A_PLACE:
            chosen.append(keyframe)
        if len(chosen) == count:
            break
    return chosen


def _palette(picture: Array) -> Array:
    """A unit vector: the roots of a histogram of brightness and hue, each relative to the picture's mean."""
    tones = np.log(picture.reshape(-1, 3).astype(np.float32) + 10)
    axes = np.array([[1, 1, 1], [12, -12, 0], [6, 6, -12]], np.float32)
    bins = np.clip((tones - tones.mean(axis=0)) @ axes.T + _BINS / 2, 0, _BINS - 1).astype(int)
    counts = np.bincount(bins @ (_BINS**2, _BINS, 1), minlength=_BINS**3)
    return np.sqrt(counts / len(bins), dtype=np.float32)


@njit(cache=True, nogil=True)
def _shared(ours: Array, theirs: Array) -> int:
    """How many of our codes (n, 4) have one among theirs that is near, and clearly nearer than the next."""
    count = 0
    for i in range(len(ours)):
        best = second = 256
        for j in range(len(theirs)):
            distance = 0
            for word in range(4):
                distance += _bits(ours[i, word] ^ theirs[j, word])
            best, second = min(best, distance), min(second, max(best, distance))
        count += best < 64 and best < 0.8 * second
    return count


@njit(cache=True, nogil=True)
def _bits(word: np.uint64) -> int:
    """The number of set bits. The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
