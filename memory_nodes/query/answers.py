"""Answers, each with its evidence."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memory_nodes.history.events import Event
from memory_nodes.history.habits import chance_unchanged
from memory_nodes.history.listing import Passer
from memory_nodes.history.objects import source_of
from memory_nodes.history.sentences import coordinates, definite, duration, listed, moment, place, saw, whereabouts
from memory_nodes.query.meaning import SURE
from memory_nodes.query.places import words_for
from memory_nodes.query.selection import MOST, Fit, Selection
from memory_nodes.query.typed import Query
from memory_nodes.records import END_OF_TIME, Note, Position

Status: TypeAlias = Literal["answered", "absent", "unknown", "unclear"]

_ALSO_RAN = 2.0
"""How far behind the best a further match may be."""
_ABSENT_HANDICAP = 1.0
"""A thing that is gone must fit this much better than one that is there to be the answer."""
_MOST_TOLD = 6


@dataclass(frozen=True)
class Match:
    """One thing that fits a question, in the place that the question is about."""

    object_id: str | None
    """None for something that was found in a keyframe, and is not a listed object."""
    label: str
    score: float
    status: Literal["present", "absent"]
    """`absent`: that place has since been seen empty."""
    position: Position
    place: str
    time: int
    """When it was last seen there."""
    keyframe_id: str
    box: tuple[int, ...]
    """Left, top, right and bottom of the thing in the keyframe's picture."""
    age: int
    """From that time until the question."""
    chance: float
    """That it is there at the time of the question."""
    room: str | None
    colour: str
    detail: str
    """What tells it from the other matches."""
    source: str | None = None
    """Who reported it to be there, or to be gone; None if that was seen. The picture is then of where it was before."""
    seen_by: str | None = None
    """The camera that last saw it there, with its robot if that has a name."""


@dataclass(frozen=True)
class Answer:
    """`absent`: seen to have gone. `unknown`: never seen. `unclear`: not all of the question could be used."""

    status: Status
    text: str
    matches: tuple[Match, ...] = ()
    """Best first."""
    events: tuple[Event, ...] = ()
    """The latest first."""
    passers: tuple[Passer, ...] = ()
    count: int = 0
    """How many fit. The lists are cut at 50."""
    unused: tuple[str, ...] = ()
    query: Query | None = None
    """How the question was read."""
    notes: tuple[Note, ...] = ()
    """Those that bear on the question or on its matches, best first."""


def ranked(selection: Selection, found: Sequence[Fit]) -> list[Fit]:
    """Best first, without those that fit much worse. Of two look-alikes, the one that is likelier to be there leads."""
    meaning = selection.recognition.meaning
    largeness = meaning.largeness if meaning else 0

    def rank(fit: Fit) -> float:
        size = 2 * largeness * math.log(fit.stay.summary.length) if largeness else 0
        if selection.is_timed and not selection.is_by_past:
            return fit.odds + size
        fresh = math.log(chance_unchanged(selection.known, fit.thing, selection.known.time - fit.stay.last_seen) + 0.2)
        return fit.odds + size + fresh - _ABSENT_HANDICAP * (not fit.thing.present)

    order = sorted(found, key=rank, reverse=True)
    return [fit for fit in order if fit.odds > order[0].odds - _ALSO_RAN]


def answer_with(selection: Selection, status: Status, text: str, found: Sequence[Fit]) -> Answer:
    """A sentence, and some things as its evidence."""
    shown = found[:MOST]
    matches = tuple(_match(selection, *pair) for pair in zip(shown, _details(selection, shown), strict=True))
    return Answer(status, text[:1].upper() + text[1:], matches, count=max(len(found), selection.total))


def nothing(selection: Selection) -> Answer:
    """That nothing fits, with the conditions that it had to meet."""
    if missing := selection.places.missing:
        return Answer(
            "unknown", f"I have not seen {listed([definite(name) for name in dict.fromkeys(missing)], 'or')}."
        )
    if selection.query.asks in ("list", "count", "exists") and selection.name != "thing":
        return Answer("unknown", f"I have seen no {selection.name}{conditions(selection)}.")
    name = "anything" if selection.name == "thing" else definite(selection.name)
    return Answer("unknown", f"I have not seen {name}{conditions(selection)}.")


