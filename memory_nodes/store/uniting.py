"""Uniting the rows of several files, so that neither their order nor a repeat makes a difference."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from memory_nodes.store import notes
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.database import Database

Row: TypeAlias = dict[str, Any]
_PAGE = 200
_DEED = re.compile(r"(?<=~)\d+(?=\.)")
"""A deed's number within the id of a stay that was only reported."""


@dataclass(frozen=True)
class Rule:
    """How to unite a table whose rows are numbered by their file, or can differ between copies."""

    key: str
    """The columns that say which rows are the same one."""
    rank: Callable[[Row], Any] = lambda row: 0
    """Of two such rows the higher is kept; of two as high, the one with the higher values."""
    blend: dict[str, Callable[[Any, Any], Any]] = field(default_factory=dict)
    """Columns that are worked out from both rows. A value goes before NULL."""
    number: str = ""
    """The column that is given out by each file."""
    order: str = ""
    """For a table that readers take in the order of its rows."""


def _later_tiles(a: bytes, b: bytes) -> bytes:
    return pack(np.maximum(unpack(a, "i8"), unpack(b, "i8")), "i8")


PLAIN = ("frames", "batches", "dropped", "erasures")
"""United as they are: a row never changes, and its primary key means the same in every file."""
RULES = {
    "visits": Rule("started, camera, clock_offset", blend={"ended": max}, number="id"),
    "origins": Rule("visit"),
    "trails": Rule("stamp, visit"),
    "anchors": Rule("id", order="stamp, id"),
    "placings": Rule("anchor"),
    "pictures": Rule("anchor", lambda row: -len(row["colour"]) - len(row["depth"])),
    "picture_vectors": Rule("anchor"),
    "keyframes": Rule("anchor", blend={"looked": max, "superseded": min, "held": _later_tiles}),
    "sightings": Rule("stay, anchor, box", number="id", order="learnt, anchor, box, stay"),
    "evidence": Rule(
        "stay, kind, since, source, other",
        blend={"until": max, "learnt": max},
        number="id",
        order="learnt, since, stay, kind, source, other",
    ),
    "remarks": Rule("stay, kind, stamp, source, text", number="id", order="learnt, stay, kind, stamp, source, text"),
    "deeds": Rule(
        "stamp, stay, kind, source, text", blend={"refuted": min}, number="id", order="learnt, stamp, stay, text"
    ),
    "tracks": Rule("id", lambda row: (row["ended"], row["learnt"]), order="started, id"),
    "lessons": Rule("name", lambda row: row["stamp"], order="stamp, name"),
    "rooms": Rule("id", lambda row: row["last_seen"], {"first_seen": min}, order="first_seen, id"),
    "room_names": Rule("room", lambda row: row["learnt"], number="id", order="learnt, room"),
    "entries": Rule("stamp"),
    "notes": Rule("id", lambda row: row["learnt"], number="number", order="learnt, id"),
    "watches": Rule("id", order="since, id"),
    "occurrences": Rule("watch, key", lambda row: (row["useful"] is not None, row["woke"]), number="number"),
    "corrections": Rule("id", blend={"undone": min}),
    "zones": Rule("id", blend={"lifted": min}),
}
"""A table comes after those that it refers to. Occurrences keep their numbers, by which planners read on."""
DERIVED = ("summaries", "stays", "aliases", "revisions")
"""Worked out again from the united evidence."""
OTHERWISE = ("facts", "blocks", "block_visits", "voxel_times", "surveys", "note_words")
"""Each has code of its own."""

MERGE = "merge"
"""The source of what a merge concludes. The next one concludes it anew, so that their order leaves no trace."""
_CONCLUDED = (
    f"(kind IN ('same', 'follows') AND source = '{MERGE}' OR kind IN ('gone', 'vacant')"
    f" AND coalesce(other = '{MERGE}' OR other IN (SELECT anchor FROM pictures), false))"
)
"""What was read from a picture stands once that picture is gone."""
_SURVEYED = "current || ' ' || first_seen || ' ' || last_seen || shape"
_IN_USE = "SELECT room FROM room_names UNION SELECT room FROM entries UNION SELECT about FROM notes WHERE about NOTNULL"
_AS_SURVEYED = (
    f"SELECT s.* FROM surveys s JOIN (SELECT id, {_SURVEYED} AS state FROM rooms) r ON r.id = s.id AND state = became"
    f" WHERE shape NOTNULL OR s.id NOT IN ({_IN_USE})"
)


