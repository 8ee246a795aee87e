"""On, in, under and near, from the things' points."""

import math
from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Relation, Stay, Summary

REACH_M = 1.2
"""Things further apart than this have no relation."""
_NEAR_M = 0.5
_MOST_NEAR = 4
_DIRECTIONS = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, np.pi, 8, endpoint=False)]).T
_FOOTPRINTS = WeakKeyDictionary[Summary, float]()


def relate(stay: Stay, others: Iterable[Stay]) -> tuple[Relation, ...]:
    """A thing's relations: at most one support or container, one cover, and its nearest neighbours."""
    own = stay.summary
    others = [other for other in others if other is not stay and not (stay.gone and _came_after(other, stay))]
    gaps = {other: gap for other in others if (gap := _gap(own, other.summary)) < REACH_M}
    by_size = sorted(gaps, key=lambda other: _footprint(other.summary))
    holder = next((o for o in by_size if _is_in(own, o.summary)), None)
    support = None if holder else _topmost([o for o in by_size if _is_on(own, o.summary) and not _came_after(o, stay)])
    cover = next((o for o in by_size if o not in (holder, support) and _is_under(own, o.summary)), None)
    near = [
        other
        for other in sorted(gaps, key=gaps.__getitem__)
        if gaps[other] < _NEAR_M
        and other not in (holder, support, cover)
        and not (_is_on(other.summary, own) or _is_in(other.summary, own))
    ]
    relations = [Relation("in", holder.id, holder.label)] if holder else []
    relations += [Relation("on", support.id, support.label)] if support else []
    relations += [Relation("under", cover.id, cover.label)] if cover else []
    return (*relations, *(Relation("near", other.id, other.label) for other in near[:_MOST_NEAR]))


def _came_after(other: Stay, stay: Stay) -> bool:
    """What has come since a thing was last seen may cover it or stand in its place, but does not carry it."""
    return other.vacant is not None and other.first_seen > stay.last_seen


def _topmost(supports: list[Stay]) -> Stay | None:
    """The smallest support; but of furniture the largest, since a chair at a table takes in some of its top."""
    return supports[-1 if supports[0].summary.role == "furniture" else 0] if supports else None


def _gap(a: Summary, b: Summary) -> float:
    between_boxes = float(np.linalg.norm(np.maximum(np.maximum(a.low - b.high, b.low - a.high), 0)))
    if between_boxes > _NEAR_M:
        return between_boxes
    ours, theirs = (thing.points[::4] - a.centre for thing in (a, b))
    squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    return math.sqrt(max(squares.min(), 0))


def _footprint(thing: Summary) -> float:
    if thing not in _FOOTPRINTS:
        widths = np.ptp(thing.points[:, :2] @ _DIRECTIONS, axis=0) + 0.02
        _FOOTPRINTS[thing] = float((widths[:4] * widths[4:]).min())
    return _FOOTPRINTS[thing]


def _is_within(a: Summary, b: Summary, share: float) -> bool:
    """Seen from above, whether a is the smaller and a share of it lies within b's outline."""
    if _footprint(a) >= 0.9 * _footprint(b):
        return False
    ours, theirs = a.points[:, :2] @ _DIRECTIONS, b.points[:, :2] @ _DIRECTIONS
    inside: Array = ((ours > theirs.min(axis=0) - 0.03) & (ours < theirs.max(axis=0) + 0.03)).all(axis=1)
    return bool(inside.mean() >= share)


def _heights_around(a: Summary, b: Summary) -> Array:
    """The heights of b's points beside, above and below a."""
    reach = 0.5 * float(np.linalg.norm(a.size[:2])) + 0.05 + 0.1 * np.sqrt(_footprint(b))
    return b.points[np.linalg.norm(b.points[:, :2] - a.centre[:2], axis=1) < reach, 2]


def _is_in(a: Summary, b: Summary) -> bool:
    sunk = b.low[2] - 0.03 < a.low[2] < b.high[2] - max(0.02, 0.25 * min(a.size[2], b.size[2]))
    return b.role == "container" and a.role != "furniture" and bool(sunk) and _is_within(a, b, 0.8)


def _is_on(a: Summary, b: Summary) -> bool:
    if a.role in ("furniture", "fixture") and a.low[2] < b.high[2] - 0.05:
        return False
    if a.centre[2] < b.low[2] + min(0.12, 0.5 * b.size[2]) - 0.03 or not _is_within(a, b, 0.5):
        return False
    return bool((np.abs(_heights_around(a, b) - a.low[2]) < 0.04 + 0.15 * min(a.size[2], 0.4)).sum() >= 2)


def _is_under(a: Summary, b: Summary) -> bool:
    if b.role != "furniture" or a.high[2] > b.high[2] - 0.03 or not _is_within(a, b, 0.7):
        return False
    return bool((_heights_around(a, b) > a.high[2]).sum() >= 2)
