"""The evidence that a merge adds."""

import hashlib
from collections.abc import Iterable

from memory_nodes.records import Evidence
from memory_nodes.store.database import Database
from memory_nodes.store.uniting import MERGE, absorb, rows_where

_OF_STAY = "stay IN (SELECT id FROM aliases WHERE stay = ?1)"
_STAMP = "(SELECT stamp FROM anchors WHERE anchors.id = anchor)"
_FROM_THEN_ON = {
    "sightings": f"{_STAMP} >= ?2",
    "evidence": "since >= ?2 AND kind IN ('present', 'missed', 'gone')",
    "remarks": "stamp >= ?2 AND kind != 'name'",
    "deeds": "stamp >= ?2",
}


def add(db: Database, facts: Iterable[Evidence]) -> None:
    """They count as learnt just after all that the robots learnt."""
    own = f"source != '{MERGE}' AND (other ISNULL OR kind IN ('same', 'follows'))"
    ((learnt,),) = db.run(f"SELECT coalesce(max(learnt), 0) + 1 FROM evidence WHERE {own}")
    for f in facts:
        row = {"stay": f.stay, "kind": f.kind, "since": f.stamp, "until": f.stamp, "source": f.source, "other": f.other}
        absorb(db, "evidence", row | {"learnt": learnt})


def sights(db: Database, stay_id: str) -> list[tuple[int, int]]:
    """When each unbroken sight of a stay began and ended, in order."""
    return db.run(f"SELECT since, until FROM evidence WHERE {_OF_STAY} AND kind = 'present' ORDER BY 1, 2", stay_id)


def resumed(db: Database) -> dict[str, str]:
    """The stays that were cut off another, each with the one that they all began as."""
    return dict(db.run("SELECT stay, other FROM evidence WHERE kind = 'resumes'"))


def cut(db: Database, stay_id: str, since: int) -> None:
    """Make what was seen of a stay from a time on a stay of its own. It starts with the last sighting from before."""
    origin = resumed(db).get(stay_id, stay_id)
    later = hashlib.blake2b(f"{origin} {since}".encode(), digest_size=6).hexdigest()
    last = f"{_OF_STAY} AND {_STAMP} < ?2 ORDER BY {_STAMP} DESC, anchor, box LIMIT 1"
    for row in rows_where(db, "sightings", last, stay_id, since):
        absorb(db, "sightings", row | {"stay": later})
    for table, condition in _FROM_THEN_ON.items():
        after = f"{_OF_STAY} AND {condition}"
        for row in rows_where(db, table, after, stay_id, since):
            absorb(db, table, row | {"stay": later})
        db.run(f"DELETE FROM {table} WHERE {after}", stay_id, since)
    db.run(f"UPDATE tracks SET stay = ?3 WHERE {_OF_STAY} AND started >= ?2", stay_id, since, later)
    add(db, [Evidence(later, "resumes", since, MERGE, origin)])
