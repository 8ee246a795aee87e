"""Where a ground robot can get to, and how far that is."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import FREE, OCCUPIED, Grid
from memory_nodes.records import Keyframe

_BLIND_M = 1.5
"""A camera does not see the floor this near its own robot, so a way may cross unknown cells there."""
_LONGEST_LEG_M, _BESIDE_M = 2.5, 0.35
_SPARE_M = 1.0
"""Clearances are exact up to this much more than the robot's radius."""


def distances_from(chosen: Array, grid: Grid) -> Array:
    """Metres from each cell's centre to the edge of the nearest of some cells."""
    return grid.resolution_m * (cv2.distanceTransform((~chosen).view(np.uint8), cv2.DIST_L2, 0) - 0.5)


def legs_of(keyframes: Sequence[Keyframe], height_m: float) -> Array:
    """(n, 2, 2): the stretches that a camera at about one height has gone along."""
    anchors = sorted((keyframe.anchor for keyframe in keyframes), key=lambda anchor: (anchor.visit, anchor.stamp))
    pairs = [
        (a.world_from_camera[:3, 3], b.world_from_camera[:3, 3]) for a, b in pairwise(anchors) if a.visit == b.visit
    ]
    legs: Array = np.reshape(pairs, (-1, 2, 3))
    kept = (np.linalg.norm(legs[:, 0] - legs[:, 1], axis=1) < _LONGEST_LEG_M) & (np.abs(legs[:, 0, 2] - height_m) < 1)
    return legs[kept, :, :2]


def reachable(grid: Grid, robot: Array, radius_m: float, legs: Array | None = None) -> tuple[Array, Array, Array]:
    """The centres of the cells that the robot can get to, their clearances, and the length of the way to each.

    A way may cross unknown cells along the `legs` that the robot has driven, since it may never have looked there.
    """
    column, row = np.floor((robot - grid.origin) / grid.resolution_m).astype(int).tolist()
    blind = cv2.circle(np.zeros(grid.cells.shape, np.uint8), (column, row), int(_BLIND_M / grid.resolution_m), 1, -1)
    if legs is not None:
        driven = np.floor((legs - grid.origin) / grid.resolution_m).astype(np.int32)
        cv2.polylines(blind, list(driven), False, 1, round(2 * _BESIDE_M / grid.resolution_m) + 1)
    passable = blind | (grid.cells == FREE)
    part = _part_round(passable, column, row, int((radius_m + _SPARE_M) / grid.resolution_m) + 1)
    occupied = grid.cells[part] == OCCUPIED
    clearance, known = distances_from(occupied, grid), passable[part].view(bool) & ~occupied
    rows, columns = np.divmod(np.flatnonzero(known), known.shape[1])
    places = (np.column_stack([columns + part[1].start, rows + part[0].start]) + 0.5) * grid.resolution_m + grid.origin
    away = np.linalg.norm(places - robot, axis=1)
    # A robot that stands too close to something may still back away from it.
    open_ = (clearance[rows, columns] >= radius_m) | (away < radius_m)
    rows, columns, places, away = rows[open_], columns[open_], places[open_], away[open_]
    if not len(places) or away.min() > radius_m:
        return places[:0], away[:0], away[:0]
    numbers = np.full(np.add(known.shape, 2), -1)
    numbers[rows + 1, columns + 1] = np.arange(len(places))
    steps = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
    beside = numbers[rows[:, None] + 1 + steps[:, 0], columns[:, None] + 1 + steps[:, 1]]
    starts, kinds = np.nonzero(beside >= 0)
    ends = starts.astype(np.int32), beside[starts, kinds].astype(np.int32)
    links = coo_array((np.linalg.norm(steps, axis=1)[kinds] * grid.resolution_m, ends), shape=(len(places),) * 2)
    ways = dijkstra(links.tocsr(), directed=False, indices=int(away.argmin()))
    found = np.isfinite(ways)
    return places[found], clearance[rows, columns][found], ways[found]


def _part_round(passable: Array, column: int, row: int, margin: int) -> tuple[slice, slice]:
    """The rows and columns within a margin of all that is joined to the cells near one. The rest can be far larger."""
    joined = cv2.circle(passable.copy(), (column, row), margin, 1, -1)
    seed = np.clip((column, row), 0, np.subtract(passable.shape[::-1], 1)).tolist()
    left, top, width, height = cv2.floodFill(joined, None, seed, (2,), flags=8)[3]
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)
