"""Building on a Ray cluster with the real networks: the same memory, and how many looks run side by side."""

import json
import sys
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.figures import WALKS, Figure, at_most, noted, settings_for
from benchmarks.hosts import ADDRESS, on_near_host, two_nodes
from memory_nodes import Frame, Settings, SpatialMemory
from memory_nodes.building import BuildReport
from memory_nodes.perception.loading import load_perceiver
from memory_nodes.perception.perceiver import Eyes, Look
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.records import DAY

_KILL_AFTER = 6


class Turns:
    """Workers whose looks all take one turn, with nothing else taking time. Only the looks that are used are run."""

    def __init__(self, eyes: Eyes, count: int, looks: dict[int, Look]) -> None:
        self.model, self.count, self._eyes, self._looks = eyes.model, count, eyes, looks
        self.turn, self._free = 0, [0] * count
        self.started: dict[Future[Look], tuple[int, Frame]] = {}

    def look(self, frame: Frame) -> Look:
        """Start one, and wait for it."""
        return self.finish(self.start(frame))

    def start(self, frame: Frame) -> "Future[Look]":
        """On the worker that is free first."""
        self._free.sort()
        self._free[0] = max(self._free[0], self.turn) + 1
        self.started[started := Future[Look]()] = self._free[0], frame
        return started

    def finish(self, started: "Future[Look]") -> Look:
        """Let the turns pass until it is done."""
        due, frame = self.started[started]
        self.turn = max(self.turn, due)
        for other in (other for other, (due, _) in self.started.items() if due <= self.turn):
            other.cancel()
        if frame.stamp not in self._looks:
            self._looks[frame.stamp] = self._eyes.look(frame)
        return self._looks[frame.stamp]


def run(data: Path, seed: int) -> list[Figure]:
    """Each walk, and a second visit to it a day later."""
    settings, figures = Settings(), []
    eyes = load_perceiver(settings.models, vocabulary(), settings.range_m)
    with TemporaryDirectory() as folder:
        for name in WALKS:
            looks, alone = dict[int, Look](), Path(folder, f"{name}-1.db")
            for count in (1, 2, 4, 8):
                workers, path = Turns(eyes, count, looks), Path(folder, f"{name}-{count}.db")
                with SpatialMemory(path, settings_for(data / name), write=True, eyes=workers) as memory:
                    runs = _visit_twice(memory, data / name)
                if count > 1:
                    figures += [
                        noted(f"{name}, {count} workers: looks used per turn", runs / workers.turn),
                        noted(f"{name}, {count} workers: share of looks wasted", 1 - runs / len(workers.started)),
                        at_most(f"{name}, {count} workers: parts that differ", len(differences(alone, path)), 0),
                    ]
            figures.append(noted(f"{name}: looks used", runs))
        done = on_near_host(__name__, data / name, spread := Path(folder, "spread.db"))
        if done.returncode:
            raise SystemExit(done.stderr)
        figures += [
            noted(f"{name}, two Ray nodes: looks used after one was killed", json.loads(done.stdout) - _KILL_AFTER),
            at_most(f"{name}, two Ray nodes: parts that differ", len(differences(alone, spread)), 0),
        ]
    return figures


def differences(one: Path, other: Path) -> list[str]:
    """The parts in which two memories differ, but for when they were written and how visits are numbered."""
    ours, theirs = _parts(one), _parts(other)
    return [name for name in ours if ours[name] != theirs[name]]


def _parts(path: Path) -> dict[str, Any]:
    with SpatialMemory(path) as memory:
        parts: dict[str, Any] = {"objects": memory.objects(), "events": memory.events(), "rooms": memory.rooms()}
        parts["map"] = memory.voxels().surface()[0].tolist()
        for table in ("frames", "anchors", "pictures", "picture_vectors", "sightings", "evidence", "remarks", "tracks"):
            names = memory.db.run("SELECT name FROM pragma_table_info(?) WHERE name NOT IN ('learnt', 'visit')", table)
            parts[table] = sorted(map(repr, memory.db.run(f"SELECT {', '.join(n for (n,) in names)} FROM {table}")))
        return parts


def _visit_twice(memory: SpatialMemory, recording: Path, **options: Any) -> int:
    runs = memory.build(recording, **options).detector_runs
    return runs + memory.build(recording, start=(memory.latest_time() or 0) + DAY, **options).detector_runs


def _on_cluster(recording: Path, out: Path) -> None:
    with two_nodes() as kill, SpatialMemory(out, settings_for(recording), write=True) as memory:

        def progress(report: BuildReport) -> None:
            if report.detector_runs >= _KILL_AFTER:
                kill()

        print(_visit_twice(memory, recording, progress=progress, cluster=ADDRESS))


if __name__ == "__main__":
    _on_cluster(*map(Path, sys.argv[1:]))
