"""Finding damage in a memory file."""

from collections import deque

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.store import blocks, evidence, keyframes, rooms, stays, tracks
from memory_nodes.store.database import Database

_MUST_BE_EMPTY = {
    "rows refer to rows that are missing": "SELECT 1 FROM pragma_foreign_key_check",
    "keyframes have no picture": "SELECT 1 FROM keyframes WHERE anchor NOT IN (SELECT anchor FROM pictures)",
    "stays have no summary": "SELECT 1 FROM stays WHERE id NOT IN (SELECT stay FROM summaries)",
    "stays have no picture": "SELECT 1 FROM summaries WHERE keyframe NOT IN (SELECT anchor FROM pictures)",
    "stays have no sighting": (
        "SELECT id FROM stays EXCEPT SELECT a.stay FROM aliases a JOIN sightings s ON s.stay = a.id"
    ),
    "ids resolve to no stay": "SELECT 1 FROM aliases WHERE stay NOT IN (SELECT id FROM stays)",
    "stays have their times out of order": (
        "SELECT 1 FROM stays WHERE last_seen < first_seen OR gone < last_seen OR vacant > first_seen"
    ),
    "stays follow one that is missing or has not ended": (
        "SELECT previous FROM stays WHERE previous NOTNULL EXCEPT SELECT id FROM stays WHERE gone NOTNULL"
    ),
    "remarks, reports and tracks are of no stay": (
        "SELECT stay FROM remarks UNION SELECT stay FROM deeds UNION SELECT holder FROM deeds WHERE holder NOTNULL"
        " UNION SELECT stay FROM tracks WHERE stay NOTNULL EXCEPT SELECT id FROM aliases"
    ),
    "blocks have no time": "SELECT x, y, z FROM blocks EXCEPT SELECT x, y, z FROM block_visits",
}


def problems(db: Database) -> list[str]:
    """All that is wrong with the file, in words."""
    found: list[str] = []
    try:
        found += [text for (text,) in db.run("PRAGMA integrity_check(20)") if text != "ok"]
        found += [f"{len(rows)} {what}." for what, sql in _MUST_BE_EMPTY.items() if (rows := db.run(sql))]
        db.cache.clear()
        with db.decoding():
            for (name,) in db.run("SELECT name FROM facts"):
                db.fact(name)
            for stay in stays.read(db):
                evidence.sightings(db, stay.id)
            rooms.read(db)
            tracks.passers(db)
            deque(blocks.read(db), 0)
            for keyframe in keyframes.read(db):
                keyframes.read_picture(db, keyframe.anchor.id)
    except SpatialMemoryError as error:
        found.append(f"Not all of the content can be read: {error}")
    return found
