"""Ranking places to look from by what they would show for each metre of the way."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import FREE, OCCUPIED
from memory_nodes.planning.ground import Ground, pairs_within
from memory_nodes.planning.ways import distances_from, reachable

_APART_M = 0.3
_MOST_TRIED = 700
_HEADINGS = 24
_DETOUR_M, _WORTH_A_CALL = 2.0, 5
"""A look on the way may add this much travel, if it shows this many times the least that is worth a look."""
_STOP_M = 0.2
"""Stopping and looking count as this much way."""
_MARGIN_M = 0.08
_SAME_VIEW = (0.45, np.radians(25))


@dataclass(frozen=True)
class Viewpoint:
    """A place on the floor, and the way for the camera to face."""

    x: float
    y: float
    yaw: float
    chance: float
    """The share of what is sought that it would show, and that no better viewpoint does."""
    travel: float
    """Metres from the robot."""
    room: str | None = None
    reason: str = ""


def shown(ground: Ground, places: Array, points: Array, range_m: float) -> tuple[Array, Array, Array, Array]:
    """Pairs of a place (n, 2) and a point that shows from it, with the point's bearing and how well it shows."""
    eye = ground.eye
    eyes = np.column_stack([places, np.full(len(places), eye.height_m)])
    views, seen = pairs_within(eyes, points, range_m)
    offsets = points[seen] - eyes[views]
    level = np.hypot(offsets[:, 0], offsets[:, 1])
    kept = np.flatnonzero(np.abs(np.arctan2(offsets[:, 2], level) - eye.pitch) < 0.85 * eye.half_height)
    kept = kept[ground.in_sight(eyes[views[kept]], points[seen[kept]])]
    clarity = np.clip(3.5 * (1.1 - np.hypot(level[kept], offsets[kept, 2]) / range_m), 0, 1)
    return views[kept], seen[kept], np.arctan2(offsets[kept, 1], offsets[kept, 0]), clarity


def seen_from(ground: Ground, viewpoint: Viewpoint, points: Array, range_m: float) -> Array:
    """From 0 to 1, how well a viewpoint shows each point."""
    _, seen, bearings, clarity = shown(ground, np.array([[viewpoint.x, viewpoint.y]]), points, range_m)
    return np.bincount(seen, clarity * _is_ahead(ground, bearings - viewpoint.yaw), len(points))


def rank_viewpoints(
    ground: Ground, robot: Array, radius_m: float, points: Array, mass: Array, range_m: float, barred: list[Viewpoint],
    most: int, least: float, calls_by: bool = False,
) -> list[tuple[Viewpoint, Array]]:  # fmt: skip
    """Best first, each with the mass that it would show of each point. The robot's whole footprint was seen free.

    If it `calls_by`, the first is the nearest that is worth a look and lies on the way to the best, if there is one.
    """
    places, ways = _stands(ground, robot, radius_m)
    chosen = np.argsort(-_mass_near(places, points, mass, range_m) / (ways + _STOP_M), kind="stable")[:_MOST_TRIED]
    places, ways, counted = places[chosen], ways[chosen], np.flatnonzero(mass > 1e-3 * mass.mean())
    views, seen, bearings, clarity = shown(ground, places, points[counted], range_m)
    seen, headings = counted[seen], np.arange(_HEADINGS) * 2 * np.pi / _HEADINGS
    sectors = views * _HEADINGS + np.rint(bearings / headings[1]).astype(int) % _HEADINGS
    turns = np.angle(np.exp(1j * (headings[:, None] - headings)))
    # What lies straight ahead counts a little more, so that it ends up in the middle of the picture.
    window, allowed = _is_ahead(ground, turns) * (1 - 0.1 * turns**2), np.ones((len(places), _HEADINGS))
    for other in barred:
        near = np.hypot(*(places - (other.x, other.y)).T) < _SAME_VIEW[0]
        allowed[np.ix_(near, np.cos(headings - other.yaw) > np.cos(_SAME_VIEW[1]))] = 0
    found, left = list[tuple[Viewpoint, Array]](), mass.copy()
    while len(found) < most and len(places):
        gains = np.bincount(sectors, left[seen] * clarity, allowed.size).reshape(allowed.shape) @ window * allowed
        scores = gains * (gains > least) / (ways[:, None] + _STOP_M)
        if calls_by and not found and scores.any():
            passed = _is_passed(ground, places, ways, int(scores.max(axis=1).argmax()), radius_m)[:, None]
            if (worthwhile := passed & (gains > _WORTH_A_CALL * least)).any():
                scores *= worthwhile
        place, heading = np.unravel_index(np.argmax(scores), gains.shape)
        own = (views == place) & (window[heading, sectors % _HEADINGS] > 0)
        taken = np.bincount(seen[own], left[seen[own]] * clarity[own], len(mass))
        if gains[place, heading] <= least:
            break
        x, y, yaw = np.round([*places[place], np.angle(np.exp(1j * headings[heading]))], 3).tolist()
        found.append((Viewpoint(x, y, yaw, round(float(taken.sum()), 4), round(float(ways[place]), 2)), taken))
        left, allowed[place, heading] = left - taken, 0
    return found


def _is_passed(ground: Ground, places: Array, ways: Array, goal: int, radius_m: float) -> Array:
    """Which places lie well before one of them, and add little to the way there."""
    cells, _, back = reachable(ground.grid, places[goal], radius_m, ground.legs)
    detours = ways + back[cKDTree(cells).query(places)[1]] - ways[goal]
    return np.asarray((detours < _DETOUR_M) & (ways < ways[goal] - _DETOUR_M))


def _is_ahead(ground: Ground, turns: Array) -> Array:
    return np.cos(turns) > np.cos(0.85 * ground.eye.half_width)


def _stands(ground: Ground, robot: Array, radius_m: float) -> tuple[Array, Array]:
    """One place in each small square, the one with most room; and the length of the way to each."""
    grid = ground.grid.covering(robot[:2] + np.array([[-1.0], [1.0]]), ground.grid.resolution_m)
    places, _, ways = reachable(grid, robot[:2], radius_m, ground.legs)
    columns, rows = np.floor((places - grid.origin) / grid.resolution_m).astype(int).T
    free, room = (distances_from(cells, grid)[rows, columns] for cells in (grid.cells != FREE, grid.cells == OCCUPIED))
    fits = np.flatnonzero((free >= radius_m) & (room >= radius_m + _MARGIN_M))
    fits = fits[np.argsort(-np.minimum(room[fits], 2 * radius_m), kind="stable")]
    squares = np.floor(places[fits] / _APART_M).astype(np.int64) @ (1 << 32, 1)
    fits = fits[np.unique(squares, return_index=True)[1]]
    return places[fits], ways[fits]


def _mass_near(places: Array, points: Array, mass: Array, range_m: float) -> Array:
    """Roughly, and through walls too."""
    low, cell = np.concatenate([places, points[:, :2]]).min(axis=0), range_m / 3
    ours, theirs = (np.floor((each - low) / cell).astype(int).clip(0, 4000) for each in (places, points[:, :2]))
    sums = np.zeros(np.concatenate([ours, theirs]).max(axis=0) + 1)
    np.add.at(sums, tuple(theirs.T), mass)
    return cv2.blur(sums, (7, 7), borderType=cv2.BORDER_CONSTANT)[tuple(ours.T)]
