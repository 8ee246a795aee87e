"""Questions made from the truth. Nothing here knows how the memory reads them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Literal, TypeAlias, get_args

import numpy as np

from benchmarks.home.catalogue import Kind, kinds
from benchmarks.home.house import Room, Station
from benchmarks.home.simulation import HOUR, ROUNDS
from benchmarks.home.truth import Change, Sight, Truth
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import END_OF_TIME, SECOND

Sort: TypeAlias = Literal["detail", "spatial", "temporal", "event", "who", "cause", "intention"]

DELAYS = {
    "0 s": 0,
    "30 s": 30 * SECOND,
    "3 min": 180 * SECOND,
    "30 min": HOUR // 2,
    "8 h": 8 * HOUR,
    "2 days": 48 * HOUR,
}
LOOK_BACKS_H = (2, 6, 12, 24)
SORTS: tuple[Sort, ...] = get_args(Sort)
TASKS = (
    *(
        "where now",
        *(f"last seen, {hours} h" for hours in LOOK_BACKS_H),
        "where then",
        "by picture",
        "never existed",
        "gone",
    ),
    *("by behaviour", "which and when", "when", "what colour", "who", "why", "where next"),
)
_PER_TASK = {
    "where now": 120,
    "when": 48,
    "which and when": 48,
    "by behaviour": 48,
    "by picture": 48,
    "never existed": 16,
}
_USUALLY = 24
_STRANGERS = ["violin", "bicycle", "banana", "umbrella", "skateboard", "hair dryer", "watering can", "pineapple"]
_STRANGERS += ["vacuum cleaner", "dumbbell", "microscope", "toothbrush", "guitar", "clothes iron", "globe", "candle"]
_WHERE = (
    "Where is the {}?",
    "where's my {}",
    "Can you find the {}?",
    "Do you know where the {} is?",
    "I can't find the {}",
)
_LAST_SEEN = ("Where did you last see the {}?", "Where was the {} last seen?", "where did I leave my {}")


@dataclass(frozen=True)
class Query:
    """A question's typed form, for systems that read no English."""

    asks: Literal["place", "last change", "move", "mover", "words"]
    name: str = ""
    picture: Kind | None = None
    at: int | None = None
    stations: tuple[Station, ...] = ()
    """Where a move began and ended."""
    rooms: tuple[Room, ...] = ()
    since: int = 0
    """The same for a `mover`, which asks for the thing; and the start of the day on which it was seen to have moved."""


@dataclass(frozen=True)
class Expected:
    """A reply has to agree with all that is given."""

    places: list[Array] = field(default_factory=list)
    """Any one of them."""
    interval: tuple[int, int] | None = None
    present: bool | None = None
    word: str = ""


@dataclass(frozen=True, eq=False)
class Question:
    """One question, and when it is asked."""

    task: str
    sort: Sort
    words: str
    query: Query
    expected: Expected
    now: int
    delay: str = ""
    """Since the robot could first have known the answer."""


def questions(truth: Truth) -> list[Question]:
    """A seeded sample of each task's questions, evenly over the delays, in the order in which they are asked."""
    random = np.random.default_rng([truth.simulation.seed, 1 << 20])
    asker, groups = _Asker(truth, random), dict[tuple[str, str], list[Question]]()
    for question in (*asker.everything(), *asker.by_behaviour()):
        groups.setdefault((question.task, question.delay), []).append(question)
    chosen = []
    for (task, delay), group in groups.items():
        most = _PER_TASK.get(task, _USUALLY) * len(truth.simulation.house.rooms) // (4 * (len(DELAYS) if delay else 1))
        chosen += [group[i] for i in random.permutation(len(group))[: max(most, 1)]]
    return sorted(chosen, key=lambda question: question.now)


