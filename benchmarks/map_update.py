"""The map update beside Open3D's VoxelBlockGrid and OctoMap: the same frames, voxels and cores, in one run."""

import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures import WALKS, Figure, at_least, noted, settings_for
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import Simulation
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import Frame
from memory_nodes.sources.opening import open_recording

_RANGE_M = 5.0
_TARGETS = {0.05: 4, 0.02: 3}
"""By the voxel's size: how many times as fast as Open3D."""
_TUNINGS = [(block, truncation) for block in (4, 8, 16) for truncation in (1.0, 2.0, 4.0)]
_ROUNDS, _TUNING_ROUNDS, _SIMULATED_FRAMES, _OCTOMAP_FRAMES = 5, 4, 150, 12


def run(data: Path, seed: int) -> list[Figure]:
    """Mean milliseconds a frame over a whole recording, best of several rounds. Open3D gets its best tuning."""
    recordings = {name: open_recording(data / name, settings_for(data / name).source).frames() for name in WALKS}
    recordings["simulated"] = (frame for frame, _ in islice(recorded(Simulation(seed)).frames(), _SIMULATED_FRAMES))
    figures = []
    for name, stream in recordings.items():
        frames = list(stream)
        for voxel_m in _TARGETS:
            figures += _compared(f"{name}, {100 * voxel_m:g} cm", frames, voxel_m)
    return figures


def _compared(title: str, frames: list[Frame], voxel_m: float) -> list[Figure]:
    """OctoMap is slow, so it and our update beside it get an even sample of the frames."""
    theirs, few = _open3d(frames, voxel_m), frames[:: -(-len(frames) // _OCTOMAP_FRAMES)]
    _ours(frames, voxel_m)
    trials = [[theirs(*tuning) for tuning in _TUNINGS] for _ in range(_TUNING_ROUNDS)]
    tuning = _TUNINGS[np.min(trials, axis=0).argmin()]
    our_ms, their_ms, few_ms = np.min(
        [(_ours(frames, voxel_m), theirs(*tuning), _ours(few, voxel_m)) for _ in range(_ROUNDS)], axis=0
    )
    octomap_ms = _octomap(few, voxel_m)
    return [
        noted(f"{title}: map update, ms", our_ms),
        noted(f"{title}: Open3D with block {tuning[0]} and truncation {tuning[1]:g}, ms", their_ms),
        at_least(f"{title}: times as fast as Open3D", their_ms / our_ms, _TARGETS[voxel_m]),
        noted(f"{title}: OctoMap, ms", octomap_ms),
        at_least(f"{title}: times as fast as OctoMap", octomap_ms / few_ms, 100),
    ]


def _timed(step: Callable[[Any], object], items: list[Any]) -> float:
    time.sleep(0.2)  # The other side's worker threads spin for a moment before they sleep.
    began = time.perf_counter()
    for item in items:
        step(item)
    return (time.perf_counter() - began) / len(items) * 1000


def _ours(frames: list[Frame], voxel_m: float) -> float:
    return _timed(VoxelMap(voxel_m, _RANGE_M).integrate, frames)


def _octomap(frames: list[Frame], voxel_m: float) -> float:
    """It casts one ray for each voxel that is hit. Making the clouds is not timed."""
    import octomap

    tree = octomap.OcTree(voxel_m)
    clouds = [
        (apply(f.world_from_camera, f.intrinsics.lift_image(f.depth)[f.depth > 0]), f.world_from_camera[:3, 3].copy())
        for f in frames
    ]
    return _timed(lambda cloud: tree.insertPointCloud(*cloud, maxrange=_RANGE_M, discretize=True), clouds)


def _open3d(frames: list[Frame], voxel_m: float) -> Callable[[int, float], float]:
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
        reserved = round(200_000 / voxel_m) // block**3
        grid = o3d.t.geometry.VoxelBlockGrid(("tsdf", "weight", "color"), kinds, (1, 1, 3), voxel_m, block, reserved)

        def step(item: Any) -> None:
            depth, colour, pose = item
            blocks = grid.compute_unique_block_coordinates(depth, matrix, pose, 1000.0, _RANGE_M, truncation)
            grid.integrate(blocks, depth, colour, matrix, matrix, pose, 1000.0, _RANGE_M, truncation)

        return _timed(step, inputs)

    return timer
