"""Paths in space and time."""

import numpy as np

from memory_nodes.geometry.arrays import Array


def positions_at(stamps: Array, points: Array, times: Array) -> Array:
    """(n, 3): where a path is at some times. Before and after it, that is its ends."""
    return np.column_stack([np.interp(times - stamps[0], stamps - stamps[0], axis) for axis in points.T])


def waypoints(stamps: Array, points: Array, tolerance_m: float) -> Array:
    """The indices of the few points that give the whole path within a tolerance, at each moment.

    This is Douglas and Peucker's method, with distances taken at equal times (Meratnia and de By, 2004).
    """
    kept = np.unique([0, len(stamps) - 1])
    while True:
        errors = np.linalg.norm(positions_at(stamps[kept], points[kept], stamps) - points, axis=1)
        errors[kept] = 0
        if errors.max() <= tolerance_m:
            return kept
        kept = np.union1d(kept, [errors.argmax()])
