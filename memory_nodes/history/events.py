"""Changes as users see them, each with its sentence."""

import math
from dataclasses import dataclass

from memory_nodes.graph.summaries import was_carried_to
from memory_nodes.history.actors import Actor, actor_of
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.changes import Change, Kind
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, person, route, sentence, spot, whereabouts
from memory_nodes.records import Deed, Position, Stay

_BECOMING = {"open": "was opened", "closed": "was closed", "on": "came on", "off": "went off"}


@dataclass(frozen=True)
class Event:
    """A change that happened after one look and before another."""

    kind: Kind
    object_id: str
    label: str
    after: int
    before: int
    origin: Position | None
    destination: Position | None
    text: str
    noticed: int
    """When the last look that it rests on was taken. For a move, that may be at the old place, well after `before`."""
    state: str | None = None
    """The new one, for `changed`."""
    actor: str | None = None
    """Who was seen, or reported, to do it."""
    source: str | None = None
    """Who reported it; None if it was seen."""
    seen_by: str | None = None
    """The camera that first showed the new state, with its robot if that has a name; None if it was reported."""


def event_of(known: Catalogue, thing: Thing, change: Change, name: str | None = None) -> Event:
    """`name` is what to call the thing, if not by its own."""
    old, new, actor = change.old, change.new, actor_of(known, change)
    deed, when = change.deed, between(change.after, change.before)
    if change.state:
        what = f"{whereabouts(known, change.stay)} {_BECOMING[change.state]}".lstrip()
    elif old:
        what = departure(known, old, new, actor)
    else:
        what = f"appeared {spot(known, change.stay)}"
    text = sentence(name or thing.called, f"{what} {when}{as_reported(deed) if deed else aside(actor)}")
    origin, destination = (stay.summary.position if stay else None for stay in (old, new))
    who = actor.name if actor and actor.how != "nearby" else None
    sources = (deed.source, None) if deed else (None, _witness(change))
    where = change.after, change.before, origin, destination
    return Event(change.kind, thing.id, thing.label, *where, text, change.noticed, change.state, who, *sources)


def departure(known: Catalogue, old: Stay, new: Stay | None, actor: Actor | None) -> str:
    """How a thing left a place. It is said to have been carried only if it was seen on its way, in someone's reach."""
    seen = actor is not None and actor.how == "seen"
    by = f" by a {actor.name}" if actor and seen else ""
    if new is None:
        verb = "was carried off" if seen else "went"
        return f"{verb} {route(known, old, None)}{by}"
    if new.report and new.report.kind == "held":
        return f"was picked up {route(known, old, None)}"
    verb = "was carried" if seen and was_carried_to(old, new) else "was moved" if seen else "moved"
    return f"{verb} {math.dist(old.summary.centre, new.summary.centre):.2f} m {route(known, old, new)}{by}"


def _witness(change: Change) -> str | None:
    stay = change.stay
    if change.new is not None and change.new is not change.old:
        return stay.first_by
    switches = (remark.source for remark in stay.remarks if remark.kind == "switched" and remark.stamp == change.before)
    return next(switches, stay.first_by if change.state and change.before == stay.first_seen else stay.gone_by)


def as_reported(deed: Deed) -> str:
    """Who says so, and who is said to have done it."""
    other = deed.actor not in ("", deed.source)
    return f" by {person(deed.actor)}" * other + f", as {person(deed.source)} reported"


def aside(actor: Actor | None) -> str:
    """What is known of an actor who was not seen to do it."""
    if actor is None or actor.how == "seen":
        return ""
    return f", with a {actor.name} in reach" if actor.how == "nearby" else f"; it is reported that {actor.name} did it"
