"""Sightings and other facts about stays. Appended, and rewritten only to thin or to forget."""

import json
import time

from memory_nodes.records import END_OF_TIME, SECOND, Anchor, Evidence, Imprint, Sighting
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.corrections import retracted, stands
from memory_nodes.store.database import Database
from memory_nodes.store.keyframes import anchor_from

_LONGEST_GAP = 2 * SECOND
_COLUMNS = "box, votes, role, strength, embedding, palette, points, sample_points, sample_colours, sample_kinds"
_OF_STAY = "stay IN (SELECT id FROM aliases WHERE stay = ?)"


def add_sighting(db: Database, stay_id: str, anchor: Anchor, s: Sighting) -> None:
    """Append what a look found."""
    db.run(
        "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(stay_id, anchor.id, time.time_ns(), db.fact("encoder")),
        *_values(s),
    )


def replace_sighting(db: Database, number: int, s: Sighting | None) -> None:
    """Keep less of a sighting, or nothing."""
    if s is None:
        db.run("DELETE FROM sightings WHERE id = ?", number)
    else:
        db.run(f"UPDATE sightings SET ({_COLUMNS}) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?", *_values(s), number)


def _values(s: Sighting) -> tuple[object, ...]:
    return (
        *(json.dumps(s.box), json.dumps(s.votes), s.role, s.strength),
        *(pack(s.embedding, "f2"), pack(s.palette, "f2"), pack(s.points, "f4")),
        *(pack(s.imprint.points, "f4"), pack(s.imprint.colours, "u1"), pack(s.imprint.kinds, "u1")),
    )


def sightings(db: Database, stay_id: str, by: int = END_OF_TIME) -> list[tuple[Anchor, Sighting]]:
    """A stay's sightings up to a time, oldest first."""
    return [row[2:] for row in sighting_rows(db, f"{_OF_STAY} AND stamp <= ? AND {stands('stamp')}", stay_id, by)]


def rows_of(db: Database, stay_id: str) -> list[tuple[int, str, Anchor, Sighting]]:
    """A stay's sightings, each with its row's number and the id that it was given to."""
    return sighting_rows(db, f"{_OF_STAY} AND {stands('stamp')}", stay_id)


def given_to(db: Database, any_id: str) -> list[tuple[Anchor, Sighting]]:
    """The sightings of one id, which need not stand for a stay."""
    return [row[2:] for row in sighting_rows(db, "stay = ?", any_id)]


def sighting_rows(db: Database, condition: str, *values: object) -> list[tuple[int, str, Anchor, Sighting]]:
    """Each with its row's number and the id that it was given to."""
    rows = db.run(
        f"SELECT s.id, stay, a.*, {_COLUMNS} FROM sightings s JOIN anchors a ON a.id = anchor"
        f" WHERE {condition} ORDER BY s.id",
        *values,
    )
    found = []
    for (
        number,
        stay_id,
        *anchor,
        box,
        votes,
        role,
        strength,
        embedding,
        palette,
        points,
        samples,
        colours,
        kinds,
    ) in rows:
        imprint = Imprint(unpack(samples, "f4", -1, 3), unpack(colours, "u1", -1, 3), unpack(kinds, "u1"))
        arrays = unpack(embedding, "f2"), unpack(palette, "f2"), unpack(points, "f4", -1, 3)
        sighting = Sighting(tuple(json.loads(box)), json.loads(votes), role, strength, *arrays, imprint)
        found.append((number, stay_id, anchor_from(anchor), sighting))
    return found


def add(db: Database, fact: Evidence) -> None:
    """Append a fact. A confirmation soon after another by the same camera extends that one's interval."""
    if fact.kind == "present" and db.run(
        "UPDATE evidence SET until = max(until, ?1) WHERE until >= ?1 - ?2 AND id ="
        " (SELECT id FROM evidence WHERE stay = ?3 AND kind = 'present' AND source = ?4 ORDER BY since DESC LIMIT 1)"
        " RETURNING id",
        *(fact.stamp, _LONGEST_GAP, fact.stay, fact.source),
    ):
        return
    values = fact.stay, fact.kind, fact.stamp, fact.stamp, time.time_ns(), fact.source, fact.other
    db.run("INSERT INTO evidence VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *values)


def revised_after(db: Database, stamp: int) -> set[str]:
    """The stays that a look found, or missed, after a time."""
    rows = db.run(
        "SELECT stay FROM aliases WHERE id IN (SELECT stay FROM evidence WHERE kind = 'missed' AND since > ?1"
        " UNION SELECT stay FROM sightings JOIN anchors a ON a.id = anchor WHERE stamp > ?1)",
        stamp,
    )
    return {stay_id for (stay_id,) in rows}


def last_present(db: Database, stay_id: str, by: int) -> int:
    """The last moment, up to a time, at which a stay was seen."""
    sql = f"SELECT min(max(until), ?) FROM evidence WHERE {_OF_STAY} AND kind = 'present' AND since <= ?"
    last = int(db.run(sql, by, stay_id, by)[0][0] or 0)
    opens = next((opens for opens, closes in retracted(db) if opens <= last <= closes), 0)
    return last_present(db, stay_id, opens - 1) if opens else last


def seen_by(db: Database, stay_id: str, stamp: int) -> str | None:
    """The camera that had a stay in sight at a time."""
    sql = f"SELECT min(source) FROM evidence WHERE {_OF_STAY} AND kind = 'present' AND ? BETWEEN since AND until"
    camera: str | None = db.run(sql, stay_id, stamp)[0][0]
    return camera


def misses(db: Database, stay_id: str, by: int = END_OF_TIME) -> int:
    """How many looks, up to a time, had a stay in plain view and did not find it."""
    sql = f"SELECT count(DISTINCT since) FROM evidence WHERE {_OF_STAY} AND kind = 'missed' AND since <= ?"
    return int(db.run(f"{sql} AND {stands('since')}", stay_id, by)[0][0])
