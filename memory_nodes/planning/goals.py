"""Poses from which a ground robot can see and reach a thing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import FREE, Grid
from memory_nodes.planning.ways import reachable

if TYPE_CHECKING:
    from memory_nodes.mapping.voxels import VoxelMap

_MOST_GOALS = 8
_MOST_TRIED = 400
_APART_M = 0.3
_LEAST_IN_SIGHT = 0.3


@dataclass(frozen=True)
class Approach:
    """How the robot comes up to a thing."""

    reach_m: float
    """The most from the robot's centre to the thing's nearest point, seen from above."""
    radius_m: float
    heading_rad: float
    """The thing's bearing from the robot: 0 is ahead, and positive is to the left."""
    footprint: tuple[tuple[float, float], ...] = ()
    """A polygon round the robot's centre, with x forward. It replaces the radius."""

    def __post_init__(self) -> None:
        corners = self._corners
        if not (0 < self.reach_m <= 10 and 0 < self.radius_m <= 2 and np.isfinite(self.heading_rad)):
            raise InputError("Give a reach of up to 10 m, a radius of up to 2 m, and a heading in radians.")
        if len(corners) and not (3 <= len(corners) <= 100 and np.abs(corners).max() <= 2 and self.narrowest_m > 0):
            raise InputError("A footprint needs 3 to 100 corners, within 2 m, round the robot's centre.")

    @property
    def _corners(self) -> Array:
        return np.array(self.footprint, np.float32).reshape(-1, 2)

    @property
    def narrowest_m(self) -> float:
        """The radius of the largest circle in the footprint."""
        return cv2.pointPolygonTest(self._corners, (0, 0), True) if self.footprint else self.radius_m

    def covered(self, step_m: float) -> Array:
        """Points (n, 2) that fill the footprint and a margin of one step."""
        widest = np.abs(self.footprint).max() if self.footprint else self.radius_m
        line = np.arange(-np.ceil(widest / step_m) - 1, np.ceil(widest / step_m) + 2) * step_m
        points = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
        if not self.footprint:
            return points[np.linalg.norm(points, axis=1) <= self.radius_m + step_m]
        return points[[cv2.pointPolygonTest(self._corners, p, True) >= -step_m for p in points.tolist()]]


@dataclass(frozen=True)
class Goal:
    """A place on the floor, and the way to face."""

    x: float
    y: float
    yaw: float
    score: float
    """From 0 to 1."""


def rank_goals(
    voxels: "VoxelMap", grid: Grid, thing: Array, robot: Array, eye_z: float, how: Approach, legs: Array | None = None
) -> list[Goal]:
    """Goals for a thing's points (n, 3), best first, for a robot at (x, y) whose camera is at a height.

    A goal's whole footprint was seen to be free, a way leads there, and the thing is in sight and in reach.
    """
    size, reach = grid.resolution_m, how.reach_m
    places, clearance, ways = reachable(grid, robot, how.narrowest_m, legs)
    near = ((places > thing[:, :2].min(axis=0) - reach) & (places < thing[:, :2].max(axis=0) + reach)).all(axis=1)
    places, clearance, ways = places[near], clearance[near], ways[near]
    targets = thing[:: len(thing) // 32 + 1]
    gaps = cdist(places, targets[:, :2]).min(axis=1)
    comfort = 1 - np.abs(gaps / reach - 0.75)
    merits = comfort * np.clip(0.6 + 2 * (clearance - how.narrowest_m), 0, 1) / (1 + 0.05 * ways)

    goals, body, tried = list[Goal](), how.covered(size / 2), 0
    left = gaps <= reach
    while left.any() and len(goals) < 2 * _MOST_GOALS and tried < _MOST_TRIED:
        best, tried = int(np.argmax(np.where(left, merits, -1))), tried + 1
        place, toward = places[best], (thing[:, :2].min(axis=0) + thing[:, :2].max(axis=0)) / 2 - places[best]
        yaw = float(np.angle(np.exp(1j * (np.arctan2(toward[1], toward[0]) - how.heading_rad))))
        stands = (grid.at(place + body @ [[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]]) == FREE).all()
        in_sight = _share_in_sight(voxels, np.append(place, eye_z), targets[::3], thing) if stands else 0
        if fits := in_sight >= _LEAST_IN_SIGHT:
            goals.append(Goal(float(place[0]), float(place[1]), yaw, round(float(merits[best] * in_sight), 3)))
        left &= np.hypot(*(places - place).T) > (_APART_M if fits else 1.5 * size)
    return sorted(goals, key=lambda goal: -goal.score)[:_MOST_GOALS]


def _share_in_sight(voxels: "VoxelMap", eye: Array, targets: Array, thing: Array) -> float:
    """Lines of sight end a voxel above the thing, since its support's voxels may reach above a flat one."""
    size = voxels.voxel_m
    offsets = targets + np.array([0, 0, size]) - eye
    shares = np.linspace(0, 1, int(2 * np.linalg.norm(offsets, axis=1).max() / size) + 2)
    points = eye + offsets[:, None] * shares[:, None]
    own = ((points > thing.min(axis=0) - size) & (points < thing.max(axis=0) + size)).all(axis=2)
    blocked = (voxels.occupancy(points.reshape(-1, 3)).reshape(own.shape) > 0) & ~own
    return float(1 - blocked.any(axis=1).mean())
