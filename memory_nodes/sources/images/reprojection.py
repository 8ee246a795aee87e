"""Redraws a depth image from another camera."""

import math

import numba
import numpy as np

from memory_nodes.geometry.arrays import Array

WIDEST_PX = 16


@numba.njit(cache=True, nogil=True)
def reproject(depth: Array, source: Array, target_from_source: Array, target: Array, width: int, height: int) -> Array:
    """Each pixel covers its footprint in the target, and the nearest wins. Cameras are fx, fy, cx, cy."""
    out = np.zeros((height, width), np.float32)
    m = target_from_source
    # A little over half a pixel, so that a slanted surface has no cracks.
    half_u, half_v = 0.55 * target[0] / source[0], 0.55 * target[1] / source[1]
    for row in range(depth.shape[0]):
        b = (row - source[3]) / source[1]
        for column in range(depth.shape[1]):
            measured = depth[row, column]
            if measured == 0:
                continue
            a, nearness = (column - source[2]) / source[0], 1 / measured
            z = m[2, 0] * a + m[2, 1] * b + m[2, 2] + m[2, 3] * nearness
            if not z * WIDEST_PX > half_u:
                continue
            shrink = 1 / z
            u = (m[0, 0] * a + m[0, 1] * b + m[0, 2] + m[0, 3] * nearness) * shrink * target[0] + target[2]
            v = (m[1, 0] * a + m[1, 1] * b + m[1, 2] + m[1, 3] * nearness) * shrink * target[1] + target[3]
            du, dv, distance = half_u * shrink, half_v * shrink, z * measured
            for y in range(max(0, math.ceil(v - dv)), min(height, math.floor(v + dv) + 1)):
                for x in range(max(0, math.ceil(u - du)), min(width, math.floor(u + du) + 1)):
                    if out[y, x] == 0 or distance < out[y, x]:
                        out[y, x] = distance
    return out
