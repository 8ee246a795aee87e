"""One fresh view of a thing, as a grasp needs it."""

from dataclasses import dataclass

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.records import Frame

_MOST_POINTS = 20_000
_DEPTH_SLACK_M = 0.02


@dataclass(frozen=True, eq=False)
class Grasp:
    """Positions follow the frame's pose as the robot gave it, so that they agree with tf."""

    frame: Frame
    mask: Array
    """(height, width) bool."""
    points: Array
    """(n, 3): those of the mask that have depth."""
    colours: Array
    centre: Array
    yaw: float
    size: Array
    """The box stands upright, and its x axis is along its longer level side."""


def grasp_of(frame: Frame, box: tuple[int, ...], coarse: Array) -> Grasp | None:
    """From a coarse mask over a box. None if the thing has too little depth."""
    left, top, right, bottom = box
    depth = np.nan_to_num(frame.depth[top:bottom, left:right], posinf=0)
    share = cv2.resize(coarse.astype(np.float32), depth.shape[::-1])
    sure = depth[(share > 0.9) & (depth > 0)]
    if len(sure) < 8:
        return None
    near, far = np.percentile(sure, [1, 99])
    mask = np.zeros(frame.depth.shape, bool)
    in_depth = (depth == 0) | ((depth > near - _DEPTH_SLACK_M) & (depth < far + _DEPTH_SLACK_M))
    mask[top:bottom, left:right] = (share > 0.5) & in_depth
    v, u = np.nonzero(mask[top:bottom, left:right] & (depth > 0))
    step = len(u) // _MOST_POINTS + 1
    v, u = v[::step] + top, u[::step] + left
    points = apply(frame.world_from_camera, frame.intrinsics.lift(u, v, frame.depth[v, u]))

    middle = points.mean(axis=0)
    spread = np.linalg.norm(points - middle, axis=1)
    core = points[spread <= np.percentile(spread, 99)] - middle
    (x, y), sides, degrees = cv2.minAreaRect(core[:, :2].astype(np.float32))
    yaw = np.radians(degrees + 90 * (sides[1] > sides[0]))
    low, high = core[:, 2].min(), core[:, 2].max()
    centre, size = middle + np.array([x, y, (low + high) / 2]), np.array([max(sides), min(sides), high - low])
    return Grasp(frame, mask, points, frame.colour[v, u], centre, float((yaw + np.pi / 2) % np.pi - np.pi / 2), size)
