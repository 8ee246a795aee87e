"""Whether a thing is the one that a name, an owner, an id or a picture stands for."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing
from memory_nodes.query.likeness import Likeness
from memory_nodes.query.meaning import SURE, Meaning
from memory_nodes.query.names import owner_and_name, stems
from memory_nodes.query.typed import Query

_SHORTLIST = 96
_UNLISTED_HANDICAP = 1.8
_UNCONFIRMED = 0.35
"""For a table that is asked for as the conference table, and does not look like one. Answers are then hedged."""
_DOUBTFUL, _FAR_FETCHED, _KINDRED = -0.9, -3.5, 0.25
"""Where nothing is surely the sideboard, furniture that is taken for a dresser may be. Answers are then hedged."""
_BY_NAME, _BY_ROOM, _BY_LOOKS = 1.0, 1.5, 0.5
"""What makes one piece of furniture a likelier meaning than another, in log odds."""
_TAUGHT, _CAPTIONED = 8.0, 1.5
_LITTLE_WORDS = frozenset(("with", "of", "about", "and", "containing"))


class Recognition:
    """`meaning` reads a phrase, and `lessons` gives the pictures that names were taught with."""

    def __init__(
        self,
        known: Catalogue,
        query: Query,
        likeness: Likeness | None,
        meaning: Callable[[str], Meaning],
        lessons: Callable[[], dict[str, Likeness]],
    ) -> None:
        self._known, self._query, self._meaning, self._lessons = known, query, meaning, lessons
        self.chosen = {known.thing(query.object_id)} if query.object_id else None
        """The only things that it can be, if an id or a taught name says so."""
        self.likeness = likeness
        self.knows_owner = query.owner in ("", "me")
        """My mug is any mug until one has been taught. Anna's is not."""
        if self.chosen is None and likeness is None and (query.thing or query.owner):
            taught = {thing for thing in known.named if self._is_called(thing.name or "", thing)}
            lesson = next((seen for name, seen in lessons().items() if self._is_called(name, None)), None)
            self.chosen, self.likeness = taught or None, None if taught else lesson
            self.knows_owner |= bool(taught or lesson)
        self.takes_all = not (self.chosen or self.likeness or query.thing)

    @cached_property
    def meaning(self) -> Meaning | None:
        """Of the name, unless something else tells the thing."""
        return self._meaning(self._query.thing) if self._query.thing and not (self.chosen or self.likeness) else None

    @property
    def is_specific(self) -> bool:
        """Whether it says what kind of thing is meant."""
        return not self.takes_all and not (self.meaning and self.meaning.is_generic)

    def shortlist(self, allowed: Array) -> Array | None:
        """By row, which of the allowed stays are worth scoring; None for all."""
        known, meaning = self._known, self.meaning
        if self.chosen:
            return known.rows_of(self.chosen)
        if self.likeness:
            return known.rows_of(self._closest(self.likeness.portrait.embedding, allowed))
        if meaning is None or meaning.is_generic:
            return None
        if meaning.is_plain:
            return known.rows_of(words=meaning.kinds)
        described = filter(self._is_captioned, known.captioned)
        return known.rows_of([*self._closest(meaning.vector, allowed), *described], meaning.kinds)

    def odds_at(self, rows: Array) -> Array:
        """Those of the things of some rows. Only what a name alone says is kept for later questions."""
        is_by_name = self.meaning and not (self.chosen or self._query.owner)
        return self._known.derived(self.meaning if is_by_name else self, "odds", self.odds, rows)

    def odds(self, things: list[Thing]) -> Array:
        """Above 0 for each that may be the one."""
        likeness, meaning, owner = self.likeness, self.meaning, self._query.owner
        if self.chosen:
            return np.array([_TAUGHT if thing in self.chosen else -1.0 for thing in things])
        if likeness:
            odds = np.array([max(likeness.odds(thing), likeness.odds(thing.latest.summary)) for thing in things])
        elif meaning is None:
            return np.full(len(things), 2 * SURE)
        else:
            odds = meaning.odds(things)
        for n, thing in enumerate(things):
            if meaning and not meaning.is_plain and thing in self._known.captioned and self._is_captioned(thing):
                odds[n] = max(odds[n], 0) + _CAPTIONED
            if not thing.listed:
                odds[n] -= _UNLISTED_HANDICAP * max(1 - thing.latest.summary.confidence, 0.5)
            if meaning and owner and thing.name and owner_and_name(thing.name)[0] not in ("", owner):
                odds[n] = -1
        return odds

    def anchors(self, name: str) -> Array:
        """By row, how well a place's name fits. Furniture is often misnamed, so doubtful pieces count a little."""
        (owner, thing), known = owner_and_name(name), self._known
        other = Recognition(known, Query(thing=thing, owner=owner), None, self._meaning, self._lessons)
        shortlist, meaning, weights = other.shortlist(known.table.real), other.meaning, np.zeros(len(known.table.real))
        if shortlist is None or not other.knows_owner or (meaning and meaning.is_loose):
            return weights
        odds = other.odds_at(rows := np.flatnonzero(shortlist))
        weights[rows] = np.where(odds > _DOUBTFUL, np.minimum(0.35 + 0.65 * odds / SURE, 1), 0)
        if meaning is None:
            return weights
        is_furniture = any(meaning.role_of(kind) == "furniture" for kind in meaning.kinds)
        if is_furniture and odds.max(initial=0) < SURE:
            kin = rows[(odds > _FAR_FETCHED) & (odds <= _DOUBTFUL)]
            weights[kin] = _KINDRED * known.derived(known, "furniture", _are_furniture, kin)
        rows, odds = rows[weights[rows] > 0], odds[weights[rows] > 0]
        leads, most = np.zeros(len(rows)), 1.0
        if is_furniture:
            leads += _BY_NAME * odds + _BY_ROOM * self._at_home(meaning, rows)
        if " " in meaning.name and meaning.name not in meaning.kinds:
            # A dining table and a work table are both tables, but one looks more like the words than the other does.
            cosines = known.derived(meaning, "cosine", meaning.cosines, rows)
            leads += _BY_LOOKS * meaning.encoder.logits(cosines)
            if not (meaning.is_plain or (known.derived(meaning, "margin", meaning.margins, rows) > 0).any()):
                most = _UNCONFIRMED
        weights[rows] *= most * (0.5 + 0.5 * np.exp(leads - leads.max(initial=-np.inf)))
        return weights

    def _at_home(self, meaning: Meaning, rows: Array) -> Array:
        """Whether each stands in a room of the kind that such a thing is a sign of, as a dresser is of a bedroom."""
        t = self._known.table
        rooms = self._known.atlas.homes([name for name, weight in meaning.kinds.items() if weight == 1])
        return np.zeros(len(rows)) if rooms is None else np.append(rooms, 0)[t.room[t.newest[rows]]]

    def _closest(self, vector: Array, allowed: Array) -> list[Thing]:
        if not (rows := np.flatnonzero(allowed)).size:
            return []
        cosines = self._known.cosines(vector)[rows]
        return self._known.things_at(rows[np.argpartition(-cosines, min(_SHORTLIST, len(rows) - 1))[:_SHORTLIST]])

    def _is_called(self, taught: str, thing: Thing | None) -> bool:
        """ "Anna's keys" answers to that, and to "Anna's" with any word that fits it, but not to "keys" alone."""
        (owner, name), query = owner_and_name(taught), self._query
        if query.owner != owner and not (query.owner == "me" and not owner):
            return False
        if stems(name) == stems(query.thing):
            return True
        if not owner or not query.thing:
            return bool(owner)
        asked, own = self._meaning(query.thing), self._meaning(name)
        same_kind = asked.is_plain and asked.phrase == asked.name and asked.kinds.keys() & own.kinds.keys()
        return bool(same_kind or (thing and asked.odds([thing])[0] > SURE))

    def _is_captioned(self, thing: Thing) -> bool:
        said = " ".join(r.text for stay in thing.chain for r in stay.remarks if r.kind == "caption").casefold()
        text = stems("".join(letter if letter.isalnum() else " " for letter in f"{said} {thing.label}"))
        return all(stems(word) in text for word in self._query.thing.split() if word not in _LITTLE_WORDS)


def _are_furniture(things: list[Thing]) -> Array:
    return np.array([thing.latest.summary.role == "furniture" for thing in things])
