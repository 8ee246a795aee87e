"""Putting the frames of several robots under their names, and on one clock."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from time import monotonic

from memory_nodes.graph.robots import ROBOTS_APART, camera_of
from memory_nodes.live.status import Status
from memory_nodes.records import SECOND, Frame
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.recording import Capture

_IN_STEP = ROBOTS_APART // 2
_LIVE_S, _GRACE_S = 2.0, 3.0
"""The second is the longer, so that clocks that all step at once, as a simulator's do, are left as they are."""
_OUT_OF_STEP = "clock out of step"


class Fleet:
    """Stamps are kept, unless a robot's stay far from those that the others are sending. For any thread."""

    def __init__(self, status: Status, add: Callable[[Capture | FrameError], None]) -> None:
        self._status, self._add, self._lock = status, add, threading.Lock()
        self._latest: dict[str, tuple[int, float]] = {}  # Each robot's last stamp, and when it came.
        self._astray: dict[str, float] = {}  # Since when.
        self.shifts = Counter[str]()
        """What is added to each robot's stamps."""

    def add(self, robot: str, item: Capture | FrameError) -> None:
        """Pass a robot's frame on, or count one that was dropped."""
        with self._lock:
            if isinstance(item, Capture) and self._is_in_step(robot, item.stamp, monotonic()):
                self._add(self._named(robot, item))
                return
            self._status.received += 1
            reason = (item.reason, str(item)) if isinstance(item, FrameError) else (_OUT_OF_STEP, None)
            self._status.robots[robot].drop(*reason)

    def _is_in_step(self, robot: str, stamp: int, now: float) -> bool:
        others = [last for name, (last, came) in self._latest.items() if name != robot and now - came < _LIVE_S]
        if others and min(abs(stamp + self.shifts[robot] - other) for other in others) > _IN_STEP:
            # It may only be catching up after a gap in the network.
            if now - self._astray.setdefault(robot, now) < _GRACE_S:
                return False
            shift = self.shifts[robot] = max(others) - stamp if abs(max(others) - stamp) > _IN_STEP else 0
            advice = (
                f"Its clock is {abs(shift) / SECOND:.0f} s from the others', so it is made up for. Synchronise them."
            )
            self._status.robots[robot].clock = advice if shift else None
        self._astray.pop(robot, None)
        self._latest[robot] = stamp + self.shifts[robot], now
        return True

    def _named(self, robot: str, capture: Capture) -> Capture:
        stamp, camera = capture.stamp + self.shifts[robot], camera_of(robot, capture.camera)

        def decode() -> Frame:
            return replace(capture.decode(), stamp=stamp, camera=camera)

        return replace(capture, stamp=stamp, camera=camera, decode=decode)
