"""Which things are one and the same."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.summaries import was_away
from memory_nodes.records import Stay, Summary


def assign(scores: Array) -> list[tuple[int, int]]:
    """The one-to-one pairs of rows and columns with the highest total, among those that score above 0."""
    rows, columns = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if scores[row, column] > 0]


def resemblance(a: Summary, b: Summary) -> float:
    """Log odds, from looks and size alone, that two things seen in different places are one."""
    longest = [float(np.linalg.norm(s.size)) + 0.03 for s in (a, b)]
    misfit = max(abs(np.log(longest[0] / longest[1])) - 0.2, 0)
    return float(
        20 * (a.embedding @ b.embedding - 0.8)
        + 20 * (a.palette @ b.palette - 0.88)
        + 2 * (_kinship(a, b) - 0.5)
        - 4 * misfit
    )


def coincidence(a: Summary, b: Summary, slack_m: float) -> float:
    """Above 0 if two things that were not seen together take up one place and may be one thing."""
    if ((a.low > b.high + slack_m + 0.1) | (b.low > a.high + slack_m + 0.1)).any():
        return -1.0
    sizes = sorted(float(np.linalg.norm(s.size)) for s in (a, b))
    close = cdist(a.points, b.points) < slack_m + 0.06 * sizes[0]
    less, more = sorted((float(close.any(axis=1).mean()), float(close.any(axis=0).mean())))
    kinship = _kinship(a, b)
    same_kind = more - 0.2 if kinship > 0.35 and sizes[0] > 0.15 * sizes[1] else -1.0
    same_extent = less - 0.45 if sizes[0] > 0.5 * sizes[1] else -1.0
    best = max(same_kind, same_extent)
    return best + less + kinship + float(a.embedding @ b.embedding) if best > 0 else -1.0


def successions(ended: Sequence[Stay], begun: Sequence[Stay]) -> list[tuple[Stay, Stay]]:
    """Pairs of a stay that has ended and the stay that the same thing went on to."""
    scores = np.full((len(ended), len(begun)), -1.0)
    for i, old in enumerate(ended):
        for j, new in enumerate(begun):
            if old.last_seen < new.first_seen:
                # Leaving and arriving at one time speaks for a move; a place never seen empty does not.
                prior = -2 if new.vacant is None else 0 if was_away(old, new) else 3
                scores[i, j] = resemblance(old.summary, new.summary) + prior
    return [(ended[i], begun[j]) for i, j in assign(scores)]


def _kinship(a: Summary, b: Summary) -> float:
    """From 0 to 1: how far two things' words agree."""
    return float(sum(np.sqrt(chance * b.votes.get(word, 0)) for word, chance in a.votes.items()))
