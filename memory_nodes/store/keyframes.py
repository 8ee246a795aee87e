"""Anchors, and the pictures that some of them keep."""

import json
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

import numpy as np

from memory_nodes.errors import InputError, StoreError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import TILES, Anchor, Keyframe
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.database import Database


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


def add_picture(db: Database, anchor_id: str, colour: Array, depth: Array, vector: tuple[str, Array] | None) -> None:
    """Keep an anchor's RGB picture, its reduced depth, and the model and embedding of the picture."""
    import cv2

    jpeg = cv2.imencode(".jpg", cv2.cvtColor(colour, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    png = cv2.imencode(".png", np.rint(depth * 1000).astype(np.uint16))[1]
    model, embedding = (vector[0], pack(vector[1], "f2")) if vector else (None, None)
    db.run("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", anchor_id, model, embedding, jpeg.tobytes(), png.tobytes())


def read_picture(db: Database, anchor_id: str) -> tuple[Array, Array]:
    """A keyframe's RGB picture, and its reduced depth in metres."""
    import cv2

    rows = db.run("SELECT colour, depth FROM pictures WHERE anchor = ?", anchor_id)
    if not rows:
        raise InputError(f"The memory has no keyframe {anchor_id}.")
    colour, depth = (cv2.imdecode(np.frombuffer(blob, np.uint8), cv2.IMREAD_UNCHANGED) for blob in rows[0])
    if colour is None or depth is None:
        raise StoreError(f"{db.path} is damaged: the picture of keyframe {anchor_id} cannot be decoded.")
    return cv2.cvtColor(colour, cv2.COLOR_BGR2RGB), depth.astype(np.float32) / 1000


def write(db: Database, keyframes: Iterable[Keyframe]) -> None:
    """Save what is known about keyframes."""
    rows = ((k.anchor.id, k.looked, k.superseded, pack(k.held, "i8")) for k in keyframes)
    db.run_many("REPLACE INTO keyframes VALUES (?, ?, ?, ?)", rows)


def read(db: Database) -> list[Keyframe]:
    """Every keyframe, oldest first."""
    rows = db.run(
        "SELECT a.*, looked, held, superseded FROM keyframes JOIN anchors a ON a.id = anchor ORDER BY a.rowid"
    )
    return [Keyframe(anchor_from(a), looked, unpack(held, "i8", TILES, TILES), end) for *a, looked, held, end in rows]


def embeddings(db: Database) -> dict[str, Array]:
    """The embedding of each keyframe that has one."""
    rows = db.run("SELECT anchor, embedding FROM pictures WHERE embedding IS NOT NULL")
    return {anchor_id: unpack(embedding, "f2") for anchor_id, embedding in rows}
