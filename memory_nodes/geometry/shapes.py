"""Measures of boxes in a picture (left, top, right, bottom) and of sets of points."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array


def area(box: Sequence[int]) -> int:
    """In pixels; 0 for a box that is inside out."""
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(a: Sequence[int], b: Sequence[int]) -> int:
    """The area that two boxes have in common."""
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def overlap(a: Sequence[int], b: Sequence[int]) -> float:
    """Intersection over union."""
    return shared_area(a, b) / (area(a) + area(b) - shared_area(a, b))


def longest_side(points: Array) -> float:
    """The length of points (n, 3) along their main axis, without a few strays, and at least a centimetre."""
    centred = points - points.mean(axis=0)
    along = np.sort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 2])
    strays = len(along) // 50
    return max(1.05 * float(along[-1 - strays] - along[strays]), 0.01)
