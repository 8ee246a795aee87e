"""What a thing's past says of its present: how long it tends to stay, and where."""

import math
from typing import TypeVar

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing, likely_end
from memory_nodes.history.sentences import support
from memory_nodes.records import DAY, ROBOT, Stay

Ages = TypeVar("Ages", float, Array)

_PRIOR_MOVES = 1.0
_PRIOR_DAYS = {"thing": 9.0, "container": 9.0, "furniture": 200.0}
"""Before anything is known of it, a large thing counts as having moved once in so many days. Fixtures take years."""
_SAME_PLACE_M = 0.5
_ROBOT_IS_RIGHT, _PEOPLE_ARE_RIGHT = 0.95, 0.8
"""How far a report is trusted until a look confirms it. These are assumed, and not measured."""


def chance_unchanged(known: Catalogue, thing: Thing, age: int) -> float:
    """That a thing has not left within some time of the last look.

    Departures are taken to come at a steady rate of the thing's own, whose uncertainty is a gamma distribution.
    A small thing starts from the rate of all small things in this memory.
    """
    report = thing.latest.report
    trust = 1 if report is None else _ROBOT_IS_RIGHT if report.source == ROBOT else _PEOPLE_ARE_RIGHT
    return round(trust * float(chance_at_rest(known, thing, 0 if report and report.kind == "held" else age)), 3)


def chance_at_rest(known: Catalogue, thing: Thing, ages: Ages) -> Ages:
    """That a thing does not move in each of some lengths of time."""
    summary, (moves, days) = thing.latest.summary, thing.mobility
    prior = known.days_per_move if summary.is_handy else _PRIOR_DAYS.get(summary.role, 2000.0)
    return (1 + ages * (ages > 0) / DAY / (prior + days)) ** -(_PRIOR_MOVES + moves)


def usual_places(thing: Thing, window: tuple[int, int] | None) -> list[tuple[Stay, float]]:
    """The last stay at each of a thing's places with that place's share of the time, most first.

    With a window shorter than a day, only that time of each day counts.
    """
    places = [(own[0], sum(_weight(stay, window) for stay in own)) for own in places_of(thing.chain)]
    total = sum(weight for _, weight in places)
    return sorted(((stay, weight / total) for stay, weight in places), key=lambda place: -place[1])


def places_of(chain: list[Stay]) -> list[list[Stay]]:
    """An object's stays by their place, the latest first."""
    places: list[list[Stay]] = []
    for stay in reversed(chain):
        if same := next((own for own in places if _is_same_place(stay, own[0])), None):
            same.append(stay)
        else:
            places.append([stay])
    return places


def _weight(stay: Stay, window: tuple[int, int] | None) -> float:
    start = stay.first_seen if stay.vacant is None else (stay.vacant + stay.first_seen) // 2
    return _overlap(start, likely_end(stay), window) + 1e-6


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
