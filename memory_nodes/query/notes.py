"""Finding notes: by their words and the vocabulary's other names for them, and by what they are tied to."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import person
from memory_nodes.perception.vocabulary import Word
from memory_nodes.query.answers import Answer
from memory_nodes.query.english.grammar import DETERMINERS, FILLERS, NEGATIONS, PAST
from memory_nodes.query.english.words import tokens
from memory_nodes.query.names import stems
from memory_nodes.records import END_OF_TIME, Note
from memory_nodes.store import notes, stays
from memory_nodes.store.database import Database

MOST = 10
_MOST_IDEAS = 24
_SMALL_WORDS = {*DETERMINERS, *FILLERS, *NEGATIONS, *PAST}.union(
    "where whose my our and of on in at to for with about from by into as he she him note notes anything".split()
)


def search_notes(
    db: Database, known: Catalogue, text: str, words: tuple[Word, ...], agent: str, most: int = MOST
) -> list[tuple[Note, float]]:
    """Best first, each with the share of the text's words that it has."""
    asked = [word.removesuffix("'s") for word in tokens(text) if word not in _SMALL_WORDS and word[0].isalnum()]
    ideas = [[word, *_synonyms(words).get(stems(word), ())] for word in list(dict.fromkeys(asked))[:_MOST_IDEAS]]
    found = notes.matching(db, agent, _until(known), ideas, most) if ideas else []
    return [(current(known, note), count / len(ideas)) for note, count in found]


def notes_about(
    db: Database, known: Catalogue, things: Iterable[Thing], rooms: Iterable[str], agent: str, most: int = -1
) -> list[Note]:
    """Newest first. They stay with an object or a room through merges."""
    own = {known.atlas.heirs[room_id] for room_id in rooms}
    ids = [key for key, heir in known.atlas.heirs.items() if heir in own]
    ids += stays.ids_of(db, (stay.id for thing in things for stay in thing.sighted))
    return [current(known, note) for note in notes.about(db, agent, _until(known), ids, most)]


def current(known: Catalogue, note: Note) -> Note:
    """With the id that its object or room has now."""
    if note.about is None:
        return note
    room = known.atlas.rooms[heir] if (heir := known.atlas.heirs.get(note.about, -1)) >= 0 else None
    chain = [] if room else known.chain_of(note.about)
    return replace(note, about=room.id if room else chain[0].object_id if chain else note.about)


def with_notes(
    db: Database, known: Catalogue, answer: Answer, question: str, words: tuple[Word, ...], agent: str
) -> Answer:
    """Where the graph falls short, the best note is quoted. It never becomes a match, so no robot moves on it."""
    if not notes.are_any(db):
        return answer
    worded = [(note, share) for note, share in search_notes(db, known, question, words, agent) if share >= 0.5]
    things = [known.things[match.object_id] for match in answer.matches[:MOST] if match.object_id]
    asked = [answer.query.thing, *(place.name for place in answer.query.places)] if answer.query else []
    fits = (fit for name in asked if (fit := known.atlas.called(name)) is not None)
    rooms = [room.id for fit in fits for room, own in zip(known.atlas.rooms, fit, strict=True) if room and own]
    tied = notes_about(db, known, things, rooms, agent, MOST)
    found = tuple(dict.fromkeys([*(note for note, _ in worded), *tied]))[:MOST]
    if not found or answer.status == "answered":
        return replace(answer, notes=found)
    quoted = f"A note{f' by {person(found[0].author)}' * bool(found[0].author)} says: "
    quoted += json.dumps(found[0].text, ensure_ascii=False)
    if answer.status == "unclear" and worded and worded[0][1] == 1:
        return Answer("answered", quoted, count=len(found), query=answer.query, notes=found)
    return replace(answer, text=f"{answer.text} {quoted}", notes=found)


def _until(known: Catalogue) -> int:
    return END_OF_TIME if known.is_present else known.time


@lru_cache(2)
def _synonyms(words: tuple[Word, ...]) -> dict[str, tuple[str, ...]]:
    return {stems(name): (word.name, *word.synonyms) for word in words for name in (word.name, *word.synonyms)}
