"""The evidence of all stays at once, by the ids that it was given to. Retracted periods are left out."""

import json
from collections.abc import Iterable

from memory_nodes.records import Evidence
from memory_nodes.store import stays
from memory_nodes.store.corrections import retracted, stands
from memory_nodes.store.database import Database


def seen(db: Database) -> dict[str, tuple[int, int]]:
    """When each id was first and last seen."""
    sql = "SELECT stay, min(stamp), max(stamp) FROM sightings JOIN anchors a ON a.id = anchor"
    spans = {key: (first, last) for key, first, last in db.run(f"{sql} WHERE {stands('stamp')} GROUP BY stay")}
    for key, since in db.run("SELECT stay, since FROM evidence WHERE kind = 'resumes'"):
        spans |= {key: (since, max(since, spans[key][1]))} if key in spans else {}  # Its first sighting is a copy.
    periods = retracted(db)
    for key, since, until in db.run("SELECT stay, since, until FROM evidence WHERE kind = 'present'"):
        for opens, closes in periods:
            since = closes + 1 if opens <= since <= closes else since
        for opens, closes in reversed(periods):
            until = opens - 1 if opens <= until <= closes else until
        if since <= until:
            first, last = spans.get(key, (since, until))
            spans[key] = min(first, since), max(last, until)
    return spans


def sighted(db: Database) -> set[str]:
    """The ids that have a sighting."""
    return {
        key for (key,) in db.run(f"SELECT stay FROM sightings JOIN anchors a ON a.id = anchor WHERE {stands('stamp')}")
    }


def others(db: Database) -> list[Evidence]:
    """Those of comings, goings and identity, in the order in which they were learnt."""
    rows = db.run(
        "SELECT stay, kind, since, source, other FROM evidence WHERE kind IN ('same', 'follows')"
        f" OR (kind IN ('gone', 'vacant') AND {stands('since')}) ORDER BY learnt, id"
    )
    return [Evidence(*row) for row in rows]


def looked_for(db: Database, since: int, until: int) -> set[str]:
    """The ids that a look found or missed between two times, whether or not those are retracted."""
    rows = db.run(
        "SELECT stay FROM evidence WHERE kind = 'missed' AND since BETWEEN ?1 AND ?2"
        " UNION SELECT stay FROM sightings JOIN anchors a ON a.id = anchor WHERE stamp BETWEEN ?1 AND ?2",
        *(since, until),
    )
    return {key for (key,) in rows}


def ids(db: Database) -> set[str]:
    """Every id that has a sighting or stands for a stay."""
    return {key for (key,) in db.run("SELECT stay FROM sightings UNION SELECT id FROM aliases")}


def aliases(db: Database) -> dict[str, str]:
    """Each id with the stay that it stands for."""
    return dict(db.run("SELECT id, stay FROM aliases"))


def realias(db: Database, wanted: dict[str, str], dropped: Iterable[str]) -> None:
    """Let ids stand for other stays, and drop some stays."""
    known = aliases(db)
    db.run_many("DELETE FROM aliases WHERE id = ?", ((key,) for key in known.keys() - wanted.keys()))
    db.run_many("REPLACE INTO aliases VALUES (?, ?)", wanted.items() - known.items())
    for key in (gone := list(dropped)):
        stays.touch(db, key)
    db.run("DELETE FROM stays WHERE id IN (SELECT value FROM json_each(?))", json.dumps(gone))
