"""Notes, and the index of their words. Each read is for one agent, which sees the shared ones and its own."""

import json
import time
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from memory_nodes.records import END_OF_TIME, Note
from memory_nodes.store.database import Database

_READ = "SELECT id, kind, notes.text, about, author, private, time FROM notes"
_VISIBLE = "(NOT private OR author = ?1) AND time <= ?2"


def write(db: Database, note: Note) -> None:
    """Save a note, in place of any with its id."""
    db.run("DELETE FROM notes WHERE id = ?", note.id)
    db.run("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(note), time.time_ns())


def drop(db: Database, note_ids: Iterable[str]) -> None:
    """Remove notes."""
    db.run_many("DELETE FROM notes WHERE id = ?", ((note_id,) for note_id in note_ids))


def purge(db: Database) -> None:
    """Until the index is merged, it keeps the words of notes that were removed or reworded."""
    db.run("INSERT INTO note_words (note_words) VALUES ('optimize')")


def are_any(db: Database) -> bool:
    """Whether the memory has a note."""
    return bool(db.run("SELECT 1 FROM notes LIMIT 1"))


def read(db: Database, agent: str, by: int = END_OF_TIME) -> list[Note]:
    """All, oldest first."""
    return _notes(db.run(f"{_READ} WHERE {_VISIBLE} ORDER BY time, number", agent, by))


def one(db: Database, agent: str, note_id: str) -> Note | None:
    """By its id."""
    return next(iter(_notes(db.run(f"{_READ} WHERE {_VISIBLE} AND id = ?3", agent, END_OF_TIME, note_id))), None)


def same(db: Database, n: Note) -> Note | None:
    """One that differs in nothing but its id and its time. The same episode can happen twice."""
    sql = f"{_READ} WHERE about IS ? AND kind = ? AND text = ? AND author = ? AND private = ? AND kind != 'episode'"
    return next(iter(_notes(db.run(sql, n.about, n.kind, n.text, n.author, n.private))), None)


def about(db: Database, agent: str, by: int, ids: Iterable[str], most: int = -1) -> list[Note]:
    """Those tied to any of some ids, newest first."""
    sql = f"{_READ} WHERE {_VISIBLE} AND about IN (SELECT value FROM json_each(?3)) ORDER BY time DESC LIMIT ?4"
    return _notes(db.run(sql, agent, by, json.dumps(list(ids)), most))


def matching(db: Database, agent: str, by: int, wanted: list[list[str]], most: int) -> list[tuple[Note, int]]:
    """The best for some ideas, each given in all its wordings; with how many of the ideas each note has."""
    ideas = [" OR ".join('"{}"'.format(wording.replace('"', '""')) for wording in idea) for idea in wanted]
    rows = db.run(
        "WITH hits AS (SELECT note_words.rowid AS hit, count(*) AS ideas FROM json_each(?3) JOIN note_words"
        " ON note_words MATCH json_each.value GROUP BY hit)"
        f" {_READ.replace(' FROM', ', ideas FROM')} JOIN hits ON hit = number WHERE {_VISIBLE}"
        " ORDER BY ideas DESC, length(notes.text) / 200, time DESC LIMIT ?4",
        *(agent, by, json.dumps(ideas), most),
    )
    return [(note, row[-1]) for note, row in zip(_notes(rows), rows, strict=True)]


def _notes(rows: list[Any]) -> list[Note]:
    return [Note(key, kind, text, tie, who, own == 1, stamp) for key, kind, text, tie, who, own, stamp, *_ in rows]
