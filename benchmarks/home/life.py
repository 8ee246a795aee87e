"""What happens to the things of a home, as each thing's run of rests."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from benchmarks.home.catalogue import Kind, kinds
from benchmarks.home.furniture import size_of
from benchmarks.home.house import House, Spot, Station, heading_of, standing
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import END_OF_TIME, SECOND

Cause: TypeAlias = Literal["", "moved", "swapped", "carried", "habit", "put inside", "taken away"]
T = TypeVar("T")

_SMALL_PER_ROOM, _FLOOR_PER_ROOM = 13, 2
_LEAST_MOVE_M = 0.6
_HABITUAL = ("laptop", "keys", "red mug", "book")
_FAITHFULNESS = 0.85
CARRY_S = (2.5, 5.5)
"""When a thing is picked up and put down, counted from the robot's stop."""


@dataclass(eq=False)
class Rest:
    """One thing in one place."""

    thing: int
    pose: Array
    spot: Spot | None
    """None for furniture."""
    began: int
    ended: int = END_OF_TIME
    cause: Cause = ""
    """Why it ended."""
    covered: list[tuple[int, int]] = field(default_factory=list)
    """When a box was over it or round it."""


@dataclass(frozen=True, eq=False)
class Carry:
    """A person takes a thing while the robot watches, to another spot there or out of sight."""

    person: Kind
    stopped: int
    origin: Rest
    destination: Rest | None


