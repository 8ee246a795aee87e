"""A sparse, unbounded map of occupied, free and unknown space, in blocks of 8x8x8 voxels."""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping import kernels, rays, votes
from memory_nodes.mapping.kernels import EDGE, FIRM, VOXELS
from memory_nodes.records import SECOND, Block, BlockVisit, Frame
from memory_nodes.settings import Settings
from memory_nodes.store import blocks
from memory_nodes.store.database import Database

T = TypeVar("T")

_VISIT_RESOLUTION = 60 * SECOND
_PER_BLOCK = ("_keys", "_occupancy", "_saved", "_colours", "_visits", "_saved_visits", "_touched", "_exact")
_OFFSETS = np.indices((EDGE, EDGE, EDGE)).reshape(3, -1).T.copy() + 0.5


@dataclass(frozen=True, eq=False)
class MapChange:
    """What one frame changed. Each property gives voxel centres (n, 3) in the world frame."""

    keys: Array
    kinds: Array
    voxel_m: float

    @property
    def discovered(self) -> Array:
        """Surface in space that had never been seen."""
        return _centres(self.keys, np.flatnonzero(self.kinds == votes.DISCOVERED), self.voxel_m)

    @property
    def appeared(self) -> Array:
        """Surface in space that was free."""
        return _centres(self.keys, np.flatnonzero(self.kinds == votes.APPEARED), self.voxel_m)

    @property
    def cleared(self) -> Array:
        """Free space where there was a surface."""
        return _centres(self.keys, np.flatnonzero(self.kinds == votes.CLEARED), self.voxel_m)


