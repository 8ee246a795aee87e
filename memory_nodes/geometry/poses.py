"""Poses as recordings give them: x, y, z, qx, qy, qz, qw, or a matrix of rounded numbers."""

import math
from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array


def is_valid(pose: Sequence[float]) -> bool:
    """Whether a pose is finite and its quaternion of unit length, give or take rounding."""
    return math.hypot(*pose[:3]) < 1e9 and abs(math.hypot(*pose[3:]) - 1) < 0.05


def to_matrix(pose: Sequence[float]) -> Array:
    """The 4x4 transform of a valid pose."""
    length = math.hypot(*pose[3:])
    x, y, z, w = (value / length for value in pose[3:])
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), pose[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), pose[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pose[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def interpolate(first: Sequence[float], second: Sequence[float], fraction: float) -> list[float]:
    """The pose part of the way between two others, on a straight line and along the shorter arc."""
    a, b = (np.divide(pose[3:], math.hypot(*pose[3:])) for pose in (first, second))
    b = b if a @ b >= 0 else -b
    arc = math.acos(min(1.0, a @ b)) / math.pi
    turned = (1 - fraction) * np.sinc((1 - fraction) * arc) * a + fraction * np.sinc(fraction * arc) * b
    position = (p + fraction * (q - p) for p, q in zip(first[:3], second[:3], strict=True))
    return [*position, *(turned / np.sinc(arc))]


def nearest_rigid(matrix: Array) -> Array | None:
    """The rigid transform that a rounded 4x4 matrix stands for, or None if it is not one."""
    if not (np.abs(matrix) < 1e9).all() or np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-3:
        return None
    left, scales, right = np.linalg.svd(matrix[:3, :3])
    if np.abs(scales - 1).max() > 0.02 or np.linalg.det(matrix[:3, :3]) < 0:
        return None
    rigid = np.eye(4)
    rigid[:3, :3], rigid[:3, 3] = left @ right, matrix[:3, 3]
    return rigid
