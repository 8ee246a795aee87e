"""The voxel map from above, as a ground robot meets it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array

if TYPE_CHECKING:
    from memory_nodes.mapping.voxels import VoxelMap

UNKNOWN, FREE, OCCUPIED = -1, 0, 100
_STEP_M, _HEADROOM_M = 0.1, 1.6
"""What lies between these heights above the floor is an obstacle."""
_LOW_M = 0.3
_STOREY_M, _LEAST_FLOOR_M2 = 2.0, 4
_MOST_CELLS = 400_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells with the values of nav_msgs/OccupancyGrid."""

    cells: Array
    """(rows, columns) int8. Row 0 has the lowest y."""
    origin: tuple[float, float]
    """The world position of the corner of cell (0, 0)."""
    resolution_m: float
    floor_m: float

    @property
    def corners(self) -> Array:
        """(2, 2): the lowest and the highest x and y."""
        return np.array([self.origin, np.add(self.origin, np.multiply(self.cells.shape[::-1], self.resolution_m))])

    def at(self, places: Array) -> Array:
        """The values at places (n, 2); unknown outside."""
        cells = np.floor((places - self.origin) / self.resolution_m).astype(np.int64)
        inside = ((cells >= 0) & (cells < self.cells.shape[::-1])).all(axis=1)
        return np.where(inside, self.cells[cells[:, 1] * inside, cells[:, 0] * inside], UNKNOWN)

    def covering(self, places: Array, step_m: float) -> "Grid":
        """Grown with unknown cells, in whole steps, until it holds some places (n, 2) too."""
        size, step = self.resolution_m, max(1, round(step_m / self.resolution_m))
        own = np.rint(self.corners / size).astype(np.int64)
        cells = np.concatenate([own, np.rint(places / size).astype(np.int64)])
        low, high = cells.min(axis=0) // step * step, -(-cells.max(axis=0) // step) * step
        _check_size(high - low)
        padding = np.column_stack([own[0] - low, high - own[1]])[::-1]
        origin = float(low[0] * size), float(low[1] * size)
        return Grid(np.pad(self.cells, padding, constant_values=UNKNOWN), origin, size, self.floor_m)


def occupancy_grid(voxels: "VoxelMap", eye_z: float | None = None) -> Grid:
    """A cell is free only where floor, or empty space just above it, was seen and no obstacle was.

    It is of the lowest floor, or of the one below a camera's height.
    """
    size, levels = voxels.voxel_m, _levels(voxels)
    if not len(levels[0]):
        raise InputError("The map is empty, so there is no grid to make.")
    floor, was_seen = _floor(size, *levels)
    if eye_z is not None and eye_z > floor + _STOREY_M:
        floor = max(height for height in floor_heights(voxels) if height < eye_z)
    step = max(_STEP_M, size) + size / 4
    obstacles = voxels.columns(1, floor + (step if was_seen else 0), floor + _HEADROOM_M)
    free = [voxels.columns(-1, floor, floor + max(_LOW_M, size))]
    free += [voxels.columns(1, floor - step, floor + step)] * was_seen
    cells = np.concatenate([obstacles, *free]).T.copy()
    if not cells.size:
        cells = np.floor(voxels.surface()[0][:1, :2].T / size).astype(np.int64)
    low, shape = cells.min(axis=1), np.ptp(cells, axis=1) + 1
    _check_size(shape)
    grid = np.full(shape[::-1], UNKNOWN, np.int8)
    for value, chosen in ((FREE, np.concatenate(free)), (OCCUPIED, obstacles)):
        grid[chosen[:, 1] - low[1], chosen[:, 0] - low[0]] = value
    return Grid(grid, (float(low[0] * size), float(low[1] * size)), size, floor)


def _check_size(shape: Array) -> None:
    if shape.prod() > _MOST_CELLS:
        raise InputError(f"The map spans {shape[0]}x{shape[1]} cells, which is too much for one grid.")


def floor_heights(voxels: "VoxelMap") -> list[float]:
    """The height of each storey's floor, lowest first."""
    heights, counts, areas = _levels(voxels)
    if not len(heights):
        return []
    floors = [_floor(voxels.voxel_m, heights, counts, areas)[0]]
    for first in np.flatnonzero(areas > _LEAST_FLOOR_M2).tolist():
        height = float(heights[_largest(voxels.voxel_m, heights, areas, first)])
        if all(abs(height - other) > _STOREY_M for other in floors):
            floors.append(height)
    return sorted(floors)


def _floor(size: float, heights: Array, counts: Array, areas: Array) -> tuple[float, bool]:
    """The height of the lowest large level surface, and True; or, if no floor was seen, one below the map."""
    bottom = float(heights[np.argmax(np.cumsum(counts) > 0.02 * counts.sum())])
    layer = _largest(size, heights, areas, int(np.argmax(areas >= 0.25 * areas.max())))
    height = float(heights[layer])
    # Robots put z = 0 at or above the floor, so a small surface well above that is a table's top.
    if areas[layer] > (0.1 if height < _LOW_M else _LEAST_FLOOR_M2) and height < bottom + _LOW_M:
        return height, True
    return min(bottom - size, max(bottom - 1, 0)), False


def _largest(size: float, heights: Array, areas: Array, first: int) -> int:
    """Of a layer and the two above it."""
    return first + int(areas[first : np.searchsorted(heights, heights[first] + 2.5 * size)].argmax())


def _levels(voxels: "VoxelMap") -> tuple[Array, Array, Array]:
    """Each layer with a surface: its height, its voxels, and its square metres that have empty space above them."""
    size, rows = voxels.voxel_m, np.concatenate(voxels.digests(_layers))
    layers, of_row = np.unique(rows[:, 0], return_inverse=True)
    return (layers + 0.5) * size, np.bincount(of_row, rows[:, 1]), np.bincount(of_row, rows[:, 2]) * size**2


def _layers(voxels: "VoxelMap") -> Array:
    return voxels.layers()
