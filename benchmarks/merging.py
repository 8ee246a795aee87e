"""Real recordings shared out between two robots, whose memories are then merged."""

import time
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.changes import levelled, pose_error, score_table, unchanged
from benchmarks.cluster import differences
from benchmarks.figures import WALKS, Figure, at_most, noted
from benchmarks.table import visits
from memory_nodes import Frame, SpatialMemory
from memory_nodes.records import DAY
from memory_nodes.store import stays
from memory_nodes.upkeep.merging import merge


def run(data: Path, seed: int) -> list[Figure]:
    """The robots take turns at the rearranged table; and each walks where nothing moves, with poses that differ."""
    with TemporaryDirectory() as folder:
        truth, frames = visits(data), levelled(data / "rearranged_table")
        turns = [bisect_left([visit.ended for visit in truth], frame.stamp) % 2 for frame in frames]
        shares = ([frame for frame, turn in zip(frames, turns, strict=True) if turn == n] for n in (0, 1))
        memory, figures = _merged(Path(folder, "table"), *shares)
        with memory:
            figures += score_table(memory.events(), truth)
        for name in WALKS:
            frames, error = levelled(data / name), pose_error(np.random.default_rng(seed))
            later = (
                replace(f, stamp=f.stamp + DAY, world_from_camera=error @ f.world_from_camera) for f in frames[1::2]
            )
            memory, costs = _merged(Path(folder, name), frames[::2], later)
            with memory, SpatialMemory(Path(folder, name, "0.db")) as first:
                ids = {stays.object_of(memory.db, found.id) for found in first.objects()}
                known = [found for found in memory.objects() if found.id in ids]
                figures += [*costs, noted(f"{name}: objects of the first robot", len(ids))]
                figures += [noted(f"{name}: of those, now in doubt", len(ids) - len(known))]
                figures += unchanged(name, memory, known)
    return figures


def _merged(folder: Path, *shares: Iterable[Frame]) -> tuple[SpatialMemory, list[Figure]]:
    folder.mkdir()
    paths = [folder / f"{n}.db" for n in range(len(shares))]
    for path, frames in zip(paths, shares, strict=True):
        with SpatialMemory(path, write=True) as memory:
            for frame in frames:
                memory.observe(replace(frame, camera=f"{path.stem}:camera"))
    for name, order in (("forward.db", paths), ("backward.db", paths[::-1])):
        began = time.process_time()
        with SpatialMemory(folder / name, write=True) as memory:
            merge(memory, *order)
    return SpatialMemory(folder / name), [
        noted(f"{folder.name}: merge, CPU s", time.process_time() - began),
        at_most(
            f"{folder.name}: parts that differ by order", len(differences(folder / "forward.db", folder / name)), 0
        ),
    ]
