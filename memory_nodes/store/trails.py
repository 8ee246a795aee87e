"""The poses that the robot reported, and those that it has corrected since."""

from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Anchor
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.database import Database
from memory_nodes.store.keyframes import anchor_from
from memory_nodes.store.visits import Visit


def add(db: Database, visit: int, stamp: int, joined: bool, camera: Array, base: Array) -> None:
    """Append a waypoint."""
    db.run("REPLACE INTO trails VALUES (?, ?, ?, ?, ?)", stamp, visit, joined, pack(camera, "f8"), pack(base, "f4"))


def drop(db: Database, since: int, until: int) -> None:
    """Remove the waypoints of a period."""
    db.run("DELETE FROM trails WHERE stamp BETWEEN ? AND ?", since, until)


def read(db: Database, visit: int, since: int, until: int) -> tuple[Array, Array, Array, Array]:
    """A visit's waypoints in a period: stamps, whether each is joined, and rows (n, 7) for camera and base."""
    sql = "SELECT stamp, joined, camera, base FROM trails WHERE stamp BETWEEN ? AND ? AND visit = ? ORDER BY stamp"
    rows = db.run(sql, since, until, visit)
    stamps, joined, cameras, bases = zip(*rows, strict=True) if rows else [()] * 4
    poses = unpack(b"".join(cameras), "f8", -1, 7), unpack(b"".join(bases), "f4", -1, 7)
    return np.array(stamps, np.int64), np.array(joined, bool), *poses


def set_origin(db: Database, visit: int, world_from_source: Array) -> None:
    """Record where the frame of a visit's reported poses lies."""
    db.run("REPLACE INTO origins VALUES (?, ?)", visit, pack(world_from_source, "f8"))


def origins(db: Database, since: int, until: int) -> list[tuple[Visit, Array]]:
    """The visits whose cameras' own stamps reach into a period, each with its world_from_source."""
    usual = np.array(db.fact("world_from_source") or np.eye(4))
    rows = db.run(
        "SELECT id, camera, started, ended, clock_offset, world_from_source FROM visits LEFT JOIN origins ON visit = id"
        " WHERE ended - clock_offset >= ? AND started - clock_offset <= ? ORDER BY id",
        *(since, until),
    )
    return [(Visit(*visit), unpack(origin, "f8", 4, 4) if origin else usual) for *visit, origin in rows]


@dataclass(frozen=True, eq=False)
class Placing:
    """An anchor, with the pose that the latest correction gave for it, if any did."""

    anchor: Anchor
    told: Array | None


def placings(db: Database, since: int, until: int) -> list[Placing]:
    """The anchors of a period, oldest first."""
    rows = db.run(
        "SELECT a.*, told FROM anchors a LEFT JOIN placings ON anchor = id WHERE stamp BETWEEN ? AND ?"
        " ORDER BY stamp, id",
        *(since, until),
    )
    return [Placing(anchor_from(anchor), told and unpack(told, "f8", 4, 4)) for *anchor, told in rows]


def tell(db: Database, anchor_id: str, world_from_camera: Array) -> None:
    """Record the pose that a correction gave for an anchor."""
    db.run("REPLACE INTO placings VALUES (?, ?)", anchor_id, pack(world_from_camera, "f8"))
