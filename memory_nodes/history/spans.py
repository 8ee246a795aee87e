"""An object's trajectory as a run of spans."""

from dataclasses import dataclass
from typing import Literal

from memory_nodes.history.events import Position, position
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, resting_place


@dataclass(frozen=True)
class Span:
    """A stretch of time. An unobserved one is tied to the place where the thing was seen last."""

    kind: Literal["resting", "unobserved"]
    start: int
    end: int
    waypoints: tuple[Position, ...]
    text: str
    keyframe_ids: tuple[str, ...]


def spans_of(thing: Thing, latest: int) -> list[Span]:
    """From the first sighting up to the memory's latest time, without gaps."""
    spans = []
    for stay, until in zip(thing.chain, [*(stay.first_seen for stay in thing.chain[1:]), latest], strict=True):
        where, first, last = (position(stay),), stay.first_seen, stay.last_seen
        text = f"The {thing.label} was {resting_place(stay)} {between(first, last)}."
        spans.append(Span("resting", first, last, where, text, (stay.summary.keyframe,)))
        if until > last:
            text = f"The {thing.label} was not seen {between(last, until)}."
            spans.append(Span("unobserved", last, until, where, text, ()))
    return spans
