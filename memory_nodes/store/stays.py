"""The scene graph as it now stands: derived from the evidence, and kept so that reading is quick."""

import json
import time
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

import numpy as np

from memory_nodes.records import Relation, Remark, Stay, Summary
from memory_nodes.store import corrections, deeds, tracks
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.corrections import stands
from memory_nodes.store.database import Database

_OWN = "stay IN (SELECT id FROM aliases WHERE aliases.stay = stays.id)"
_REMARKS = "SELECT json_group_array(json_array(id, kind, text, stamp, source, keyframe)) FROM remarks"
_REMARKS += f" WHERE {_OWN} AND (kind = 'name' OR {stands('stamp')})"
_DEEDS = f"SELECT json_group_array({deeds.AS_JSON}) FROM deeds WHERE {_OWN} AND {stands('stamp')}"
_TRACK = f"SELECT {tracks.AS_JSON} FROM tracks WHERE {_OWN} AND {stands('started')} ORDER BY ended DESC LIMIT 1"
_CAMERAS = ", ".join(
    f"(SELECT source FROM evidence WHERE {_OWN} AND {which} ORDER BY since DESC, source LIMIT 1)"
    for which in (
        "kind = 'present' AND since = first_seen",
        "kind = 'present' AND until = last_seen",
        "kind = 'gone' AND since = gone",
    )
)


def write(db: Database, stay: Stay) -> None:
    """Save a stay's times, links and relations."""
    db.run(
        "INSERT INTO stays VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET"
        " object = ?2, first_seen = ?3, last_seen = ?4, vacant = ?5, gone = ?6, previous = ?7, relations = ?8",
        *(stay.id, stay.object_id, stay.first_seen, stay.last_seen, stay.vacant, stay.gone, stay.previous),
        json.dumps([astuple(relation) for relation in stay.relations]),
    )
    touch(db, stay.id)


def write_summary(db: Database, stay: Stay) -> None:
    """Save a stay whole."""
    write(db, stay)
    s = stay.summary
    db.run("INSERT OR IGNORE INTO aliases VALUES (?1, ?1)", stay.id)
    db.run(
        "REPLACE INTO summaries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(stay.id, json.dumps(s.votes), s.role, s.strength, s.confidence, s.keyframe, json.dumps(s.box), s.whole),
        *(pack(np.array([s.low, s.high]), "f8"), pack(s.embedding, "f2"), pack(s.palette, "f2"), pack(s.points, "f4")),
        s.elusive,
    )


def merge(db: Database, stay_id: str, into: str) -> None:
    """Drop a stay, and let its ids and evidence resolve to another."""
    touch(db, stay_id)
    db.run("UPDATE aliases SET stay = ? WHERE stay = ?", into, stay_id)
    db.run("DELETE FROM stays WHERE id = ?", stay_id)


def resolve(db: Database, any_id: str) -> str | None:
    """The stay that an id now stands for."""
    rows = db.run("SELECT stay FROM aliases WHERE id = ?", any_id) if any_id.isascii() else []
    return str(rows[0][0]) if rows else None


def ids_of(db: Database, stay_ids: Iterable[str]) -> list[str]:
    """Every id that stands for one of some stays."""
    rows = db.run("SELECT id FROM aliases WHERE stay IN (SELECT value FROM json_each(?))", json.dumps(list(stay_ids)))
    return [any_id for (any_id,) in rows]


def object_of(db: Database, any_id: str) -> str | None:
    """The object that an id now belongs to."""
    rows = db.run("SELECT object FROM aliases JOIN stays ON stays.id = stay WHERE aliases.id = ?", any_id)
    return str(rows[0][0]) if rows else None


def read_latest(db: Database) -> list[Stay]:
    """Each object's latest stay."""
    return _read(db, "id NOT IN (SELECT previous FROM stays WHERE previous IS NOT NULL)")


