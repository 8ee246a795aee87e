"""The voxel map's rows."""

import zlib
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Block, BlockVisit
from memory_nodes.store.database import Database

_VOXELS = 512
_SHIFT = 4
TILE = 1 << _SHIFT
Tile: TypeAlias = tuple[int, ...]
"""The x and y of a square of blocks, `TILE` to a side and of every height."""


def write(db: Database, blocks: list[Block], visits: list[BlockVisit]) -> None:
    """Replace blocks and their visits."""
    packed = (zlib.compress(b.occupancy.tobytes() + _paint(b), 1) for b in blocks)
    db.run_many("REPLACE INTO blocks VALUES (?, ?, ?, ?)", ((*b.key, p) for b, p in zip(blocks, packed, strict=True)))
    db.run_many("REPLACE INTO block_visits VALUES (?, ?, ?, ?, ?)", ((*v.key, v.seen, v.keyframe) for v in visits))


def _paint(block: Block) -> bytes:
    return block.colours.compress(block.occupancy > 0, axis=0).tobytes()


def tiles(db: Database) -> dict[Tile, int]:
    """How many blocks each tile has, in order."""
    rows = db.run(f"SELECT x >> {_SHIFT}, y >> {_SHIFT}, count(*) FROM block_visits GROUP BY 1, 2 ORDER BY 1, 2")
    return {(x, y): count for x, y, count in rows}


def read_tile(db: Database, tile: Tile) -> tuple[Array, Array, Array, Array]:
    """Its blocks' keys (n, 3), occupancy (n, 512), colours (n, 512, 3), and last sight and keyframe (n, 2)."""
    x, y = (TILE * along for along in tile)
    rows = db.run(
        "SELECT x, y, z, seen, keyframe, voxels FROM blocks JOIN block_visits USING (x, y, z)"
        f" WHERE x IN ({', '.join('?' * TILE)}) AND y >= ? AND y < ? ORDER BY 1, 2, 3",
        *range(x, x + TILE),
        *(y, y + TILE),
    )
    with db.decoding():
        numbers = np.array([row[:5] for row in rows], np.int64).reshape(-1, 5)
        voxels = [zlib.decompress(row[5]) for row in rows]
        occupancy = np.frombuffer(b"".join(v[:_VOXELS] for v in voxels), np.int8).reshape(len(rows), _VOXELS)
        colours, occupied = np.zeros((len(rows), _VOXELS, 3), np.uint8), np.flatnonzero(occupancy > 0)
        painted = np.frombuffer(b"".join(v[_VOXELS:] for v in voxels), np.uint8)
        colours.reshape(-1, 3)[occupied] = painted.reshape(len(occupied), 3)
    return numbers[:, :3].astype(np.int32), occupancy, colours, numbers[:, 3:]


def read(db: Database) -> Iterator[tuple[Block, BlockVisit]]:
    """Every block, tile by tile."""
    for tile in tiles(db):
        keys, occupancy, colours, visits = read_tile(db, tile)
        for n, key in enumerate(map(tuple, keys.tolist())):
            yield Block(key, occupancy[n], colours[n]), BlockVisit(key, *visits[n].tolist())
