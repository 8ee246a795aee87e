"""Events for memories that keep none: the differences between one stock-taking and the next."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.identity import assign
from memory_nodes.history.events import Event
from memory_nodes.records import Position

_SAME_PLACE_M = 0.35
_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.78, 0.86


@dataclass(frozen=True, eq=False)
class Item:
    """One object in stock."""

    position: Position
    embedding: Array
    first_seen: int
    last_seen: int


class Differences:
    """Gives the items ids, and tells what came, went and moved."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.present: dict[str, Item] = {}
        self._absent: dict[str, Item] = {}
        self._ids, self._taken = map(str, count()), 0

    def update(self, stock: list[Item], now: int) -> None:
        """Take the next stock."""
        old, new = dict(self.present), list(stock)
        self.present = {key: item for key, _, item in _pair_off(old, new, _stayed)}
        for key, was, item in _pair_off(old, new, _resembles):
            self.present[key] = item
            self._tell("moved", key, was, item, now)
        returned = [(key, item) for key, _, item in _pair_off(self._absent, new, _resembles)]
        for key, item in returned + [(next(self._ids), item) for item in new]:
            self.present[key] = item
            self._tell("appeared", key, None, item, now)
        for key, was in old.items():
            self._absent[key] = was
            self._tell("disappeared", key, was, None, now)
        self._taken = now

    def _tell(
        self, kind: Literal["appeared", "moved", "disappeared"], key: str, old: Item | None, new: Item | None, now: int
    ) -> None:
        if self._taken:
            after, before = old.last_seen if old else self._taken, new.first_seen if new else now
            origin, destination = (item.position if item else None for item in (old, new))
            self.events.append(Event(kind, key, "", after, before, origin, destination, "", now))


def _pair_off(
    old: dict[str, Item], new: list[Item], score: Callable[[Item, Item], float]
) -> list[tuple[str, Item, Item]]:
    """The best pairs, which are taken out of both."""
    scores = np.reshape([[score(a, b) for b in new] for a in old.values()], (len(old), len(new)))
    pairs = [(list(old)[i], new[j]) for i, j in assign(scores)]
    for _, item in pairs:
        new.remove(item)
    return [(key, old.pop(key), item) for key, item in pairs]


def _stayed(a: Item, b: Item) -> float:
    near = np.linalg.norm(np.subtract(a.position, b.position)) < _SAME_PLACE_M
    return float(a.embedding @ b.embedding) - _ALIKE_IN_PLACE if near else -1


def _resembles(a: Item, b: Item) -> float:
    return float(a.embedding @ b.embedding) - _ALIKE_ELSEWHERE