def read(db: Database, object_ids: Iterable[str] | None = None) -> list[Stay]:
    """The stays of some objects, or of all; oldest first."""
    if object_ids is None:
        return _read(db, "true")
    return _read(db, "object IN (SELECT value FROM json_each(?))", json.dumps(list(object_ids)))


def add_remark(db: Database, stay_id: str, remark: Remark) -> None:
    """Append words about a stay."""
    db.run("INSERT INTO remarks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", stay_id, *astuple(remark), time.time_ns())
    touch(db, stay_id)


def touch(db: Database, any_id: str) -> None:
    """Tell readers that a stay has changed."""
    db.run("REPLACE INTO revisions VALUES (NULL, coalesce((SELECT stay FROM aliases WHERE id = ?1), ?1))", any_id)


def changed(db: Database, since: int) -> tuple[int, dict[str, str | None]]:
    """The latest revision, and the stays that changed after another, each with its object unless it was dropped."""
    ((latest, objects),) = db.run(
        "SELECT max(revision), json_group_object(stay, object) FROM revisions LEFT JOIN stays ON id = stay"
        " WHERE revision > ?",
        since,
    )
    return latest or since, json.loads(objects)


def _read(db: Database, condition: str, *values: str) -> list[Stay]:
    # One value, because sqlite3 gives up the GIL for each row and may then wait for a busy thread.
    ((text,),) = db.run(
        "SELECT json_group_array(json_array(revision, stays.rowid, id, object, first_seen, last_seen, vacant, gone,"
        f" previous, json(relations), json(({_REMARKS})), json(({_TRACK})), json(({_DEEDS})), {_CAMERAS}))"
        f" FROM stays JOIN summaries ON summaries.stay = id WHERE {condition}",
        *values,
    )
    rows = sorted(json.loads(text), key=lambda row: (row[4], row[1]))
    summaries = {row[0]: db.cache.get(row[0]) for row in rows}
    if missing := [revision for revision, summary in summaries.items() if summary is None]:
        for row in db.run(
            "SELECT * FROM summaries WHERE revision IN (SELECT value FROM json_each(?))", json.dumps(missing)
        ):
            summaries[row[0]] = db.cache[row[0]] = _summary(row)
    found = {row[0]: _stay(summaries[revision], row) for revision, _, *row in rows}
    labels = {object_id: label for _, object_id, label in corrections.resolved(db, "called")}
    for stay in found.values():
        stay.given = labels.get(stay.object_id, "")
    for stay_id, _, other in corrections.resolved(db, "apart"):
        for one, stranger in ((stay_id, other), (other, stay_id)):
            if one in found:
                found[one].apart += (stranger,)
    return list(found.values())


def _stay(summary: Any, row: list[Any]) -> Stay:
    stay_id, object_id, first, last, vacant, gone, previous, relations, remarks, track, reports, *cameras = row
    related = tuple(Relation(*relation) for relation in relations)
    said = tuple(Remark(*remark[1:]) for remark in sorted(remarks, key=lambda remark: (remark[3], remark[0])))
    moved = tracks.track_from(track) if track else None
    done = tuple(sorted(map(deeds.deed_from, reports), key=lambda deed: (deed.stamp, deed.number)))
    stay = Stay(stay_id, object_id, summary, first, last, vacant, gone, previous, related, said, moved, done)
    stay.first_by, stay.last_by, stay.gone_by = cameras
    return stay


def _summary(row: list[Any]) -> Summary:
    votes, role, strength, confidence, keyframe, box, whole, corners, embedding, palette, points, elusive = row[2:]
    low, high = unpack(corners, "f8", 2, 3)
    arrays = unpack(embedding, "f2"), unpack(palette, "f2"), unpack(points, "f4", -1, 3), low, high
    return Summary(
        json.loads(votes),
        role,
        strength,
        confidence,
        *arrays,
        keyframe,
        tuple(json.loads(box)),
        whole == 1,
        elusive == 1,
    )
