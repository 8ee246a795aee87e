"""Many poses at once. A row is x, y, z, qx, qy, qz, qw; a matrix of NaN is a pose that is not known."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from memory_nodes.geometry.arrays import Array

LEVER_M = 2.0
"""A turn counts by how far it moves what lies this far off."""
_SAME_MOMENT = 1_000_000
"""Files round their stamps."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Rows (n, 7) at rising stamps. One that is `joined` was reached from the one before on a straight way."""

    stamps: Array
    rows: Array
    joined: Array

    def at(self, stamps: Array) -> Array:
        """The poses (n, 4, 4) at some times."""
        after = np.searchsorted(self.stamps, stamps - _SAME_MOMENT).clip(max=len(self.stamps) - 1)
        before = np.maximum(after - 1, 0)
        exact = np.abs(self.stamps[after] - stamps) <= _SAME_MOMENT
        between = self.joined[after] & (self.stamps[before] < stamps) & (stamps < self.stamps[after])
        share = (stamps - self.stamps[before]) / np.maximum(self.stamps[after] - self.stamps[before], 1)
        rows = np.where(exact[:, None], self.rows[after], blend(self.rows[before], self.rows[after], share))
        return matrices(np.where((exact | between)[:, None], rows, np.nan))


def blend(first: Array, second: Array, share: Array) -> Array:
    """Rows part of the way to others. Their quaternions are not of unit length."""
    second = second.copy()
    second[(first[:, 3:] * second[:, 3:]).sum(axis=1) < 0, 3:] *= -1
    return first + share[:, None] * (second - first)


def matrices(rows: Array) -> Array:
    """Rows (n, 7) as transforms (n, 4, 4)."""
    poses, known = np.full((len(rows), 4, 4), np.nan), np.isfinite(rows).all(axis=1)
    if known.any():
        poses[known] = np.eye(4)
        poses[known, :3, :3], poses[known, :3, 3] = Rotation.from_quat(rows[known, 3:]).as_matrix(), rows[known, :3]
    return poses


def rows_of(poses: Array) -> Array:
    """Transforms (n, 4, 4) as rows."""
    return np.column_stack([poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])


def apart(a: Array, b: Array) -> Array:
    """About how many metres apart poses (..., 4, 4) put what they see."""
    gap = a - b
    return np.linalg.norm(gap[..., :3, 3], axis=-1) + LEVER_M * np.sqrt((gap[..., :3, :3] ** 2).sum(axis=(-2, -1)) / 2)
