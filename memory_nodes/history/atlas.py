"""The rooms as users see them: named, and numbered by floor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.room_names import ENOUGH, room_kinds
from memory_nodes.records import ROOM_CELL_M, Area, Door, Frontier, Position

_BELOW_M, _ABOVE_M = 0.4, 6.0


@dataclass(frozen=True)
class Room:
    """A part of a floor between walls and doors."""

    id: str
    name: str
    """The one that was taught; or from what stands in it, as "kitchen" or "bedroom 2"; or else such as "room 3"."""
    taught: bool
    floor: int
    """0 is the lowest that was seen."""
    position: Position
    """On the floor, and well inside."""
    area: float
    outline: tuple[tuple[float, float], ...]
    doors: tuple[Door, ...]
    frontiers: tuple[Frontier, ...]
    explored: float
    """From 0 to 1: the share of its edge that is wall or door."""
    first_seen: int
    last_seen: int


class Atlas:
    """`rooms` is in the order of the areas, with None for one that has become part of another."""

    def __init__(self, areas: list[Area], taught: dict[str, str], evidence: Array) -> None:
        self.heirs = {
            area.id: n if area.current else int(locate(areas, np.array([area.centre]))[0])
            for n, area in enumerate(areas)
        }
        """The index of the room that each id now stands for; -1 for none."""
        self._taught = [[name for key, name in taught.items() if self.heirs.get(key) == n] for n in range(len(areas))]
        self._evidence, self.rooms = evidence, list[Room | None]()
        floors, used = sorted({area.centre[2] for area in areas if area.current}), Counter[str]()
        used.update(name.casefold() for name in taught.values())
        for area, names, signs in zip(areas, self._taught, evidence, strict=True):
            if not area.current:
                self.rooms.append(None)
                continue
            kind = room_kinds()[int(signs.argmax())].name if signs.max() >= ENOUGH else "room"
            used[kind] += not names
            name = names[-1] if names else kind if used[kind] == 1 and kind != "room" else f"{kind} {used[kind]}"
            shape = area.centre, area.size_m2, area.outline, area.doors, area.frontiers, area.explored
            self.rooms.append(
                Room(area.id, name, bool(names), floors.index(area.centre[2]), *shape, area.first_seen, area.last_seen)
            )
        self.current = [room for room in self.rooms if room]
        self.called = lru_cache(256)(self._called)

    def _called(self, name: str) -> Array | None:
        """From 0 to 1, how well each room fits a name; None if that is no room's name, nor a kind of room."""
        top = max((room.floor for room in self.current), default=0)
        if name in ("upstairs", "downstairs"):
            floors = range(1, top + 1) if name == "upstairs" else range(max(top, 1))
            return np.array([room is not None and room.floor in floors for room in self.rooms], float)
        taught = np.array([_letters(name) in map(_letters, names) for names in self._taught], float)
        kind = next((n for n, kind in enumerate(room_kinds()) if name in (kind.name, *kind.synonyms)), None)
        if taught.any():
            return taught
        if kind is None:
            own = np.array([room is not None and name in (room.name, room.id) for room in self.rooms], float)
            return own if own.any() else None
        # One open space can be kitchen and living room at once. A taught name replaces what the contents suggest.
        share = self._evidence[:, kind] / np.maximum(self._evidence.max(axis=1, initial=0), ENOUGH)
        kin = room_kinds()[kind].name, *room_kinds()[kind].synonyms
        guessed = np.where((share >= 0.6) & (self._evidence[:, kind] >= ENOUGH), share, 0)
        return np.array(
            [
                any(f" {word} " in f" {given.casefold()} " for given in names for word in kin) if names else fit
                for names, fit in zip(self._taught, guessed, strict=True)
            ],
            float,
        )

    def homes(self, labels: Sequence[str]) -> Array | None:
        """The same for the kinds of room that some things are usual in; None if they are usual in none."""
        kinds = [kind.name for kind in room_kinds() if any(label in kind.signs for label in labels)]
        fits = [fit for name in kinds if (fit := self.called(name)) is not None]
        return np.max(fits, axis=0) if fits else None

    def phrase(self, room: Room | None) -> str:
        """Such as "in the kitchen"; empty where that would say nothing."""
        if room is None or (len(self.current) == 1 and room.name == "room 1"):
            return ""
        proper = room.name[-1].isdigit() or "'" in room.name or room.name.startswith(("the ", "my ", "our "))
        return f"in {room.name}" if proper else f"in the {room.name}"


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold().removeprefix("the ")))


def locate(areas: list[Area], points: Array) -> Array:
    """For points (n, 3), the index of the current area that each is in; -1 for none."""
    found, cells = np.full(len(points), -1), np.floor(points[:, :2] / ROOM_CELL_M).astype(np.int64)
    # The highest floor below a point is the one that it stands on, so that one comes last.
    for n, area in sorted(enumerate(areas), key=lambda pair: pair[1].centre[2]):
        if area.current:
            x, y, z = cells[:, 0] - area.corner[0], cells[:, 1] - area.corner[1], points[:, 2] - area.centre[2]
            within = (x >= 0) & (x < area.cells.shape[0]) & (y >= 0) & (y < area.cells.shape[1])
            near = np.flatnonzero(within & (z > -_BELOW_M) & (z < _ABOVE_M))
            found[near[area.cells[x[near], y[near]]]] = n
    return found
