"""Writing notes: one at a time, or all that were edited in a Markdown file."""

import secrets
from dataclasses import dataclass, replace
from typing import get_args

from memory_nodes.errors import InputError
from memory_nodes.export.notes import Item, as_markdown, digest, read_markdown
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.query.notes import current
from memory_nodes.query.reference import rooms_called, the_one, things_called
from memory_nodes.query.search import Search
from memory_nodes.query.texts import tidy_text
from memory_nodes.query.typed import ID
from memory_nodes.records import Note, NoteKind
from memory_nodes.store import notes
from memory_nodes.store.database import Database

MAX_TEXT = 4000


@dataclass(frozen=True)
class Edits:
    """What reading a file back does to the notes."""

    added: tuple[Note, ...]
    changed: tuple[Note, ...]
    removed: tuple[Note, ...]

    def write(self, db: Database) -> None:
        """All in one transaction."""
        for note in (*self.added, *self.changed):
            notes.write(db, note)
        notes.drop(db, (note.id for note in self.removed))
        if self.changed or self.removed:
            notes.purge(db)


class Notebook:
    """One agent's view of the notes."""

    def __init__(self, db: Database, known: Catalogue, search: Search, agent: str, now: int) -> None:
        self._db, self._known, self._search, self._agent, self._now = db, known, search, agent, now

    def new(self, text: str, kind: NoteKind, about: str | None, private: bool) -> Note:
        """A note that is yet to be written."""
        if kind not in get_args(NoteKind):
            raise InputError(f"{kind!r} is no kind of note. Give {', '.join(get_args(NoteKind))}.")
        if not (text := tidy_text(text, "note", MAX_TEXT)):
            raise InputError("The note is empty.")
        if private and not self._agent:
            raise InputError("A private note needs an agent whose own it is.")
        return Note(secrets.token_hex(6), kind, text, about, self._agent, private, self._now)

    def subject(self, words: str) -> str:
        """The id of the one room or object that some words, or an id among them, stand for."""
        words = ids[-1] if (ids := ID.findall(words.lower())) else words
        if len(rooms := rooms_called(self._known, words)) > 1:
            raise InputError(f"Several rooms fit {words!r}. Give an id: {', '.join(room.id for room in rooms)}.")
        if rooms or (chain := self._known.chain_of(words) if ids else []):
            return rooms[0].id if rooms else chain[0].object_id
        return the_one(self._known, things_called(self._known, self._search, words), words).id

    def markdown(self) -> str:
        """All that the agent can see."""
        own, known = self._all(), self._known
        titles = {room.id: room.name for room in known.atlas.current}
        things = {note.about: known.things.get(note.about) for note in own if note.about and note.about not in titles}
        return as_markdown(own, titles | {key: thing.called if thing else "?" for key, thing in things.items()})

    def edits(self, markdown: str, name: object) -> Edits:
        """Only what the file itself has changed since its export is applied, so that nothing newer is lost."""
        (items, exported), stored = read_markdown(markdown, name), {note.id: note for note in self._all()}
        subjects, there = dict[str, str | None]({"": None}), {_digest(note) for note in stored.values()}
        added, changed, met = list[Note](), list[Note](), set[str]()
        for item in items:
            try:
                if item.heading not in subjects:
                    subjects[item.heading] = self.subject(item.heading)
                note = self.new(
                    item.text, item.kind, subjects[item.heading], item.private and bool(self._agent or not item.id)
                )
                old = stored.get(item.id or "") if item.id not in met else None
                if item.id not in met and self._is_as_exported(item, note, exported):
                    pass
                elif old and _digest(old) != _digest(note):
                    changed.append(self._revised(old, note, exported))
                elif not old and _digest(note) not in there:
                    added.append(self.new(item.text, item.kind, note.about, item.private))
                    there.add(_digest(note))
            except InputError as error:
                raise InputError(f"{name}, line {item.line}: {error}") from None
            met |= {item.id or ""}
        # An item that has only lost its comment is still the same note.
        kept = {
            digest(i.kind, i.private, tidy_text(i.text, "note", MAX_TEXT), subjects[i.heading])
            for i in items
            if not i.id
        }
        removed = [
            note for key, note in stored.items() if key in exported and key not in met and _digest(note) not in kept
        ]
        if newer := [note for note in removed if not self._is_unchanged(note, exported)]:
            raise InputError(f"{name} lacks the note {newer[0].id}, which was changed since the export. Export again.")
        return Edits(tuple(added), tuple(changed), tuple(removed))

    def _is_as_exported(self, item: Item, note: Note, exported: dict[str, str]) -> bool:
        """By the id in its heading as that stands, which may since have been merged into another."""
        about = next(iter(ID.findall(item.heading.lower())[-1:]), note.about)
        return exported.get(item.id or "") == digest(item.kind, item.private, note.text, about)

    def _is_unchanged(self, note: Note, exported: dict[str, str]) -> bool:
        stored = notes.one(self._db, self._agent, note.id)
        return note.id not in exported or exported[note.id] in (_digest(note), stored and _digest(stored))

    def _revised(self, old: Note, new: Note, exported: dict[str, str]) -> Note:
        if not self._is_unchanged(old, exported):
            raise InputError(f"The note {old.id} was changed in the memory too since the export. Export again.")
        if new.private and old.author != self._agent:
            raise InputError("Only its author can make a note private.")
        return replace(old, kind=new.kind, text=new.text, about=new.about, private=new.private)

    def _all(self) -> list[Note]:
        return [current(self._known, note) for note in notes.read(self._db, self._agent)]


def _digest(note: Note) -> str:
    return digest(note.kind, note.private, note.text, note.about)
