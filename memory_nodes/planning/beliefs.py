"""Where a thing may be now: by its habits, by where such things lie, and by where it was looked for in vain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.habits import chance_at_rest, chance_unchanged, usual_places
from memory_nodes.history.objects import Thing
from memory_nodes.planning.containers import CLOSABLE, is_open
from memory_nodes.planning.ground import Ground, pairs_within
from memory_nodes.planning.steps import is_shut_away
from memory_nodes.planning.telling import carriers
from memory_nodes.query.happenings import cover_of
from memory_nodes.records import DAY, ROBOT, SECOND, Stay

Reason: TypeAlias = Literal[
    "its last place", "its habit", "a doubtful fit", "what it lies near", "where such things lie", "unexplored space"
]

_LIKE_THINGS, _NEIGHBOURS, _ANY_SURFACE, _CONTAINERS, _AWAY = 0.55, 0.1, 0.12, 0.1, 0.13
"""Where a thing goes when it goes somewhere new."""
_FOUND_BY_LOOK, _FOUND_BY_COMPARISON = 0.9, 0.6
_FRONTIER_DEPTH_M = 1.5
_HOUR = DAY // 24


@dataclass(frozen=True)
class Sought:
    """What is searched for."""

    thing: Thing | None
    """The known thing that fits best beyond doubt."""
    others: list[tuple[Thing, float]]
    """Those that may be meant too, each from 0 to 1."""
    labels: list[str]
    length_m: float
    rooms: Array | None
    """By room, how well it fits a place that the question names."""

    def likely_rooms(self, known: Catalogue) -> Array | None:
        """The same, or else by the kind of thing. All are 0 if no such room has been seen."""
        return known.atlas.homes(self.labels) if self.rooms is None else self.rooms


@dataclass(frozen=True, eq=False)
class Belief:
    """The masses are chances from before any look in vain, less what those looks ruled out."""

    points: Array
    mass: Array
    reasons: Array
    looked: Array
    """When each point last had a good look; 0 for never."""
    hidden: dict[Thing, float]
    """By the container or cover that it would be in."""
    elsewhere: float
    """That it is at none of its own places."""
    range_m: float

    @property
    def total(self) -> float:
        """What the masses have to be divided by to be chances now."""
        return float(self.mass.sum() + sum(self.hidden.values()) + _AWAY * self.elsewhere)


class Reasoning:
    """About one thing at one time."""

    def __init__(self, known: Catalogue, ground: Ground, sought: Sought, now: int) -> None:
        self._known, self._ground, self._sought, self._now = known, ground, sought, now
        self._spots, self._areas = ground.spots
        self._parts: list[tuple[Array, Array, Array]] = []
        self._hidden: dict[Thing, float] = {}

    def belief(self) -> Belief:
        """Where it is."""
        known, sought = self._known, self._sought
        fresh = [share * chance_unchanged(known, t, self._now - t.latest.last_seen) for t, share in sought.others]
        for (thing, _), share in zip(sought.others, fresh, strict=True):
            self._add(_outside(thing.latest), share * thing.present / max(1, sum(fresh)), "a doubtful fit")
        elsewhere = self._by_its_past(sought.thing) if sought.thing else 1.0
        self._anywhere(elsewhere)
        points, mass, reasons = self._gathered()
        range_m = self._ground.eye.range_for(sought.length_m)
        looked, held = self._ground.last_looks(points, range_m)
        missed = np.minimum(
            1 - _FOUND_BY_LOOK * self._was_there(looked), 1 - _FOUND_BY_COMPARISON * self._was_there(held)
        )
        # A thing's own place is checked by each frame, and space is explored once it is no frontier.
        mass *= np.where(np.isin(reasons, ("its last place", "a doubtful fit", "unexplored space")), 1, missed)
        return Belief(points, mass, reasons, looked, self._hidden, elsewhere, range_m)

    def staleness(self) -> Belief:
        """Where things are likely to have come or gone since the last look."""
        known = self._known
        movable = [thing for thing in known.listing() if thing.present and thing.latest.summary.is_portable]
        self._anywhere(max(len(movable), 1))
        range_m = self._ground.eye.range_for(self._sought.length_m)
        points, mass, reasons = self._gathered()
        looked = np.maximum(*self._ground.last_looks(points, range_m))
        self._parts = [
            (points, mass * np.where(reasons == "unexplored space", 0.3, 1 - self._was_there(looked)), reasons)
        ]
        for thing in movable:
            if not is_shut_away(known, thing):
                changed = 1 - chance_unchanged(known, thing, self._now - thing.latest.last_seen)
                self._add(_outside(thing.latest), changed, "its last place")
        points, mass, reasons = self._gathered()
        return Belief(points, mass, reasons, np.pad(looked, (0, len(mass) - len(looked))), {}, 0, range_m)

    def _by_its_past(self, thing: Thing) -> float:
        """Spreads what its own places account for, and gives the rest."""
        known, stay, age = self._known, thing.latest, self._now - thing.latest.last_seen
        places = usual_places(thing, (self._now, self._now))
        returns = len(thing.chain) - len(places)
        habit = (returns + 0.15) / (len(thing.chain) + 0.5) * (1 - np.exp(-age / (2 * _HOUR)) if thing.present else 1)
        stays = (1 - habit) * chance_unchanged(known, thing, age) * thing.present
        overall = dict(usual_places(thing, None))
        for place, share in places:
            weight = habit * (0.8 * share + 0.2 * overall[place])
            if place is stay and thing.present:
                stays += weight
            else:
                self._add(_outside(place), weight, "its habit")
        if thing.present and is_shut_away(known, thing):
            self._hidden[next(iter(carriers(known, thing)), thing)] = stays
        elif not stay.report and (cover := cover_of(known, stay)):
            self._hidden[cover] = max(stays, 0.5)
        else:
            self._add_last(stay, stays)
        return max(1 - habit - (1 - habit) * chance_unchanged(known, thing, age) * thing.present, 0.01)

    def _add_last(self, stay: Stay, mass: float) -> None:
        """A report may name only a surface, or a room."""
        deed, centre = stay.report, stay.summary.centre
        points = np.array(deed.spots) if deed and deed.spots else _outside(stay)
        if deed and deed.kind == "put" and not (deed.spots or deed.holder or deed.actor == ROBOT):
            same = self._known.rooms_at(self._spots) == self._known.rooms_at(centre[None])[0]
            raised = self._spots[same & (self._spots[:, 2] > centre[2] + 0.25)]
            points = raised if len(raised) else points
        self._add(points, mass, "its last place")

    def _anywhere(self, total: float) -> None:
        known, t, sought = self._known, self._known.table, self._sought
        rooms, own = sought.likely_rooms(known), known.rooms_at(self._spots)
        favour = 1 if rooms is None else 1 + (2 if sought.rooms is None else 20) * np.append(rooms, 0)[own]
        rows = np.flatnonzero(t.listed)
        alike = np.exp(-2 * np.log(((t.high[rows] - t.low[rows]).max(axis=1) + 0.01) / sought.length_m) ** 2)
        raised = np.where(self._spots[:, 2] > self._ground.grid.floor_m + 0.25, 1, 0.05 + sought.length_m / 2)
        kin = self._neighbours()
        frontiers = [(f.position, f.length) for room in known.atlas.current for f in room.frontiers]
        open_m2 = _FRONTIER_DEPTH_M * sum(length for _, length in frontiers)
        unexplored = open_m2 / (open_m2 + sum(room.area for room in known.atlas.current) + 1e-9)
        unexplored *= 0.1 if sought.thing else 1
        if frontiers and rooms is not None and not rooms.any():
            unexplored = max(unexplored, 0.2 if sought.thing else 0.8)
        densities = np.sqrt([self._density(rows, alike), self._density(kin, np.ones(len(kin)))])
        weights = np.vstack([densities, raised]) * self._areas * favour
        weights *= np.c_[[_LIKE_THINGS, _NEIGHBOURS, _ANY_SURFACE]] / (weights.sum(axis=1, keepdims=True) + 1e-12)
        reasons = np.where(weights[1] > weights[0] + weights[2], "what it lies near", "where such things lie")
        self._parts.append((self._spots, total * (1 - unexplored) * weights.sum(axis=0), reasons))
        for (x, y, z), length in frontiers:
            share = _FRONTIER_DEPTH_M * length / open_m2
            self._add(np.array([[x, y, z + 0.5]]), total * unexplored * share, "unexplored space")
        closed = [thing for thing in self._containers if thing.latest.summary.length > 1.2 * sought.length_m]
        for thing in closed:
            self._hidden[thing] = self._hidden.get(thing, 0) + total * _CONTAINERS / len(closed)

    @cached_property
    def _containers(self) -> list[Thing]:
        things = {thing for label in CLOSABLE for thing in self._known.by_word.get(label, ()) if thing.label == label}
        closed = (t for t in things if t.listed and t.present and t is not self._sought.thing and not is_open(t))
        return sorted(closed, key=lambda thing: thing.id)

    def _neighbours(self) -> Array:
        """The rows of others of its kind, and of the things that it was seen beside more than once or last."""
        known, thing = self._known, self._sought.thing
        kin = {
            t for label in self._sought.labels for t in known.by_word.get(label, ()) if t.listed and t.label == label
        }
        beside = [
            other
            for stay in ([*thing.chain, thing.latest] if thing else ())
            for other in known.things_at(known.rows[r.other] for r in stay.relations if r.other and r.kind == "near")
        ]
        kin |= {other for other in beside if beside.count(other) > 1 and other.latest.summary.is_portable}
        return np.array(sorted(known.rows[other.latest.id] for other in kin if other.present), int)

    def _density(self, rows: Array, weights: Array) -> Array:
        """For each spot, the weight of the stays that stood beside it on the same level."""
        t, squeeze = self._known.table, np.array([1, 1, 2.5])
        bases = np.column_stack([(t.low[rows, :2] + t.high[rows, :2]) / 2, t.low[rows, 2] + 0.08])
        stays, spots = pairs_within(bases * squeeze, self._spots * squeeze, 0.5)
        return np.bincount(spots, weights[stays], len(self._spots))

    def _was_there(self, times: Array) -> Array:
        """That a thing which is at some spot now was there already at each of some times."""
        thing, ages = self._sought.thing, np.maximum(self._now - times, 0)
        if thing is None:
            return (times > 0) / (1 + ages / DAY / self._known.days_per_move)
        left, gone = thing.latest.last_seen, thing.latest.gone or self._now
        return np.clip((times - left) / max(gone - left, SECOND), 0, 1) * chance_at_rest(self._known, thing, ages)

    def _add(self, points: Array, mass: float, reason: Reason) -> None:
        self._parts.append((points, np.full(len(points), mass / len(points)), np.full(len(points), reason)))

    def _gathered(self) -> tuple[Array, Array, Array]:
        points, mass, reasons = map(np.concatenate, zip(*self._parts, strict=True))
        return points, mass, reasons


def _outside(stay: Stay) -> Array:
    """A few points on the sides that were seen, lifted clear of the support."""
    points = stay.summary.points
    return points[:: len(points) // 4 + 1] + np.array([0, 0, 0.06])
