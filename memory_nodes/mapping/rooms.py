"""Dividing each floor into rooms, where the space between walls narrows to a door."""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import floor_heights
from memory_nodes.mapping.kernels import EDGE
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import ROOM_CELL_M, Area, Door, Frontier, Position

_BANDS_M = (0.95, 1.15, 1.4, 1.6, 1.85)
"""A wall reaches into these, and no empty space was seen above it. The last is below a door's lintel."""
_APART_M = 5.0
# The rest are in cells.
_MOST_CELLS = 3000**2
_DOOR_HALF = 6.5
_LEAST_WALL, _LEAST_FRONTIER, _LEAST_DOOR = 6, 5, 4
_LEAST_CORE, _LEAST_ROOM = 30, 150
_MARGIN = 7
_CROSS, _SQUARE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class _Plan:
    """One floor from above. Images are by x and then y."""

    floor_m: float
    corner: Array
    walls: Array
    inside: Array

    def position(self, cell: Array) -> Position:
        x, y = np.round((self.corner + cell + 0.5) * ROOM_CELL_M, 2).tolist()
        return x, y, round(self.floor_m, 2)


def find_rooms(voxels: VoxelMap) -> list[Area]:
    """The rooms of every floor. Their ids are only good within this list."""
    areas: list[Area] = []
    for floor_m in floor_heights(voxels):
        keys, masks = map(np.concatenate, zip(*voxels.digests(_from_above, floor_m), strict=True))
        for part in _apart(keys, np.arange(len(keys)), math.ceil(_APART_M / voxels.voxel_m / EDGE)):
            if plan := _plan(voxels.voxel_m, floor_m, keys[part], masks[part]):
                areas += _areas(plan, _divide(plan), len(areas))
    return areas


def _from_above(voxels: VoxelMap, floor_m: float) -> tuple[Array, Array]:
    """The x and y of blocks (n, 2), and as bits (n, 2, 8) their cells that were seen and that hold something tall."""
    bands = [(1, -0.15, _BANDS_M[-1]), (-1, 0, _BANDS_M[-1])]
    bands += [(state, *band) for band in pairwise(_BANDS_M) for state in (1, -1)]
    keys, (solid, free, *upper) = voxels.squares((state, floor_m + low, floor_m + high) for state, low, high in bands)
    seen, tall = solid | free, np.zeros_like(solid)
    for occupied, empty in zip(upper[::2], upper[1::2], strict=True):
        tall = (tall & ~empty) | occupied
    return keys[seen.any(axis=1)], np.stack([seen, tall], axis=1)[seen.any(axis=1)]


def _apart(keys: Array, chosen: Array, gap: int) -> list[Array]:
    """Places that lie far apart each get a plan, so that the emptiness between them costs nothing."""
    for strips in keys[chosen].T // gap:
        used = np.unique(strips)
        if len(breaks := used[:-1][np.diff(used) > 1]):
            sides = np.searchsorted(breaks, strips)
            return [part for side in range(len(breaks) + 1) for part in _apart(keys, chosen[sides == side], gap)]
    return [chosen] if len(chosen) else []


def _plan(voxel_m: float, floor_m: float, keys: Array, masks: Array) -> _Plan | None:
    scale, low, high = voxel_m / ROOM_CELL_M, keys.min(axis=0) * np.int64(EDGE), (keys.max(axis=0) + 1) * np.int64(EDGE)
    corner = np.floor(low * scale).astype(int) - 2 * _MARGIN
    shape = np.ceil(high * scale).astype(int) - corner + 2 * _MARGIN
    first = np.floor(corner / scale / EDGE).astype(int)
    count = np.ceil((corner + shape) / scale / EDGE).astype(int) + 1 - first
    if shape.prod() > _MOST_CELLS:
        return None

    def reduced(bits: Array) -> Array:
        """A cell is set if any voxel in it is."""
        packed = np.zeros((count[0], EDGE, count[1]), np.uint8)
        packed[keys[:, 0] - first[0], :, keys[:, 1] - first[1]] = bits
        drawn = np.unpackbits(packed, axis=2).reshape(count * EDGE).view(bool)
        for axis in (0, 1):
            starts = np.floor((corner[axis] + np.arange(shape[axis])) / scale + 1e-6).astype(int) - first[axis] * EDGE
            drawn = np.logical_or.reduceat(drawn, starts, axis=axis)
        return np.ascontiguousarray(drawn).view(np.uint8)

    walls = cv2.morphologyEx(reduced(masks[:, 1]), cv2.MORPH_CLOSE, _SQUARE)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(walls)
    walls = walls & (stats[:, 2:4].max(axis=1) >= _LEAST_WALL)[pieces]
    known = reduced(masks[:, 0])
    # Specks that were missed are filled, but not a line of them: that may be a wall, seen from neither side.
    _, gaps, stats, _ = cv2.connectedComponentsWithStats(1 - known)
    known |= (stats[:, 2:4].max(axis=1) < _LEAST_WALL)[gaps]
    return _Plan(floor_m, corner, walls > 0, (known > 0) & (walls == 0))


