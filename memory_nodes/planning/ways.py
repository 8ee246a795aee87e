"""Where a ground robot can get to, and how far that is."""

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import FREE, OCCUPIED, Grid

_BLIND_M = 1.5
"""A camera does not see the floor this near its own robot, so a way may cross unknown cells there."""


def distances_from(chosen: Array, grid: Grid) -> Array:
    """Metres from each cell's centre to the edge of the nearest of some cells."""
    return grid.resolution_m * (cv2.distanceTransform((~chosen).view(np.uint8), cv2.DIST_L2, 0) - 0.5)


def reachable(grid: Grid, robot: Array, radius_m: float) -> tuple[Array, Array, Array]:
    """The centres of the cells that the robot can get to, their clearances, and the length of the way to each."""
    clearance = distances_from(grid.cells == OCCUPIED, grid)
    column, row = np.floor((robot - grid.origin) / grid.resolution_m).astype(int).tolist()
    blind = cv2.circle(np.zeros(grid.cells.shape, np.uint8), (column, row), int(_BLIND_M / grid.resolution_m), 1, -1)
    known = (grid.cells == FREE) | (blind.view(bool) & (grid.cells != OCCUPIED))
    rows, columns = np.divmod(np.flatnonzero(known), known.shape[1])
    places = (np.column_stack([columns, rows]) + 0.5) * grid.resolution_m + grid.origin
    away = np.linalg.norm(places - robot, axis=1)
    # A robot that stands too close to something may still back away from it.
    open_ = (clearance[rows, columns] >= radius_m) | (away < radius_m)
    rows, columns, places, away = rows[open_], columns[open_], places[open_], away[open_]
    if not len(places) or away.min() > radius_m:
        return places[:0], away[:0], away[:0]
    numbers = np.full(np.add(grid.cells.shape, 2), -1)
    numbers[rows + 1, columns + 1] = np.arange(len(places))
    steps = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
    beside = numbers[rows[:, None] + 1 + steps[:, 0], columns[:, None] + 1 + steps[:, 1]]
    starts, kinds = np.nonzero(beside >= 0)
    ends = starts.astype(np.int32), beside[starts, kinds].astype(np.int32)
    links = coo_array((np.linalg.norm(steps, axis=1)[kinds] * grid.resolution_m, ends), shape=(len(places),) * 2)
    ways = dijkstra(links.tocsr(), directed=False, indices=int(away.argmin()))
    found = np.isfinite(ways)
    return places[found], clearance[rows, columns][found], ways[found]
