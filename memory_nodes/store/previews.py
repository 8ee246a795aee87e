"""A quick look at the current keyframes."""

import cv2
import numpy as np

from memory_nodes.errors import StoreError
from memory_nodes.geometry.arrays import Array
from memory_nodes.store.corrections import stands
from memory_nodes.store.database import Database
from memory_nodes.store.keyframes import read_snapshot


def current_ids(db: Database) -> set[str]:
    """The keyframes that no newer one has superseded."""
    sql = f"SELECT id FROM keyframes JOIN anchors ON id = anchor WHERE superseded IS NULL AND {stands('stamp')}"
    return {anchor_id for (anchor_id,) in db.run(sql)}


def read_preview(db: Database, anchor_id: str) -> Array:
    """A keyframe's RGB picture at an eighth of its size, which decodes several times faster."""
    small = cv2.imdecode(np.frombuffer(read_snapshot(db, anchor_id).jpeg or b"0", np.uint8), cv2.IMREAD_REDUCED_COLOR_8)
    if small is None:
        raise StoreError(f"{db.path} is damaged: the picture of keyframe {anchor_id} cannot be decoded.")
    return cv2.cvtColor(small, cv2.COLOR_BGR2RGB)
