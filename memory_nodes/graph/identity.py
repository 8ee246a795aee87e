"""Which things are one and the same."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.hulls import Seen, containment
from memory_nodes.graph.reported import is_at, last_move
from memory_nodes.graph.summaries import was_away, was_carried_to
from memory_nodes.perception.naming import kinship
from memory_nodes.perception.pieces import is_nested
from memory_nodes.records import END_OF_TIME, SECOND, Stay, Summary

_CARRYING = 60 * SECOND


def assign(scores: Array) -> list[tuple[int, int]]:
    """The one-to-one pairs of rows and columns with the highest total, among those that score above 0."""
    rows, columns = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if scores[row, column] > 0]


def resemblance(a: Summary, b: Summary) -> float:
    """Log odds, from looks and size alone, that two things are one. The weights follow a logistic fit."""
    # A thing's other side can be as far off in embedding as any stranger, so below a point that says no more.
    shape = 7 * (max(float(a.embedding @ b.embedding), 0.72) - 0.85)
    related, sureness = kinship(a.votes, b.votes), min(max(a.votes.values()), max(b.votes.values()))
    name = np.log(0.02 + related) - 1.5 * sureness * (1 - related)
    colour = 12 * (0.32 - np.sqrt(max(1 - a.palette @ b.palette, 0)))
    misfit = min(abs(np.log((a.length + 0.02) / (b.length + 0.02))), 1) if a.whole and b.whole else 0
    stature = min(abs(np.log((a.size[2] + 0.03) / (b.size[2] + 0.03))), 0.5)  # A bottle may be laid down.
    return float(2.5 + shape + name + colour - 2.4 * misfit - 2.8 * stature)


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


def lies_within(piece: Summary, whole: Summary) -> bool:
    """Whether something takes up no room that a portable thing does not."""
    inside = ((piece.points > whole.low - 0.025) & (piece.points < whole.high + 0.025)).all(axis=1).mean()
    return bool(whole.is_handy and inside > 0.8 and cdist(piece.points, whole.points).min(axis=1).mean() < 0.04)


def is_part(piece: Summary, whole: Summary) -> bool:
    """Whether something has neither a surface nor a colour of its own, but only some of a portable thing's."""
    return bool(
        lies_within(piece, whole)
        and np.prod(piece.size + 0.02) < np.prod(whole.size + 0.02)
        and (cdist(piece.points, whole.points).min(axis=1) < 0.025).mean() > 0.7
        and np.minimum(piece.palette**2, 5 * whole.palette**2).sum() > 0.8
    )


def shares_space(new: Summary, old: Summary) -> bool:
    """Whether two things could not both stand where they were seen."""
    shared = np.maximum(np.minimum(new.high, old.high) - np.maximum(new.low, old.low) + 0.02, 0).prod()
    return bool(
        shared > 0.3 * min((thing.size + 0.02).prod() for thing in (new, old)) and 0.3 < new.length / old.length < 4
    )


def may_cover(new: Summary, old: Summary) -> bool:
    """Anything can lie on a flat thing, and a large or hollow one can be put over a smaller."""
    return bool(
        new.length > (2.2 if new.role == "thing" and old.size[2] > 0.04 else 1.4) * old.length
        or new.length < 0.6 * old.length
    )


def successions(ended: dict[Stay, list[Summary]], begun: Sequence[Stay]) -> list[tuple[Stay, Stay]]:
    """Pairs of a stay that has ended or is missing, given with its object's looks so far, and the next stay."""
    scores = np.full((len(ended), len(begun)), -1.0)
    for i, (old, looks) in enumerate(ended.items()):
        for j, new in enumerate(begun):
            if old.last_seen < new.first_seen and old.id not in new.apart:
                likenesses = [resemblance(look, new.summary) for look in looks]
                scores[i, j] = (max(likenesses) + np.mean(likenesses)) / 2 + _prior(old, new)
                # Either may be no thing at all.
                scores[i, j] += sum(min(5 * np.log(stay.summary.strength / 0.85), 0) for stay in (old, new))
    return [(list(ended)[i], begun[j]) for i, j in assign(scores)]


def _prior(old: Stay, new: Stay) -> float:
    """Leaving and arriving between the same two looks speaks for a move; a place never seen empty does not."""
    if was_carried_to(old, new):
        return 7
    if deed := last_move(old):
        arrived = new.vacant is not None
        return (3 if arrived else 1.5) if is_at(deed, new) else 1 if arrived else -2
    if old.gone is None:
        return -np.inf if new.vacant is None else -1.5
    if was_away(old, new):
        return 1
    # It had to leave and to arrive at one moment. If the two intervals barely meet, that would be a coincidence.
    vacant = -END_OF_TIME if new.vacant is None else new.vacant
    common = min(old.gone, new.first_seen) - max(old.last_seen, vacant)
    shorter = min(old.gone - old.last_seen, new.first_seen - vacant)
    nudged = np.linalg.norm(old.summary.centre - new.summary.centre) < 0.5 * old.summary.size.max()
    odds = -2 if new.vacant is None else 5 if nudged else 2.5
    return odds + float(np.log((max(common, 0) + _CARRYING) / (shorter + _CARRYING)))
