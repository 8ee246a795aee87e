"""Closed-loop searches for things that moved while the robot was away, against a sweep of the rooms."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.home.driving import Robot
from benchmarks.home.eyes import TrueEyes
from benchmarks.home.house import Station, heading_of
from benchmarks.home.simulation import HOUR, Simulation
from benchmarks.home.systems import is_at
from benchmarks.home.truth import Truth
from memory_nodes import Planner, SpatialMemory
from memory_nodes.agents.scout import Scout
from memory_nodes.geometry.arrays import Array
from memory_nodes.perception.perceiver import Eyes
from memory_nodes.planning.viewpoints import Viewpoint
from memory_nodes.query.answers import Match

BUDGET_M = 100
_EARLY = HOUR // 7
"""A search begins this long before a patrol would, when all has moved that is going to."""


@dataclass(frozen=True, eq=False)
class Errand:
    """One thing to find, just before one patrol."""

    patrol: int
    time: int
    name: str
    place: Array
    by_habit: bool
    start: Array
    """The robot's x, y and heading."""


def errands(truth: Truth, patrol: int) -> Iterator[Errand]:
    """Each thing with a name of its own that lies in the open, and elsewhere than at the patrol before."""
    simulation, stations = truth.simulation, _stations(truth.simulation)
    before, time = simulation.patrols[patrol - 1].stamps, int(simulation.patrols[patrol].stamps[0]) - _EARLY
    random = np.random.default_rng([simulation.seed, patrol, 1 << 21])
    for thing, kind in enumerate(truth.life.things):
        own = truth.of(thing)
        old = next((s for s in own if np.isin(s.seen, before).any() and s.rest.ended > before[-1]), None)
        new = next((s for s in own if s.rest.began <= time < s.rest.ended), None)
        covered = new and any(began <= time < ended for began, ended in new.rest.covered)
        if old and new and old is not new and kind.name and len(truth.twins(thing)) == 1 and not covered:
            start = _stop_at(stations[random.integers(len(stations))])
            yield Errand(patrol, time, kind.name, new.centre, old.rest.cause == "habit", start)


def run_errand(
    simulation: Simulation, errand: Errand, file: Path, true: TrueEyes, eyes: Eyes, sweeps: bool
) -> tuple[bool, float]:
    """Whether the thing was found in its right place, and the metres driven. It works on a copy of the memory."""
    with TemporaryDirectory() as folder:
        with SpatialMemory(shutil.copy(file, folder), write=True, eyes=eyes) as memory:
            robot = Robot(simulation, errand.patrol, errand.time, errand.start, memory, true)
            if sweeps:
                last = memory.ask(errand.name, thorough=False).matches[:1]
                scout = Scout(memory, errand.name, errand.time, "")
                match = _sweep(simulation, robot, last[0] if last else None, lambda: scout.news()[0])
            else:
                hunt = Planner(memory).seek(errand.name, robot, BUDGET_M, now=errand.time)
                match = hunt.match if hunt.ending == "found" else None
        return is_at(match.position if match else None, errand.place), robot.travelled


def _sweep(simulation: Simulation, robot: Robot, last: Match | None, found: Callable[[], Match | None]) -> Match | None:
    """Its last place, then the nearest room, stop by stop. It is given the patrols' stops, which face each surface."""
    left = _stations(simulation)

    def way_m(station: Station) -> int:
        return len(way) if (way := robot.way_to(_stop_at(station)[:2])) is not None else 10**6

    station = min(left, key=lambda s: float(np.linalg.norm(s.centre - last.position)) if last else way_m(s))
    while True:
        x, y, yaw = _stop_at(station)
        robot.look_from(Viewpoint(x, y, yaw, 0, 0), lambda: bool(found()))
        left.remove(station)
        if found() or not left:
            return found()
        station = min([s for s in left if s.room == station.room] or left, key=way_m)


def _stations(simulation: Simulation) -> list[Station]:
    return [station for room in simulation.house.rooms for station in room.stations]


def _stop_at(station: Station) -> Array:
    return np.append((station.centre + station.facing * station.stand_off_m)[:2], heading_of(-station.facing))
