"""Putting frames in order: known frames are skipped, and a clock that steps opens a new visit."""

import itertools
import zlib

import numpy as np

from memory_nodes.graph.robots import ROBOTS_APART, robot_of
from memory_nodes.records import SECOND, Frame
from memory_nodes.store import visits
from memory_nodes.store.database import Database
from memory_nodes.store.thinning import STRETCH, STRETCH_KEPT
from memory_nodes.store.visits import Visit

KNOWN = "already known"
_LONGEST_PAUSE = 30 * SECOND
_SKEW = SECOND
"""Cameras may be this far out of step with each other, and a frame this late is no step of the clock."""


def fingerprint(frame: Frame) -> int:
    """A 32-bit digest of a frame's content."""
    colour, depth = (np.ascontiguousarray(image[::16]) for image in (frame.colour, frame.depth))
    return zlib.crc32(depth.data, zlib.crc32(colour.data))


class Clock:
    """Gives each frame its visit, and so its time in the memory. Each robot has a clock of its own."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._latest = visits.latest_time(db)
        self._visits: dict[str, Visit] = {}
        self._offsets: dict[str, int] = {}
        self._recorded: dict[str, int] = {}  # Each robot's latest time in this run.
        self._thinned, self._stretch = db.fact("frames_thinned") or 0, range(0)
        self._skipped: dict[str, int] = {}  # The stamp of each camera's last known frame.
        self._edition = db.edition[1]
        self._ids = itertools.count(visits.next_id(db))

    def admit(self, frame: Frame, content: int) -> Visit | str:
        """The frame's visit, which now ends with it; or the reason to skip it."""
        if self._knows(frame, content) or visits.knows(self._db, frame.stamp, self._refusal(frame, content)):
            self._skipped[frame.camera] = frame.stamp
            return KNOWN
        visit, robot = self._visits.get(frame.camera) or self._interrupted(frame.camera), robot_of(frame.camera)
        if visit:
            step = frame.stamp + visit.clock_offset - visit.ended
            if -_SKEW < step <= 0:
                return "out of order"
            if 0 < step <= _LONGEST_PAUSE and visit.clock_offset == self._offsets[robot]:
                visit.ended += step
                return visit
        offset = self._offsets[robot] = self._offset_for(robot, frame.stamp)
        time = frame.stamp + offset
        self._visits[frame.camera] = Visit(next(self._ids), frame.camera, time, time, offset)
        return self._visits[frame.camera]

    def record(self, frame: Frame, content: int, visit: Visit) -> None:
        """The frame, with the stamp that its camera gave it, is now part of the memory."""
        self._latest = max(visit.ended, self._latest or 0)
        robot = robot_of(frame.camera)
        self._recorded[robot] = max(visit.ended, self._recorded.get(robot, 0))
        visits.add_frame(self._db, frame.stamp, _digest(frame, content))
        visits.write(self._db, visit)

    def refuse(self, frame: Frame, content: int) -> None:
        """A frame was left out. Given again with the same pose, it must not pass for a later visit."""
        visits.add_frame(self._db, frame.stamp, self._refusal(frame, content))

    def _refusal(self, frame: Frame, content: int) -> int:
        """It lapses when the memory is rewritten, since the frame may fit then."""
        return zlib.crc32(frame.world_from_camera.tobytes() + b"%d" % self._edition, _digest(frame, content))

    def _interrupted(self, camera: str) -> Visit | None:
        """The visit that a recording goes on with, if the frame skipped last was the last that it took in."""
        visit = visits.last_of(self._db, camera) if camera in self._skipped else None
        if not visit or visit.ended != self._skipped[camera] + visit.clock_offset:
            return None
        if visit.ended < (self._latest or 0) - (ROBOTS_APART if robot_of(camera) else _SKEW):
            return None
        self._visits[camera], self._offsets[robot_of(camera)] = visit, visit.clock_offset
        return visit

    def _knows(self, frame: Frame, content: int) -> bool:
        """Of old frames, one that is known speaks for the rest of its stretch."""
        stamp = frame.stamp
        if not visits.knows(self._db, stamp, _digest(frame, content)):
            return stamp in self._stretch
        if stamp < self._thinned:
            self._stretch = range(stamp, min(stamp - stamp % STRETCH + STRETCH + STRETCH_KEPT, self._thinned))
        return True

    def _offset_for(self, robot: str, stamp: int) -> int:
        """None if that keeps history in order; or else one that is in use, so that clocks that agree stay in step."""
        if self._latest is None:
            return 0
        slack = ROBOTS_APART if robot else _SKEW if self._visits else 0
        earliest = max(self._latest - slack, self._recorded.get(robot, 0) - _SKEW)
        others = (offset for offset in self._offsets.values() if stamp + offset <= self._latest + slack)
        usable = (offset for offset in (0, self._offsets.get(robot, 0), *others) if stamp + offset >= earliest)
        return next(usable, self._latest + SECOND - stamp)


def _digest(frame: Frame, content: int) -> int:
    return zlib.crc32(frame.camera.encode(), content)
