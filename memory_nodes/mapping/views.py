"""A frame at about 320 pixels across: the size at which frames are aligned and compared."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import Frame

_LONG_SIDE = 320
_COLOUR_SLACK = np.ones((7, 7), np.uint8)
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 20)


@dataclass(frozen=True, eq=False)
class View:
    """Reduced colour and depth. Depth is finite, and 0 where there is none."""

    picture: Array
    """The colour image at its full size."""
    depth: Array
    lens: Pinhole

    @classmethod
    def of(cls, frame: Frame) -> "View":
        """Reduce a frame."""
        step = max(1, round(max(frame.depth.shape) / _LONG_SIDE))
        depth = _reduce_depth(frame.depth, step)
        return cls(frame.colour, depth, frame.intrinsics.resized(depth.shape[1], depth.shape[0]))

    @cached_property
    def colour(self) -> Array:
        """RGB at the depth's size."""
        return cv2.resize(self.picture, self.depth.shape[::-1], interpolation=cv2.INTER_AREA)

    @cached_property
    def colour_range(self) -> Array:
        """(height, width, 3, 3): the lowest, own and highest colour near each pixel."""
        return np.stack([cv2.erode(self.colour, _COLOUR_SLACK), self.colour, cv2.dilate(self.colour, _COLOUR_SLACK)], 2)

    @cached_property
    def grey(self) -> Array:
        """Brightness at the depth's size."""
        return cv2.cvtColor(self.colour, cv2.COLOR_RGB2GRAY)

    @cached_property
    def thumbnail(self) -> Array:
        """A unit vector; the dot product of two is the correlation of their pictures at 16x12 pixels."""
        small = cv2.resize(self.colour, (16, 12), interpolation=cv2.INTER_AREA).reshape(-1, 3).astype(np.float32)
        small = (small - small.mean(axis=0)).ravel()
        return small / (np.linalg.norm(small) + 1)

    @property
    def is_dark(self) -> bool:
        """Whether the picture is too dark to show things."""
        return bool((self.grey[::4, ::4] > 35).mean() < 0.05)

    @cached_property
    def sharpness(self) -> float:
        """Fine detail relative to contrast. It means something only beside that of like frames."""
        detail = cv2.meanStdDev(cv2.Laplacian(self.grey, cv2.CV_16S))[1]
        return float(detail[0, 0] / (cv2.meanStdDev(self.grey)[1][0, 0] + 1))

    @cached_property
    def surfels(self) -> Array:
        """(n, 6): camera-frame points and normals, on a coarse grid, where the surface is smooth."""
        return _surfels(self.depth, self.lens.vector)

    @cached_property
    def shade(self) -> Array:
        """The logarithm of the brightness, whose differences hold under any light."""
        return cv2.LUT(cv2.blur(self.grey, (3, 3)), _LOGARITHMS)

    @cached_property
    def edges(self) -> Array:
        """(n, 6): the strongest edge in each cell of a grid.

        Each is a camera-frame point, the step in x and y to its bright side, and the contrast across it.
        """
        return _edges(self.shade, self.depth, self.lens.vector)


@njit(cache=True, nogil=True, error_model="numpy")
def _reduce_depth(depth: Array, step: int) -> Array:
    """The mean of each cell's central pixels, or the nearest of them where they straddle an edge."""
    out = np.zeros((depth.shape[0] // step, depth.shape[1] // step), np.float32)
    first, second = (step - 1) // 2, step // 2
    for row in range(out.shape[0]):
        upper, lower = depth[row * step + first], depth[row * step + second]
        for column in range(out.shape[1]):
            left, right = np.uint32(column * step + first), np.uint32(column * step + second)
            low, total, count = np.float32(1e3), np.float32(0), np.float32(0)
            for d in (upper[left], upper[right], lower[left], lower[right]):
                if 0 < d < 60:
                    low, total, count = min(low, d), total + d, count + np.float32(1)
            if count > 0:
                out[row, column] = total / count if total < np.float32(1.02) * low * count else low
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _surfels(depth: Array, lens: Array) -> Array:
    reach, stride = 3, 7
    out, count = np.empty((depth.size // stride**2 + depth.shape[0] + depth.shape[1], 6)), 0
    for v in range(reach, depth.shape[0] - reach, stride):
        for u in range(reach, depth.shape[1] - reach, stride):
            d, left, right = depth[v, u], depth[v, u - reach], depth[v, u + reach]
            above, below = depth[v - reach, u], depth[v + reach, u]
            if min(d, left, right, above, below) <= 0:
                continue
            if max(abs(left + right - 2 * d), abs(above + below - 2 * d)) > 0.015 * d:
                continue
            # A plane's inverse depth is linear in the image, and its coefficients are the normal.
            x, y = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
            a, b = (1 / right - 1 / left) * lens[0] / (2 * reach), (1 / below - 1 / above) * lens[1] / (2 * reach)
            c = 1 / d - a * x - b * y
            scale = -1 / np.sqrt(a * a + b * b + c * c)
            out[count, 0], out[count, 1], out[count, 2] = x * d, y * d, d
            out[count, 3], out[count, 4], out[count, 5] = a * scale, b * scale, c * scale
            count += 1
    return out[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _edges(shade: Array, depth: Array, lens: Array) -> Array:
    reach, cell = 2, 12
    out, count = np.empty((depth.size // cell**2, 6)), 0
    for top in range(reach, depth.shape[0] - reach - cell + 1, cell):
        for left in range(reach, depth.shape[1] - reach - cell + 1, cell):
            strongest, row, column, du, dv = np.float32(0.1), -1, -1, 0, 0
            for v in range(top, top + cell, 2):
                for u in range(left, left + cell):
                    for across, down in ((reach, 0), (0, reach)):
                        contrast = shade[v + down, u + across] - shade[v - down, u - across]
                        if abs(contrast) > strongest:
                            sign = 1 if contrast > 0 else -1
                            strongest, row, column, du, dv = abs(contrast), v, u, sign * across, sign * down
            # An outline belongs to the nearer of its two sides.
            d = min(depth[row - dv, column - du], depth[row + dv, column + du])
            if row >= 0 and d > 0:
                out[count, 0], out[count, 1] = (column - lens[2]) / lens[0] * d, (row - lens[3]) / lens[1] * d
                out[count, 2], out[count, 3], out[count, 4] = d, du / lens[0] * d, dv / lens[1] * d
                out[count, 5] = strongest
                count += 1
    return out[:count]
