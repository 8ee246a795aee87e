"""Thirty days in a simulated home, on a small budget."""

import ctypes
import gc
import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.figures import Figure, at_least, at_most, noted
from benchmarks.home.eyes import TrueEyes
from benchmarks.home.furniture import size_of
from benchmarks.home.simulation import ROUNDS, Simulation
from benchmarks.home.systems import Product, is_at
from memory_nodes import Settings, SpatialMemory, upkeep
from memory_nodes.models.loading import load_encoder

log = logging.getLogger(__name__)

DAYS, BUDGET_MB = 30, 40
_WHOLE_DAYS = (0, 1, DAYS - 1)
"""These have all their rounds. The others have one each, which leaves more to have changed unseen."""
_FIRST_HOME = 100


@dataclass
class _Day:
    right: int = 0
    asked: int = 0
    added_mb: float = 0
    written_mb: float = 0
    file_mb: float = 0
    ram_mb: float = 0


def run(data: Path, seed: int) -> list[Figure]:
    """With true detections. After each round, each thing with a name of its own that lies in the open is asked for."""
    simulation, days = Simulation(_FIRST_HOME + seed, patrols=DAYS * len(ROUNDS)), list[_Day]()
    eyes, process = TrueEyes(simulation.life.things, load_encoder(Settings().models)), psutil.Process()
    settings = Settings(budget_mb=BUDGET_MB)
    with TemporaryDirectory() as folder, SpatialMemory(Path(folder, "m.db"), settings, write=True, eyes=eyes) as memory:
        for n in range(DAYS):
            days.append(day := _Day())
            written = process.io_counters().write_chars
            for hour in range(len(ROUNDS)) if n in _WHOLE_DAYS else [n % len(ROUNDS)]:
                size = memory.db.size
                _patrol(simulation, n * len(ROUNDS) + hour, memory, eyes, day)
                day.added_mb += (memory.db.size - size) / 1e6
                upkeep.tidy(memory)
                day.file_mb = max(day.file_mb, memory.path.stat().st_size / 1e6)
            day.written_mb = (process.io_counters().write_chars - written) / 1e6
            gc.collect()
            ctypes.CDLL(None).malloc_trim(0)
            day.ram_mb = process.memory_info().rss / 1e6
            log.info("Day %d: %s", n + 1, day)
        objects, problems = len(memory.objects()), len(memory.check())
    first, last, week = _accuracy(days[:1]), _accuracy(days[-1:]), _accuracy(days[-7:])
    whole = [days[n] for n in _WHOLE_DAYS]
    return [
        noted("month: objects at the end", objects),
        at_most("month: problems in the file", problems, 0),
        noted("month: where now, day 1", first),
        at_least("month: where now, day 30", last, round(first - 0.02, 3)),
        at_least("month: where now, last week", week, round(first - 0.02, 3)),
        at_most("month: the largest file after a round, MB", max(day.file_mb for day in days), BUDGET_MB),
        noted("month: MB added on day 1, with the first map", whole[0].added_mb),
        at_most("month: MB added on a later whole day", max(day.added_mb for day in whole[1:]), 20),
        at_most("month: MB written on a whole day", max(day.written_mb for day in whole), 2000),
        noted("month: RAM on day 2, MB", days[1].ram_mb),
        at_most("month: RAM on day 30 over that", days[-1].ram_mb / days[1].ram_mb, 1.05),
    ]


def _patrol(simulation: Simulation, number: int, memory: SpatialMemory, eyes: TrueEyes, day: _Day) -> None:
    patrol, shoot, things = simulation.patrols[number], simulation.camera(number), simulation.life.things
    for moment in zip(patrol.stamps.tolist(), patrol.poses, patrol.believed, patrol.turn_rates, strict=True):
        eyes.owners = (shot := shoot(*moment)).owners
        memory.observe(shot.frame)
    start, end, product = int(patrol.stamps[0]), int(patrol.stamps[-1]), Product(memory, thorough=False)
    for rest in (rest for rest in simulation.life.rests if rest.began <= start and end < rest.ended):
        kind = things[rest.thing]
        if rest.spot and kind.name and things.count(kind) == 1 and not any(a <= end < b for a, b in rest.covered):
            reply = product.ask(f"Where is the {kind.name}?", None, end)
            day.asked += 1
            day.right += bool(reply.present and is_at(reply.position, rest.pose[:3, 3] + size_of(kind) * (0, 0, 0.5)))


def _accuracy(days: list[_Day]) -> float:
    return float(np.sum([day.right for day in days]) / np.sum([day.asked for day in days]))