class _Asker:
    def __init__(self, truth: Truth, random: np.random.Generator) -> None:
        self._truth, self._random, self._things = truth, random, truth.life.things

    def everything(self) -> Iterator[Question]:
        for sight in self._truth.sights:
            if sight.rest.spot and len(sight.seen):
                yield from self._about_rest(sight)
                yield from self._last_seen(sight)
        for change in self._truth.changes:
            if len(self._truth.twins(change.sight.rest.thing)) == 1 and self._things[change.sight.rest.thing].name:
                yield from self._about_change(change)
        yield from self._habits()
        families = {kind.family for kind in self._things}
        for name in [kind.name for kind in kinds("small") if kind.name and kind.family not in families] + _STRANGERS:
            now = int(self._random.choice([patrol.stamps[-1] for patrol in self._truth.simulation.patrols]))
            yield Question(
                "never existed", "spatial", self._say(_WHERE, name), Query("place", name), Expected(present=False), now
            )

    def by_behaviour(self) -> Iterator[Question]:
        """A thing is named by its kind alone, and by the rooms that it went between."""
        rooms = {room.name: room for room in self._truth.simulation.house.rooms}

        def course(change: Change) -> tuple[str, ...]:
            return self._things[change.sight.rest.thing].label, *(station.room for station in _stations(change))

        for change in (change for change in self._truth.changes if change.origin and change.destination):
            assert change.origin
            (label, start, end), sight, left = course(change), change.sight, change.origin.emptied
            stops = (
                self._truth.stop_after(sight, change.interval[1]),
                len(left) and self._truth.stop_after(change.origin, left[0]),
            )
            if start == end or not all(stops):
                continue
            day = change.interval[1] // (24 * HOUR)
            for delay, now in _delayed(max(stop or 0 for stop in stops), sight.rest.ended):
                if not any(course(c) == course(change) and c != change and c.happened[0] < now for c in self._moves()):
                    when = {0: "today", 1: "yesterday"}.get(days := now // (24 * HOUR) - day, f"{days} days ago")
                    words = f"Where is the {label} that went from the {start} to the {end} {when}?"
                    query = Query("mover", label, rooms=(rooms[start], rooms[end]), since=day * 24 * HOUR)
                    yield Question(
                        "by behaviour", "event", words, query, Expected([sight.centre], present=True), now, delay
                    )

    def _about_rest(self, sight: Sight) -> Iterator[Question]:
        kind, rest = self._things[sight.rest.thing], sight.rest
        known = self._truth.stop_after(sight, sight.seen[2])
        if known is None:
            return
        for delay, now in _delayed(known, rest.ended):
            here = Expected(self._places(rest.thing, now), present=True)
            yield Question("by picture", "detail", "Where is this?", Query("place", picture=kind), here, now, delay)
            if kind.name:
                sort: Sort = "detail" if sum(k.label == kind.label for k in set(self._things)) > 1 else "spatial"
                yield Question(
                    "where now", sort, self._say(_WHERE, kind.name), Query("place", kind.name), here, now, delay
                )
            if kind.colour and kind.name and kind.colour not in kind.name:
                yield Question(
                    "what colour",
                    "detail",
                    f"What colour is the {kind.name}?",
                    Query("words"),
                    Expected(word=kind.colour),
                    now,
                    delay,
                )
        if kind.name and known + 60 * SECOND < rest.ended < END_OF_TIME:
            then = (known // (60 * SECOND) + 1) * 60 * SECOND
            words, there = f"Where was the {kind.name} at {_clock(then)}?", Expected(self._places(rest.thing, then))
            for delay, now in _delayed(then):
                yield Question("where then", "temporal", words, Query("place", kind.name, at=then), there, now, delay)
        for began, ended in rest.covered:
            if kind.name and sight.seen[0] < began and (known := self._truth.stop_after(sight, began)):
                for delay, now in _delayed(known, ended):
                    yield Question(
                        "why",
                        "cause",
                        f"Why can't I see the {kind.name}?",
                        Query("words"),
                        Expected(word="box"),
                        now,
                        delay,
                    )

    def _last_seen(self, sight: Sight) -> Iterator[Question]:
        """Asked most of a look-back after the thing was last in sight there."""
        thing, name, last = sight.rest.thing, self._things[sight.rest.thing].name, int(sight.seen[-1])
        if not name or sight.rest.cause == "carried" or (sight.rest.ended == END_OF_TIME and not sight.rest.covered):
            return
        for hours in LOOK_BACKS_H:
            now = last + round(0.9 * hours * HOUR)
            others = (s for twin in self._truth.twins(thing) for s in self._truth.of(twin) if s is not sight)
            if not any(((s.glimpsed > last - HOUR) & (s.glimpsed <= now)).any() for s in others):
                yield Question(
                    f"last seen, {hours} h",
                    "temporal",
                    self._say(_LAST_SEEN, name),
                    Query("place", name),
                    Expected([sight.centre]),
                    now,
                )

    def _about_change(self, change: Change) -> Iterator[Question]:
        origin, sight, interval = change.origin, change.sight, change.interval
        name, stops = self._things[sight.rest.thing].name, [self._truth.stop_after(sight, interval[1])]
        if origin:
            stops.append(self._truth.stop_after(origin, origin.emptied[0]) if len(origin.emptied) else None)
        if None in stops:
            return
        known = max(stop or 0 for stop in stops)
        later = [s.rest.began for s in self._truth.of(sight.rest.thing) if s.rest.began > change.happened[1]]
        until = sight.rest.ended if change.destination else min(later, default=END_OF_TIME)
        verb = {"moved": "last move", "appeared": "turn up", "disappeared": "disappear"}[change.kind]
        for delay, now in _delayed(known, until):
            yield Question(
                "when",
                "temporal",
                f"When did the {name} {verb}?",
                Query("last change", name),
                Expected(interval=interval),
                now,
                delay,
            )
            if origin and origin.rest.cause == "carried" and origin.rest.spot:
                person, place = Expected(word="person"), origin.rest.spot.station.name
                yield Question("who", "who", f"Who moved the {name}?", Query("words"), person, now, delay)
                if not change.destination:
                    yield Question(
                        "why",
                        "cause",
                        f"Why is the {name} no longer on the {place}?",
                        Query("words"),
                        person,
                        now,
                        delay,
                    )
            if origin and not change.destination and origin.rest.cause != "put inside":
                yield Question(
                    "gone", "event", self._say(_WHERE, name), Query("place", name), Expected(present=False), now, delay
                )
            stations = _stations(change)
            if len(set(stations)) == 2 and not any(
                _stations(c) == stations and c != change and c.happened[0] < now for c in self._moves()
            ):
                start, end = (f"{s.room} floor" if s.name == "floor" else s.name for s in stations)
                words, expected = (
                    f"What was moved from the {start} to the {end}, and when?",
                    Expected([sight.centre], interval),
                )
                yield Question("which and when", "event", words, Query("move", stations=stations), expected, now, delay)

    def _habits(self) -> Iterator[Question]:
        """Where a thing will be at some hour, once it has been seen there at that hour on two days."""
        patrols = self._truth.simulation.patrols
        for thing, spots in self._truth.life.habits.items():
            name = self._things[thing].name
            for round_of_day, spot in enumerate(spots):
                seen = np.concatenate([[], *(s.seen for s in self._truth.of(thing) if s.rest.spot is spot)])
                shown = [p for p in patrols[round_of_day :: len(ROUNDS)] if np.isin(p.stamps.astype(float), seen).any()]
                if spot and len(shown) >= 2:
                    words = f"Where will the {name} probably be tomorrow at {ROUNDS[round_of_day]}:00?"
                    for delay, now in _delayed(int(shown[1].stamps[-1])):
                        yield Question(
                            "where next",
                            "intention",
                            words,
                            Query("place", name),
                            Expected([spot.position]),
                            now,
                            delay,
                        )

    def _moves(self) -> list[Change]:
        return [change for change in self._truth.changes + self._truth.debatable if change.kind == "moved"]

    def _places(self, thing: int, now: int) -> list[Array]:
        """Identical twins count as one, so the place where any of them was last seen is right."""
        sights = ([s for s in self._truth.of(twin) if (s.glimpsed <= now).any()] for twin in self._truth.twins(thing))
        return [own[-1].centre for own in sights if own]

    def _say(self, wordings: tuple[str, ...], name: str) -> str:
        return wordings[self._random.integers(len(wordings))].format(name)


def _delayed(known: int, until: int = END_OF_TIME) -> Iterator[tuple[str, int]]:
    """A question is asked only while its answer holds."""
    return ((name, known + delay) for name, delay in DELAYS.items() if known + delay < until)


def _stations(change: Change) -> tuple[Station, ...]:
    return tuple(sight.rest.spot.station for sight in (change.origin, change.destination) if sight and sight.rest.spot)


def _clock(time: int) -> str:
    return f"{datetime.fromtimestamp(time // SECOND, timezone.utc):%H:%M UTC on %-d %B}"
