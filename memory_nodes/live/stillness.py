"""Leaving out frames while neither the camera nor anything in its view moves."""

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import are_within
from memory_nodes.records import SECOND, Frame
from memory_nodes.sources.recording import Capture

_STILL = (0.005, np.radians(0.3))
_PEEK_EVERY = 0.09 * SECOND
_AWAKE_FOR = 3 * SECOND
_TAKE_EVERY = SECOND
_CELL_PX = 4


class Stillness:
    """For one camera. At rest, ten frames a second are compared with the last one taken, and one a second is taken."""

    def __init__(self) -> None:
        self._pose: Array | None = None
        self._taken: tuple[int, Array, Array] | None = None
        self._peeked = self._stirred = 0

    @property
    def asleep(self) -> bool:
        """Whether nothing has changed for some seconds."""
        return self._peeked - self._stirred > _AWAKE_FOR

    def stir(self) -> None:
        """Take frames for a while, changed or not."""
        self._stirred = self._peeked

    def sift(self, capture: Capture) -> Frame | None:
        """The decoded frame, unless it can be left out. Raises FrameError."""
        stamp, pose = capture.stamp, capture.world_from_camera
        if self._pose is None or stamp < self._peeked or not are_within(self._pose, pose, _STILL):
            self._pose, self._taken, self._peeked, self._stirred = pose, None, stamp, stamp
            return capture.decode()
        if stamp - self._peeked < _PEEK_EVERY:
            return None
        frame, self._peeked = capture.decode(), stamp
        cell = _CELL_PX * max(1, frame.depth.shape[1] // 320)
        size = max(frame.depth.shape[1] // cell, 1), max(frame.depth.shape[0] // cell, 1)
        colour, depth = cv2.resize(frame.colour, size, interpolation=cv2.INTER_AREA), frame.depth[::cell, ::cell].copy()
        if self._taken is None or _differs(self._taken[1], colour, self._taken[2], depth):
            self._stirred = stamp
        elif self.asleep and stamp - self._taken[0] < _TAKE_EVERY:
            return None
        self._taken = stamp, colour, depth
        return frame


def _differs(colour_then: Array, colour: Array, depth_then: Array, depth: Array) -> bool:
    if colour.shape != colour_then.shape or cv2.absdiff(colour, colour_then).max() > 25:
        return True
    near, far = np.minimum(depth, depth_then), np.maximum(depth, depth_then)
    moved = (near > 0) & (far > near + 0.01 + 0.01 * near * near)
    # Single cells flicker at edges.
    return bool(cv2.erode(moved.view(np.uint8), np.ones((2, 2), np.uint8)).any())
