"""Rigid transforms as 4x4 float64 matrices, named for what they do: `world_from_camera`."""

import numpy as np

from memory_nodes.geometry.arrays import Array

_IDENTITY = np.eye(4)


def apply(b_from_a: Array, points: Array) -> Array:
    """Points (..., 3) of frame a, in frame b."""
    moved: Array = points @ b_from_a[:3, :3].T + b_from_a[:3, 3]
    return moved


def invert(b_from_a: Array) -> Array:
    """The transform a_from_b."""
    a_from_b = _IDENTITY.copy()
    a_from_b[:3, :3] = b_from_a[:3, :3].T
    a_from_b[:3, 3] = -a_from_b[:3, :3] @ b_from_a[:3, 3]
    return a_from_b


def are_within(world_from_a: Array, world_from_b: Array, limits: tuple[float, float] | Array) -> bool:
    """Whether two poses are less than some metres and some radians apart."""
    metres, radians = separation(world_from_a, world_from_b)
    return bool(metres < limits[0] and radians < limits[1])


def separation(world_from_a: Array, world_from_b: Array) -> tuple[float, float]:
    """How far apart two poses are: metres, and radians."""
    cosine = ((world_from_a[:3, :3] * world_from_b[:3, :3]).sum() - 1) / 2
    return float(np.linalg.norm(world_from_a[:3, 3] - world_from_b[:3, 3])), float(np.arccos(min(1, max(-1, cosine))))
