"""Taking a stretch of time out of the map and the keyframes' order, or putting it back."""

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.sentences import moment
from memory_nodes.mapping.kernels import EDGE
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.memory import SpatialMemory
from memory_nodes.records import LATEST_STAMP
from memory_nodes.settings import Settings
from memory_nodes.store import keyframes, regions
from memory_nodes.store.database import Database
from memory_nodes.upkeep.remapping import reach, remap


def checked_period(memory: SpatialMemory, start: int, end: int) -> tuple[int, int]:
    """It ends no later than the memory does, so that it says nothing of frames that are yet to come."""
    with memory.snapshot():
        latest = memory.latest_time() or 0
    if not 0 <= start <= min(end, LATEST_STAMP):
        raise InputError("Give a period whose start is no later than its end.")
    if start > latest:
        raise InputError(f"The memory ends at {moment(latest)}, before that period begins.")
    return start, min(end, latest)


def shown(db: Database, settings: Settings, since: int, until: int) -> Array:
    """Boxes (n, 2, 3) round all that the frames of a period can have put into the map."""
    block_m = EDGE * (db.fact("voxel_m") or settings.voxel_m)
    seen = [
        (np.array([key, key]) + 0.5) * block_m for key, stamp in regions.seen(db).items() if since <= stamp <= until
    ]
    return np.reshape([*seen, *(reach(db, settings, a) for a in keyframes.between(db, since, until))], (-1, 2, 3))


def redraw(db: Database, settings: Settings, since: int, until: int, boxes: Array | None = None) -> None:
    """After a period's keyframes have come or gone. `boxes` are what it had `shown`, if its anchors are erased."""
    index = Keyframes(lambda keyframe: keyframes.read_picture(db, keyframe.anchor.id))
    for keyframe in keyframes.read(db):
        keyframe.superseded, stamp = None, keyframe.anchor.stamp
        if stamp < since:
            keyframe.held[(keyframe.held >= since) & (keyframe.held <= until)] = stamp
            keyframe.looked = stamp if keyframe.looked and since <= keyframe.looked <= until else keyframe.looked
        index.add(keyframe)
    keyframes.write(db, index.all)
    remap(db, settings, shown(db, settings, since, until) if boxes is None else boxes)
