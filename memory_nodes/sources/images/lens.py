"""Removes lens distortion."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole

UNTURNED = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Lens:
    """How an image differs from its rectified form. With no `raw` camera it is rectified already."""

    rectified: Pinhole
    raw: Pinhole | None = None
    distortion: tuple[float, ...] = ()
    fisheye: bool = False
    rectified_from_raw: tuple[float, ...] = UNTURNED

    def rectify_colour(self, colour: Array) -> Array:
        """The rectified picture, black where the lens saw nothing."""
        return colour if self.raw is None else cv2.remap(colour, *_maps(self)[:2], cv2.INTER_LINEAR)

    def rectify_depth(self, depth: Array) -> Array:
        """Rectified depth. The nearest pixel is taken, since a blend across an edge would float in the air."""
        if self.raw is None:
            return depth
        columns, rows, gain = _maps(self)
        return cv2.remap(depth, columns, rows, cv2.INTER_NEAREST) * gain

    def rays(self, pixels: Array) -> Array:
        """Directions (n, 3) in the rectified camera through pixels (n, 2) of the raw image."""
        if self.raw is None:
            return self.rectified.lift(pixels[:, 0], pixels[:, 1], np.ones(len(pixels)))
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        ideal = undistort(pixels[:, None].astype(np.float64), self.raw.matrix, np.array(self.distortion))[:, 0]
        return np.column_stack([ideal, np.ones(len(ideal))]) @ np.reshape(self.rectified_from_raw, (3, 3)).T


@lru_cache(maxsize=8)
def _maps(lens: Lens) -> tuple[Array, Array, Array]:
    """For each rectified pixel: its raw column and row, and its depth for a raw depth of 1."""
    assert lens.raw is not None
    raw, rectified = lens.raw.matrix, lens.rectified.matrix
    rotation = np.reshape(lens.rectified_from_raw, (3, 3))
    width, height = lens.rectified.width, lens.rectified.height
    make = cv2.fisheye.initUndistortRectifyMap if lens.fisheye else cv2.initUndistortRectifyMap
    columns, rows = make(raw, np.array(lens.distortion), rotation, rectified, (width, height), cv2.CV_32FC1)
    raw_depth = lens.rectified.lift_image(np.ones((height, width), np.float32)) @ rotation[:, 2]
    return columns, rows, (1 / np.maximum(raw_depth, 1e-3)).astype(np.float32)