def unite(db: Database, others: Sequence[Database]) -> None:
    """Add the others' rows to a file's own, less what earlier merges concluded."""
    _restore_rooms(db)
    for table in PLAIN:
        marks = ", ".join("?" * len(_columns(db, table)))
        for other in others:
            rows = (tuple(row.values()) for row in _rows(other, table))
            db.run_many(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", rows)
    dropped = {key for (key,) in db.run("SELECT id FROM dropped")}
    for other in others:
        numbers: dict[str, dict[int, int]] = {"visits": {}, "deeds": {}}
        for table in RULES:
            for row in _rooms(other) if table == "rooms" else _rows(other, table):
                if table in ("notes", "watches") and row["id"] in dropped:
                    continue
                if "visit" in row:
                    row["visit"] = numbers["visits"][row["visit"]]
                if table == "occurrences":
                    row["key"] = _with_numbers(row["key"], numbers["deeds"])
                number = absorb(db, table, row)
                if table in numbers:
                    numbers[table][row["id"]] = number
    db.run(f"DELETE FROM evidence WHERE {_CONCLUDED}")
    put_in_order(db)
    for table in ("notes", "watches"):
        db.run(f"DELETE FROM {table} WHERE id IN (SELECT id FROM dropped)")
    notes.purge(db)


def absorb(db: Database, table: str, row: Row) -> int:
    """Add a row, or unite it with the same one. Gives its number, if its table has numbers."""
    rule = RULES[table]
    keys, names = rule.key.split(", "), [name for name in row if name != rule.number]
    same, key = " AND ".join(f"{name} IS ?" for name in keys), [row[name] for name in keys]
    found = db.run(f"SELECT {rule.number or 0}, {', '.join(names)} FROM {table} WHERE {same} LIMIT 1", *key)
    if not found:
        sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        return int(db.run(f"{sql} RETURNING {rule.number or 0}", *(row[name] for name in names))[0][0])
    number, *values = found[0]
    ours, theirs = dict(zip(names, values, strict=True)), {name: row[name] for name in names}
    ranked = [name for name in names if name != "visit" and name not in rule.blend]
    best = dict(max(ours, theirs, key=lambda r: (rule.rank(r), [(r[n] is not None, r[n]) for n in ranked])))
    for name, blend in rule.blend.items():
        a, b = ours[name], theirs[name]
        best[name] = b if a is None else a if b is None else blend(a, b)
    if changed := {name: value for name, value in best.items() if value != ours[name]}:
        db.run(f"UPDATE {table} SET {', '.join(f'{n} = ?' for n in changed)} WHERE {same}", *changed.values(), *key)
    return int(number)


def rows_where(db: Database, table: str, condition: str, *values: Any) -> list[Row]:
    """With their columns' names."""
    names = _columns(db, table)
    return [dict(zip(names, row, strict=True)) for row in db.run(f"SELECT * FROM {table} WHERE {condition}", *values)]


def put_in_order(db: Database) -> None:
    """Number the rows by their content."""
    for table, rule in RULES.items():
        if not rule.order:
            continue
        rows = db.run(f"SELECT rowid FROM {table} ORDER BY {rule.order}")
        moved = {old: new for new, (old,) in enumerate(rows, 1) if old != new}
        db.run_many(f"UPDATE {table} SET rowid = -?2 WHERE rowid = ?1", moved.items())
        db.run(f"UPDATE {table} SET rowid = -rowid WHERE rowid < 0")
        for number, key in db.run("SELECT number, key FROM occurrences") if table == "deeds" and moved else ():
            db.run("UPDATE OR IGNORE occurrences SET key = ? WHERE number = ?", _with_numbers(key, moved), number)
    db.run("INSERT INTO note_words (note_words) VALUES ('rebuild')")


def clear_derived(db: Database) -> None:
    """Leave the evidence alone in the file."""
    for table in DERIVED:
        db.run(f"DELETE FROM {table}")


def all_facts(db: Database) -> dict[str, Any]:
    """Every property of a memory."""
    return {name: json.loads(value) for name, value in db.run("SELECT name, value FROM facts")}


def keep_surveys(db: Database, redraw: Callable[[], None]) -> None:
    """Have the rooms drawn anew, and keep them as the robots drew them for the next merge."""
    db.run("REPLACE INTO surveys SELECT *, NULL FROM rooms")
    redraw()
    db.run("INSERT OR IGNORE INTO surveys (id) SELECT id FROM rooms")
    db.run(f"UPDATE surveys SET became = (SELECT {_SURVEYED} FROM rooms WHERE rooms.id = surveys.id)")


def _rooms(db: Database) -> Iterator[Row]:
    """As the robots drew them."""
    surveyed = {row[0]: row[:-1] for row in db.run(_AS_SURVEYED)}
    for row in _rows(db, "rooms"):
        if (room := dict(zip(row, surveyed.get(row["id"], row.values()), strict=True)))["shape"]:
            yield room


def _restore_rooms(db: Database) -> None:
    surveyed = {room["id"]: tuple(room.values()) for room in _rooms(db)}
    db.run("DELETE FROM rooms WHERE id NOT IN (SELECT value FROM json_each(?))", json.dumps(list(surveyed)))
    db.run_many(
        "UPDATE rooms SET current = ?2, first_seen = ?3, last_seen = ?4, shape = ?5, cells = ?6 WHERE id = ?1",
        surveyed.values(),
    )


def _with_numbers(key: str, deeds: dict[int, int]) -> str:
    return _DEED.sub(lambda number: str(deeds.get(int(number[0]), number[0])), key)


def _columns(db: Database, table: str) -> list[str]:
    return [name for (name,) in db.run("SELECT name FROM pragma_table_info(?) ORDER BY cid", table)]


def _rows(db: Database, table: str) -> Iterator[Row]:
    """A page at a time, since pictures need not fit in RAM."""
    keys = [name for (name,) in db.run("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)]
    key, after, last = ", ".join(keys), "true", list[Any]()
    while page := rows_where(db, table, f"{after} ORDER BY {key} LIMIT {_PAGE}", *last):
        after, last = f"({key}) > ({', '.join('?' * len(keys))})", [page[-1][name] for name in keys]
        yield from page
