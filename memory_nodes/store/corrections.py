"""What users have put right. The evidence stays as it is, so each can be undone."""

import json
import time
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memory_nodes.store.database import Database

Kind: TypeAlias = Literal["rename", "merge", "split", "reject", "retract", "pin"]
Ruling: TypeAlias = tuple[Literal["called", "same", "follows", "apart", "rejected", "pinned"], str, str]
"""Of a stay; with a label, another stay, or nothing."""


@dataclass(frozen=True)
class Decision:
    """One correction as it is stored."""

    id: str
    kind: Kind
    source: str
    learnt: int
    rulings: tuple[Ruling, ...] = ()
    since: int | None = None
    until: int | None = None
    undone: int | None = None


def stands(stamp: str) -> str:
    """The SQL condition that a column's time is in no retracted period."""
    return f"NOT EXISTS (SELECT 1 FROM retractions WHERE {stamp} BETWEEN opens AND closes)"


def write(db: Database, d: Decision) -> None:
    """Save one, in place of any with its id."""
    values = d.id, d.kind, d.source, d.learnt, json.dumps(d.rulings), d.since, d.until, d.undone
    db.run("REPLACE INTO corrections VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)


def undo(db: Database, key: str) -> None:
    """It no longer counts."""
    db.run("UPDATE corrections SET undone = ? WHERE id = ?", time.time_ns(), key)


def drop(db: Database, key: str) -> None:
    """Leave no trace of one."""
    db.run("DELETE FROM corrections WHERE id = ?", key)


def read(db: Database) -> list[Decision]:
    """All, oldest first."""
    rows = db.run("SELECT * FROM corrections ORDER BY learnt, id")
    return [
        Decision(key, kind, source, learnt, tuple(map(tuple, json.loads(ruled))), since, until, undone)
        for key, kind, source, learnt, ruled, since, until, undone in rows
    ]


def rulings(db: Database) -> list[Ruling]:
    """Those that stand, oldest first."""
    return [ruling for decision in read(db) if decision.undone is None for ruling in decision.rulings]


def resolved(db: Database, kind: str) -> list[tuple[str, str, str]]:
    """The standing rulings of one kind, oldest first: each with its stay as it now is, its object, and the other."""
    return db.run(
        "SELECT stays.id, object, coalesce(b.stay, json_extract(value, '$[2]')) FROM corrections, json_each(rulings)"
        " JOIN aliases a ON a.id = json_extract(value, '$[1]') JOIN stays ON stays.id = a.stay"
        " LEFT JOIN aliases b ON b.id = json_extract(value, '$[2]')"
        " WHERE undone ISNULL AND json_extract(value, '$[0]') = ? ORDER BY learnt, corrections.id",
        kind,
    )


def retracted(db: Database) -> list[tuple[int, int]]:
    """The periods whose evidence does not count."""
    return db.run("SELECT opens, closes FROM retractions ORDER BY 1")
