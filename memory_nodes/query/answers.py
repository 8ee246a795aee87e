"""Answers, each with its evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Position, position
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, coordinates, moment, place
from memory_nodes.query.meaning import FITS
from memory_nodes.records import Stay

_MOST_MATCHES = 10
_ABSENT_HANDICAP = 0.06
"""A thing that is gone must fit this much better than one that is there to be the answer."""


@dataclass(frozen=True)
class Match:
    """One thing that fits a question."""

    object_id: str | None
    """None for something that was found in a keyframe, and is not a listed object."""
    label: str
    score: float
    status: Literal["present", "absent"]
    position: Position
    place: str
    time: int
    """When it was last seen there."""
    keyframe_id: str
    box: tuple[int, ...]
    """Left, top, right and bottom of the thing in the keyframe's picture."""


@dataclass(frozen=True)
class Answer:
    """`absent`: seen to have gone. `unknown`: never seen. `unclear`: the question was not understood."""

    status: Literal["answered", "absent", "unknown", "unclear"]
    text: str
    matches: tuple[Match, ...] = ()
    """Best first."""


Scorer = Callable[[dict[str, float], Array], float]
"""From a thing's word votes and embedding to how well it fits."""


def fitting(things: list[Thing], score: Scorer) -> list[tuple[Thing, float]]:
    """The things that fit, best first."""
    scored = [(thing, score(thing.votes, _embedding(thing))) for thing in things]
    return sorted(
        ((thing, fit) for thing, fit in scored if fit >= FITS),
        key=lambda pair: _ABSENT_HANDICAP * (pair[0].latest.gone is not None) - pair[1],
    )


def answer_with(name: str, found: list[tuple[Thing, float]]) -> Answer:
    """Say where the best of the things is, or that none was seen."""
    if not found:
        return Answer("unknown", f"I have not seen the {name}.")
    matches = tuple(_match(thing, fit, name) for thing, fit in found[:_MOST_MATCHES])
    stay = found[0][0].latest
    if stay.gone is not None:
        went = between(stay.last_seen, stay.gone)
        return Answer("absent", f"The {name} was {_where(stay)}, but went from there {went}.", matches)
    text = f"The {name} was last seen {_where(stay)}, at {moment(stay.last_seen)}."
    if not found[0][0].listed:
        text = f"A picture from {moment(stay.last_seen)} seems to show the {name} {_where(stay)}."
    if others := sum(thing.latest.gone is None for thing, _ in found[1:]):
        text += f" {others} more may fit."
    return Answer("answered", text, matches)


def _embedding(thing: Thing) -> Array:
    total = sum(stay.summary.embedding * stay.summary.confidence for stay in thing.chain)
    return np.asarray(total / np.linalg.norm(total))


def _where(stay: Stay) -> str:
    return ", ".join(filter(None, [place(stay), coordinates(stay)]))


def _match(thing: Thing, fit: float, name: str) -> Match:
    stay = thing.latest
    object_id, label = (stay.object_id, thing.label) if thing.listed else (None, name)
    status: Literal["present", "absent"] = "present" if stay.gone is None else "absent"
    evidence = stay.last_seen, stay.summary.keyframe, stay.summary.box
    return Match(object_id, label, round(fit, 3), status, position(stay), place(stay), *evidence)
