"""Which pixels of a picture may show what is in some boxes. Boxes are (n, 2, 3): low and high corners in the world."""

import cv2
import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole

BLANK = 128
"""The grey of what is not kept."""
_SLACK_M = 0.05
_LEAST_PIXELS = 3


def showing(boxes: Array, depth: Array, lens: Pinhole, pose: Array, behind: bool = True) -> Array | None:
    """A bool mask of the depth's size; None if it would be empty. `lens` is of any size.

    It has each pixel whose ray meets a box before it meets a surface, since glass and thin things leave no depth of
    their own. Without `behind`, what was measured beyond the box is left out.
    """
    vector = lens.resized(depth.shape[1], depth.shape[0]).vector
    mask = _masked(np.asarray(boxes, np.float64), depth, vector, np.ascontiguousarray(pose), behind)
    return cv2.dilate(mask, np.ones((3, 3), np.uint8)).view(bool) if mask.any() else None


def at_size(mask: Array, image: Array) -> Array:
    """A mask at an image's size."""
    return cv2.resize(mask.view(np.uint8), image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)


def blanked(colour: Array, depth: Array, mask: Array) -> tuple[Array, Array]:
    """Copies with neither colour nor depth under a mask."""
    colour, depth = colour.copy(), depth.copy()
    colour[at_size(mask, colour)], depth[at_size(mask, depth)] = BLANK, 0
    return colour, depth


def boxes_over(cells: Array, corner: Array, cell_m: float, low_m: float, high_m: float) -> Array:
    """A few boxes that cover the set cells of a grid, by x and then y, whose first cell is at a corner."""
    step, boxes = 3, list[Array]()
    for x in range(0, len(cells), step):
        own = cells[x : x + step]
        edges = np.flatnonzero(np.diff(own.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
        for first, last in edges.tolist():
            used = np.flatnonzero(own[:, first:last].any(axis=1))
            flat = corner + cell_m * np.array([[x + used[0], first], [x + used[-1] + 1, last]])
            boxes.append(np.column_stack([flat, [low_m, high_m]]))
    return np.reshape(boxes, (-1, 2, 3))


@njit(cache=True, nogil=True, error_model="numpy")
def _masked(boxes: Array, depth: Array, lens: Array, pose: Array, behind: bool) -> Array:
    """A box that is hidden, but for holes in the depth before it, leaves no mark."""
    mask, own = np.zeros(depth.shape, np.uint8), np.zeros(depth.shape, np.uint8)
    for box in boxes:
        left, top, right, bottom = _bounds(box, lens, pose, depth.shape[1], depth.shape[0])
        met, holes, shown = 0, 0, 0
        for v in range(top, bottom):
            y = (v - lens[3]) / lens[1]
            for u in range(left, right):
                x, enters, leaves = (u - lens[2]) / lens[0], 0.0, np.inf
                for axis in range(3):
                    inverse = 1 / (pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] + 1e-12)
                    a, b = (box[0, axis] - pose[axis, 3]) * inverse, (box[1, axis] - pose[axis, 3]) * inverse
                    enters, leaves = max(enters, min(a, b)), min(leaves, max(a, b))
                d, meets = depth[v, u], enters <= leaves
                is_hole, is_shown = meets and not d > 0, meets and d > max(enters - _SLACK_M, 0)
                is_shown = is_shown and (behind or d < leaves + _SLACK_M)
                own[v, u], met, holes, shown = is_hole or is_shown, met + meets, holes + is_hole, shown + is_shown
        if shown >= _LEAST_PIXELS or 2 * holes > met:
            mask[top:bottom, left:right] |= own[top:bottom, left:right]
    return mask


@njit(cache=True, nogil=True, error_model="numpy")
def _bounds(box: Array, lens: Array, pose: Array, width: int, height: int) -> tuple[int, int, int, int]:
    """The pixels round a box: all, if it reaches behind the camera."""
    left, top, right, bottom, ahead = np.inf, np.inf, -np.inf, -np.inf, 0
    for n in range(8):
        a, b, c = box[n & 1, 0] - pose[0, 3], box[n >> 1 & 1, 1] - pose[1, 3], box[n >> 2, 2] - pose[2, 3]
        z = a * pose[0, 2] + b * pose[1, 2] + c * pose[2, 2]
        if z > 1e-6:
            u = (a * pose[0, 0] + b * pose[1, 0] + c * pose[2, 0]) / z * lens[0] + lens[2]
            v = (a * pose[0, 1] + b * pose[1, 1] + c * pose[2, 1]) / z * lens[1] + lens[3]
            left, top, right, bottom, ahead = (
                min(left, u),
                min(top, v),
                max(right, u + 2),
                max(bottom, v + 2),
                ahead + 1,
            )
    if ahead < 8:
        return 0, 0, width * (ahead > 0), height * (ahead > 0)
    return (
        int(min(max(left, 0), width)),
        int(min(max(top, 0), height)),
        int(min(max(right, 0), width)),
        int(min(max(bottom, 0), height)),
    )
