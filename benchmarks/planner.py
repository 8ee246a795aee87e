"""A simulated planner with hidden concerns, and the events of a simulated home as they reach it.

No public data says what a planner cares about, so these concerns are invented. A trigger sees only their feedback.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from benchmarks.home.house import Station
from benchmarks.home.life import Rest
from benchmarks.home.simulation import FIRST_DAY, HOUR, ROUNDS, Simulation
from memory_nodes.planning.waking.cues import Cue, Entity
from memory_nodes.records import END_OF_TIME

DAY = 24 * HOUR
_PATROLS = 90
_VALUABLE = ("computer", "phone", "keys", "bag", "headphones", "audio", "drill", "remote", "glasses")
_WRONG_FEEDBACK, _NAMES_ENTITIES = 0.05, 0.7
_REQUESTS, _FOLLOW_UPS = 6, 0.1


@dataclass(frozen=True)
class Case:
    """An event, and the truth about it."""

    cue: Cue
    patrol: int
    concerns: tuple[str, ...]
    """The kinds of concern that make it matter. Empty if it does not."""
    needed: tuple[str, ...]
    answered: Cue
    """The cue as it is stored if the planner is woken for it. The feedback is sometimes wrong."""


@dataclass(frozen=True)
class _Step:
    """A thing goes from one rest to the next. None is out of the house."""

    thing: int
    old: Rest | None
    new: Rest | None
    patrol: int
    noticed: int


@dataclass(frozen=True)
class _Concerns:
    belongings: frozenset[int]
    """Whatever happens to these matters, unless it is their habit."""
    kept_clear: frozenset[Station]
    """Whatever arrives on these matters, unless it is its habit."""
    guarded: frozenset[int]
    """It matters when these leave the house, unless it is their habit."""


def month(seed: int) -> list[Case]:
    """Thirty days of a home, in the order in which the robot's patrols notice the events."""
    home, random = Simulation(seed, patrols=_PATROLS), np.random.default_rng([seed, 7919])
    steps = sorted(_steps(home), key=lambda step: step.noticed)
    loose = sorted({step.thing for step in steps})
    early = _draw(random, home, loose)
    late, turn = _revised(random, early, _draw(random, home, loose)), FIRST_DAY + int(random.uniform(10, 20) * DAY)
    # Someone asks for an errand with a few things. Nothing in the events foretells it.
    errands = [
        _errand(random, FIRST_DAY + int(random.uniform(0, 29) * DAY), _some(random, loose, 1, 3))
        for _ in range(_REQUESTS)
    ]
    cases = []
    for n, step in enumerate(steps):
        cue = _cue(home, step, f"event-{n}")
        needs = _needs(home, early if step.noticed < turn else late, step, cue)
        if about := [t for began, ended, ts in errands if began < cue.time < ended and step.thing in ts for t in ts]:
            needs["errand"] = [*_ids(cue, "object", "destination"), *(f"thing-{thing}" for thing in about)]
        elif needs and random.random() < _FOLLOW_UPS:
            errands.append(_errand(random, cue.time, frozenset({step.thing})))
        needed = tuple(dict.fromkeys(name for names in needs.values() for name in names))
        useful = bool(needs) != (random.random() < _WRONG_FEEDBACK)
        used = (needed or tuple(_ids(cue, "object"))) if random.random() < _NAMES_ENTITIES and useful else ()
        cases.append(Case(cue, step.patrol, tuple(needs), needed, replace(cue, woke=True, useful=useful, used=used)))
    return cases


def _draw(random: np.random.Generator, home: Simulation, loose: list[int]) -> _Concerns:
    life, rooms = home.life, home.house.rooms
    belongings = _some(random, loose, 3, 6) | _some(random, list(life.habits), 1, 2)
    if random.random() < 0.3:
        kept_clear = rooms[random.integers(len(rooms))].stations
    else:
        stations = [station for room in rooms for station in room.stations]
        kept_clear = [stations[n] for n in _some(random, list(range(len(stations))), 1, 2)]
    everything = random.random() < 0.5
    guarded = frozenset(thing for thing in loose if everything or life.things[thing].family in _VALUABLE)
    return _Concerns(belongings, frozenset(kept_clear), guarded)


