"""One round of the robot: its camera's true poses, and the poses that it believes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.home.house import House, Station, heading_of
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import SECOND

MOST_ERROR = (0.10, np.radians(3))
SPEED, TURN_RATE = 0.6, np.radians(55)
_EYE_M, _TILT = 1.35, np.radians(27)
DWELL_S, _WATCH_S = 1.5, 9.0
_BODY_FROM_OPTICAL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@dataclass(frozen=True, eq=False)
class Patrol:
    """The arrays have one entry per frame."""

    stamps: Array
    poses: Array
    """(n, 4, 4): world_from_camera."""
    believed: Array
    turn_rates: Array
    """Radians a second, anticlockwise."""
    stops: dict[Station, tuple[int, int]]
    """When the robot came to rest before each station, and when it went on."""


def patrol(random: np.random.Generator, house: House, start: int, watched: Station | None, rate_hz: int) -> Patrol:
    """The base drives from stop to stop while the head pans. It lingers at the `watched` station."""
    marks: list[tuple[Array, float, Station | None]] = []
    for room in house.rooms:
        if marks:
            marks.append((room.doors[0], heading_of(np.sign(room.corner) * (room.doors[0] == 0)), None))
        for station in room.stations:
            place = station.centre + station.facing * station.stand_off_m + random.normal(0, 0.07, 3)
            marks.append((place, heading_of(-station.facing) + random.normal(0, 0.04), station))
    headings = np.unwrap([heading for _, heading, _ in marks])
    points = np.array([[*place[:2], heading] for (place, _, _), heading in zip(marks, headings, strict=True)])
    legs = [0.0, *(max(np.hypot(*(b - a)[:2]) / SPEED, abs(b - a)[2] / TURN_RATE) for a, b in pairwise(points))]
    times, stops, now = [], {}, 0.0
    for leg, (_, _, stop) in zip(legs, marks, strict=True):
        dwell = 0.0 if stop is None else _WATCH_S if stop is watched else DWELL_S
        times += [now + leg, now := now + leg + dwell]
        if stop:
            stops[stop] = start + round(times[-2] * SECOND), start + round(now * SECOND)
    seconds = np.arange(0, now, 1 / rate_hz)
    path = np.column_stack([np.interp(seconds, times, values) for values in np.repeat(points, 2, axis=0).T])
    tilts = _TILT + random.normal(0, 0.002, len(seconds))
    error = pose_errors(random, seconds)
    stamps = start + np.rint(seconds * SECOND).astype(np.int64)
    return Patrol(stamps, poses_of(path, tilts), poses_of(path + error, tilts), np.gradient(path[:, 2], seconds), stops)


def pose_errors(random: np.random.Generator, seconds: Array) -> Array:
    """(n, 3): how far the localiser is off in x, y and heading at some times."""
    return np.column_stack([_wander(random, seconds, 2) * MOST_ERROR[0], _wander(random, seconds, 1) * MOST_ERROR[1]])


def poses_of(path: Array, tilts: Array | float = _TILT) -> Array:
    """The camera's, from rows of x, y and heading."""
    poses = np.tile(np.eye(4), (len(path), 1, 1))
    poses[:, :3, :3] = (
        Rotation.from_euler("ZY", np.column_stack(np.broadcast_arrays(path[:, 2], tilts))) * _BODY_FROM_OPTICAL
    ).as_matrix()
    poses[:, :2, 3], poses[:, 2, 3] = path[:, :2], _EYE_M
    return poses


def _wander(random: np.random.Generator, seconds: Array, dimensions: int) -> Array:
    """A localiser's error: an offset for the round, and slow swings about it. Its greatest length is 1."""
    periods, phases = random.uniform(25, 120, (3, dimensions)), random.uniform(0, 2 * np.pi, (3, dimensions))
    error = random.normal(0, 1.5, dimensions) + np.sin(2 * np.pi * seconds[:, None, None] / periods + phases).sum(
        axis=1
    )
    return error / np.linalg.norm(error, axis=1).max()
