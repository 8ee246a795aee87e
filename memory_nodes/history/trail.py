"""Keeping the poses that the robot reported, so that a sparse path of corrected ones can be compared with them."""

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.trajectories import rows_of
from memory_nodes.geometry.transforms import invert
from memory_nodes.records import DAY, SECOND, Frame
from memory_nodes.store import trails
from memory_nodes.store.database import Database
from memory_nodes.store.visits import Visit

KEPT_FOR = 7 * DAY
LONGEST_STEP = 0.3 * SECOND
"""Over a longer one, the way between two poses is not known unless they agree."""
LONGEST_LEG = 60 * SECOND
_TOLERANCE = np.array([0.003] * 3 + [0.0008] * 4)[None]
"""Of a row: 3 mm, and about a tenth of a degree."""


class Trail:
    """One visit's. A waypoint is written only where a straight way would pass some frame by, so rest costs little."""

    def __init__(self, db: Database, visit: Visit, world_from_source: Array) -> None:
        self._db, self._visit, self._world_from_source = db, visit, world_from_source
        self._source_from_world = np.eye(4)
        self._written: tuple[int, Array] | None = None
        self._last: tuple[int, Array] | None = None
        self._slopes = -np.inf, np.inf  # Those of the straight ways that pass all frames since the last waypoint.

    def note(self, stamp: int, frame: Frame) -> None:
        """Take a levelled frame, as it was reported, at its time in the memory."""
        if self._last is None:
            origin = self._world_from_source @ (np.eye(4) if frame.alignment is None else frame.alignment)
            trails.set_origin(self._db, self._visit.id, origin)
            self._source_from_world = invert(origin)
        camera, base = self._source_from_world @ frame.world_from_camera, frame.camera_from_base
        rows = rows_of(np.array([camera, np.eye(4) if base is None else base]))
        if self._last:
            rows[(rows * self._last[1])[:, 3:].sum(axis=1) < 0, 3:] *= -1
        if self._last is None or (stamp - self._last[0] > LONGEST_STEP and not _agree(rows, self._last[1])):
            self.finish()
            self._last = stamp, rows
            self._write(joined=False)
            return
        if not self._narrows(stamp, rows):
            self.finish()
            self._narrows(stamp, rows)
        self._last = stamp, rows

    def finish(self) -> None:
        """Write the latest pose."""
        if self._last is not self._written:
            self._write(joined=True)

    def _narrows(self, stamp: int, rows: Array) -> bool:
        """Whether the straight way can go on to a pose."""
        assert self._written
        time, way = stamp - self._written[0], rows - self._written[1]
        low, high = self._slopes
        self._slopes = np.maximum(low, (way - _TOLERANCE) / time), np.minimum(high, (way + _TOLERANCE) / time)
        return time < LONGEST_LEG and bool(((low <= way / time) & (way / time <= high)).all())

    def _write(self, joined: bool) -> None:
        assert self._last
        self._written, self._slopes = self._last, (-np.inf, np.inf)
        stamp, (camera, base) = self._last
        trails.add(self._db, self._visit.id, stamp, joined, camera, base)
        trails.drop(self._db, 0, stamp - KEPT_FOR)


def _agree(a: Array, b: Array) -> bool:
    return bool((np.abs(a - b) < 4 * _TOLERANCE).all())
