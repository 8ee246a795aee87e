"""Following the path that a SLAM system publishes again and again."""

import logging
from contextlib import suppress

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.trajectories import Trajectory, apart, matrices
from memory_nodes.memory import SpatialMemory
from memory_nodes.records import SECOND
from memory_nodes.store import visits
from memory_nodes.upkeep.poses import correct_poses, is_news, path_of

log = logging.getLogger("memory_nodes")

_SAME = 0.002
"""In each number of a pose. An optimiser stirs them all a little."""
_LAG = 10 * SECOND
_LEAD = 5
"""Poses before the first new one that are looked at again, since the anchors between them depend on both."""
_SAME_STEP_M = 0.08
_UNKNOWN = -1


class Follower:
    """Only the part of a path that is new, or that new frames have reached, is compared with the memory."""

    def __init__(self, memory: SpatialMemory) -> None:
        self._memory, self._reached = memory, 0
        self._stamps, self._rows = np.zeros(0, np.int64), np.zeros((0, 7))

    def take(self, path: Trajectory, clock_offset: int = 0) -> None:
        """Correct the memory if the path asks for it. Raises InputError if it is not of this robot."""
        with self._memory.snapshot():
            reached = (visits.latest_time(self._memory.db) or 0) - clock_offset - _LAG
        first, is_settled = max(self._unchanged(path) - _LEAD, 0), False
        with suppress(InputError):  # A few poses can seem to be of another way. The whole path tells.
            tail = Trajectory(path.stamps[first:], path.rows[first:], path.joined[first:])
            is_settled = not is_news(self._memory, tail)
        if not is_settled and is_news(self._memory, path):
            log.info("%s", correct_poses(self._memory, path))
        # The rest stays as it was when it was checked, so that small changes add up.
        self._stamps, self._rows = path.stamps, np.vstack([self._rows[:first], path.rows[first:]])
        self._reached = reached

    def _unchanged(self, path: Trajectory) -> int:
        count = min(len(path.stamps), len(self._stamps))
        stamps, rows = path.stamps[:count], path.rows[:count]
        same = (stamps == self._stamps[:count]) & (np.abs(rows - self._rows[:count]) < _SAME).all(axis=1)
        return _leading(same & (stamps < self._reached))


class Dating:
    """RTAB-Map gives every pose the time of the newest. So each keeps the time that it had when it was the newest."""

    def __init__(self) -> None:
        self._stamps, self._rows = np.zeros(0, np.int64), np.zeros((0, 7))

    def path(self, sent: int, stamps: Array, rows: Array) -> Trajectory:
        """From a message's stamp, and its poses in their order. Those whose time is not known are left out."""
        if len(rows) > 1 and np.ptp(stamps) > 0:
            return path_of(stamps[stamps > 0], rows[stamps > 0])
        path_of(np.zeros(len(rows), np.int64), rows)
        known = dict(zip(map(bytes, self._rows), self._stamps.tolist(), strict=True))
        dated = np.array([*(known.get(bytes(row), _UNKNOWN) for row in rows[:-1]), stamps[-1] or sent])
        # After a loop closure no pose is as it was, but the steps between them nearly are.
        count = min(len(rows) - 1, len(self._rows))
        if count and (dated[:count] != self._stamps[:count]).any():
            count = 1 + _leading(apart(_steps(rows[:count]), _steps(self._rows[:count])) < _SAME_STEP_M)
            dated[:count] = np.where(dated[:count] == _UNKNOWN, self._stamps[:count], dated[:count])
        self._stamps, self._rows = dated, rows
        return path_of(dated[dated != _UNKNOWN], rows[dated != _UNKNOWN])


def _steps(rows: Array) -> Array:
    poses = matrices(rows)
    return np.linalg.inv(poses[:-1]) @ poses[1:]


def _leading(mask: Array) -> int:
    return int(np.append(mask, False).argmin())
