"""The things that a query is about. Places and times prune first; then names, captions and pictures are scored."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.actors import actor_of
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.changes import Change
from memory_nodes.history.objects import Thing
from memory_nodes.query.places import Places, words_for
from memory_nodes.query.recognition import Recognition
from memory_nodes.query.typed import Query
from memory_nodes.records import END_OF_TIME, Stay

MOST = 50
"""An answer holds at most this many things or events, and counts the rest."""
MOST_COUNTED = 100
"""Changes are gathered, the latest first, until there are more than this."""
_ALL_TIME = (0, END_OF_TIME)
_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Fit:
    """A thing in one place, and its log odds of being what is asked for."""

    thing: Thing
    stay: Stay
    odds: float
    change: Change | None = None


class Selection:
    """One query against one state of the graph."""

    def __init__(
        self,
        known: Catalogue,
        query: Query,
        now: int,
        window: tuple[int, int],
        recognition: Recognition,
        eye: Callable[[Stay | None], Array],
    ) -> None:
        self.known, self.query, self.now, self.window, self.recognition = known, query, now, window, recognition
        self.places = Places(known, recognition.anchors, eye)
        self.unused = self.places.unused
        self.total = 0
        """How many fitted, where that was more than were given."""

    @property
    def is_timed(self) -> bool:
        """Whether it is about some time other than now."""
        return self.window != _ALL_TIME

    @property
    def is_by_past(self) -> bool:
        """Whether a thing is described by what it did. Any time is then that of the deed."""
        return self.query.is_by_change or bool(self.query.was)

    @property
    def animates(self) -> list[str]:
        """The labels of the people or animals that it is about, if it is."""
        meaning = self.recognition.meaning
        kinds = meaning.kinds if meaning and meaning.is_plain else {}
        if meaning and kinds and all(meaning.role_of(name) == "animate" for name in kinds):
            return list(kinds)
        return ["person"] * (self.query.asks == "people")

    @cached_property
    def name(self) -> str:
        """What the question calls the thing."""
        query = self.query
        if query.object_id:
            return self.known.thing(query.object_id).called
        name = query.thing or ("thing in the picture" if self.recognition.likeness else "thing")
        return (
            f"{query.owner.title()}'s {name}"
            if query.owner not in ("", "me") and self.recognition.knows_owner
            else name
        )

    def things(self) -> list[Fit]:
        """Each in its last place; or, if a time is asked about, once for each place that it may have had then."""
        t, then = self.known.table, self.is_timed and not self.is_by_past
        window = self.window if then else (self.known.time, END_OF_TIME)
        fit = self.places.fit(self.query.places, window) * t.real
        fit *= (t.first <= window[1]) & (t.gone > window[0]) if then else t.latest
        if self.is_by_past:
            past = self.changes() if self.query.is_by_change else self.stays()
            found = [Fit(f.thing, f.thing.latest, f.odds, f.change) for f in {f.thing: f for f in past[::-1]}.values()]
            return self._in_state([f for f in found[::-1] if fit[self.known.rows[f.stay.id]] > 0])
        return self._in_state(self._scored(fit))

    def stays(self) -> list[Fit]:
        """The stays at the places where the thing is or was, within the time. The latest come first."""
        t, query = self.known.table, self.query
        places = query.was or query.places
        fit = self.places.fit(places, self.window) * t.real * (t.first <= self.window[1]) * (t.gone > self.window[0])
        return sorted(self._in_state(self._scored(fit)), key=lambda found: -found.stay.last_seen)

    def changes(self, among: Array | None = None) -> list[Fit]:
        """The changes that fit, the latest first. Those of the things `among` some rows are all given, however many."""
        t, query, rows = self.known.table, self.query, self.known.rows
        asks_changes = query.asks in ("changes", "when", "who", "why")
        given = query.was + query.origin + query.destination + query.places * asks_changes
        self.unused += [words_for([place]) for place in given if place.relation == "nearest"]
        here, start, end = (
            self.places.fit(places, _ALL_TIME)
            for places in (query.was + query.places * asks_changes, query.origin, query.destination)
        )
        ends = np.minimum(end, np.append(start, 0)[t.previous]) if query.origin and query.destination else start * end
        candidates = np.flatnonzero(t.real & (t.changed > self.window[0]) & (ends * here > 0))
        candidates = candidates if among is None else np.intersect1d(candidates, among)
        candidates = candidates[np.argsort(-t.changed[candidates], kind="stable")]
        found: list[Fit] = []
        # That the blue mug has not moved does not make the red one's move the answer.
        asks_of_one = self.recognition.is_specific and query.asks in ("when", "who", "why")
        bar = self._best_odds() - 2 if asks_of_one else 0
        for thing, odds in (pair for pair in self._named(candidates) if pair[1] > bar):
            for change in thing.changes:
                old, new = (rows[stay.id] if stay else -1 for stay in (change.old, change.new))
                fit = max(here[row] for row in (old, new) if row >= 0)
                fit *= (start[old] * (old >= 0) if query.origin else 1) * (
                    end[new] * (new >= 0) if query.destination else 1
                )
                stayed = old >= 0 and new >= 0 and self._is_within(old, new, start, end)
                still = query.change != "missing" or change is thing.changes[-1]
                if fit > 0 and still and not stayed and self._is_such(change):
                    found.append(Fit(thing, change.stay, odds + 2 * math.log(fit), change))
            if len(found) > MOST_COUNTED and among is None:
                break
        return sorted(self._in_state(found), key=lambda fit: -fit.change.before if fit.change else 0)

    def _is_within(self, old: int, new: int, start: Array, end: Array) -> bool:
        """A move along one table is none from a table to a desk, nor is one within a room a coming or a going."""
        query, t = self.query, self.known.table
        if query.origin and query.destination:
            bases = [{t.on[row], t.on[t.on[row]]} - {-1} if t.on[row] >= 0 else set() for row in (old, new)]
            stacked = t.on[old] in bases[1] or t.on[new] in bases[0]
            # From the tray to the table that it stands on is such a move, if those are what is named.
            named_apart = t.on[old] != t.on[new] and (start[new] < start[old] or end[old] < end[new])
            return stacked and not named_apart and query.origin != query.destination
        leaves = query.origin and query.change in ("disappeared", "missing") and start[new] > 0
        return bool(leaves or (query.destination and query.change == "appeared" and end[old] > 0))

    def _is_such(self, change: Change) -> bool:
        query, (start, end) = self.query, self.window
        if change.before <= start or change.after >= end:
            return False
        if query.actor:
            actor = actor_of(self.known, change)
            if actor is None or actor.how == "nearby" or query.actor not in (actor.name.casefold(), "person"):
                return False
        if query.change in (None, "any"):
            return not (change.state and (query.origin or query.destination))
        if change.state or query.change in ("open", "closed", "on", "off"):
            return change.state == query.change
        # What has gone from a place has been moved, and what was moved from it has gone from it.
        if query.change == "moved":
            return change.kind == "moved" or bool(query.origin or query.destination or self.recognition.is_specific)
        if query.change == "appeared":
            return change.kind == "appeared" or (change.kind == "moved" and bool(query.destination))
        return change.kind == "disappeared" or (change.kind == "moved" and bool(query.origin))

    def _best_odds(self) -> float:
        real = self.known.table.real
        shortlist = self.recognition.shortlist(real)
        return float(
            self.recognition.odds_at(np.flatnonzero(real if shortlist is None else real & shortlist)).max(initial=0)
        )

    def _named(self, rows: Array) -> Iterator[tuple[Thing, float]]:
        """The things of some rows that fit the name, in the rows' order."""
        allowed = np.zeros(len(self.known.table.real), bool)
        allowed[rows] = True
        shortlist = self.recognition.shortlist(allowed)
        rows, seen = rows if shortlist is None else rows[shortlist[rows]], set[Thing]()
        for start in range(0, len(rows), _AT_ONCE):
            odds = self.recognition.odds_at(some := rows[start : start + _AT_ONCE])
            for row, own in zip(some[odds > 0].tolist(), odds[odds > 0].tolist(), strict=True):
                if (entry := self.known.entries[row]) and entry[0] not in seen:
                    seen.add(entry[0])
                    yield entry[0], own

    def _scored(self, fit: Array) -> list[Fit]:
        t, recognition = self.known.table, self.recognition
        rows = np.flatnonzero((fit > 0) & (t.listed | recognition.is_specific))
        if nearest := next((place for place in self.query.places if place.relation == "nearest"), None):
            rows = rows[t.gone[rows] == END_OF_TIME]
            ways = self.places.distances(nearest, (self.known.time, END_OF_TIME), rows)
            rows = rows[np.argsort(ways, kind="stable")[: np.isfinite(ways).sum()]]
        elif not recognition.is_specific:
            rows = rows[np.lexsort((-t.last[rows], -fit[rows].round(1), t.gone[rows] != END_OF_TIME))]
        found: list[Fit] = []
        for thing, odds in self._named(rows):
            own = ((stay, fit[self.known.rows[stay.id]]) for stay in thing.chain)
            found += [Fit(thing, stay, odds + 2 * math.log(share)) for stay, share in own if share > 0]
            if nearest and (found[-1].thing.listed and odds > 1):
                return found[-1:]
            if recognition.takes_all and len(found) >= MOST and not self.query.state:
                self.total = int(((t.gone[rows] == END_OF_TIME) | self.is_timed | self.is_by_past).sum())
                break
        return found[:1] if nearest else found

    def _in_state(self, found: list[Fit]) -> list[Fit]:
        wanted = self.query.state
        if wanted is None or self.query.asks == "state":
            return found
        fitting = [fit for fit in found if fit.thing.state and fit.thing.state.text == wanted]
        if fitting or not self.recognition.is_specific or all(fit.thing.state for fit in found):
            return fitting
        self.unused.append(wanted)
        return [fit for fit in found if not fit.thing.state]