class Life:
    """Furnishes a house with things, and moves them."""

    def __init__(self, random: np.random.Generator, house: House) -> None:
        self._random, self._rooms = random, len(house.rooms)
        self._spots = [spot for room in house.rooms for spot in room.spots]
        self.things: list[Kind] = []
        self.rests: list[Rest] = []
        self.carries: list[Carry] = []
        self.habits: dict[int, list[Spot | None]] = {}
        """A thing's spot for each round of the day; None for out of the house."""
        self._now: dict[int, Rest] = {}
        self._boxed: dict[int, int] = {}  # A box, and the thing under or in it.
        self._touched: set[Kind] = set()
        for kind, pose in (piece for room in house.rooms for piece in room.furniture):
            self.rests.append(Rest(self._add(kind), pose, None, 0))
        for n, kind in enumerate(self._choose()):
            thing = self._add(kind)
            # One thing for each room starts out of the house, so that something new can come.
            if n >= self._rooms and (spot := self._free(thing)):
                self._put(thing, spot, 0)
                if kind.name in _HABITUAL[: self._rooms] and (other := self._free(thing)):
                    self.habits[thing] = [
                        spot,
                        None if kind.name == "keys" else other,
                        spot if kind.name == "keys" else other,
                    ]

    def pass_time(self, after: int, before: int, round_of_day: int) -> None:
        """The changes between two patrols. No kind changes twice, so the truth about twins is not ambiguous."""
        self._touched.clear()
        chores = [self._move] * self._rooms + [self._swap, self._take_away, self._bring, self._use_box]
        chores += [self._take_away, self._bring, self._use_box] * (self._rooms // 4)
        times = np.sort(self._random.integers(after, before, len(chores) + len(self.habits))).tolist()
        for thing, spots in self.habits.items():
            time, spot, rest = times.pop(0), spots[round_of_day], self._now.get(thing)
            if self._random.random() < _FAITHFULNESS and spot is not (rest.spot if rest else None):
                self._lift(thing, time, "habit" if spot else "taken away")
                if spot:
                    self._put(thing, spot, time)
        for choice, time in zip(self._random.permutation(len(chores)), times, strict=True):
            chores[choice](time)

    def busy_station(self) -> Station | None:
        """A surface where a thing can be carried off."""
        rest = self._pick([self._now[thing] for thing in self._movable("small")])
        return rest.spot.station if rest and rest.spot else None

    def carry(self, station: Station, stopped: int) -> None:
        """Have a person move one of a surface's things while the robot stands before it."""
        there = [
            thing for thing in self._movable("small") if (spot := self._now[thing].spot) and spot.station is station
        ]
        thing, person = self._pick(there), self._pick(list(kinds("person")))
        if thing is None or person is None:
            return
        origin, spot = self._now[thing], self._free(thing, station)
        lifted, put = (stopped + round(seconds * SECOND) for seconds in CARRY_S)
        self._lift(thing, lifted, "carried")
        self.carries.append(Carry(person, stopped, origin, self._put(thing, spot, put) if spot else None))

    def _choose(self) -> list[Kind]:
        """Look-alikes and identical twins among them."""
        small, large = (
            [kinds(use)[i] for i in self._random.permutation(len(kinds(use)))] for use in ("small", "floor")
        )
        alike = sorted((k for k in small if sum(o.label == k.label for o in small) > 1), key=lambda k: k.label != "mug")
        wanted = [k for k in small if k.name in _HABITUAL[: self._rooms]] + alike[: 3 * self._rooms]
        chosen = list(dict.fromkeys(wanted + small))[: _SMALL_PER_ROOM * self._rooms][::-1]
        twins = [kind for kind in chosen[self._rooms :] if kind not in wanted][: self._rooms]
        return chosen + twins + large[: _FLOOR_PER_ROOM * self._rooms] + [*kinds("box")] * min(self._rooms, 2)

    def _move(self, time: int) -> None:
        thing = self._pick(self._movable("small", "floor"))
        if thing is not None and (spot := self._free(thing)):
            self._lift(thing, time, "moved")
            self._put(thing, spot, time)

    def _swap(self, time: int) -> None:
        first = self._pick(self._movable("small"))
        if first is None:
            return
        here = self._now[first].spot
        others = [
            t
            for t in self._movable("small")
            if self.things[t] != self.things[first] and _apart(here, self._now[t].spot)
        ]
        if (second := self._pick(others)) is not None and here and (there := self._now[second].spot):
            for thing, spot in ((first, there), (second, here)):
                self._lift(thing, time, "swapped")
                self._put(thing, spot, time)

    def _take_away(self, time: int) -> None:
        if (thing := self._pick(self._movable("small", "floor"))) is not None:
            self._lift(thing, time, "taken away")

    def _bring(self, time: int) -> None:
        away = [t for t, kind in enumerate(self.things) if kind.use in ("small", "floor") and t not in self._now]
        thing = self._pick([t for t in away if t not in self.habits and self.things[t] not in self._touched])
        if thing is not None and (spot := self._free(thing)):
            self._put(thing, spot, time)

    def _use_box(self, time: int) -> None:
        """Hide a thing under a box, put one inside it, or undo either."""
        box = self._pick([t for t, kind in enumerate(self.things) if kind.use == "box" and t in self._now])
        if box is None or self.things[box] in self._touched:
            return
        if (thing := self._boxed.get(box)) is not None:
            rest = self._now[thing]
            inside = rest.covered[-1][0] == rest.began
            mover = thing if inside else box
            if self.things[thing] not in self._touched and (spot := self._free(mover)):
                rest.covered[-1] = rest.covered[-1][0], time
                del self._boxed[box]
                self._lift(mover, time, "moved")
                self._put(mover, spot, time)
                self._touched |= {self.things[thing], self.things[box]}
            return
        home = self._now[box].spot
        fitting = [
            t
            for t in self._movable("small")
            if (size_of(self.things[t]) < 0.19).all() and _apart(home, self._now[t].spot)
        ]
        if (thing := self._pick(fitting)) is None or home is None:
            return
        if self._random.random() < 0.5 and (spot := self._now[thing].spot):
            self._lift(box, time, "moved")
            self._put(box, spot, time)
        else:
            self._lift(thing, time, "put inside")
            self._put(thing, home, time)
        self._boxed[box] = thing
        self._now[thing].covered.append((time, END_OF_TIME))
        self._touched |= {self.things[thing], self.things[box]}

    def _movable(self, *uses: str) -> list[int]:
        free = (t for t in self._now if t not in self.habits and t not in self._boxed.values())
        return [t for t in free if self.things[t].use in uses and self.things[t] not in self._touched]

    def _free(self, thing: int, station: Station | None = None) -> Spot | None:
        taken = {rest.spot for rest in self._now.values()} | {spot for spots in self.habits.values() for spot in spots}
        last = next((rest.spot for rest in reversed(self.rests) if rest.thing == thing), None)
        suited = (
            s for s in self._spots if s.on_floor == (self.things[thing].use == "floor") and station in (None, s.station)
        )
        return self._pick([s for s in suited if s not in taken and (thing not in self._now or _apart(last, s))])

    def _add(self, kind: Kind) -> int:
        self.things.append(kind)
        return len(self.things) - 1

    def _put(self, thing: int, spot: Spot, time: int) -> Rest:
        """Small things lie anyhow; larger ones mostly face the room."""
        slack = max(0.3 - size_of(self.things[thing])[:2].max(), 0) / 4
        position = spot.position + self._random.uniform(-slack, slack, 3) * (1, 1, 0)
        heading = heading_of(spot.station.facing) + self._random.normal(0, 0.15 + 25 * slack)
        self._now[thing] = Rest(thing, standing(position, heading), spot, time)
        self.rests.append(self._now[thing])
        self._touched.add(self.things[thing])
        return self._now[thing]

    def _lift(self, thing: int, time: int, cause: Cause) -> None:
        if rest := self._now.pop(thing, None):
            rest.ended, rest.cause = time, cause
        self._touched.add(self.things[thing])

    def _pick(self, choices: list[T]) -> T | None:
        return choices[self._random.integers(len(choices))] if choices else None


def _apart(a: Spot | None, b: Spot | None) -> bool:
    return a is None or b is None or bool(np.linalg.norm(a.position - b.position) > _LEAST_MOVE_M)
