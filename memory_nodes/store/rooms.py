"""Rooms, and the names that the user gave them."""

import json
import time
import zlib
from collections.abc import Iterable
from dataclasses import astuple

import numpy as np

from memory_nodes.records import Area, Door, Frontier
from memory_nodes.store.database import Database


def write(db: Database, areas: Iterable[Area]) -> None:
    """Save rooms as they now stand."""
    for a in areas:
        openings = [astuple(door) for door in a.doors], [astuple(frontier) for frontier in a.frontiers]
        shape = json.dumps([a.centre, a.size_m2, a.explored, a.outline, *openings, a.corner, a.cells.shape])
        db.run(
            "INSERT INTO rooms VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET"
            " current = ?2, first_seen = ?3, last_seen = ?4, shape = ?5, cells = ?6",
            *(a.id, a.current, a.first_seen, a.last_seen, shape, zlib.compress(np.packbits(a.cells).tobytes())),
        )
    _touch(db)


def read(db: Database) -> list[Area]:
    """Every room that there has been, oldest first."""
    areas = []
    for room_id, current, first_seen, last_seen, shape, packed in db.run("SELECT * FROM rooms ORDER BY rowid"):
        centre, size_m2, explored, outline, doors, frontiers, corner, (across, along) = json.loads(shape)
        with db.errors():
            bits = np.unpackbits(np.frombuffer(zlib.decompress(packed), np.uint8), count=across * along)
        areas.append(
            Area(
                *(room_id, tuple(centre), size_m2, explored, tuple(map(tuple, outline))),
                doors=tuple(Door(other, tuple(position), width) for other, position, width in doors),
                frontiers=tuple(Frontier(tuple(position), length) for position, length in frontiers),
                corner=tuple(corner),
                cells=bits.reshape(across, along).view(bool),
                first_seen=first_seen,
                last_seen=last_seen,
                current=current == 1,
            )
        )
    return areas


def name(db: Database, room_id: str, text: str) -> None:
    """Give a room a name, in place of any that it had."""
    db.run("REPLACE INTO room_names VALUES (NULL, ?, ?, ?)", room_id, text, time.time_ns())
    _touch(db)


def names(db: Database) -> dict[str, str]:
    """The given names by room, oldest first."""
    return dict(db.run("SELECT room, name FROM room_names WHERE name != '' ORDER BY id"))


def enter(db: Database, stamp: int, room_id: str) -> None:
    """The robot came into a room."""
    db.run("INSERT OR IGNORE INTO entries VALUES (?, ?)", stamp, room_id)


def entries(db: Database, since: int = 0, most: int = -1) -> list[tuple[int, str]]:
    """When the robot came into which room, after a time. The latest come first."""
    return db.run("SELECT stamp, room FROM entries WHERE stamp > ? ORDER BY stamp DESC LIMIT ?", since, most)


def revision(db: Database) -> int:
    """Grows with each change to a room or a name."""
    return int(db.fact("rooms_revision") or 0)


def _touch(db: Database) -> None:
    db.revise("rooms_revision", revision(db) + 1)
