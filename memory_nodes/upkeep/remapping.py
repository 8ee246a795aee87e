"""Drawing part of the map again from the keyframes' depth. Boxes are (n, 2, 3): low and high corners in the world."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.history.surveyor import divide_anew
from memory_nodes.mapping.kernels import EDGE
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import Anchor, Frame
from memory_nodes.settings import Settings
from memory_nodes.store import blocks, keyframes, regions
from memory_nodes.store.database import Database
from memory_nodes.store.regions import Key

_REPEATS = 3
"""A keyframe stands for the frames round it, and so overturns what an older one showed."""


def reach(db: Database, settings: Settings, anchor: Anchor) -> Array:
    """The box (2, 3) that a keyframe's depth reaches. Without a picture, that of its whole field of view."""
    if not keyframes.has_picture(db, anchor.id):
        return _field_of_view(anchor, settings.range_m)
    frame = _frame(db, anchor)
    points = frame.intrinsics.lift_image(np.minimum(frame.depth, settings.range_m)).reshape(-1, 3)
    return _box(anchor, points)


def remap(db: Database, settings: Settings, boxes: Array, keep_times: bool = False) -> int:
    """Draw the blocks that touch some boxes from the keyframes alone, and divide the rooms anew.

    What no keyframe shows becomes unknown. A block was last seen when its last keyframe was taken, unless its time is
    kept. Gives the number of blocks that were replaced or dropped.
    """
    boxes = np.reshape(boxes, (-1, 2, 3))
    if not len(boxes):
        return 0
    voxels = VoxelMap(db.fact("voxel_m") or settings.voxel_m, settings.range_m)
    block_m = EDGE * voxels.voxel_m
    cells = np.floor(boxes / block_m)
    for anchor in sorted((keyframe.anchor for keyframe in keyframes.read(db)), key=lambda anchor: anchor.stamp):
        low, high = np.floor(_field_of_view(anchor, settings.range_m) / block_m)
        if ((low <= cells[:, 1]) & (cells[:, 0] <= high)).all(axis=1).any() and keyframes.has_picture(db, anchor.id):
            frame = _frame(db, anchor)
            for _ in range(_REPEATS):
                voxels.integrate(frame)
            voxels.credit(int(anchor.id, 16))
    drawn, visits = voxels.unsaved(everything=True)
    seen = regions.seen(db)
    if keep_times:
        visits = [replace(visit, seen=max(visit.seen, seen.get(visit.key, 0))) for visit in visits]
    old, new = _within(seen, cells), _within([block.key for block in drawn], cells)
    regions.drop(db, old)
    blocks.write(db, [block for block in drawn if block.key in new], [visit for visit in visits if visit.key in new])
    divide_anew(db, VoxelMap.read(db, settings))
    return len(old | new)


def _frame(db: Database, anchor: Anchor) -> Frame:
    picture, depth = keyframes.read_picture(db, anchor.id)
    view = View(picture, depth, anchor.intrinsics.resized(depth.shape[1], depth.shape[0]))
    return Frame(anchor.stamp, view.colour, depth, view.lens, anchor.world_from_camera, anchor.camera)


def _field_of_view(anchor: Anchor, range_m: float) -> Array:
    lens = anchor.intrinsics
    u, v = np.meshgrid((-1, lens.width), (-1, lens.height))
    return _box(anchor, lens.lift(u.ravel(), v.ravel(), np.full(4, range_m)))


def _box(anchor: Anchor, points: Array) -> Array:
    """Round some camera-frame points and the camera."""
    world = apply(anchor.world_from_camera, np.vstack([points, np.zeros(3)])).T.copy()
    return np.stack([world.min(axis=1), world.max(axis=1)])


def _within(keys: Collection[Key], cells: Array) -> set[Key]:
    table, inside = np.reshape(list(keys), (-1, 3)), np.zeros(len(keys), bool)
    for low, high in np.unique(cells, axis=0):
        inside |= ((low <= table) & (table <= high)).all(axis=1)
    return set(map(tuple, table[inside].tolist()))
