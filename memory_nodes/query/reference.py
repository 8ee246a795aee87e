"""Which object or room some words, or an id, stand for."""

from memory_nodes.errors import InputError
from memory_nodes.history.atlas import Room
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import place
from memory_nodes.query.answers import is_sure
from memory_nodes.query.search import Search
from memory_nodes.query.typed import ID, Query

_AS_GOOD = 1.0


def query_for(known: Catalogue, search: Search, words: str, now: int) -> Query:
    """Of a question, a name or an id."""
    key = words.strip().lower()
    return Query(object_id=key) if ID.fullmatch(key) else search.read(known, words, now)


def things_called(known: Catalogue, search: Search, words: str, doubtful: bool = False) -> list[Thing]:
    """The objects that fit about as well as any does. Unless `doubtful`, they have to fit beyond doubt."""
    query = query_for(known, search, words, known.time)
    selection = search.select(known, query, known.time)
    if query.unused or query.also or not (selection.recognition.is_specific and selection.recognition.knows_owner):
        return []
    found = [fit for fit in selection.things() if fit.thing.listed and (doubtful or is_sure(fit))]
    best = max((fit.odds for fit in found), default=0)
    return [] if selection.unused else list(dict.fromkeys(fit.thing for fit in found if fit.odds > best - _AS_GOOD))


def rooms_called(known: Catalogue, words: str) -> list[Room]:
    """The rooms that fit best."""
    name = " ".join(words.casefold().split()).removeprefix("the ")
    if (heir := known.atlas.heirs.get(name, -1)) >= 0 and (room := known.atlas.rooms[heir]):
        return [room]
    fits = known.atlas.called(name)
    if fits is None or not fits.any():
        return []
    return [room for room, fit in zip(known.atlas.rooms, fits, strict=True) if room and fit == fits.max()]


def the_one(known: Catalogue, things: list[Thing], words: str) -> Thing:
    """Raises InputError unless there is exactly one."""
    if len(things) == 1:
        return things[0]
    told = "; ".join(f"{t.id}, {t.colour} {t.label} {place(known, t.latest)}".strip() for t in things[:10])
    raise InputError(
        f"Several objects fit {words!r}. Give an id: {told}." if things else f"The memory has no object {words!r}."
    )
