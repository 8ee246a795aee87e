"""Laying one file's map over another's."""

import zlib

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Block, BlockVisit
from memory_nodes.store import blocks
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.database import Database

_NEVER = -1


def overlay(db: Database, other: Database) -> None:
    """The newer sight of a block wins. What it left unknown, such as the far side of a wall, is kept from the older."""
    for tile in blocks.tiles(other):
        ours = _read(db, tile)
        for key, (block, visit, times) in _read(other, tile).items():
            if key in ours:
                old, old_visit, old_times = ours[key]
                newer = (times > old_times) | ((times == old_times) & (_values(block) > _values(old)))
                visit = max(visit, old_visit, key=lambda each: (each.seen, each.keyframe))
                if not newer.any() and visit == old_visit:
                    continue
                colours = np.where(newer[:, None], block.colours, old.colours)
                block = Block(key, np.where(newer, block.occupancy, old.occupancy), colours)
                times = np.maximum(times, old_times)
            blocks.write(db, [block], [visit])
            db.run("DELETE FROM voxel_times WHERE x = ? AND y = ? AND z = ?", *key)
            if ((times != _NEVER) & (times != visit.seen)).any():
                db.run(
                    "INSERT INTO voxel_times VALUES (?, ?, ?, ?, ?)", *key, visit.seen, zlib.compress(pack(times, "i8"))
                )


def _read(db: Database, tile: blocks.Tile) -> dict[tuple[int, ...], tuple[Block, BlockVisit, Array]]:
    """Each block, with when each of its voxels was seen."""
    keys, occupancy, colours, visits = blocks.read_tile(db, tile)
    found = {}
    for n, key in enumerate(map(tuple, keys.tolist())):
        visit = BlockVisit(key, *visits[n].tolist())
        rows = db.run("SELECT times FROM voxel_times WHERE x = ? AND y = ? AND z = ? AND seen = ?", *key, visit.seen)
        with db.decoding():
            times = unpack(zlib.decompress(rows[0][0]), "i8", occupancy.shape[1]) if rows else np.int64(visit.seen)
        found[key] = Block(key, occupancy[n], colours[n]), visit, np.where(occupancy[n] == 0, _NEVER, times.clip(0))
    return found


def _values(block: Block) -> Array:
    return np.column_stack([block.occupancy, block.colours]).astype(np.int64) @ (1 << 24, 1 << 16, 1 << 8, 1)
