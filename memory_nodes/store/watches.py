"""Standing requests, and the occurrences that they have met."""

import json
from dataclasses import astuple
from typing import Any

from memory_nodes.records import Occurrence, Watch
from memory_nodes.store.database import Database


def add(db: Database, watch: Watch) -> None:
    """Save a new watch."""
    db.run("INSERT INTO watches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, x'')", *astuple(watch))


def drop(db: Database, watch_id: str) -> None:
    """End a watch. What it has met is kept."""
    db.run("DELETE FROM watches WHERE id = ?", watch_id)


def read(db: Database) -> list[Watch]:
    """Those that stand, oldest first."""
    rows = db.run("SELECT id, agent, text, kind, query, message, once, since, method FROM watches ORDER BY rowid")
    return [
        Watch(key, who, text, kind, ask, say, n == 1, at, how) for key, who, text, kind, ask, say, n, at, how in rows
    ]


def state(db: Database, watch_id: str) -> bytes:
    """What a watch's trigger has learnt."""
    return b"".join(blob for (blob,) in db.run("SELECT state FROM watches WHERE id = ?", watch_id))


def keep_state(db: Database, watch_id: str, learnt: bytes) -> None:
    """Replace it, if it differs."""
    db.run("UPDATE watches SET state = ?1 WHERE id = ?2 AND state != ?1", learnt, watch_id)


def keys(db: Database, watch_id: str) -> set[str]:
    """The keys of all that a watch has met."""
    ((joined,),) = db.run("SELECT group_concat(key, ' ') FROM occurrences WHERE watch = ?", watch_id)
    return set((joined or "").split())


def meet(db: Database, o: Occurrence) -> None:
    """Record an occurrence, unless its watch has ended or has met it."""
    db.run(
        "INSERT OR IGNORE INTO occurrences SELECT NULL, id, agent, ?, ?, ?, ?, ?, ?, ?, ?, NULL, '[]' FROM watches"
        " WHERE id = ?",
        *(o.key, o.kind, o.time, o.text, json.dumps(o.entities), json.dumps(o.handed), o.score, o.woke, o.watch),
    )


def met(db: Database, watch_id: str, most: int) -> list[Occurrence]:
    """A watch's latest occurrences, oldest first."""
    rows = db.run("SELECT * FROM occurrences WHERE watch = ? ORDER BY number DESC LIMIT ?", watch_id, most)
    return [_occurrence(row) for row in reversed(rows)]


def after(db: Database, number: int, agent: str | None, quiet: bool, most: int) -> list[Occurrence]:
    """The first few with a higher number, of one agent or of all. Those that woke nobody come only with `quiet`."""
    sql = "SELECT * FROM occurrences WHERE number > ?1 AND agent = coalesce(?2, agent) AND (woke OR ?3) LIMIT ?4"
    return [_occurrence(row) for row in db.run(sql, number, agent, quiet, most)]


def last_number(db: Database) -> int:
    """That of the latest occurrence."""
    return int(db.run("SELECT coalesce(max(number), 0) FROM occurrences")[0][0])


def judge(db: Database, number: int, useful: bool, used: list[str]) -> None:
    """Keep the planner's feedback."""
    db.run("UPDATE occurrences SET useful = ?, used = ? WHERE number = ?", useful, json.dumps(used), number)


def _occurrence(row: list[Any]) -> Occurrence:
    number, watch, agent, key, kind, stamp, text, entities, handed, score, woke, useful, used = row
    what = key, kind, stamp, text, tuple(map(tuple, json.loads(entities))), tuple(json.loads(handed))
    verdict = None if useful is None else useful == 1
    return Occurrence(watch, *what, score, woke == 1, verdict, tuple(json.loads(used)), agent, number)
