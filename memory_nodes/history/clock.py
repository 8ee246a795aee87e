"""Putting frames in order: known frames are skipped, and a clock that steps opens a new visit."""

import itertools
import zlib

import numpy as np

from memory_nodes.records import SECOND, Frame
from memory_nodes.store import visits
from memory_nodes.store.database import Database
from memory_nodes.store.visits import Visit

_LONGEST_PAUSE = 30 * SECOND
_SKEW = SECOND
"""Cameras may be this far out of step with each other, and a frame this late is no step of the clock."""


def fingerprint(frame: Frame) -> int:
    """A 32-bit digest of a frame's content."""
    colour, depth = (np.ascontiguousarray(image[::16]) for image in (frame.colour, frame.depth))
    return zlib.crc32(depth.data, zlib.crc32(colour.data))


class Clock:
    """Gives each frame its visit, and so its time in the memory."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._latest = visits.latest_time(db)
        self._visits: dict[str, Visit] = {}
        self._offset = 0
        self._ids = itertools.count(visits.next_id(db))

    def admit(self, frame: Frame, content: int) -> Visit | str:
        """The frame's visit, which now ends with it; or the reason to skip it."""
        if visits.knows(self._db, frame.stamp, _digest(frame, content)):
            return "already known"
        visit = self._visits.get(frame.camera)
        if visit:
            step = frame.stamp + visit.clock_offset - visit.ended
            if -_SKEW < step <= 0:
                return "out of order"
            if 0 < step <= _LONGEST_PAUSE and visit.clock_offset == self._offset:
                visit.ended += step
                return visit
        if self._latest is not None:
            earliest = self._latest - (_SKEW if self._visits else 0)
            if frame.stamp >= earliest:
                self._offset = 0
            elif frame.stamp + self._offset < earliest:
                self._offset = self._latest + SECOND - frame.stamp
        time = frame.stamp + self._offset
        self._visits[frame.camera] = Visit(next(self._ids), frame.camera, time, time, self._offset)
        return self._visits[frame.camera]

    def record(self, frame: Frame, content: int, visit: Visit) -> None:
        """The frame, with the stamp that its camera gave it, is now part of the memory."""
        self._latest = max(visit.ended, self._latest or 0)
        visits.add_frame(self._db, frame.stamp, _digest(frame, content))
        visits.write(self._db, visit)


def _digest(frame: Frame, content: int) -> int:
    return zlib.crc32(frame.camera.encode(), content)
