"""Answers, each with its evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Position, position
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, coordinates, moment, place
from memory_nodes.records import Stay

_MOST_MATCHES = 10
_SURE, _ALSO_RAN = 2.0, 2.0
"""The odds from which an answer is not hedged, and how far behind the best a further match may be."""
_UNLISTED_HANDICAP = 1.5
_ABSENT_HANDICAP = 1.0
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


Odds = Callable[[dict[str, float], Array], float]
"""From a thing's word votes and embedding to a number that is above 0 if it fits."""


def fitting(things: list[Thing], odds: Odds, largeness: int = 0) -> list[tuple[Thing, float]]:
    """The things that fit, with their odds, best first. `largeness` of 1 favours large ones, and -1 small ones."""

    def rank(found: tuple[Thing, float]) -> float:
        stay = found[0].latest
        return float(
            found[1] + 2 * largeness * np.log(stay.summary.length) - _ABSENT_HANDICAP * (stay.gone is not None)
        )

    scored = [(thing, odds(thing.votes, thing.embedding) - _UNLISTED_HANDICAP * (not thing.listed)) for thing in things]
    return sorted((found for found in scored if found[1] > 0), key=rank, reverse=True)


def answer_with(name: str, found: list[tuple[Thing, float]]) -> Answer:
    """Say where the best of the things is, or that none was seen."""
    if not found:
        return Answer("unknown", f"I have not seen the {name}.")
    found = [(thing, odds) for thing, odds in found if odds > found[0][1] - _ALSO_RAN][:_MOST_MATCHES]
    matches = tuple(_match(thing, odds) for thing, odds in found)
    stay, sure = found[0][0].latest, found[0][1] > _SURE and found[0][0].listed
    subject = f"The {name}" if sure else f"What may be the {name}"
    if stay.gone is not None:
        return Answer(
            "absent", f"{subject} was {_where(stay)}, but went {between(stay.last_seen, stay.gone)}.", matches
        )
    text = f"{subject} was last seen {_where(stay)}, at {moment(stay.last_seen)}."
    if others := sum(match.status == "present" for match in matches[1:]):
        text += f" {others} more may fit."
    return Answer("answered", text, matches)


def score_of(odds: float) -> float:
    """From 0 to 1. Up to a half, an answer is hedged."""
    return round(float(1 / (1 + np.exp(_SURE - odds))), 3)


def _where(stay: Stay) -> str:
    return ", ".join(filter(None, [place(stay), coordinates(stay)]))


def _match(thing: Thing, odds: float) -> Match:
    stay = thing.latest
    status: Literal["present", "absent"] = "present" if stay.gone is None else "absent"
    score = score_of(odds)
    evidence = stay.last_seen, stay.summary.keyframe, stay.summary.box
    return Match(
        stay.object_id if thing.listed else None, thing.label, score, status, position(stay), place(stay), *evidence
    )
