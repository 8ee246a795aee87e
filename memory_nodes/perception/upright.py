"""Turning the frames of a camera that is mounted on its side or upside down."""

from dataclasses import replace

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import Frame

_BEFORE_FROM_AFTER = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])


def turns_to_upright(world_from_camera: Array, before: int) -> int:
    """Clockwise quarter turns that put up at the top. A camera that looks straight down keeps the turns it had."""
    x, y = world_from_camera[2, :2]
    upward = (-y, -x, y, x)
    best = int(np.argmax(upward))
    return best if upward[best] > upward[before] + 0.25 else before


def turned(frame: Frame, turns: int) -> Frame:
    """The same frame, as if the camera had been rolled so that its picture turns clockwise."""
    for _ in range(turns):
        lens = frame.intrinsics
        frame = replace(
            frame,
            colour=cv2.rotate(frame.colour, cv2.ROTATE_90_CLOCKWISE),
            depth=cv2.rotate(frame.depth, cv2.ROTATE_90_CLOCKWISE),
            intrinsics=Pinhole(lens.fy, lens.fx, lens.height - 1 - lens.cy, lens.cx, lens.height, lens.width),
            world_from_camera=frame.world_from_camera @ _BEFORE_FROM_AFTER,
        )
    return frame
