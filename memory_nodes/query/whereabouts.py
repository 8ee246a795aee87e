"""Where a thing is, was, or tends to be; and what is in a place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memory_nodes.history.actors import actor_of
from memory_nodes.history.events import as_reported, event_of
from memory_nodes.history.habits import chance_unchanged, usual_places
from memory_nodes.history.sentences import between, duration, listed, moment, saw, spot
from memory_nodes.query.answers import (
    Answer,
    ago,
    also_meant,
    answer_with,
    called,
    conditions,
    is_sure,
    last_known,
    nothing,
    ranked,
    told_apart,
    where,
)
from memory_nodes.query.selection import Fit, Selection
from memory_nodes.records import DAY, END_OF_TIME, SECOND

_AS_GOOD = 1.0
"""Of things whose odds are this close, the one that was seen last is the one that "last seen" is about."""


def answer_where(selection: Selection, found: Sequence[Fit] | None = None) -> Answer:
    """Where it was last seen, and how likely it is to be there still."""
    if selection.is_timed and not selection.is_by_past:
        return answer_usually(selection) if selection.window[0] > selection.now else _where_then(selection)
    found = ranked(selection, selection.things() if found is None else found)
    if not found:
        return _elsewhere(selection)
    if selection.query.asks == "last seen":
        bar = max(fit.odds for fit in found) - _AS_GOOD
        found.sort(key=lambda fit: (fit.odds < bar, -fit.stay.last_seen))
    best, stay = found[0], found[0].stay
    text = last_known(selection, best)
    if selection.query.asks == "last seen" and stay.report:
        found[0] = replace(best, stay=next(s for s in reversed(best.thing.chain) if not s.report))
        text = f"{last_known(selection, found[0])}; {text}"
    if stay.taken:
        text += f", but it has gone{as_reported(stay.taken)} at {moment(stay.taken.stamp)}"
    elif stay.report and stay.report.refuted:
        text += f", but I did not see it there at {moment(stay.report.refuted)}"
    elif not best.thing.present:
        last = best.thing.changes[-1] if best.thing.changes else None
        actor = actor_of(selection.known, last) if last else None
        verb = f"a {actor.name} carried it off" if actor and actor.how == "seen" else "it went"
        text += f", but {verb} {between(stay.last_seen, stay.gone or 0)}"
    else:
        chance = chance_unchanged(selection.known, best.thing, selection.now - stay.last_seen)
        text += f", and it is {percent(chance)} likely to be there"
    text += also_meant(selection, best, [fit for fit in found[1:] if fit.thing.present])
    answer = answer_with(selection, "answered" if best.thing.present else "absent", f"{text}.", found)
    return replace(answer, events=(event_of(selection.known, best.thing, best.change),) if best.change else ())


def answer_usually(selection: Selection) -> Answer:
    """Where it has spent most of its time, or most of that time of day."""
    window = selection.window if selection.is_timed else None
    selection.window = 0, END_OF_TIME
    found = ranked(selection, selection.things())
    if not found:
        return nothing(selection)
    best, places = found[0], usual_places(found[0].thing, window)
    told = [f"{spot(selection.known, stay)} for {percent(share)}" for stay, share in places[:3] if share > 0.05]
    watched = duration(best.stay.last_seen - best.thing.chain[0].first_seen)
    hours = " at that time of day" if window and window[1] - window[0] < DAY else ""
    text = f"Over {watched}, I have known {called(selection, best)} to be {listed(told)} of the time{hours}."
    answer = answer_with(selection, "answered", text, [replace(best, stay=stay) for stay, _ in places])
    shares = (replace(m, chance=round(share, 3)) for m, (_, share) in zip(answer.matches, places, strict=False))
    return replace(answer, matches=tuple(shares))


def answer_list(selection: Selection) -> Answer:
    """What is there, how many, or whether any is."""
    past = selection.is_timed or selection.is_by_past
    every = selection.stays() if selection.query.was and not selection.query.is_by_change else selection.things()
    found = list({fit.thing: fit for fit in reversed(every) if past or fit.thing.present}.values())[::-1]
    if selection.recognition.is_specific:
        found.sort(key=lambda fit: -fit.odds)
    if not found:
        gone = ranked(selection, every) if selection.recognition.is_specific else []
        return answer_where(selection, gone) if gone else _elsewhere(selection)
    if (meaning := selection.recognition.meaning) and meaning.largeness:
        found.sort(key=lambda fit: -meaning.largeness * fit.stay.summary.length)
    sure = [fit for fit in found if is_sure(fit)]
    count, oldest = max(len(sure), selection.total * bool(sure)), min(found, key=lambda fit: fit.stay.last_seen).stay
    placed = not any(place.relation == "on" for place in selection.query.places)
    text = f"{'Yes, ' if selection.query.asks == 'exists' and sure else ''}I know of {count or 'none for sure'}"
    text += f"{conditions(selection)}: {told_apart(selection, sure, count, placed)}" if sure else conditions(selection)
    if doubtful := [fit for fit in found if fit not in sure]:
        text += f"; {told_apart(selection, doubtful)} may {'also ' * bool(sure)}fit"
    which = "it" if len(found) == 1 else "the stalest of them"
    text += "." if past else f"; {saw(oldest)} {which} {ago(selection, oldest.last_seen)}."
    return replace(answer_with(selection, "answered", text, sure + doubtful), count=count)


def answer_rooms(selection: Selection) -> Answer | None:
    """If the thing that is asked for is a room, or rooms."""
    atlas, name = selection.known.atlas, selection.query.thing
    names = (name, name.removesuffix("s"))
    fits = (
        np.ones(len(atlas.rooms))
        if name == "rooms"
        else next((f for f in map(atlas.called, names) if f is not None), None)
    )
    floors = [atlas.called(place.name) for place in selection.query.places]
    if fits is None or any(floor is None for floor in floors):
        return None
    rooms = [room for room, *fit in zip(atlas.rooms, fits, *floors, strict=True) if room and all(fit)]
    told = ["{} at ({:.1f}, {:.1f}) on floor {}".format(room.name, *room.position[:2], room.floor) for room in rooms]
    text = f"I know of {len(rooms)}: {listed(told)}." if rooms else f"I have seen no {name}{conditions(selection)}."
    return Answer("answered" if rooms else "unknown", text, count=len(rooms))


def _elsewhere(selection: Selection) -> Answer:
    """That the thing is not known to be at a place, and where one is."""
    answer, query = nothing(selection), selection.query
    if not (query.places and selection.recognition.is_specific) or selection.is_timed or selection.is_by_past:
        return answer
    selection.query = query.model_copy(update={"places": ()})
    others = [fit for fit in ranked(selection, selection.things()) if fit.thing.present and is_sure(fit)]
    return replace(answer, text=f"{answer.text[:-1]}; I know of {told_apart(selection, others)}.") if others else answer


def percent(chance: float) -> str:
    """Never quite certain."""
    return f"{min(max(round(100 * chance), 1), 99)}%"


def _where_then(selection: Selection) -> Answer:
    """With hindsight. For a moment between a look at the old place and one at the new, the nearer look leads."""
    start, end = selection.window
    start = end if start == 0 else start
    selection.window = start, end

    def distance(fit: Fit) -> int:
        return max(fit.stay.first_seen - end, start - fit.stay.last_seen, 0)

    found = selection.things()
    for fit in found[:] if start == end and not selection.query.places else ():
        later = next((c.new for c in fit.thing.changes if c.old is fit.stay and c.kind == "moved"), None)
        if later and start > fit.stay.last_seen and (later.vacant or 0) < start:
            found.append(replace(fit, stay=later))
    if not found:
        return _not_there_then(selection)
    bar = max(fit.odds for fit in found) - _AS_GOOD
    found = sorted(ranked(selection, found), key=lambda fit: (fit.odds < bar, distance(fit)))
    best = found[0]
    own = [fit for fit in found if fit.thing is best.thing and (distance(best) or not distance(fit))]
    own = sorted(own, key=lambda fit: fit.stay.first_seen)[-4:]
    seen = [f"{spot(selection.known, f.stay)} {between(f.stay.first_seen, f.stay.last_seen)}" for f in own]
    text = f"{saw(best.stay)} {called(selection, best)} {listed(seen, 'and then')}"
    if distance(best) > 60 * SECOND:
        text += f", but did not see it{conditions(selection)}"
    text += also_meant(selection, best, [fit for fit in found if fit.thing is not best.thing])
    return answer_with(selection, "answered", f"{text}.", found)


def _not_there_then(selection: Selection) -> Answer:
    (start, end), answer = selection.window, nothing(selection)
    selection.window = 0, END_OF_TIME
    for fit in ranked(selection, selection.things())[:1] if not selection.query.places else ():
        if stay := next((stay for stay in reversed(fit.thing.chain) if stay.first_seen <= end), None):
            fit = replace(fit, stay=stay)
            went = between(stay.last_seen, stay.gone or start)
            text = f"At {moment(start)}, {called(selection, fit)} had gone:"
            text += f" {saw(stay)} it {where(selection, fit)}, and it went {went}."
            return answer_with(selection, "absent", text, [fit])
        first = fit.thing.chain[0]
        return replace(
            answer,
            text=f"{answer.text[:-1]}; I first saw it {spot(selection.known, first)} at {moment(first.first_seen)}.",
        )
    return answer
