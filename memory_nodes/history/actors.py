"""Who made a change, as far as that was seen or reported."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.paths import positions_at
from memory_nodes.graph.summaries import carrying
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.changes import Change
from memory_nodes.records import SECOND, Track

_WATCHED, _SLACK = 15 * SECOND, SECOND
_REACH_M = 1.2


@dataclass(frozen=True)
class Actor:
    """`seen`: the thing moved along within their reach. `nearby`: they were in reach when it changed, and no more."""

    name: str
    how: Literal["reported", "seen", "nearby"]


def actor_of(known: Catalogue, change: Change) -> Actor | None:
    """A report goes before a sight, which can only say "person"."""
    stay = change.old or change.stay
    reports = [r.text for r in stay.remarks if r.kind == "actor" and r.stamp == report_stamp(change)]
    if reports:
        return Actor(reports[-1], "reported")
    if deed := change.deed:
        return Actor(deed.actor, "reported") if deed.actor else None
    track = carrying(stay) if change.kind in ("moved", "disappeared") else None
    if track and (passer := _in_reach(known, track.stamps, track.points, 0.6)):
        return Actor(passer.label, "seen")
    end = min(change.before, stay.gone or change.before)
    if end - change.after < _WATCHED:
        stamps = np.linspace(0, end - change.after, 8).astype(np.int64) + change.after
        if passer := _in_reach(known, stamps, np.tile(stay.summary.centre, (8, 1)), 0.1):
            return Actor(passer.label, "nearby")
    return None


def report_stamp(change: Change) -> int:
    """The time under which a report of a change is kept. It holds when a `disappeared` becomes a `moved`."""
    return change.before if change.kind in ("appeared", "changed") else change.after + 1


def _in_reach(known: Catalogue, stamps: Array, points: Array, share: float) -> Track | None:
    for passer in known.passers(int(stamps[0]) - _SLACK, int(stamps[-1]) + _SLACK):
        offsets = positions_at(passer.stamps, passer.points, stamps) - points
        during = (stamps > passer.start - _SLACK) & (stamps < passer.end + _SLACK)
        if (during & (np.linalg.norm(offsets[:, :2], axis=1) < _REACH_M)).mean() >= share:
            return passer
    return None
