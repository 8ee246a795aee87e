"""Whether two memories of one recording hold the same objects."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from memory_nodes.history.listing import Object
from memory_nodes.records import Position


def agreement(objects: list[Object], others: list[tuple[str, Position]]) -> float:
    """The share of both lists that pairs off: one name, and centres within 10 cm or half the thing's longest side."""
    same = np.array(
        [
            [
                a.label == label and np.linalg.norm(np.subtract(a.position, at)) < max(0.1, max(a.size) / 2)
                for label, at in others
            ]
            for a in objects
        ]
    )
    return float(2 * same[linear_sum_assignment(same, maximize=True)].sum() / (len(objects) + len(others)))
