"""Whether a thing is the one that a name, an owner, an id or a picture stands for."""

from collections.abc import Callable, Iterable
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
        things: Iterable[Thing]
        if self.chosen:
            things = self.chosen
        elif self.likeness:
            things = self._closest(self.likeness.portrait.embedding, allowed)
        elif meaning is None or meaning.is_generic:
            return None
        else:
            things = set[Thing]().union(*(known.by_word.get(word, ()) for word in meaning.kinds))
            if not meaning.is_plain:
                things |= {*self._closest(meaning.vector, allowed), *filter(self._is_captioned, known.captioned)}
        shortlist = np.zeros(len(allowed), bool)
        shortlist[[known.rows[stay.id] for thing in things for stay in thing.chain]] = True
        return shortlist

    def odds(self, thing: Thing) -> float:
        """Above 0 if it may be the one."""
        if self.chosen:
            return _TAUGHT if thing in self.chosen else -1
        if self.likeness:
            odds = max(self.likeness.odds(thing), self.likeness.odds(thing.latest.summary))
        elif self.meaning is None:
            return 2 * SURE
        elif self._query.owner and thing.name and owner_and_name(thing.name)[0] not in ("", self._query.owner):
            return -1
        else:
            odds = self.meaning.odds(thing)
            if not self.meaning.is_plain and thing in self._known.captioned and self._is_captioned(thing):
                odds = max(odds, 0) + _CAPTIONED
        return odds if thing.listed else odds - _UNLISTED_HANDICAP * max(1 - thing.latest.summary.confidence, 0.5)

    def anchors(self, name: str) -> dict[Thing, float]:
        """The things that a place is named after. Furniture is often misnamed, so doubtful ones count a little."""
        owner, thing = owner_and_name(name)
        other = Recognition(self._known, Query(thing=thing, owner=owner), None, self._meaning, self._lessons)
        shortlist, meaning = other.shortlist(self._known.table.real), other.meaning
        if shortlist is None or not other.knows_owner or (meaning and meaning.is_loose):
            return {}
        odds = {thing: other.odds(thing) for thing in self._known.things_at(np.flatnonzero(shortlist).tolist())}
        weights = {thing: min(0.35 + 0.65 * own / SURE, 1) for thing, own in odds.items() if own > _DOUBTFUL}
        if meaning is None:
            return weights
        is_furniture = any(meaning.role_of(kind) == "furniture" for kind in meaning.kinds)
        if is_furniture and max(odds.values(), default=0) < SURE:
            kin = (t for t, own in odds.items() if own > _FAR_FETCHED and t.latest.summary.role == "furniture")
            weights = dict.fromkeys(kin, _KINDRED) | weights
        if not (things := list(weights)):
            return weights
        leads, most = np.zeros(len(things)), 1.0
        if is_furniture:
            leads += _BY_NAME * np.array([odds[thing] for thing in things]) + _BY_ROOM * self._at_home(meaning, things)
        if " " in meaning.name and meaning.name not in meaning.kinds:
            # A dining table and a work table are both tables, but one looks more like the words than the other does.
            leads += _BY_LOOKS * meaning.encoder.logits(np.array([t.embedding for t in things]) @ meaning.vector)
            most = 1 if meaning.is_plain or any(meaning.margin(thing) > 0 for thing in things) else _UNCONFIRMED
        shares = most * (0.5 + 0.5 * np.exp(leads - leads.max()))
        return {thing: weights[thing] * share for thing, share in zip(things, shares.tolist(), strict=True)}

    def _at_home(self, meaning: Meaning, things: list[Thing]) -> Array:
        """Whether each stands in a room of the kind that such a thing is a sign of, as a dresser is of a bedroom."""
        known = self._known
        rooms = known.atlas.homes([name for name, weight in meaning.kinds.items() if weight == 1])
        rows = [known.rows[thing.latest.id] for thing in things]
        return np.zeros(len(things)) if rooms is None else np.append(rooms, 0)[known.table.room[rows]]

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
        return bool(same_kind or (thing and asked.odds(thing) > SURE))

    def _is_captioned(self, thing: Thing) -> bool:
        said = " ".join(r.text for stay in thing.chain for r in stay.remarks if r.kind == "caption").casefold()
        text = stems("".join(letter if letter.isalnum() else " " for letter in f"{said} {thing.label}"))
        return all(stems(word) in text for word in self._query.thing.split() if word not in _LITTLE_WORDS)
