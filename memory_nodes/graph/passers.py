"""People and animals: where they went, and nothing by which one could be told from another."""

import hashlib
import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.paths import waypoints
from memory_nodes.geometry.transforms import apply
from memory_nodes.mapping.movers import Mover
from memory_nodes.perception.pieces import is_nested
from memory_nodes.records import PORTABLE, SECOND, Anchor, Sighting, Track
from memory_nodes.store import tracks
from memory_nodes.store.database import Database

_ANIMALS = ("cat", "dog", "bird")
BODY = ("person", "hand", "arm", "face", "leg", "foot")
_LEAST_BODY = 0.3
_LEAST_M2, _PERSON_M2, _PERSON_M = 0.02, 0.1, 0.45
_STEP_M, _GAP, _LONGEST = 0.8, 1.5 * SECOND, 60 * SECOND
_TOLERANCE_M = 0.2
PERSON_REACH_M = np.array([0.55, 0.55, 1.3])
"""From a waypoint to the furthest part of the body."""
_ASK_EVERY, _MOST_ASKED = 1.5 * SECOND, 3
_LEAST_WAY_M = 0.25
_KEPT = 200
"""A live look may come back minutes late, and still finds the way that it tells of."""


@dataclass(eq=False)
class _Way:
    stamps: list[int]
    points: list[Array]
    label: str | None = None
    keyframe: str | None = None
    asked: list[int] = field(default_factory=list)

    @property
    def has_moved(self) -> bool:
        return len(self.points) > 1 and bool(np.ptp(self.points, axis=0)[:2].max() > _LEAST_WAY_M)

    def distance(self, stamp: int, point: Array) -> float:
        nearest = int(np.abs(np.array(self.stamps) - stamp).argmin())
        return math.dist(self.points[nearest][:2], point[:2]) if abs(self.stamps[nearest] - stamp) < _GAP else math.inf


class Passers:
    """Follows whatever large thing moves. Its way is kept only once a look has said that it is alive."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._ways: deque[_Way] = deque(maxlen=_KEPT)
        self._unsaved: dict[_Way, None] = {}
        self._unnamed: _Way | None = None

    def follow(self, stamp: int, movers: list[Mover]) -> None:
        """Extend the ways by one frame's movers."""
        self._unnamed, taken = None, list[Array]()
        for mover in (mover for mover in movers[:4] if mover.area_m2 > _LEAST_M2):
            centre = mover.centre
            if any(math.dist(centre[:2], other[:2]) < _STEP_M / 2 for other in taken):
                continue
            taken.append(centre)
            tall = mover.area_m2 > _PERSON_M2 and np.ptp(mover.points[:, 2]) > _PERSON_M
            way = self._nearest(stamp, centre, [w for w in self._ways if 0 < stamp - w.stamps[-1] < _GAP])
            if way and stamp - way.stamps[0] < _LONGEST:
                way.stamps.append(stamp)
                way.points.append(centre)
            elif way or tall:
                self._ways.append(way := _Way([stamp], [centre], way.label if way else None))
            if way and way.label:
                self._unsaved[way] = None
            elif way and tall and way.has_moved:
                self._unnamed = way

    def wants_look(self, stamp: int) -> bool:
        """Whether something of a person's size is moving, and a look should say what it is. Asking counts as one."""
        way = self._unnamed
        if way is None or len(way.asked) >= _MOST_ASKED or (way.asked and stamp - way.asked[-1] < _ASK_EVERY):
            return False
        way.asked.append(stamp)
        return True

    def sight(self, anchor: Anchor, sightings: list[Sighting], kept: bool) -> None:
        """Take in a look. A doll or a poster can look alive, so what does not move has to be plain to see."""
        for sighting in (s for s in sightings if s.role == "animate"):
            centre = apply(anchor.world_from_camera, np.median(sighting.points, axis=0))
            way = self._nearest(anchor.stamp, centre, list(self._ways))
            if not (way and way.has_moved) and not _is_plainly_alive(sighting):
                continue
            if way is None:
                self._ways.append(way := _Way([anchor.stamp], [centre]))
            elif anchor.stamp > way.stamps[-1]:
                way.stamps.append(anchor.stamp)
                way.points.append(centre)
            word = next(iter(sighting.votes))
            way.label = "person" if word in BODY else way.label or word
            way.keyframe, self._unsaved[way] = way.keyframe or (anchor.id if kept else None), None

    def people(self, stamp: int, suspected: bool = False) -> Array:
        """Boxes (n, 2, 3) round the people who were being followed at a time, and those who may be."""
        ways = (w for w in self._ways if w.stamps[0] <= stamp < w.stamps[-1] + _GAP / 3)
        chosen = (w for w in ways if w.label == "person" or (suspected and w.label is None and w.has_moved))
        centres = [way.points[int(np.abs(np.array(way.stamps) - stamp).argmin())] for way in chosen]
        return np.reshape(centres, (-1, 1, 3)) + np.array([-PERSON_REACH_M, PERSON_REACH_M])

    def save(self) -> None:
        """Write what changed."""
        for way in self._unsaved:
            stamps, points = np.array(way.stamps), np.array(way.points)
            kept = waypoints(stamps, points, _TOLERANCE_M)
            way_id = hashlib.blake2b(stamps[0].tobytes() + points[0].tobytes(), digest_size=6).hexdigest()
            tracks.write(self._db, Track(way_id, way.label or "", stamps[kept], points[kept], way.keyframe))
        self._unsaved = {}

    @staticmethod
    def _nearest(stamp: int, point: Array, ways: list[_Way]) -> _Way | None:
        way = min(ways, key=lambda way: way.distance(stamp, point), default=None)
        return way if way and way.distance(stamp, point) < _STEP_M else None


def is_worn(thing: Sighting, sightings: list[Sighting]) -> bool:
    """Whether a sighting is of something that a person in the same picture wears or holds, and so has no place.

    A low camera sees no more of a person than a leg. That is enough for what may itself be a foot.
    """
    return thing.role in PORTABLE and any(
        is_nested(thing, wearer)
        and np.median(np.linalg.norm(thing.points[::4, None] - wearer.points, axis=2).min(axis=1)) < 0.08
        for wearer in sightings
        if wearer.role == "animate" and (_is_plainly_alive(wearer) or (may_be_body(wearer) and may_be_body(thing)))
    )


def may_be_body(sighting: Sighting) -> bool:
    """Whether something may be a person, or a part of one."""
    return _share(sighting, BODY) > _LEAST_BODY


def _is_plainly_alive(sighting: Sighting) -> bool:
    """Whether one picture is enough to say that a person or an animal is there."""
    word, extent_m = next(iter(sighting.votes)), float(np.ptp(sighting.points, axis=0).max())
    share = _share(sighting, (word,) if word in _ANIMALS else BODY)
    return sighting.strength > 0.8 and share > 0.8 and extent_m > (0.3 if word in _ANIMALS else 0.5)


def _share(sighting: Sighting, words: tuple[str, ...]) -> float:
    return sum(sighting.votes.get(word, 0) for word in words)
