"""What the benchmark asks of a system, and how typed questions are put to any of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from benchmarks.home.house import Room, Station
from benchmarks.home.questions import Expected, Query
from memory_nodes import SpatialMemory
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Event
from memory_nodes.query.answers import Answer
from memory_nodes.records import Position

TOLERANCE_M = 0.3
LEAST_IOU = 0.3


@dataclass(frozen=True)
class Reply:
    """Whatever a system can say."""

    present: bool | None = None
    """None if it did not understand."""
    position: Position | None = None
    interval: tuple[int, int] | None = None
    text: str = ""
    object_id: str | None = None

    def satisfies(self, expected: Expected) -> bool:
        """Whether it is right."""
        return (
            (not expected.places or any(is_at(self.position, place) for place in expected.places))
            and (expected.interval is None or _iou(self.interval, expected.interval) >= LEAST_IOU)
            and expected.present in (None, self.present)
            and expected.word in self.text.lower()
        )


class System(Protocol):
    """A memory, as of the last frame that it was given."""

    def locate(self, name: str, picture: Array | None, at: int | None) -> Reply:
        """Where a thing is, or was at a time."""

    def events(self) -> Sequence[Event]:
        """The changes so far."""

    def positions(self) -> dict[str, Position]:
        """Of the objects that it holds to be present, by id."""


class Product:
    """spatial-memory, through its library."""

    def __init__(self, memory: SpatialMemory, thorough: bool) -> None:
        self._memory, self._thorough = memory, thorough

    def ask(self, words: str, picture: Array | None, now: int | None) -> Reply:
        """A question in English."""
        return reply_of(self._memory.ask(words, now, picture, self._thorough))

    def locate(self, name: str, picture: Array | None, at: int | None) -> Reply:
        """A bare name needs no parsing."""
        return self.ask(name, picture, at)

    def events(self) -> Sequence[Event]:
        """The changes so far."""
        return self._memory.events()

    def positions(self) -> dict[str, Position]:
        """Of the objects that are present."""
        return {found.id: found.position for found in self._memory.objects() if found.status == "present"}


def put(system: System, query: Query, picture: Array | None) -> Reply:
    """Answer a typed question from a system's places and events."""
    if query.asks == "words":
        return Reply()
    if query.asks == "move":
        start, end = query.stations
        moves = [
            e for e in system.events() if e.kind == "moved" and _is_on(e.origin, start) and _is_on(e.destination, end)
        ]
        return Reply(True, moves[-1].destination, (moves[-1].after, moves[-1].before)) if moves else Reply(False)
    reply = system.locate(query.name, picture, query.at)
    if query.asks == "mover":
        left, entered = query.rooms
        moves = [
            e
            for e in system.events()
            if e.kind == "moved"
            and _is_in(e.origin, left)
            and _is_in(e.destination, entered)
            and e.before > query.since
        ]
        named = [e for e in moves if is_at(reply.position, np.array(e.destination))] or moves
        return Reply(True, named[-1].destination) if named else reply
    if query.asks == "place" or reply.position is None:
        return reply
    there = [e for e in system.events() if is_at(e.destination or e.origin, np.array(reply.position))]
    own = [e for e in there if e.object_id == reply.object_id] or there
    return Reply(reply.present, reply.position, (own[-1].after, own[-1].before) if own else None)


def is_at(position: Position | None, place: Array) -> bool:
    """Whether a position is right."""
    return position is not None and bool(np.linalg.norm(position - place) <= TOLERANCE_M)


def reply_of(answer: Answer) -> Reply:
    """What counts of an answer: its first match, and its first event."""
    if not answer.matches:
        return Reply(None if answer.status == "unclear" else False)
    if answer.status == "unclear":
        return Reply()
    best, interval = answer.matches[0], (answer.events[0].after, answer.events[0].before) if answer.events else None
    return Reply(answer.status == "answered", best.position, interval, answer.text, best.object_id)


def _is_on(position: Position | None, station: Station) -> bool:
    if position is None:
        return False
    offset = position - station.centre
    return bool(abs(offset @ station.facing) < station.front_m + TOLERANCE_M and np.linalg.norm(offset[:2]) < 0.95)


def _is_in(position: Position | None, room: Room) -> bool:
    return position is not None and bool((np.sign(position[:2]) == np.sign(room.corner[:2])).all())


def _iou(a: tuple[int, int] | None, b: tuple[int, int]) -> float:
    return 0 if a is None else (min(a[1], b[1]) - max(a[0], b[0])) / max(max(a[1], b[1]) - min(a[0], b[0]), 1)
