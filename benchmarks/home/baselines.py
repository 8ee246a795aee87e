"""Three other kinds of memory, written from their papers.

They get the product's detections, and score names and pictures as it does, so only the memory differs.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np
from scipy.spatial import cKDTree

from benchmarks.home.differences import Differences, Item
from benchmarks.home.systems import Reply
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.history.events import Event
from memory_nodes.models.interfaces import ReadingEncoder
from memory_nodes.perception.perceiver import Look
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.query.likeness import Likeness, portrait_of
from memory_nodes.query.meaning import Lexicon, Meaning
from memory_nodes.records import END_OF_TIME, Frame, Position

_LEAST_STRENGTH = 0.75
_AS_GOOD = 1.0
"""Of candidates whose odds are this close to the best, the one seen last is taken."""
_VOXEL_M = 0.05


@dataclass(eq=False)
class _Found:
    """A detection in the world, or several that were fused."""

    points: Array
    votes: dict[str, float]
    embedding: Array
    palette: Array
    stamps: list[int]

    def item(self) -> Item:
        x, y, z = np.percentile(self.points, [5, 95], axis=0).mean(axis=0).tolist()
        return Item((x, y, z), self.embedding, min(self.stamps), max(self.stamps))


@dataclass(eq=False)
class _Keyframe:
    stamp: int
    embedding: Array
    found: list[_Found]


class Baseline:
    """Its events are the differences between what it holds at the ends of patrols."""

    def __init__(self, encoder: ReadingEncoder) -> None:
        self._encoder, self._differences = encoder, Differences()
        self._lexicon = Lexicon(vocabulary(), encoder)
        self._meaning: Callable[[str], Meaning] = lru_cache(None)(partial(Meaning, lexicon=self._lexicon))
        self._keyframes: list[_Keyframe] = []

    def observe(self, frame: Frame, look: Look) -> None:
        """Take in a frame that the detector saw."""
        sure = (s for s in look.sightings if s.role != "animate" and s.strength >= _LEAST_STRENGTH)
        found = [
            _Found(apply(frame.world_from_camera, s.points), s.votes, s.embedding, s.palette, [frame.stamp])
            for s in sure
        ]
        self._keyframes.append(_Keyframe(frame.stamp, look.embedding, found))
        self._add(frame, found)

    def end_patrol(self, started: int, ended: int) -> None:
        """Take stock. What one look alone found is left out, as ConceptGraphs does."""
        self._differences.update([f.item() for f in self._stock(started) if len(f.stamps) > 1], ended)

    def locate(self, name: str, picture: Array | None, at: int | None) -> Reply:
        """Where a thing is, or was at a time."""
        likeness = None if picture is None else Likeness(portrait_of(picture, self._encoder), self._lexicon)
        vector = likeness.portrait.embedding if likeness else self._meaning(name).vector
        until = END_OF_TIME if at is None else at
        found = [f for f in self._candidates(vector, until) if min(f.stamps) <= until]
        odds = map(likeness.odds, found) if likeness else self._meaning(name).odds(found).tolist()
        scored = list(zip(odds, found, strict=True))
        bar = max((score for score, _ in scored), default=0) - _AS_GOOD
        fitting = [(max(t for t in f.stamps if t <= until), score, f) for score, f in scored if score > max(bar, 0)]
        return Reply(True, max(fitting, key=lambda fit: fit[:2])[2].item().position) if fitting else Reply(False)

    def events(self) -> list[Event]:
        """The changes up to the last whole patrol."""
        return self._differences.events

    def positions(self) -> dict[str, Position]:
        """As of the last whole patrol."""
        return {key: item.position for key, item in self._differences.present.items()}

    def _add(self, frame: Frame, found: list[_Found]) -> None:
        pass

    def _stock(self, patrol_started: int) -> list[_Found]:
        raise NotImplementedError

    def _candidates(self, vector: Array, until: int) -> list[_Found]:
        raise NotImplementedError


class ObjectMap(Baseline):
    """Detections fuse into objects by overlap and likeness, and nothing is removed (ConceptGraphs, Gu et al. 2024)."""

    def __init__(self, encoder: ReadingEncoder) -> None:
        super().__init__(encoder)
        self._objects: list[_Found] = []

    def _add(self, frame: Frame, found: list[_Found]) -> None:
        _fuse(self._objects, found)

    def _stock(self, patrol_started: int) -> list[_Found]:
        return self._objects

    def _candidates(self, vector: Array, until: int) -> list[_Found]:
        return self._objects


class NearestKeyframes(Baseline):
    """The pictures most like the question are retrieved, and the detector says where in them the thing is."""

    _RETRIEVED = 20

    def _stock(self, patrol_started: int) -> list[_Found]:
        return _fuse(
            [], (f for keyframe in self._keyframes if keyframe.stamp >= patrol_started for f in keyframe.found)
        )

    def _candidates(self, vector: Array, until: int) -> list[_Found]:
        ranked = sorted((k for k in self._keyframes if k.stamp <= until), key=lambda k: -float(k.embedding @ vector))
        return [found for keyframe in ranked[: self._RETRIEVED] for found in keyframe.found]


@dataclass(eq=False)
class _Voxel:
    centre: Array
    feature: Array
    keyframe: _Keyframe
    """The last to show it."""
    owners: list[_Found] = field(default_factory=list)


class FeatureVoxels(Baseline):
    """Voxels hold mean features, and go when depth sees through them (DynaMem, Liu et al. 2025).

    The best voxels name the last pictures that showed them, in which the detector has to find the thing.
    """

    _RETRIEVED = 3
    _CLEARS_WITHIN_M, _MARGIN_M = 2.5, 0.05

    def __init__(self, encoder: ReadingEncoder) -> None:
        super().__init__(encoder)
        self._voxels: dict[tuple[int, ...], _Voxel] = {}
        self._features: Array | None = None

    def _add(self, frame: Frame, found: list[_Found]) -> None:
        keys, lens, self._features = list(self._voxels), frame.intrinsics, None
        local = apply(invert(frame.world_from_camera), np.reshape([v.centre for v in self._voxels.values()], (-1, 3)))
        shown = np.flatnonzero(lens.sees(local) & (local[:, 2] < self._CLEARS_WITHIN_M))
        u, v = np.rint(lens.project(local[shown])).astype(int)
        for i, depth in zip(shown, frame.depth[v.clip(0, lens.height - 1), u.clip(0, lens.width - 1)], strict=True):
            if depth > local[i, 2] + self._MARGIN_M:
                del self._voxels[keys[i]]
            elif depth > local[i, 2] - self._MARGIN_M:
                self._voxels[keys[i]].keyframe = self._keyframes[-1]
        for thing in found:
            cells, first = np.unique(np.floor(thing.points / _VOXEL_M).astype(int), axis=0, return_index=True)
            for cell, point in zip(map(tuple, cells.tolist()), thing.points[first], strict=True):
                voxel = self._voxels.setdefault(cell, _Voxel(point, 0 * thing.embedding, self._keyframes[-1]))
                voxel.feature, voxel.keyframe = voxel.feature + thing.embedding, self._keyframes[-1]
                voxel.owners.append(thing)

    def _stock(self, patrol_started: int) -> list[_Found]:
        """The detections that have kept most of their voxels."""
        kept = Counter(owner for voxel in self._voxels.values() for owner in voxel.owners)
        return _fuse([], (f for f, n in kept.items() if 2 * n > len(np.unique(np.floor(f.points / _VOXEL_M), axis=0))))

    def _candidates(self, vector: Array, until: int) -> list[_Found]:
        voxels = list(self._voxels.values())
        if self._features is None:
            self._features = np.reshape([v.feature / np.linalg.norm(v.feature) for v in voxels], (-1, len(vector)))
        best = dict.fromkeys(voxels[i].keyframe for i in np.argsort(-self._features @ vector, kind="stable"))
        return [found for keyframe in list(best)[: self._RETRIEVED] for found in keyframe.found]


def _fuse(objects: list[_Found], detections: Iterable[_Found]) -> list[_Found]:
    """Each detection joins the object with which its overlap and its likeness add up best, or starts one.

    The paper's 2.5 cm for an overlap would not survive these poses' errors, so the reach is 15 cm.
    """
    for new in detections:
        low, high = new.points.min(axis=0) - 0.15, new.points.max(axis=0) + 0.15
        near = [old for old in objects if ((old.points > low) & (old.points < high)).all(axis=1).any()]
        scores = {
            old: 0.25 * float((cKDTree(old.points).query(new.points)[0] < 0.15).mean())
            + float(old.embedding @ new.embedding)
            for old in near
        }
        old = max(scores, key=scores.__getitem__, default=None)
        if old is None or scores[old] < 1:
            objects.append(_Found(new.points, new.votes, new.embedding, new.palette, list(new.stamps)))
            continue
        n, points = len(old.stamps), np.concatenate([old.points, new.points])
        old.points = points[np.unique(np.floor(points / 0.025), axis=0, return_index=True)[1]]
        old.votes = {w: (n * old.votes.get(w, 0) + new.votes.get(w, 0)) / (n + 1) for w in old.votes | new.votes}
        old.embedding = (mean := n * old.embedding + new.embedding) / np.linalg.norm(mean)
        old.palette = (mean := n * old.palette + new.palette) / np.linalg.norm(mean)
        old.stamps += new.stamps
    return objects
