"""A voxel map of which only the part near the cameras is in RAM."""

import math
from collections.abc import Callable, Hashable, Iterable
from itertools import product
from typing import Any

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.kernels import EDGE
from memory_nodes.mapping.voxels import MapChange, T, VoxelMap
from memory_nodes.records import Frame
from memory_nodes.settings import Settings
from memory_nodes.store import blocks
from memory_nodes.store.blocks import TILE, Tile
from memory_nodes.store.database import Database

MOST_BLOCKS = 15_000
"""About 40 MB, or 350 square metres at 5 cm. A smaller map stays whole, and so is never written for paging's sake."""
_SLACK, _DIGESTS_KEPT = 500, 8


class PagedMap(VoxelMap):
    """Gives what a whole map would. A tile, which is a square of blocks at every height, is in RAM or in the file.

    It writes into the connection's open transaction, and is void once that is rolled back.
    """

    def __init__(self, db: Database, settings: Settings) -> None:
        super().__init__(db.fact("voxel_m") or settings.voxel_m, settings.range_m)
        self._db, self._limit = db, MOST_BLOCKS
        self._eyes: dict[str, Array] = {}
        sizes = blocks.tiles(db)
        self._away: dict[Tile, dict[Hashable, Any]] = {tile: {} for tile in sizes}
        """Each with the digests that were made of it."""
        if sum(sizes.values()) <= MOST_BLOCKS:
            self._fetch(sizes)

    def integrate(self, frame: Frame) -> MapChange:
        """Then let go of far tiles, if there are too many blocks."""
        self._eyes[frame.camera] = frame.world_from_camera[:2, 3]
        change = super().integrate(frame)
        if self._count > self._limit:
            self._let_go()
        return change

    def whole(self) -> VoxelMap:
        """Itself while all of it is in RAM, and otherwise a copy."""
        return self.copy() if self._away else self

    def copy(self) -> VoxelMap:
        """It is whole."""
        return self.begin_copy()(self._db)

    def begin_copy(self) -> Callable[[Database], VoxelMap]:
        """Copy what is in RAM. What this gives adds the rest, on any thread and through any connection."""
        near, away = self._near().copy(), sorted(self._away)
        return lambda db: near.load(db, away)

    def digests(self, digest: Callable[..., T], *arguments: Hashable) -> list[T]:
        """A tile in the file is read on its own, and only once while it stays there."""
        key = digest, *arguments
        for tile, made in self._away.items():
            if key not in made:
                made[key] = digest(VoxelMap(self.voxel_m, self.range_m).load(self._db, [tile]), *arguments)
            made[key] = made.pop(key)
            if len(made) > _DIGESTS_KEPT:
                del made[next(iter(made))]
        return [digest(self._near(), *arguments), *(made[key] for made in self._away.values())]

    def in_sight(self, eyes: Array, targets: Array, spare_m: float) -> Array:
        """Of the whole map."""
        return VoxelMap.in_sight(self.whole(), eyes, targets, spare_m)

    def surface(self) -> tuple[Array, Array]:
        """Of the whole map."""
        return VoxelMap.surface(self.whole())

    def columns(self, state: int, low_m: float, high_m: float) -> Array:
        """Of the whole map."""
        return VoxelMap.columns(self.whole(), state, low_m, high_m)

    def _near(self) -> VoxelMap:
        """A plain map that shares the arrays."""
        near = VoxelMap(self.voxel_m, self.range_m)
        vars(near).update({name: getattr(self, name) for name in vars(near)})
        return near

    def _need(self, keys: Array) -> None:
        if not (self._away and len(keys)):
            return
        x, y = keys[:, 0], keys[:, 1]
        spans = [range(int(along.min()) // TILE, int(along.max()) // TILE + 1) for along in (x, y)]
        # The box round the blocks is quicker to find than their tiles, and is seldom much more.
        is_small = len(spans[0]) * len(spans[1]) <= 16
        self._fetch(product(*spans) if is_small else map(tuple, np.unique(keys[:, :2] // TILE, axis=0).tolist()))

    def _fetch(self, tiles: Iterable[Tile]) -> None:
        if wanted := [tile for tile in tiles if tile in self._away]:
            self.load(self._db, wanted)
            for tile in wanted:
                del self._away[tile]

    def _let_go(self) -> None:
        """The farthest first, until there is room again; but nothing that a camera could turn to."""
        tile_m, places = TILE * EDGE * self.voxel_m, self._keys[: self._count, :2] // TILE
        _, first, of_block, sizes = np.unique(places @ np.array([1 << 32, 1]), True, True, True)
        offsets = (places[first, None] + 0.5) * tile_m - np.array([*self._eyes.values()])
        distances = np.linalg.norm(offsets, axis=2).min(axis=1) - tile_m / math.sqrt(2)
        distances[of_block[self._in_view]] = 0
        order = np.argsort(-distances, kind="stable")
        left = self._count - np.cumsum(sizes[order]) + sizes[order]
        going = order[(distances[order] > 1.5 * self.range_m) & (left > MOST_BLOCKS - _SLACK)]
        blocks.write(self._db, *self._remove(np.isin(of_block, going)))
        self._away |= {(x, y): {} for x, y in places[first[going]].tolist()}
        self._limit = max(MOST_BLOCKS, self._count + _SLACK)
