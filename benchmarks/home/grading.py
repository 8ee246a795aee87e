"""Told events against true ones, and ids against things."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.home.systems import TOLERANCE_M, is_at
from benchmarks.home.truth import Change, Truth
from memory_nodes.graph.identity import assign
from memory_nodes.history.events import Event
from memory_nodes.records import SECOND, Position

_SLACK = SECOND


@dataclass(frozen=True)
class Graded:
    """A move that is told as a leaving and a coming is one missed event and two false ones."""

    right: list[Event]
    false: list[Event]
    missed: list[Change]


def grade(events: Sequence[Event], truth: Truth) -> Graded:
    """An event is right if its kind and its places are, and the change falls in its interval."""
    changes = truth.changes + truth.debatable
    worth = [[_tells(event, change) * (2 if change in truth.changes else 1) for change in changes] for event in events]
    pairs = dict(assign(np.reshape(worth, (len(events), len(changes)))))
    return Graded(
        [events[i] for i, j in pairs.items() if j < len(truth.changes)],
        [event for i, event in enumerate(events) if i not in pairs],
        [change for j, change in enumerate(truth.changes) if j not in pairs.values()],
    )


def identity_switches(stocks: list[dict[str, Position]], truth: Truth) -> tuple[int, int]:
    """How often a portable thing has another id than at the last patrol that found it, and out of how many times.

    `stocks` holds the positions at the end of each patrol. Identical twins may trade their ids.
    """
    ids: dict[int, str] = {}
    switches = chances = 0
    for stock, patrol in zip(stocks, truth.simulation.patrols, strict=True):
        there = [
            s
            for s in truth.sights
            if s.rest.spot and s.rest.ended > patrol.stamps[-1] and np.isin(s.seen, patrol.stamps).any()
        ]
        closeness = [[TOLERANCE_M - np.linalg.norm(p - sight.centre) for p in stock.values()] for sight in there]
        found = {
            there[i].rest.thing: list(stock)[j] for i, j in assign(np.reshape(closeness, (len(there), len(stock))))
        }
        known = [thing for thing in found if thing in ids]
        switches += sum(found[thing] not in [ids.get(twin) for twin in truth.twins(thing)] for thing in known)
        chances, ids = chances + len(known), ids | found
    return switches, chances


def _tells(event: Event, change: Change) -> bool:
    ends = (event.origin, change.origin), (event.destination, change.destination)
    lifted, put = change.happened
    timely = event.after - _SLACK <= put and lifted <= event.before + _SLACK
    return event.kind == change.kind and timely and all(is_at(told, true.centre) for told, true in ends if true)
