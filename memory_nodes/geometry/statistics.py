"""For a few hundred finite values, on which NumPy's own functions spend most of their time checking arguments."""

from typing import Any

import numpy as np

from memory_nodes.geometry.arrays import Array


def median(values: Array) -> Any:
    """Of at least one float, along the first axis."""
    ordered = np.sort(values, axis=0)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def mean(values: Array) -> Any:
    """Along the first axis."""
    return np.add.reduce(values) / len(values)


def covariance(points: Array) -> Array:
    """Of points (n, d), as a whole population."""
    centred = points - mean(points)
    return centred.T @ centred / len(points)
