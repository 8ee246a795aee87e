"""Meeting the occurrences that watches wait for, each once."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.atlas import Room
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.changes import Change
from memory_nodes.history.events import event_of
from memory_nodes.history.listing import passer_of
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import moment, sentence, spot, support
from memory_nodes.planning.watches import Findings
from memory_nodes.query.answers import is_sure
from memory_nodes.query.happenings import passers_at
from memory_nodes.query.search import Search
from memory_nodes.query.selection import Fit, Selection
from memory_nodes.query.typed import query_from
from memory_nodes.records import END_OF_TIME, SECOND, Occurrence, Stay, Track, Watch
from memory_nodes.store import rooms, stays, watches
from memory_nodes.store.database import Database

_Entities: TypeAlias = tuple[tuple[str, str, str], ...]
_Account: TypeAlias = tuple[str, int, str, _Entities]
"""A kind, a time, a sentence, and what takes part."""
_Candidate: TypeAlias = tuple[list[str], Callable[[], _Account]]
"""Its keys. It is put into words only if it is new."""

_MOST_PAST = 2000
_PATIENCE = 5 * SECOND
_ONE_VISIT = 60 * SECOND
"""Sights of people that are less than this apart are one occurrence."""


class Sentry:
    """After its first check of a watch, it looks only at the objects that have changed since."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._waiting_since: int | None = None
        self._checked: dict[str, tuple[tuple[int, ...], int]] = {}

    def findings(self, known: Catalogue, search: Search, settling: bool) -> list[Findings]:
        """Those of each watch that has any. Until they are written, they are found again.

        While the scene is `settling`, a thing that was only nudged would seem to have left, so that is waited out.
        """
        self._waiting_since = (self._waiting_since or known.time) if settling else None
        if self._waiting_since and known.time - self._waiting_since < _PATIENCE:
            return []
        self._waiting_since = None
        # A room or a thing that gets its name can make earlier events fit.
        found, state = [], (self._db.rollbacks, rooms.revision(self._db), len(known.named))
        for watch in watches.read(self._db):
            before, revision = self._checked.get(watch.id, (None, 0))
            with suppress(InputError):  # An id's object may be in doubt for a while.
                selection = search.select(known, query_from(watch.query), known.time)
                selection.window = watch.start, END_OF_TIME
                if fresh := self._unmet(watch, [*self._candidates(watch, selection, revision * (before == state))]):
                    past = watches.met(self._db, watch.id, _MOST_PAST) if watch.trigger else []
                    found.append(Findings(watch, fresh, past, watches.state(self._db, watch.id)))
                else:
                    self._checked[watch.id] = state, known.revision
        return found

    def _unmet(self, watch: Watch, candidates: list[_Candidate]) -> list[Occurrence]:
        """A move is met as a leaving, a coming or both, in any order; and a stay may have had another id then."""
        met, fresh = watches.keys(self._db, watch.id) if candidates else set(), []
        for keys, account in candidates:
            sides = (key.partition(":") for key in keys)
            former = (f"{side}:{other}" for side, _, own in sides for other in stays.ids_of(self._db, [own]))
            if met.isdisjoint(keys) and met.isdisjoint(former):
                kind, time, text, entities = account()
                text = f"{text} Reminder {watch.message}." if watch.message else text
                handed = tuple(key for key, role, _ in entities if role != "actor")
                fresh.append(Occurrence(watch.id, " ".join(keys), kind, time, text, entities, handed))
        return sorted(fresh, key=lambda occurrence: occurrence.time)

    def _candidates(self, watch: Watch, selection: Selection, revision: int) -> Iterator[_Candidate]:
        known = selection.known
        if watch.kind == "entry":
            fits = known.atlas.called(selection.query.places[0].name)
            for stamp, room_id in rooms.entries(self._db, watch.start):
                heir = known.atlas.heirs.get(room_id, -1)
                if fits is not None and heir >= 0 and fits[heir] and (room := known.atlas.rooms[heir]):
                    yield [f"entry:{stamp}"], partial(_entry, known, room, stamp)
        elif labels := selection.animates:
            ended = -_ONE_VISIT
            for track in passers_at(selection, labels):
                if track.start >= ended + _ONE_VISIT:
                    yield [f"track:{track.id}"], partial(_passer, known, track)
                ended = max(ended, track.end)
        elif selection.recognition.knows_owner and len(rows := self._changed(known, revision)):
            if watch.kind == "sight":
                selection.window = 0, END_OF_TIME
                for fit in _sure(selection, selection.things()):
                    if fit.stay.last_seen > watch.start and not fit.stay.report:
                        yield [f"in:{fit.stay.id}"], partial(_sight, known, fit)
            else:
                for fit in _sure(selection, selection.changes(rows)):
                    if fit.change:
                        yield _keys(fit.change), partial(_change, known, fit.thing, fit.change)

    def _changed(self, known: Catalogue, revision: int) -> Array:
        """The rows of the things that have changed after a revision, and of those that go wherever they go."""
        if not revision:
            return np.arange(len(known.entries))
        objects = set(stays.changed(self._db, revision)[1].values())
        things = [*(known.things[key] for key in objects if key in known.things), *known.told()]
        return np.array([known.rows[stay.id] for thing in things for stay in thing.chain], int)


def _sure(selection: Selection, found: list[Fit]) -> list[Fit]:
    """By the name alone, since a doubtful fit of the place would otherwise keep a watch silent."""
    odds = selection.recognition.odds([fit.thing for fit in found]).tolist()
    return [fit for fit, own in zip(found, odds, strict=True) if is_sure(replace(fit, odds=own))]


def _keys(change: Change) -> list[str]:
    if change.state:
        return [f"{change.state}@{change.before}:{change.stay.id}"]
    return [f"{side}:{stay.id}" for side, stay in (("out", change.old), ("in", change.new)) if stay]


def _entry(known: Catalogue, room: Room, stamp: int) -> _Account:
    text = f"The robot arrived {known.atlas.phrase(room) or 'in the room'} at {moment(stamp)}."
    return "entered", stamp, text, ((room.id, "room", room.name),)


def _passer(known: Catalogue, track: Track) -> _Account:
    return "seen", track.start, passer_of(known, track).text, ()


def _sight(known: Catalogue, fit: Fit) -> _Account:
    text = sentence(fit.thing.called, f"was seen {spot(known, fit.stay)} at {moment(fit.stay.last_seen)}")
    return "seen", fit.stay.last_seen, text, _entities(known, fit.thing, None, fit.stay)


def _change(known: Catalogue, thing: Thing, change: Change) -> _Account:
    event = event_of(known, thing, change)
    actor = ((event.actor, "actor", event.actor),) if event.actor else ()
    return event.kind, event.noticed, event.text, _entities(known, thing, change.old, change.new) + actor


def _entities(known: Catalogue, thing: Thing, old: Stay | None, new: Stay | None) -> _Entities:
    found = {thing.id: ("object", thing.label)}
    for role, stay in (("destination", new), ("origin", old)):
        relation, room = (support(stay), known.room_of(stay)) if stay else (None, None)
        for base in known.things_at([known.rows[relation.other]]) if relation and relation.other else ():
            found.setdefault(base.id, (role, base.label))
        found |= {room.id: ("room", room.name)} if room else {}
    return tuple((key, role, label) for key, (role, label) in found.items())
