"""What changed, when, for how long, by whom and why."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory_nodes.history.actors import actor_of
from memory_nodes.history.catalogue import Catalogue, Table
from memory_nodes.history.events import Event, event_of
from memory_nodes.history.listing import passer_of
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, duration, listed, moment, saw, spot
from memory_nodes.query.answers import (
    Answer,
    answer_with,
    called,
    conditions,
    is_sure,
    last_known,
    nothing,
    ranked,
    where,
)
from memory_nodes.query.selection import MOST, MOST_COUNTED, Fit, Selection
from memory_nodes.records import END_OF_TIME, SECOND, Stay, Track

_AS_GOOD = 0.4
"""Changes whose odds are this close to the best are given by their time."""
_MOST_TOLD = 3


def best_changes(selection: Selection) -> list[Fit]:
    """Those that fit about as well as any, the latest first; then the rest."""
    found = selection.changes()
    best = max((fit.odds for fit in found), default=0)
    query = selection.query
    if not selection.recognition.is_specific and not (query.origin and query.destination):
        return found
    return sorted((fit for fit in found if fit.odds > best - 2), key=lambda fit: fit.odds < best - _AS_GOOD)


def answer_changes(selection: Selection) -> Answer:
    """The events that fit."""
    found = best_changes(selection)
    if not found:
        return _no_change(selection)
    events = _events(selection, found[:_MOST_TOLD])
    text = "; ".join(_clause(event) for event in events[:_MOST_TOLD])
    if len(found) > 1:
        count = f"{'more than ' * (len(found) > MOST_COUNTED)}{min(len(found), MOST_COUNTED)}"
        times = [fit.change.before for fit in found if fit.change]
        which = f", the {'latest' if times == sorted(times, reverse=True) else 'best fits'} being"
        text = f"I know of {count} such changes{which * (len(found) > _MOST_TOLD)}: {text}"
    query = selection.query
    edge = selection.window[0] if query.after else selection.window[1]
    if (query.after or query.before) and any(event.after < edge < event.before for event in events):
        text += "; the order of changes between the same two looks is not known"
    return _told(selection, text, found)


def answer_when(selection: Selection) -> Answer:
    """Of the last such change, or of the last stay at such a place."""
    if not selection.query.is_by_change:
        return answer_how_long(selection)
    found = best_changes(selection)
    if not found:
        return _no_change(selection)
    earlier = f"; I know of {len(found) - 1} more such {'changes' if len(found) > 2 else 'change'}" * (len(found) > 1)
    return _told(selection, _clause(_events(selection, found[:1])[0]) + earlier, found)


def answer_how_long(selection: Selection) -> Answer:
    """Between the first and the last look at it there; the looks at its empty place give the most that it can be."""
    query = selection.query
    if query.change == "disappeared":
        return answer_when(selection)
    found = selection.stays() if query.places or query.was else selection.things()
    if not found:
        return nothing(selection)
    bar = max(fit.odds for fit in found) - _AS_GOOD
    found.sort(key=lambda fit: (fit.odds < bar, -fit.stay.last_seen))
    best, stay = found[0], found[0].stay
    text = f"{saw(stay)} {called(selection, best)} {spot(selection.known, stay)}"
    text += f" {between(stay.first_seen, stay.last_seen)}"
    text += f", so it was there for at least {duration(stay.last_seen - stay.first_seen)}"
    if stay.gone is None:
        text += f", and may be still, {duration(selection.now - stay.first_seen)} after I first saw it"
    elif stay.vacant is not None:
        text += f" and at most {duration(stay.gone - stay.vacant)}"
    return answer_with(selection, "answered", f"{text}.", found)


def answer_who(selection: Selection) -> Answer:
    """Who was seen or reported to make the last such change."""
    found = best_changes(selection)
    if not found or found[0].change is None:
        return _no_change(selection)
    actor, clause = actor_of(selection.known, found[0].change), _clause(_events(selection, found[:1])[0])
    if actor is None:
        return replace(_told(selection, f"I did not see who did it: {clause}", found[:1]), status="unknown")
    return _told(selection, clause + ("; I do not tell people apart" if actor.name == "person" else ""), found[:1])


def answer_why(selection: Selection) -> Answer:
    """Why a thing is not to be seen: it is covered, or it left. No motive is known."""
    query = selection.query
    if query.places or query.is_by_change:
        selection.query = query.model_copy(update={"places": (), "origin": query.origin + query.places})
        if left := best_changes(selection):
            return _told(selection, _clause(_events(selection, left[:1])[0]), left[:1])
    selection.query = query.model_copy(update={"places": (), "origin": (), "change": None})
    found = ranked(selection, selection.things())
    if not found:
        return nothing(selection)
    for fit in (fit for fit in found if fit.odds > found[0].odds - 1):
        if cover := cover_of(selection.known, fit.stay):
            text = f"{last_known(selection, fit)}, and the {cover.label} has stood there since"
            text += f" {moment(cover.latest.first_seen)}, so it may be in or under that."
            return answer_with(selection, "answered", text, [fit, Fit(cover, cover.latest, fit.odds)])
    best = found[0]
    if changes := [replace(best, change=change, stay=change.stay) for change in best.thing.changes if not change.state]:
        return _told(selection, _clause(_events(selection, changes[-1:])[0]), changes[-1:])
    return answer_with(selection, "unknown", f"I know of no cause: {last_known(selection, best)}.", found)


def cover_of(known: Catalogue, stay: Stay) -> Thing | None:
    """A larger thing that has come to stand where one was last seen."""
    t, centre = known.table, stay.summary.centre
    came = np.flatnonzero(
        t.listed & (t.gone == END_OF_TIME) & (t.changed > 0) & (t.first > stay.last_seen - 5 * SECOND)
    )
    around = came[((t.low[came] - 0.05 < centre) & (t.high[came] + 0.05 > centre)).all(axis=1)]
    things = known.things_at(around.tolist())
    return next((thing for thing in things if thing.latest.summary.length > stay.summary.length), None)


def answer_story(selection: Selection) -> Answer:
    """All that happened to one thing, within the time."""
    (start, end), selection.window = selection.window, (0, END_OF_TIME)
    found = ranked(selection, selection.things())
    if not found:
        return nothing(selection)
    best, first = found[0], found[0].thing.chain[0]
    changes = [replace(best, change=c, stay=c.stay) for c in best.thing.changes if c.before > start and c.after < end]
    events = _events(selection, changes[::-1])
    text = f"I first saw {called(selection, best)} {spot(selection.known, first)} at {moment(first.first_seen)}"
    if events:
        text += f"; {'; '.join(_clause(event) for event in events[: 2 * _MOST_TOLD][::-1])}"
    else:
        selection.window = start, end
        text += f", and have not seen it change{conditions(selection)}"
        text += f"; {saw(best.stay, last=True)} it {where(selection, best)}"
    answer = answer_with(selection, "answered" if best.thing.present else "absent", f"{text}.", found)
    return replace(answer, events=tuple(events))


def passers_at(selection: Selection, labels: Sequence[str]) -> list[Track]:
    """The latest sights of people or animals at a place, oldest first."""
    known, query, (start, end) = selection.known, selection.query, selection.window
    slack = 300 * SECOND * (start == end)
    tracks = [
        track
        for track in known.passers(start - slack, min(end, known.time) + slack, 10 * MOST)
        if track.label in labels
    ]
    places = query.places + query.was + query.origin + query.destination
    if tracks and places:
        points, spots = np.concatenate([track.points for track in tracks]), Table()
        spots.grow(len(points))
        spots.low, spots.high, spots.room = points - (0.3, 0.3, 1), points + 0.3, known.rooms_at(points)
        spots.gone[:], spots.on[:], spots.inside[:], spots.under[:] = END_OF_TIME, -1, -1, -1
        near = [place.model_copy(update={"relation": "near", "other": ""}) for place in places]
        fit = np.split(selection.places.fit(near, (0, END_OF_TIME), spots), np.cumsum([len(t.points) for t in tracks]))
        tracks = [track for track, own in zip(tracks, fit, strict=False) if own.any()]
    return tracks


def answer_people(selection: Selection) -> Answer:
    """The people or animals that were seen at a place."""
    tracks = passers_at(selection, labels := selection.animates)
    passers = tuple(passer_of(selection.known, track) for track in tracks[: -MOST - 1 : -1])
    if not passers:
        return Answer("unknown", f"I have seen no {listed(labels, 'or')}{conditions(selection)}.")
    before = f", and {len(tracks) - 1} such sights came before that" * (len(tracks) > 1)
    text = f"{passers[0].text[:-1]}{before}; I do not tell one {passers[0].label} from another."
    return Answer("answered", text, passers=passers, count=len(tracks))


def _events(selection: Selection, found: Sequence[Fit]) -> list[Event]:
    """A thing is called what the question calls it, unless that is in doubt or would not tell it from others."""
    meaning = selection.recognition.meaning if selection.recognition.is_specific else None

    def name(fit: Fit) -> str | None:
        if meaning is None or fit.thing.name or not is_sure(fit):
            return None
        return f"{fit.thing.colour} {fit.thing.label}" if selection.query.asks == "changes" else selection.name

    return [event_of(selection.known, fit.thing, fit.change, name(fit)) for fit in found[:MOST] if fit.change]


def _clause(event: Event) -> str:
    text = event.text[:-1]
    return text[0].lower() + text[1:] if text.startswith(("The ", "Your ")) else text


def _told(selection: Selection, text: str, found: Sequence[Fit]) -> Answer:
    text = text if is_sure(found[0]) else f"I am not sure that this is what you mean, but {text}"
    answer = answer_with(selection, "answered", f"{text[0].upper()}{text[1:]}.", found)
    return replace(answer, events=tuple(_events(selection, found)))


def _no_change(selection: Selection) -> Answer:
    if not selection.query.is_by_change:
        selection.query = selection.query.model_copy(
            update={"change": "moved" if selection.query.asks == "who" else "any"}
        )
    return nothing(selection)
