"""The scene graph as it now stands: derived from the evidence, and kept so that reading is quick."""

import json
from dataclasses import astuple
from typing import Any

import numpy as np

from memory_nodes.records import Relation, Stay, Summary
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.database import Database


def write(db: Database, stay: Stay) -> None:
    """Save a stay's times, links and relations."""
    db.run(
        "INSERT INTO stays VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET"
        " object = ?2, first_seen = ?3, last_seen = ?4, vacant = ?5, gone = ?6, previous = ?7, relations = ?8",
        *(stay.id, stay.object_id, stay.first_seen, stay.last_seen, stay.vacant, stay.gone, stay.previous),
        json.dumps([astuple(relation) for relation in stay.relations]),
    )


def write_summary(db: Database, stay: Stay) -> None:
    """Save a stay whole."""
    write(db, stay)
    s = stay.summary
    db.run("INSERT OR IGNORE INTO aliases VALUES (?1, ?1)", stay.id)
    db.run(
        "REPLACE INTO summaries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(stay.id, json.dumps(s.votes), s.role, s.strength, s.confidence, s.keyframe, json.dumps(s.box), s.whole),
        *(pack(np.array([s.low, s.high]), "f8"), pack(s.embedding, "f2"), pack(s.palette, "f2"), pack(s.points, "f4")),
    )


def merge(db: Database, stay_id: str, into: str) -> None:
    """Drop a stay, and let its ids and evidence resolve to another."""
    db.run("UPDATE aliases SET stay = ? WHERE stay = ?", into, stay_id)
    db.run("DELETE FROM stays WHERE id = ?", stay_id)


def object_of(db: Database, any_id: str) -> str | None:
    """The object that an id now belongs to."""
    rows = db.run("SELECT object FROM aliases JOIN stays ON stays.id = stay WHERE aliases.id = ?", any_id)
    return str(rows[0][0]) if rows else None


def read_latest(db: Database) -> list[Stay]:
    """Each object's latest stay."""
    return _read(db, "id NOT IN (SELECT previous FROM stays WHERE previous IS NOT NULL)")


def read_chain(db: Database, object_id: str) -> list[Stay]:
    """One object's stays, oldest first."""
    return _read(db, "object = ?", object_id)


def read(db: Database) -> list[Stay]:
    """All stays, oldest first. Summaries that have not changed since the last call are not read again."""
    found = _rows(db, "true")
    db.cache = {revision: db.cache.get(revision) or _summary(db, revision) for revision, *_ in found}
    return [_stay(db.cache[revision], row) for revision, *row in found]


def _read(db: Database, condition: str, *values: str) -> list[Stay]:
    return [_stay(_summary(db, revision), row) for revision, *row in _rows(db, condition, *values)]


def _rows(db: Database, condition: str, *values: str) -> list[Any]:
    # One value, because sqlite3 gives up the GIL for each row and may then wait for a busy thread.
    ((rows,),) = db.run(
        "SELECT json_group_array(json_array(revision, id, object, first_seen, last_seen, vacant, gone, previous,"
        f" json(relations), stays.rowid)) FROM stays JOIN summaries ON stay = id WHERE {condition}",
        *values,
    )
    return [row[:-1] for row in sorted(json.loads(rows), key=lambda row: (row[3], row[-1]))]


def _stay(summary: Summary, row: list[Any]) -> Stay:
    stay_id, object_id, first, last, vacant, gone, previous, relations = row
    related = tuple(Relation(*relation) for relation in relations)
    return Stay(stay_id, object_id, summary, first, last, vacant, gone, previous, related)


def _summary(db: Database, revision: int) -> Summary:
    (row,) = db.run("SELECT * FROM summaries WHERE revision = ?", revision)
    votes, role, strength, confidence, keyframe, box, whole, corners, embedding, palette, points = row[2:]
    low, high = unpack(corners, "f8", 2, 3)
    arrays = unpack(embedding, "f2"), unpack(palette, "f2"), unpack(points, "f4", -1, 3), low, high
    return Summary(json.loads(votes), role, strength, confidence, *arrays, keyframe, tuple(json.loads(box)), whole == 1)
