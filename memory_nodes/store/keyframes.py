"""Anchors, and the pictures that some of them keep."""

import json
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from memory_nodes.errors import InputError, StoreError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import TILES, Anchor, Keyframe, Snapshot
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.corrections import stands
from memory_nodes.store.database import Database
from memory_nodes.store.pictures import compress, decompress


def has_anchor(db: Database, anchor_id: str) -> bool:
    """Whether an id is taken."""
    return bool(db.run("SELECT 1 FROM anchors WHERE id = ?", anchor_id))


def add_anchor(db: Database, anchor: Anchor) -> None:
    """Record where a camera was."""
    lens, pose = json.dumps(astuple(anchor.intrinsics)), pack(anchor.world_from_camera, "f8")
    db.run(
        "INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?)",
        anchor.id,
        anchor.stamp,
        anchor.visit,
        anchor.camera,
        lens,
        pose,
    )


def anchor_from(row: list[Any]) -> Anchor:
    """An anchor from the columns of its table."""
    anchor_id, stamp, visit, camera, lens, pose = row
    return Anchor(anchor_id, stamp, visit, camera, Pinhole(*json.loads(lens)), unpack(pose, "f8", 4, 4))


def anchor(db: Database, anchor_id: str) -> Anchor:
    """By its id."""
    return anchor_from(db.run("SELECT * FROM anchors WHERE id = ?", anchor_id)[0])


def between(db: Database, since: int, until: int) -> list[Anchor]:
    """The anchors of a period, retracted ones too."""
    rows = db.run("SELECT * FROM anchors WHERE stamp BETWEEN ? AND ? ORDER BY stamp", since, until)
    return [anchor_from(row) for row in rows]


def pictured(db: Database) -> list[Anchor]:
    """The anchors that have a picture, oldest first."""
    rows = db.run("SELECT * FROM anchors WHERE id IN (SELECT anchor FROM pictures) ORDER BY stamp")
    return [anchor_from(row) for row in rows]


def first_time(db: Database) -> int | None:
    """That of the oldest anchor."""
    first: int | None = db.run("SELECT min(stamp) FROM anchors")[0][0]
    return first


def camera_position(db: Database, anchor_id: str) -> Array:
    """Where an anchor's camera was."""
    return anchor(db, anchor_id).world_from_camera[:3, 3]


def has_picture(db: Database, anchor_id: str) -> bool:
    """Whether an id is that of a keyframe."""
    return bool(db.run("SELECT 1 FROM pictures WHERE anchor = ?", anchor_id))


def newest_anchor(db: Database, by: int) -> str | None:
    """The id of the last anchor up to a time."""
    rows = db.run("SELECT id FROM anchors WHERE stamp <= ? ORDER BY stamp DESC LIMIT 1", by)
    return str(rows[0][0]) if rows else None


def add_picture(db: Database, anchor_id: str, colour: Array, depth: Array) -> None:
    """Keep an anchor's RGB picture and its reduced depth."""
    db.run("INSERT INTO pictures VALUES (?, ?, ?)", anchor_id, *compress(colour, depth))


def replace_picture(db: Database, anchor_id: str, colour: Array, depth: Array, quality: int = 90) -> None:
    """Keep another picture and depth in place of an anchor's."""
    db.run("UPDATE pictures SET colour = ?, depth = ? WHERE anchor = ?", *compress(colour, depth, quality), anchor_id)


def add_embedding(db: Database, anchor_id: str, embedding: Array) -> None:
    """Keep the encoder's vector of a whole picture."""
    db.run("REPLACE INTO picture_vectors VALUES (?, ?, ?)", anchor_id, db.fact("encoder"), pack(embedding, "f2"))


def read_snapshot(db: Database, anchor_id: str) -> Snapshot:
    """A keyframe as it is stored."""
    rows = db.run("SELECT a.*, colour, depth FROM pictures JOIN anchors a ON id = anchor WHERE id = ?", anchor_id)
    if not rows:
        raise InputError(f"The memory has no keyframe {anchor_id!r}.")
    *anchor, jpeg, png = rows[0]
    return Snapshot(anchor_from(anchor), jpeg, png)


def read_picture(db: Database, anchor_id: str) -> tuple[Array, Array]:
    """A keyframe's RGB picture, and its reduced depth in metres."""
    snapshot = read_snapshot(db, anchor_id)
    if images := decompress(snapshot.jpeg, snapshot.png):
        return images
    raise StoreError(f"{db.path} is damaged: the picture of keyframe {anchor_id} cannot be decoded.")


def write(db: Database, keyframes: Iterable[Keyframe]) -> None:
    """Save what is known about keyframes."""
    rows = ((k.anchor.id, k.looked, k.superseded, pack(k.held, "i8")) for k in keyframes)
    db.run_many("REPLACE INTO keyframes VALUES (?, ?, ?, ?)", rows)


def read(db: Database) -> list[Keyframe]:
    """Every keyframe that is not retracted, oldest first."""
    rows = db.run(
        "SELECT a.*, looked, held, superseded FROM keyframes JOIN anchors a ON a.id = anchor"
        f" WHERE {stands('stamp')} ORDER BY a.rowid"
    )
    return [Keyframe(anchor_from(a), looked, unpack(held, "i8", TILES, TILES), end) for *a, looked, held, end in rows]


def embeddings(db: Database) -> dict[str, Array]:
    """The embedding of each keyframe that has one."""
    rows = db.run("SELECT anchor, embedding FROM picture_vectors")
    return {anchor_id: unpack(embedding, "f2") for anchor_id, embedding in rows}
