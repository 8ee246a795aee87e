"""The map update beside Open3D's VoxelBlockGrid: the same frames, voxels, range and cores, in one run."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures import WALKS, Figure, at_least, noted, settings_for
from memory_nodes.geometry.transforms import invert
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import Frame
from memory_nodes.sources.opening import open_recording

_VOXEL_M, _RANGE_M = 0.05, 5.0
_TUNINGS = [(block, truncation) for block in (4, 8, 16) for truncation in (1.0, 2.0, 4.0)]
_ROUNDS = 5


def run(data: Path, seed: int) -> list[Figure]:
    """Mean milliseconds a frame over a whole recording, best of several rounds. Open3D gets its best tuning."""
    figures = []
    for name in WALKS:
        frames = list(open_recording(data / name, settings_for(data / name).source).frames())
        _ours(frames)
        theirs = _open3d(frames)
        tuning = min(_TUNINGS, key=lambda tuning: min(theirs(*tuning), theirs(*tuning)))
        our_ms, their_ms = np.min([(_ours(frames), theirs(*tuning)) for _ in range(_ROUNDS)], axis=0)
        figures += [
            noted(f"{name}: map update, ms", our_ms),
            noted(f"{name}: Open3D with block {tuning[0]} and truncation {tuning[1]:g}, ms", their_ms),
            at_least(f"{name}: times as fast as Open3D", their_ms / our_ms, 3),
        ]
    return figures


def _timed(step: Callable[[Any], object], items: list[Any]) -> float:
    time.sleep(0.2)  # The other side's worker threads spin for a moment before they sleep.
    began = time.perf_counter()
    for item in items:
        step(item)
    return (time.perf_counter() - began) / len(items) * 1000


def _ours(frames: list[Frame]) -> float:
    return _timed(VoxelMap(_VOXEL_M, _RANGE_M).integrate, frames)


def _open3d(frames: list[Frame]) -> Callable[[int, float], float]:
    """A timer for one tuning. Converting the frames and reserving the blocks are not timed."""
    import open3d as o3d

    lens, tensor, image = frames[0].intrinsics, o3d.core.Tensor, o3d.t.geometry.Image
    matrix = tensor([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]], o3d.core.float64)
    inputs = [
        (
            image(tensor(np.rint(f.depth * 1000).astype(np.uint16))),
            image(tensor(f.colour)),
            tensor(invert(f.world_from_camera)),
        )
        for f in frames
    ]

    def timer(block: int, truncation: float) -> float:
        kinds = (o3d.core.float32, o3d.core.uint16, o3d.core.uint16)
        grid = o3d.t.geometry.VoxelBlockGrid(
            ("tsdf", "weight", "color"), kinds, (1, 1, 3), _VOXEL_M, block, 4_000_000 // block**3
        )

        def step(item: Any) -> None:
            depth, colour, pose = item
            blocks = grid.compute_unique_block_coordinates(depth, matrix, pose, 1000.0, _RANGE_M, truncation)
            grid.integrate(blocks, depth, colour, matrix, matrix, pose, 1000.0, _RANGE_M, truncation)

        return _timed(step, inputs)

    return timer
