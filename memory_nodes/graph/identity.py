"""Which things are one and the same."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.hulls import Seen, containment
from memory_nodes.graph.summaries import was_away
from memory_nodes.perception.naming import kinship
from memory_nodes.perception.pieces import is_nested
from memory_nodes.records import Stay, Summary


def assign(scores: Array) -> list[tuple[int, int]]:
    """The one-to-one pairs of rows and columns with the highest total, among those that score above 0."""
    rows, columns = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if scores[row, column] > 0]


def resemblance(a: Summary, b: Summary) -> float:
    """Log odds, from looks and size alone, that two things are one. The weights are a logistic fit to real pairs."""
    # A thing's other side can be as far off in embedding as any stranger, so below a point that says no more.
    shape = 11 * (max(float(a.embedding @ b.embedding), 0.78) - 0.85) + np.log(0.02 + kinship(a.votes, b.votes))
    colour = 16 * (0.32 - np.sqrt(max(1 - a.palette @ b.palette, 0)))
    misfit = min(abs(np.log((a.length + 0.02) / (b.length + 0.02))), 1) if a.whole and b.whole else 0
    return float(1.75 + shape + colour - 3.6 * misfit)


def coincidence(a: Summary, seen_a: Sequence[Seen], b: Summary, seen_b: Sequence[Seen], slack_m: float) -> float:
    """Above 0 if two things take up one place and may be one thing."""
    if ((a.low > b.high + slack_m + 0.1) | (b.low > a.high + slack_m + 0.1)).any():
        return -1.0
    less, more = sorted((containment(a.points, seen_b, slack_m), containment(b.points, seen_a, slack_m)))
    small, large = sorted(float(np.linalg.norm(s.size)) for s in (a, b))
    touching = cdist(a.points, b.points).min() < slack_m + 0.1 * small
    related = kinship(a.votes, b.votes)
    same_kind = related > 0.4 and more > 0.5 and (less > 0.15 or a.label == b.label)
    same_extent = less > 0.7 and small > 0.5 * large
    return less + more + related + float(a.embedding @ b.embedding) if touching and (same_kind or same_extent) else -1.0


def seen_apart(a: Summary, seen_a: Sequence[Seen], b: Summary, seen_b: Sequence[Seen]) -> bool:
    """Whether one look found both under their own names, and not as a whole and its piece."""
    if (
        a.label == b.label
        and a.role == "furniture"
        and np.linalg.norm(a.centre - b.centre) < 0.25 * min(a.length, b.length)
    ):
        return False  # There is no room for two.
    ours, theirs = (
        {anchor.id: s for anchor, s in seen if s.votes.get(thing.label, 0) >= 0.5 * thing.votes[thing.label]}
        for thing, seen in ((a, seen_a), (b, seen_b))
    )
    return any(a.label != b.label or not is_nested(ours[key], theirs[key]) for key in ours.keys() & theirs.keys())


def displaces(new: Summary, old: Summary) -> bool:
    """Whether a new thing fills the space of an old one, and is not large enough to be covering it."""
    shared = np.maximum(np.minimum(new.high, old.high) - np.maximum(new.low, old.low) + 0.01, 0).prod()
    covers_from = 2.2 if new.role == "thing" and old.size[2] > 0.04 else 1.4
    return bool(shared > 0.3 * (old.size + 0.01).prod() and 0.6 < new.length / old.length < covers_from)


def successions(ended: dict[Stay, list[Summary]], begun: Sequence[Stay]) -> list[tuple[Stay, Stay]]:
    """Pairs of a stay that has ended, given with how its object has looked so far, and the stay that it went on to."""
    scores = np.full((len(ended), len(begun)), -1.0)
    for i, (old, looks) in enumerate(ended.items()):
        for j, new in enumerate(begun):
            if old.last_seen < new.first_seen:
                likenesses = [resemblance(look, new.summary) for look in looks]
                scores[i, j] = (max(likenesses) + np.mean(likenesses)) / 2 + _prior(old, new)
    return [(list(ended)[i], begun[j]) for i, j in assign(scores)]


def _prior(old: Stay, new: Stay) -> float:
    """Leaving and arriving between the same two looks speaks for a move; a place never seen empty does not."""
    if new.vacant is None:
        return -2
    if was_away(old, new):
        return 1
    nudged = np.linalg.norm(old.summary.centre - new.summary.centre) < 0.5 * old.summary.size.max()
    return 5 if nudged else 2.5