def conditions(selection: Selection) -> str:
    """Such as " move from the desk since 2026-03-02 08:00:00"."""
    query, (start, end) = selection.query, selection.window
    verb = {
        "any": "change",
        "moved": "move",
        "appeared": "appear",
        "disappeared": "go",
        "missing": "go",
        "closed": "close",
    }
    verb |= {"open": "open", "on": "come on", "off": "go off"}
    if start == end:
        when = f"at {moment(start)}"
    elif end == END_OF_TIME:
        when = f"since {moment(start)}" if start else ""
    else:
        when = f"between {moment(start)} and {moment(end)}" if start else f"before {moment(end)}"
    parts = [
        query.state if query.asks != "state" else None,
        verb[query.change or "moved"] if query.is_by_change else None,
        *(words_for(query.origin, "from"), words_for(query.destination, "to"), words_for(query.was + query.places)),
        query.actor and f"by {'a person' if query.actor == 'person' else query.actor.title()}",
        when,
    ]
    return "".join(f" {part}" for part in parts if part)


def is_sure(fit: Fit) -> bool:
    """Whether an answer about it needs no hedge."""
    return fit.odds > SURE and fit.thing.listed


def called(selection: Selection, fit: Fit) -> str:
    """Such as "the red mug", or "what may be the red mug"."""
    own = fit.thing.name or not selection.recognition.is_specific or selection.recognition.likeness
    name = definite(fit.thing.called if own else selection.name)
    return name if is_sure(fit) else f"what may be {name}"


def where(selection: Selection, fit: Fit) -> str:
    """Its place in words, or else its position."""
    return place(selection.known, fit.stay) or coordinates(fit.stay)


def last_known(selection: Selection, fit: Fit) -> str:
    """Such as "I last saw the mug on the table, 3 hours ago (2026-03-02 08:07:32)"."""
    name, when = called(selection, fit), ago(selection, fit.stay.last_seen)
    return f"{saw(fit.stay, last=True)} {name} {where(selection, fit)}, {when}"


def ago(selection: Selection, stamp: int) -> str:
    """Such as "3 hours ago (2026-03-02 08:07:32)"."""
    age = selection.now - stamp
    return f"{duration(age) + ' ago' if age > 1.5e9 else 'just now'} ({moment(stamp)})"


def told_apart(selection: Selection, found: Sequence[Fit], total: int = 0, placed: bool = True) -> str:
    """The things one by one, each with what the others do not share; and unless that is known, its place."""
    shown = found[:_MOST_TOLD]
    more = max(len(found), total) - len(shown)
    return listed([*_details(selection, shown, placed), *[f"{more} more"] * (more > 0)])


def also_meant(selection: Selection, best: Fit, others: Sequence[Fit]) -> str:
    """A clause for the things that fit beside the best, if there are any."""
    details = _details(selection, [best, *others[:_MOST_TOLD]])[1:]
    more = len(others) - len(details)
    return f"; {listed([*details, *[f'{more} more'] * (more > 0)])} may also be meant" if others else ""


def score_of(odds: float) -> float:
    """From 0 to 1. Up to a half, an answer is hedged."""
    return round(1 / (1 + math.exp(min(SURE - odds, 50))), 3)


def _details(selection: Selection, found: Sequence[Fit], placed: bool = True) -> list[str]:
    """A name and a colour; then, for those that are still alike, a place, a neighbour and at last a position."""
    labels = Counter(fit.thing.label for fit in found)
    names = [
        definite(thing.name or (f"{thing.colour} {thing.label}" if labels[thing.label] > 1 else thing.label))
        for thing in (fit.thing for fit in found)
    ]
    details = names
    for level, describe in enumerate(
        (whereabouts, place, lambda known, stay: f"{whereabouts(known, stay)} {coordinates(stay)}")
    ):
        counts = Counter(details)
        details = [
            " ".join(f"{name} {describe(selection.known, fit.stay)}".split())
            if counts[text] > 1 or (placed and not level)
            else text
            for name, text, fit in zip(names, details, found, strict=True)
        ]
    gone = (fit.stay is not fit.thing.latest or not fit.thing.present for fit in found)
    return [
        text + (" (since gone)" if left else " (reported)" * bool(fit.stay.report))
        for text, left, fit in zip(details, gone, found, strict=True)
    ]


def _match(selection: Selection, fit: Fit, detail: str) -> Match:
    thing, stay, room = fit.thing, fit.stay, selection.known.room_of(fit.stay)
    there, age = stay is thing.latest and thing.present, max(selection.now - stay.last_seen, 0)
    return Match(
        object_id=thing.id if thing.listed else None,
        label=thing.label,
        score=score_of(fit.odds),
        status="present" if there else "absent",
        position=stay.summary.position,
        place=place(selection.known, stay),
        time=stay.last_seen,
        keyframe_id=stay.summary.keyframe,
        box=stay.summary.box,
        age=age,
        chance=chance_unchanged(selection.known, thing, age) if there else 0.0,
        room=room.name if room else None,
        colour=thing.colour,
        detail=detail,
        source=source_of(stay),
        seen_by=stay.last_by,
    )
