"""What a thing's past says of its present: how long it tends to stay, and where."""

import math

import numpy as np

from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import support
from memory_nodes.records import SECOND, Stay

DAY = 86400 * SECOND
_PRIOR_MOVES = 0.7
_PRIOR_DAYS = {"thing": 2.0, "container": 2.0, "furniture": 60.0}
"""Before anything is known, a thing counts as having moved _PRIOR_MOVES times in so many days. Fixtures take years."""
_SAME_PLACE_M = 0.5


def chance_unchanged(thing: Thing, age: int) -> float:
    """That a thing has neither left nor come back within some time of the last look.

    Departures are taken to come at a steady rate of the thing's own, whose uncertainty is a gamma distribution.
    """
    moves = sum(change.kind in ("moved", "disappeared") for change in thing.changes)
    days = sum(_end(stay) - stay.first_seen for stay in thing.chain) / DAY
    prior = _PRIOR_DAYS.get(thing.latest.summary.role, 1000.0) * (1 if thing.latest.summary.is_small else 3)
    return round((1 + max(age, 0) / DAY / (prior + days)) ** -(_PRIOR_MOVES + moves), 3)


def usual_places(thing: Thing, window: tuple[int, int] | None) -> list[tuple[Stay, float]]:
    """The last stay at each of a thing's places with that place's share of the time, most first.

    With a window shorter than a day, only that time of each day counts.
    """
    places: list[tuple[Stay, float]] = []
    for stay in reversed(thing.chain):
        start = stay.first_seen if stay.vacant is None else (stay.vacant + stay.first_seen) // 2
        weight = _overlap(start, _end(stay), window) + 1e-6
        same = next((n for n, (other, _) in enumerate(places) if _is_same_place(stay, other)), None)
        if same is None:
            places.append((stay, weight))
        else:
            places[same] = places[same][0], places[same][1] + weight
    total = sum(weight for _, weight in places)
    return sorted(((stay, weight / total) for stay, weight in places), key=lambda place: -place[1])


def _end(stay: Stay) -> int:
    """Halfway between the last look at it and the first at its empty place."""
    return (stay.last_seen + (stay.gone or stay.last_seen)) // 2


def _overlap(start: int, end: int, window: tuple[int, int] | None) -> float:
    if window is None or window[1] - window[0] >= DAY:
        return (end - start) / DAY
    slack = DAY // 48
    low, length = window[0] - slack, window[1] - window[0] + 2 * slack
    days, rests = np.divmod([start - slack - low, end + slack - low], DAY)
    return float(np.diff(days * length + np.minimum(rests, length))[0] / DAY)


def _is_same_place(a: Stay, b: Stay) -> bool:
    on_one = (ours := support(a)) and (theirs := support(b)) and ours.other == theirs.other
    return bool(on_one) or math.dist(a.summary.centre, b.summary.centre) < _SAME_PLACE_M
