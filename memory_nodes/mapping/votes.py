"""The second, compiled half of the map update: hits and misses change the voxels.

A voxel in which a depth sample ends is hit; one whose centre lies well before the surface is missed. A hit beats a
miss in the same frame, so surfaces seen at a grazing angle are not eaten away.
"""

import numpy as np
from numba import njit, prange

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.kernels import EDGE, FIRM, LANES, VOXELS

DISCOVERED, APPEARED, CLEARED = 1, 2, 3
_OFFSETS = np.ascontiguousarray(np.indices((EDGE, EDGE, EDGE)).reshape(3, -1), np.float32) + np.float32(0.5)
_F, _B = np.float32, np.int8


@njit(cache=True, nogil=True, parallel=True, fastmath=True, error_model="numpy")
def update_blocks(
    occupancy: Array,
    colours: Array,
    numbers: Array,
    cells: Array,
    hits: Array,
    ends: Array,
    clear: Array,
    image_from_grid: Array,
    margin: float,
    picture: Array,
    step: int,
) -> tuple[Array, Array]:
    """Apply hits and misses. Gives each voxel's kind of change, and per block 0 (unseen), 1 (seen) or 2 (changed)."""
    changes, states = np.empty((len(cells), VOXELS), np.int8), np.empty(len(cells), np.int8)
    m, flat, gap = image_from_grid.astype(_F), clear.ravel(), _F(margin)
    width, last_u, last_v = np.int32(clear.shape[1]), _F(clear.shape[1] - 1), _F(clear.shape[0] - 1)
    inner = _within_block(m)
    for lane in prange(LANES):
        us, vs, zs = inner[0], inner[1], inner[2]
        pixels, free, votes = np.empty(VOXELS, np.uint32), np.empty(VOXELS, _F), np.empty(VOXELS, np.int8)
        for slot in _share(np.int64(lane), len(ends), len(cells)):
            block, struck = occupancy[numbers[slot]], slot < len(ends)
            if not struck and _is_firmly_free(block):
                states[slot] = 1
                continue
            x, y, z = _F(cells[slot, 0] * EDGE), _F(cells[slot, 1] * EDGE), _F(cells[slot, 2] * EDGE)
            u0 = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
            v0 = m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]
            z0 = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
            for n in range(VOXELS):
                scale = _F(1) / max(z0 + zs[n], _F(1e-4))
                u = np.int32(min(max((u0 + us[n]) * scale, _F(0)), last_u))
                v = np.int32(min(max((v0 + vs[n]) * scale, _F(0)), last_v))
                pixels[n] = v * width + u
            for n in range(VOXELS):
                free[n] = flat[pixels[n]]
            for n in range(VOXELS):
                depth = z0 + zs[n]
                votes[n] = -1 if (depth > 0) & (depth * _F(1.01) + gap < free[n]) else 0
            first, last = (ends[slot - 1] if slot else 0, ends[slot]) if struck else (0, 0)
            for n in range(first, last):
                # A voxel whose centre is out of view takes no hit, because nothing could clear it again.
                votes[hits[n, 0]] = free[hits[n, 0]] >= 0
            seen, changed = _vote(block, votes, changes[slot])
            states[slot] = 2 if changed else 1 if seen else 0
            if struck:
                _paint(colours[numbers[slot]], hits[first:last], changes[slot], picture, step, width - 2, pixels)
    return changes, states


@njit(cache=True, nogil=True)
def note_visit(
    visits: Array, touched: Array, exact: Array, numbers: Array, states: Array, struck: int, stamp: int
) -> tuple[Array, Array]:
    """Mark the blocks that were seen, and the first few as painted. Gives their numbers, and which ones changed."""
    in_view = numbers[states > 0]
    for number in in_view:
        visits[number, 0], touched[number] = stamp, True
    for number in numbers[:struck]:
        exact[number] = False
    return in_view, np.flatnonzero(states == 2)


@njit(cache=True, nogil=True)
def _share(lane: int, struck: int, count: int) -> Array:
    """A run of the cells with a hit and a run of the others. Neighbours read one part of the depth image."""
    own = np.arange(struck * lane // LANES, struck * (lane + 1) // LANES)
    others = np.arange((count - struck) * lane // LANES, (count - struck) * (lane + 1) // LANES)
    return np.concatenate((own, struck + others))


@njit(cache=True, nogil=True)
def _vote(block: Array, votes: Array, change: Array) -> tuple[bool, bool]:
    """Gives whether any voxel had a vote, and whether any changed. All stays in bytes, so 32 are taken at once."""
    seen = changed = _B(0)
    for n in range(VOXELS):
        old, vote = block[n], votes[n]
        moved = _B(old + _B(2 * vote))
        new = _B(vote if old == 0 else _B(FIRM) if moved > FIRM else _B(-FIRM) if moved < -FIRM else moved)
        rose = _B(DISCOVERED) if old == 0 else _B(APPEARED)
        kind = _B(0) if (old > 0) == (new > 0) else rose if new > 0 else _B(CLEARED)
        block[n], change[n] = new, kind
        seen, changed = _B(seen | vote), _B(changed | kind)
    return bool(seen), bool(changed)


@njit(cache=True, nogil=True)
def _is_firmly_free(block: Array) -> bool:
    others = np.int8(0)
    for n in range(VOXELS):
        others = np.int8(others | (block[n] ^ -FIRM))
    return bool(others == 0)


@njit(cache=True, nogil=True)
def _within_block(m: Array) -> Array:
    """(3, 512): what each voxel's centre adds to the projection of its block's corner."""
    inner = np.empty((3, VOXELS), _F)
    for axis in range(3):
        x, y, z = m[axis, 0], m[axis, 1], m[axis, 2]
        for n in range(VOXELS):
            inner[axis, n] = x * _OFFSETS[0, n] + y * _OFFSETS[1, n] + z * _OFFSETS[2, n]
    return inner


@njit(cache=True, nogil=True, error_model="numpy")
def _paint(colours: Array, hits: Array, change: Array, picture: Array, step: int, columns: int, blends: Array) -> None:
    """Blend each voxel's last hit into it; a new surface takes its colour at once. `blends` is scratch."""
    for n in range(len(hits)):
        blends[hits[n, 0]] = n
    count = 0
    for n in range(len(hits)):  # Gathered first, since a branch on each hit could not be predicted.
        voxel, sample = hits[n, 0], hits[n, 1]
        hits[np.uint32(count), 0], hits[np.uint32(count), 1] = voxel, sample
        count += blends[voxel] == n
    for n in range(count):
        voxel, row = hits[n, 0], hits[n, 1] // np.uint32(columns)
        v, u, kept = np.uint32(row * step), np.uint32((hits[n, 1] - row * columns) * step), 0 if change[voxel] else 3
        for channel in range(3):
            colours[voxel, channel] = (kept * colours[voxel, channel] + (4 - kept) * picture[v, u, channel] + 2) >> 2
