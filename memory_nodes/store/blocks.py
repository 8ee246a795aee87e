"""The voxel map's rows."""

import zlib
from collections.abc import Iterator

import numpy as np

from memory_nodes.records import Block, BlockVisit
from memory_nodes.store.database import Database

_VOXELS = 512


def write(db: Database, blocks: list[Block], visits: list[BlockVisit]) -> None:
    """Replace blocks and their visits."""
    packed = (zlib.compress(b.occupancy.tobytes() + b.colours[b.occupancy > 0].tobytes(), 1) for b in blocks)
    db.run_many("REPLACE INTO blocks VALUES (?, ?, ?, ?)", ((*b.key, p) for b, p in zip(blocks, packed, strict=True)))
    db.run_many("REPLACE INTO block_visits VALUES (?, ?, ?, ?, ?)", ((*v.key, v.seen, v.keyframe) for v in visits))


def read(db: Database) -> Iterator[tuple[Block, BlockVisit]]:
    """Every block, in the order of the keys."""
    rows = db.run(
        "SELECT x, y, z, voxels, seen, keyframe FROM blocks JOIN block_visits USING (x, y, z) ORDER BY 1, 2, 3"
    )
    with db.errors():
        for *key, packed, seen, keyframe in rows:
            voxels = np.frombuffer(zlib.decompress(packed), np.uint8)
            occupancy, colours = voxels[:_VOXELS].view(np.int8), np.zeros((_VOXELS, 3), np.uint8)
            colours[occupancy > 0] = voxels[_VOXELS:].reshape(-1, 3)
            yield Block(tuple(key), occupancy, colours), BlockVisit(tuple(key), seen, keyframe)