def _divide(plan: _Plan) -> Array:
    """Each cell's room, from 1. Wide spaces grow until they meet; what they do not reach is a passage."""
    clearance = cv2.distanceTransform((~plan.walls).view(np.uint8), cv2.DIST_L2, 5)
    cores = (clearance > _DOOR_HALF) & (cv2.erode(plan.inside.view(np.uint8), _SQUARE, iterations=2) > 0)
    labels = _grown(_pieces(cores, _LEAST_CORE), plan.inside, round(_DOOR_HALF) + 1)
    passages = _pieces(plan.inside & (labels == 0), _LEAST_ROOM)
    labels = _grown(np.where(passages > 0, passages + labels.max(), labels), plan.inside, 60)
    while True:
        sizes = np.bincount(labels.ravel())
        for (a, b), border in _borders(labels).items():
            if min(sizes[a], sizes[b]) < _LEAST_ROOM or clearance[tuple(border.T)].max() > _DOOR_HALF + 1.5:
                labels[labels == b] = a
                break
        else:
            return labels * (sizes >= min(_LEAST_ROOM, int(sizes[1:].max(initial=1))))[labels]


def _pieces(mask: Array, least: int) -> Array:
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return (pieces * (stats[:, cv2.CC_STAT_AREA] >= least)[pieces]).astype(np.uint16)


def _grown(labels: Array, within: Array, steps: int) -> Array:
    for _ in range(steps):
        wider = cv2.dilate(labels, _CROSS)
        new = within & (labels == 0) & (wider > 0)
        if not new.any():
            break
        labels = np.where(new, wider, labels)
    return labels


def _borders(labels: Array) -> dict[tuple[int, int], Array]:
    """For each two rooms that touch, the cells (n, 2) where they do."""
    beside = cv2.dilate(labels, _CROSS)
    cells = np.argwhere((labels > 0) & (beside > labels))
    pairs = np.column_stack([labels[tuple(cells.T)], beside[tuple(cells.T)]])
    return {(a, b): cells[(pairs == (a, b)).all(axis=1)] for a, b in np.unique(pairs, axis=0).tolist()}


def _stretches(cells: Array, least: int) -> list[tuple[Array, float]]:
    """The middle cell and the length in metres of each connected run of cells."""
    if not len(cells):
        return []
    own = cells - cells.min(axis=0)
    mask = np.zeros(own.max(axis=0) + 1, np.uint8)
    mask[tuple(own.T)] = 1
    labels = cv2.connectedComponents(mask)[1][tuple(own.T)]
    runs = (cells[labels == label] for label in np.flatnonzero(np.bincount(labels) >= least))
    return [
        (
            run[np.linalg.norm(run - run.mean(axis=0), axis=1).argmin()],
            round(float(np.linalg.norm(np.ptp(run, axis=0)) + 1) * ROOM_CELL_M, 1),
        )
        for run in runs
    ]


def _areas(plan: _Plan, labels: Array, first: int) -> list[Area]:
    ids = {label: str(first + n) for n, label in enumerate(np.unique(labels[labels > 0]).tolist())}
    doors = [(pair, *run) for pair, cells in _borders(labels).items() for run in _stretches(cells, _LEAST_DOOR)]
    reach = _grown(labels, np.ones(labels.shape, bool), _MARGIN)
    edge = (labels > 0) & (cv2.erode((labels > 0).view(np.uint8), _CROSS) == 0)
    open_edge = edge & (cv2.dilate(plan.walls.view(np.uint8), _SQUARE, iterations=2) == 0)
    areas = []
    for label, room_id in ids.items():
        y, x, along, across = cv2.boundingRect((reach == label).view(np.uint8))
        window, low = (slice(x, x + across), slice(y, y + along)), np.array([x, y])
        own = labels[window] == label
        contour = max(cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)
        depth = cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3)
        unknown = np.argwhere(own & open_edge[window]) + low
        areas.append(
            Area(
                id=room_id,
                centre=plan.position(low + np.unravel_index(depth.argmax(), depth.shape)),
                size_m2=round(int(own.sum()) * ROOM_CELL_M**2, 1),
                explored=round(1 - len(unknown) / max(int((own & edge[window]).sum()), 1), 2),
                outline=tuple(plan.position(low + c[::-1])[:2] for c in cv2.approxPolyDP(contour, 1.5, True)[:, 0]),
                doors=tuple(
                    Door(ids[sum(pair) - label], plan.position(at), width) for pair, at, width in doors if label in pair
                ),
                frontiers=tuple(Frontier(plan.position(at), m) for at, m in _stretches(unknown, _LEAST_FRONTIER)),
                corner=(int(plan.corner[0] + x), int(plan.corner[1] + y)),
                cells=reach[window] == label,
            )
        )
    return areas
