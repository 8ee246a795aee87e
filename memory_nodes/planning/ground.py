"""The map as a search meets it: where things can lie, and when each such spot was last looked at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import Grid, occupancy_grid
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.planning.ways import legs_of
from memory_nodes.records import TILES, Keyframe

_CELL_M, _FLOOR_CELL_M, _LAYER_M = 0.25, 0.5, 0.15
_HIGHEST_M, _ABOVE_M = 1.8, 0.08
_SPARE_M = 0.18
"""A line of sight may end this far before its spot, since the voxels of what lies there reach further than it does."""
_RECENT = 20


@dataclass(frozen=True)
class Eye:
    """How the robot holds its camera."""

    height_m: float
    pitch: float
    """Radians above the level."""
    half_width: float
    half_height: float
    """Of the field of view, in radians."""
    focal_px: float

    def range_for(self, length_m: float) -> float:
        """How near a thing has to be for a look to find it."""
        return float(np.clip(length_m * self.focal_px / 22, 1.6, 2.7 if length_m < 0.5 else 4))


class Ground:
    """Of one state of the map."""

    def __init__(self, voxels: VoxelMap, keyframes: list[Keyframe]) -> None:
        if not keyframes:
            raise InputError("The map is empty, so there is nowhere to look from.")
        self.voxels, self._keyframes = voxels, keyframes
        recent = [keyframe.anchor for keyframe in keyframes[-_RECENT:]]
        lens, poses = recent[-1].intrinsics, np.array([anchor.world_from_camera for anchor in recent])
        across, down = np.arctan([lens.width / 2 / lens.fx, lens.height / 2 / lens.fy])
        self.eye = Eye(poses[-1, 2, 3], float(np.median(np.arcsin(poses[:, 2, 2].clip(-1, 1)))), across, down, lens.fx)

    @cached_property
    def grid(self) -> Grid:
        """Of the robot's floor."""
        return occupancy_grid(self.voxels, self.eye.height_m)

    @cached_property
    def spots(self) -> tuple[Array, Array]:
        """Points (n, 3) a little above each patch of level surface, and the square metres of each."""
        voxels, size, floor = self.voxels, self.voxels.voxel_m, self.grid.floor_m
        points = voxels.surface()[0]
        points = points[(points[:, 2] > floor - 0.15) & (points[:, 2] < floor + _HIGHEST_M)]
        for n in (1, 2):
            points = points[voxels.occupancy(points + np.array([0, 0, n * size])) <= 0]
        points = points[voxels.occupancy(points + np.array([0, 0, 3 * size])) < 0]
        layers = np.rint((points[:, 2:] - floor) / _LAYER_M)
        cells = np.column_stack([np.floor(points[:, :2] / np.where(layers > 0, _CELL_M, _FLOOR_CELL_M)), layers])
        keys = cells.astype(np.int64) @ (1 << 32, 1 << 8, 1)
        _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        sums = np.column_stack([np.bincount(which, points[:, axis], len(counts)) for axis in range(3)])
        wide = counts * size**2 > 0.15 * _CELL_M**2
        return (sums / counts[:, None] + (0, 0, _ABOVE_M))[wide], counts[wide] * size**2

    @cached_property
    def trail(self) -> Array:
        """(n, 3): where the camera has been."""
        return np.array([keyframe.anchor.world_from_camera[:3, 3] for keyframe in self._keyframes])

    @cached_property
    def legs(self) -> Array:
        """The ways that the robot has driven on this floor."""
        return legs_of(self._keyframes, self.eye.height_m)

    def last_looks(self, points: Array, range_m: float) -> tuple[Array, Array]:
        """For each point: when the detector last had it in range and in sight; and until when that picture held.

        0 is never. A small thing can come without changing the picture enough, so the second says less.
        """
        times = np.zeros((2, len(points)), np.int64)
        if not (kept := [k for k in self._keyframes if k.looked is not None and k.superseded is None]):
            return times[0], times[1]
        poses = np.array([keyframe.anchor.world_from_camera for keyframe in kept])
        lenses = np.array([(*(lens := k.anchor.intrinsics).vector, lens.width, lens.height) for k in kept])
        views, seen = pairs_within(poses[:, :3, 3], points, range_m)
        local = np.einsum("nij,ni->nj", poses[views, :3, :3], points[seen] - poses[views, :3, 3])
        lens_of, ahead = lenses[views], np.maximum(local[:, 2:], 1e-6)
        shares = (local[:, :2] / ahead * lens_of[:, :2] + lens_of[:, 2:4]) / lens_of[:, 4:]
        framed = np.flatnonzero(((shares > 0.03) & (shares < 0.97)).all(axis=1))
        framed = framed[self.in_sight(poses[views[framed], :3, 3], points[seen[framed]])]
        views, seen, (columns, rows) = views[framed], seen[framed], (shares[framed] * TILES).astype(int).T
        np.maximum.at(times[0], seen, np.array([keyframe.looked for keyframe in kept])[views])
        np.maximum.at(times[1], seen, np.array([keyframe.held for keyframe in kept])[views, rows, columns])
        return times[0], times[1]

    def in_sight(self, eyes: Array, points: Array) -> Array:
        """For pairs of points (n, 3)."""
        return self.voxels.in_sight(eyes, points, max(_SPARE_M, 2 * self.voxels.voxel_m))


def pairs_within(ours: Array, theirs: Array, metres: float) -> tuple[Array, Array]:
    """The indices of each pair of points that are that close."""
    pairs = cKDTree(ours).sparse_distance_matrix(cKDTree(theirs), metres, output_type="ndarray")
    return pairs["i"], pairs["j"]
