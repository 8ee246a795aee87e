"""Events, derived from each object's chain of stays."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from memory_nodes.graph.summaries import is_listed, was_away
from memory_nodes.history.sentences import between, resting_place, support
from memory_nodes.records import Stay

_LEAST_MOVE_M = 0.06
"""A shorter way is within the error of poses and outlines; so is a fifth of the thing's own size."""
_LEAST_UNWITNESSED_M = 0.25
"""If the new place was never seen empty, a shorter way may be the error of a view from afar."""

Position = tuple[float, float, float]


@dataclass(frozen=True)
class Event:
    """A change that happened after one look and before another."""

    kind: Literal["appeared", "moved", "disappeared"]
    object_id: str
    label: str
    after: int
    before: int
    origin: Position | None
    destination: Position | None
    text: str
    noticed: int
    """When the last look that it rests on was taken. For a move, that may be at the old place, well after `before`."""


def position(stay: Stay) -> Position:
    """The centre of a stay's box, to a tenth of a millimetre."""
    x, y, z = np.round(stay.summary.centre, 4).tolist()
    return x, y, z


def events_of(chain: list[Stay], label: str) -> list[Event]:
    """One object's events. Seeing a thing for the first time is none, unless its place was seen empty before."""
    events = []

    def tell(old: Stay | None, new: Stay | None, after: int, before: int) -> None:
        kind: Literal["appeared", "moved", "disappeared"]
        if old and new:
            kind, what = "moved", _move(old, new)
        elif old:
            kind, what = "disappeared", f"went from its place {resting_place(old)}"
        elif new:
            kind, what = "appeared", f"appeared {resting_place(new)}"
        origin, destination = (position(stay) if stay else None for stay in (old, new))
        text = f"The {label} {what} {between(after, before)}."
        noticed = max(before, old.gone or 0) if old else before
        events.append(Event(kind, chain[0].object_id, label, after, before, origin, destination, text, noticed))

    for old, new in zip([None, *chain], [*chain, None], strict=True):
        if old and new and not was_away(old, new):
            least_m = _LEAST_MOVE_M if new.vacant is not None else _LEAST_UNWITNESSED_M
            if _distance(old, new) > max(least_m, 0.2 * float(old.summary.size.max())):
                tell(old, new, old.last_seen, new.first_seen)
            continue
        if old and old.gone is not None and (old.previous or is_listed(old)):
            tell(old, None, old.last_seen, old.gone)
        if new and new.vacant is not None:
            tell(None, new, new.vacant, new.first_seen)
    return events


def _distance(old: Stay, new: Stay) -> float:
    return float(np.linalg.norm(old.summary.centre - new.summary.centre))


def _move(old: Stay, new: Stay) -> str:
    way, start, end = f"moved {_distance(old, new):.2f} m", resting_place(old), resting_place(new)
    if start == end and support(old) != support(new):
        end = end.replace(" the ", " another ", 1)
    return f"{way} {end}" if start == end else f"{way}, from its place {start} to one {end},"