class VoxelMap:
    """Occupancy and colour per voxel; per block, when it was last seen and by which keyframe."""

    def __init__(self, voxel_m: float, range_m: float) -> None:
        self.voxel_m, self.range_m = voxel_m, range_m
        self._count = 0
        self._table = np.full(1, -1, np.int32)
        self._keys: Array = np.zeros((0, 3), np.int32)
        self._occupancy: Array = np.zeros((0, VOXELS), np.int8)
        self._saved: Array = np.zeros((0, VOXELS), np.int8)
        self._colours: Array = np.zeros((0, VOXELS, 3), np.uint8)
        self._visits: Array = np.zeros((0, 2), np.int64)  # last seen, keyframe
        self._saved_visits: Array = np.zeros((0, 2), np.int64)
        self._touched: Array = np.zeros(0, bool)
        self._exact: Array = np.zeros(0, bool)  # Whether the file has the colours.
        self._in_view: Array = np.zeros(0, np.int32)

    @staticmethod
    def read(db: Database, settings: Settings) -> "VoxelMap":
        """The map in a memory file. It keeps the voxel size that it was started with."""
        return VoxelMap(db.fact("voxel_m") or settings.voxel_m, settings.range_m).load(db, blocks.tiles(db))

    def load(self, db: Database, tiles: Iterable[blocks.Tile]) -> "VoxelMap":
        """Add some of a file's tiles to this map."""
        for tile in tiles:
            keys, occupancy, colours, visits = blocks.read_tile(db, tile)
            n = self._number(keys)
            self._occupancy[n] = self._saved[n] = occupancy
            self._visits[n] = self._saved_visits[n] = visits
            self._colours[n], self._exact[n] = colours, True
        return self

    def integrate(self, frame: Frame) -> MapChange:
        """Add one frame's surfaces, and clear the space before them."""
        lens = frame.intrinsics
        step = max(1, int(min(lens.fx, lens.fy) * self.voxel_m / self.range_m))
        vector, pose = lens.vector, np.ascontiguousarray(frame.world_from_camera)
        origin, shape, grid_from_camera, image_from_grid = rays.local_grid(
            pose, vector, lens.width, lens.height, step, self.voxel_m, self.range_m
        )
        nearest, hits = rays.sample_depth(frame.depth, step, self.range_m, vector, grid_from_camera, shape)
        clear, tiles, strikes, counts = rays.clearance(nearest, hits)
        seen = rays.seen_cells(tiles, image_from_grid, shape)
        cells, ordered, ends = rays.blocks_in_view(strikes, counts, seen, shape)
        keys = cells + origin
        self._need(keys)
        numbers = self._number(keys)
        margin = 0.5 * self.voxel_m
        kinds, states = votes.update_blocks(
            self._occupancy,
            self._colours,
            numbers,
            cells,
            ordered,
            ends,
            clear,
            image_from_grid,
            margin,
            frame.colour,
            step,
        )
        self._in_view, changed = votes.note_visit(
            self._visits, self._touched, self._exact, numbers, states, len(ends), frame.stamp
        )
        return MapChange(keys.take(changed, axis=0), kinds.take(changed, axis=0), self.voxel_m)

    def copy(self) -> "VoxelMap":
        """A map that another thread can read while this one goes on changing."""
        other = copy(self)
        other._table = self._table.copy()
        for name in _PER_BLOCK:
            setattr(other, name, getattr(self, name)[: self._count].copy())
        return other

    def digests(self, digest: Callable[..., T], *arguments: Hashable) -> list[T]:
        """What a pure function makes of each part of the map. Blocks above one another are in one part."""
        return [digest(self, *arguments)]

    def credit(self, keyframe: int) -> None:
        """Note that the frame integrated last was kept as this keyframe."""
        self._visits[self._in_view, 1] = keyframe

    def occupancy(self, points: Array) -> Array:
        """At each world point: 1 occupied, -1 free, 0 unknown."""
        numbers, voxels = self._locate(points)
        states = np.zeros(len(points), np.int8)
        states[numbers >= 0] = np.sign(self._occupancy[numbers[numbers >= 0], voxels[numbers >= 0]])
        return states

    def in_sight(self, eyes: Array, targets: Array, spare_m: float) -> Array:
        """For pairs of world points: whether no occupied voxel lies between them, up to a little before the target."""
        size = self.voxel_m
        return kernels.clear_lines(
            self._table, self._keys, self._occupancy, eyes / size, targets / size, spare_m / size
        )

    def last_seen(self, point: Array) -> int | None:
        """When the block around a world point was last in view."""
        number = self._locate(np.reshape(point, (1, 3)))[0][0]
        return int(self._visits[number, 0]) if number >= 0 and self._occupancy[number].any() else None

    def surface(self) -> tuple[Array, Array]:
        """Centres and RGB colours of the occupied voxels."""
        occupied = np.flatnonzero(self._occupancy[: self._count] > 0)
        return _centres(self._keys, occupied, self.voxel_m), self._colours.reshape(-1, 3).take(occupied, axis=0)

    def columns(self, state: int, low_m: float, high_m: float) -> Array:
        """The cells (n, 2), with repeats, over which a voxel between two heights is occupied (1) or free (-1)."""
        numbers, chosen = self._between(state, low_m, high_m)
        blocks, columns = np.divmod(np.flatnonzero(chosen), EDGE * EDGE)
        return self._keys[numbers[blocks], :2] * np.int64(EDGE) + np.column_stack(np.divmod(columns, EDGE))

    def squares(self, bands: Iterable[tuple[int, float, float]]) -> tuple[Array, list[Array]]:
        """The same in bits, for `digests`: the x and y (n, 2) of the blocks, and for each band their cells (n, 8)."""
        keys = self._keys[: self._count, :2]
        _, first, of_block = np.unique(keys @ np.array([1 << 32, 1]), True, True)
        masks = []
        for band in bands:
            (numbers, chosen), mask = self._between(*band), np.zeros(len(first), np.uint64)
            np.bitwise_or.at(mask, of_block[numbers], np.packbits(chosen != 0, axis=1).view(np.uint64)[:, 0])
            masks.append(mask.view(np.uint8).reshape(-1, EDGE))
        return keys[first], masks

    def layers(self) -> Array:
        """For `digests`, rows (n, 3): a layer's z, its occupied voxels, and how many of those have free space above."""
        counts = kernels.count_layers(self._table, self._keys[: self._count], self._occupancy)
        storeys, of_block = np.unique(self._keys[: self._count, 2], return_inverse=True)
        sums = np.array([counts[of_block == n].sum(axis=0) for n in range(len(storeys))], np.int64)
        rows = np.column_stack([(storeys[:, None] * np.int64(EDGE) + np.arange(EDGE)).ravel(), sums.reshape(-1, 2)])
        return rows[rows[:, 1] > 0]

    def unsaved(self, everything: bool) -> tuple[list[Block], list[BlockVisit]]:
        """What the file lacks, from here on taken as saved.

        Voxels that flicker with sensor noise, and visits less than a minute apart, wait for `everything`:
        an unchanged room must not wear out the disk.
        """
        numbers = np.arange(self._count) if everything else np.flatnonzero(self._touched)
        now, saved = self._occupancy[numbers], self._saved[numbers]
        differs = np.sign(now) != np.sign(saved)
        changed = (differs if everything else differs & ((saved == 0) | (np.abs(now) == FIRM))).any(axis=1)
        gaps = self._visits[numbers] - self._saved_visits[numbers]
        visited = numbers[changed | (gaps[:, 0] > (0 if everything else _VISIT_RESOLUTION)) | (gaps[:, 1] != 0)]
        self._touched[:] = False
        return self._hand_over(numbers[changed], visited)

    def _remove(self, going: Array) -> tuple[list[Block], list[BlockVisit]]:
        """Let go of the blocks in a mask, and give what the file needs to bring them back exactly."""
        numbers = np.flatnonzero(going)
        numbers, self._count = numbers[self._occupancy[numbers].any(axis=1)], len(going) - len(numbers)
        changed = ~self._exact[numbers] | (self._occupancy[numbers] != self._saved[numbers]).any(axis=1)
        visited = changed | (self._visits[numbers] != self._saved_visits[numbers]).any(axis=1)
        rows = self._hand_over(numbers[changed], numbers[visited])
        holes, moved = np.flatnonzero(going[: self._count]), np.flatnonzero(~going[self._count :]) + self._count
        for array in (getattr(self, name) for name in _PER_BLOCK):
            array[holes] = array[moved]
            array[self._count : len(going)] = 0
        renumbered = np.arange(len(going), dtype=np.int32)
        renumbered[moved] = holes
        self._in_view = renumbered[self._in_view]
        self._index()
        return rows

    def _hand_over(self, numbers: Array, visited: Array) -> tuple[list[Block], list[BlockVisit]]:
        self._saved[numbers], self._saved_visits[visited] = self._occupancy[numbers], self._visits[visited]
        self._exact[numbers] = True
        return (
            list(
                map(Block, map(tuple, self._keys[numbers].tolist()), self._occupancy[numbers], self._colours[numbers])
            ),
            list(map(BlockVisit, map(tuple, self._keys[visited].tolist()), *self._visits[visited].T.tolist())),
        )

    def _between(self, state: int, low_m: float, high_m: float) -> tuple[Array, Array]:
        heights = (self._keys[: self._count, 2:] * EDGE + np.arange(EDGE) + 0.5) * self.voxel_m
        between = (heights >= low_m) & (heights <= high_m)
        numbers = np.flatnonzero(between.any(axis=1))
        # A column's eight voxels are adjacent bytes, so one 64-bit test covers them.
        chosen = (self._occupancy[numbers] * np.int8(state) > 0).view(np.uint64) & between[numbers].view(np.uint64)
        return numbers, chosen

    def _need(self, keys: Array) -> None:
        """These blocks are about to be used."""

    def _locate(self, points: Array) -> tuple[Array, Array]:
        voxels = np.floor(points / self.voxel_m).astype(np.int32, order="C")
        self._need(keys := voxels // EDGE)
        numbers, _ = kernels.number_blocks(self._table, self._keys, self._count, keys, False)
        return numbers, (voxels % EDGE) @ (EDGE * EDGE, EDGE, 1)

    def _number(self, keys: Array) -> Array:
        if self._count + len(keys) > len(self._keys):
            self._grow(1 << max(11, (self._count + 8 * len(keys)).bit_length()))  # Unused pages take no RAM.
        numbers, self._count = kernels.number_blocks(self._table, self._keys, self._count, keys, True)
        return numbers

    def _grow(self, capacity: int) -> None:
        for name in _PER_BLOCK:
            old = getattr(self, name)
            new = np.zeros((capacity, *old.shape[1:]), old.dtype)
            new[: self._count] = old[: self._count]
            setattr(self, name, new)
        self._index()

    def _index(self) -> None:
        self._table = np.full(2 * len(self._keys), -1, np.int32)
        kernels.number_blocks(self._table, self._keys, 0, self._keys[: self._count], True)


def _centres(keys: Array, chosen: Array, voxel_m: float) -> Array:
    """`chosen` counts through the voxels of one block after another."""
    return (keys.take(chosen // VOXELS, axis=0) * EDGE + _OFFSETS.take(chosen % VOXELS, axis=0)) * voxel_m
