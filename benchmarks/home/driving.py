"""A simulated robot that goes where it is told, and whose frames go into a memory."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from scipy.spatial import cKDTree

from benchmarks.home.eyes import TrueEyes
from benchmarks.home.furniture import size_of
from benchmarks.home.route import DWELL_S, SPEED, TURN_RATE, pose_errors, poses_of
from benchmarks.home.simulation import Simulation
from memory_nodes import SpatialMemory
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.mapping.grid import FREE, OCCUPIED, Grid
from memory_nodes.planning.viewpoints import Viewpoint
from memory_nodes.planning.ways import reachable
from memory_nodes.records import SECOND

_STEP_S = 0.5
_MOST_FRAMES = 2000
_RADIUS_M = 0.2
_CELL_M, _HALF_M = 0.05, 5.5


def floor_plan(simulation: Simulation, stamp: int) -> Grid:
    """The walls, and all that stands on the floor, as a navigation stack with a laser would have them."""
    cells, origin = np.full((round(2 * _HALF_M / _CELL_M),) * 2, FREE, np.uint8), (-_HALF_M, -_HALF_M)
    shell = simulation.house.shell.corners
    outlines = list(shell[(shell[..., 2].min(axis=1) < 1) & (shell[..., 2].max(axis=1) > 1)])
    for rest in (rest for rest in simulation.life.rests if rest.began <= stamp < rest.ended and rest.pose[2, 3] < 0.1):
        corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) / 2
        outlines.append(apply(rest.pose, corners * size_of(simulation.life.things[rest.thing])))
    for outline in outlines:
        cv2.fillConvexPoly(cells, np.floor((outline[:, :2] - origin) / _CELL_M).astype(np.int32), OCCUPIED)
    return Grid(cells.view(np.int8), origin, _CELL_M, 0)


class Robot:
    """It drives the shortest true way, facing ahead, at the speed and with the pose error of a patrol."""

    def __init__(
        self, simulation: Simulation, patrol: int, stamp: int, place: Array, memory: SpatialMemory, eyes: TrueEyes
    ) -> None:
        """`place` is x, y and heading. `patrol` says whose light it has."""
        self.place, self.travelled = place, 0.0
        self._shoot, self._stamp, self._memory = simulation.camera(patrol), stamp, memory
        self._grid, self._eyes = floor_plan(simulation, stamp), eyes
        self._errors = iter(
            pose_errors(np.random.default_rng([simulation.seed, stamp]), np.arange(_MOST_FRAMES) * _STEP_S)
        )

    def position(self) -> Array:
        """Its x and y."""
        return self.place[:2]

    def look_from(self, viewpoint: Viewpoint, stop: Callable[[], bool]) -> bool:
        """False if no way leads there."""
        if (way := self.way_to(np.array([viewpoint.x, viewpoint.y]))) is None:
            return False
        for place, seconds in self._steps(way, viewpoint.yaw):
            self._take(place, seconds)
            if stop():
                break
        return True

    def way_to(self, goal: Array) -> Array | None:
        """Points (n, 2) a step apart, the last at the goal."""
        places, _, ways = reachable(self._grid, goal, _RADIUS_M)
        tree, way = cKDTree(places), [self.position()]
        while np.linalg.norm(way[-1] - goal) > SPEED * _STEP_S:
            near = tree.query_ball_point(way[-1], SPEED * _STEP_S)
            if not near or len(way) > _MOST_FRAMES:
                return None
            way.append(places[near[ways[near].argmin()]])
        return np.array([*way[1:], goal])

    def _steps(self, way: Array, yaw: float) -> Iterator[tuple[Array, float]]:
        """A short way is taken sideways, as the patrols' head turns apart from the base."""
        for n, point in enumerate(way):
            ahead = way[min(n + 2, len(way) - 1)] - self.position()
            yield self._turned(point, yaw if len(way) - n <= 3 else np.arctan2(ahead[1], ahead[0])), _STEP_S
        while np.cos(self.place[2] - yaw) < 0.9999:
            yield self._turned(way[-1], yaw), _STEP_S
        for _ in range(round(2 * DWELL_S / _STEP_S)):
            yield self.place, _STEP_S / 2

    def _turned(self, point: Array, toward: float) -> Array:
        turn = np.angle(np.exp(1j * (toward - self.place[2])))
        return np.append(point, self.place[2] + np.clip(turn, -TURN_RATE * _STEP_S, TURN_RATE * _STEP_S))

    def _take(self, place: Array, seconds: float) -> None:
        self.travelled += float(np.linalg.norm(place[:2] - self.place[:2]))
        turn_rate, self.place = (place[2] - self.place[2]) / seconds, place
        self._stamp += round(seconds * SECOND)
        true, believed = poses_of(np.array([place, place + next(self._errors)]))
        shot = self._shoot(self._stamp, true, believed, turn_rate)
        self._eyes.owners = shot.owners
        self._memory.observe(shot.frame)