def _revised(random: np.random.Generator, old: _Concerns, other: _Concerns) -> _Concerns:
    """Two belongings give way to two others, and in half of the homes another place is to be kept clear."""
    dropped, added = (_some(random, sorted(concerns.belongings), 2, 2) for concerns in (old, other))
    kept_clear = other.kept_clear if random.random() < 0.5 else old.kept_clear
    return _Concerns(old.belongings - dropped | added, kept_clear, old.guarded)


def _errand(random: np.random.Generator, began: int, things: frozenset[int]) -> tuple[int, int, list[int]]:
    return began, began + int(random.uniform(1, 2) * DAY), sorted(things)


def _some(random: np.random.Generator, choices: list[int], fewest: int, most: int) -> frozenset[int]:
    return frozenset(random.permutation(choices)[: random.integers(fewest, most + 1)].tolist())


def _needs(home: Simulation, concerns: _Concerns, step: _Step, cue: Cue) -> dict[str, list[str]]:
    """Per standing concern that the event touches, the entities needed to deal with it."""
    if _is_habit(home, step):
        return {}
    needs = {}
    if step.thing in concerns.belongings:
        needs["belonging"] = _ids(cue, "object", "destination" if step.new else "origin")
    if _station(step.new) in concerns.kept_clear and _station(step.old) not in concerns.kept_clear:
        needs["kept clear"] = _ids(cue, "object", "destination", "origin")
    if step.new is None and step.thing in concerns.guarded:
        needs["left the house"] = _ids(cue, "object", "origin", "actor")
    return needs


def _is_habit(home: Simulation, step: _Step) -> bool:
    """A habitual move that comes a round late is not."""
    spots, round_of_day = home.life.habits.get(step.thing), step.patrol % len(ROUNDS)
    return spots is not None and spots[round_of_day] is not spots[round_of_day - 1]


def _steps(home: Simulation) -> Iterator[_Step]:
    ends = [int(patrol.stamps[-1]) for patrol in home.patrols]
    carried = {carry.destination for carry in home.life.carries}

    def step(thing: int, old: Rest | None, new: Rest | None, time: int) -> _Step:
        patrol, station = bisect_left(ends, time), _station(new or old)
        assert station
        return _Step(thing, old, new, patrol, home.patrols[patrol].stops[station][1])

    for thing in range(len(home.life.things)):
        for old, new in pairwise([None, *(rest for rest in home.life.rests if rest.thing == thing), None]):
            if old and new and (old.ended == new.began or new in carried):
                yield step(thing, old, new, new.began)
                continue
            if old and old.ended != END_OF_TIME:
                yield step(thing, old, None, old.ended)
            if new and new.began:
                yield step(thing, None, new, new.began)


def _cue(home: Simulation, step: _Step, name: str) -> Cue:
    entities = [Entity(f"thing-{step.thing}", "object", home.life.things[step.thing].label)]
    if step.old:
        entities.append(Entity(_holder(home, step.old)[0], "origin", _holder(home, step.old)[1]))
    if step.new:
        entities.append(Entity(_holder(home, step.new)[0], "destination", _holder(home, step.new)[1]))
    rooms = dict.fromkeys(station.room for rest in (step.old, step.new) if (station := _station(rest)))
    entities += [Entity(room, "room", room) for room in rooms]
    if any(carry.origin is step.old for carry in home.life.carries):
        entities.append(Entity("person", "actor", "person"))
    kind = "moved" if step.old and step.new else "disappeared" if step.old else "appeared"
    return Cue(name, kind, step.noticed, tuple(entities))


def _holder(home: Simulation, rest: Rest) -> tuple[str, str]:
    """The id and the label of the box that a thing was put inside, or else of what it stands on."""
    assert rest.spot
    if rest.covered and rest.covered[0][0] == rest.began:
        box = next(r for r in home.life.rests if r.spot is rest.spot and r.began < rest.began < r.ended)
        return f"thing-{box.thing}", home.life.things[box.thing].label
    return f"{rest.spot.station.room} {rest.spot.station.name}", rest.spot.station.name


def _station(rest: Rest | None) -> Station | None:
    return rest.spot.station if rest and rest.spot else None


def _ids(cue: Cue, *roles: str) -> list[str]:
    return [entity.id for role in roles for entity in cue.entities if entity.role == role]
