"""Compiled steps of the map update.

A voxel's occupancy is one signed byte: 0 is unknown, above is occupied and below is free. A voxel in which a
depth sample ends is hit; one whose centre lies well before the surface is missed. A hit beats a miss in the same
frame, so surfaces seen at a grazing angle are not eaten away.
"""

import numpy as np
from numba import njit, prange

from memory_nodes.geometry.arrays import Array

EDGE = 8
VOXELS = EDGE**3
FIRM = 5
"""The cap on occupancy. In steps of two, three frames in a row overturn it."""
DISCOVERED, APPEARED, CLEARED = 1, 2, 3
_TILE = 8
_LANES = 8
_OFFSETS = np.ascontiguousarray(np.indices((EDGE, EDGE, EDGE)).reshape(3, -1), np.float32) + np.float32(0.5)
_F, _B = np.float32, np.int8


@njit(cache=True, nogil=True)
def bucket(table: Array, keys: Array, x: int, y: int, z: int) -> int:
    """Where a block is, or would go, in the open-addressed table of block numbers."""
    mask = len(table) - 1
    at = ((x * 73856093) ^ (y * 19349669) ^ (z * 83492791)) & mask
    while table[at] >= 0 and (keys[table[at], 0] != x or keys[table[at], 1] != y or keys[table[at], 2] != z):
        at = (at + 1) & mask
    return at


@njit(cache=True, nogil=True)
def number_blocks(table: Array, keys: Array, count: int, wanted: Array, add: bool) -> tuple[Array, int]:
    """The number of each wanted block, and the new count. Missing ones are added, or else given as -1."""
    numbers = np.empty(len(wanted), np.int32)
    for i in range(len(wanted)):
        x, y, z = wanted[i, 0], wanted[i, 1], wanted[i, 2]
        at = bucket(table, keys, x, y, z)
        if table[at] < 0 and add:
            keys[count, 0], keys[count, 1], keys[count, 2] = x, y, z
            table[at] = count
            count += 1
        numbers[i] = table[at]
    return numbers, count


@njit(cache=True, nogil=True, error_model="numpy")
def clear_lines(table: Array, keys: Array, occupancy: Array, starts: Array, ends: Array, spare: float) -> Array:
    """Whether each line, in voxels, meets no occupied one until it is within `spare` of its end."""
    clear = np.ones(len(starts), np.bool_)
    for i in range(len(starts) if len(keys) else 0):
        dx, dy, dz = ends[i, 0] - starts[i, 0], ends[i, 1] - starts[i, 1], ends[i, 2] - starts[i, 2]
        length, block, number = np.sqrt(dx * dx + dy * dy + dz * dz), (0, 0, 1 << 40), -1
        for step in range(2, int((length - spare) / 0.7)):
            share = 0.7 * step / length
            x, y = int(np.floor(starts[i, 0] + share * dx)), int(np.floor(starts[i, 1] + share * dy))
            z = int(np.floor(starts[i, 2] + share * dz))
            if (x >> 3, y >> 3, z >> 3) != block:
                block = x >> 3, y >> 3, z >> 3
                number = table[bucket(table, keys, block[0], block[1], block[2])]
            if number >= 0 and occupancy[number, (x & 7) << 6 | (y & 7) << 3 | (z & 7)] > 0:
                clear[i] = False
                break
    return clear


@njit(cache=True, nogil=True)
def count_layers(table: Array, keys: Array, occupancy: Array) -> Array:
    """Per block and layer: the occupied voxels, and the tops: those under two that are not, with free space there."""
    counts, above = np.zeros((len(keys), EDGE, 2), np.int32), np.zeros(3, np.int8)
    for block in range(len(keys)):
        upper = table[bucket(table, keys, keys[block, 0], keys[block, 1], keys[block, 2] + 1)]
        for n in range(VOXELS):
            if occupancy[block, n] > 0:
                for step in range(3):
                    at = n + step + 1
                    is_within = (n & 7) + step + 1 < EDGE
                    above[step] = occupancy[block, at] if is_within else occupancy[upper, at - EDGE] * (upper >= 0)
                counts[block, n & 7, 0] += 1
                counts[block, n & 7, 1] += above[0] <= 0 and above[1] <= 0 and min(above[1], above[2]) < 0
    return counts


@njit(cache=True, nogil=True)
def local_grid(
    world_from_camera: Array, lens: Array, width: int, height: int, step: int, voxel_m: float, reach: float
) -> tuple[Array, Array, Array, Array]:
    """A box of blocks round the field of view: its first block, its shape, grid_from_camera and image_from_grid."""
    origin, shape = np.empty(3, np.int32), np.empty(3, np.int32)
    grid_from_camera, image_from_grid = world_from_camera[:3] / voxel_m, np.zeros((3, 4))
    for axis in range(3):
        m, low, high = grid_from_camera[axis], 0.0, 0.0
        for u in (-1, width):
            for v in (-1, height):
                corner = reach * (m[0] * (u - lens[2]) / lens[0] + m[1] * (v - lens[3]) / lens[1] + m[2])
                low, high = min(low, corner), max(high, corner)
        origin[axis] = np.floor((m[3] + low) / EDGE - 0.01)
        shape[axis] = np.ceil((m[3] + high) / EDGE + 0.01) - origin[axis]
        m[3] -= origin[axis] * EDGE
        x, y, z = m[0] * voxel_m**2, m[1] * voxel_m**2, m[2] * voxel_m**2
        # Onto the samples: one more for the border, and a half so that truncation rounds.
        image_from_grid[0, axis] = (lens[0] * x + (lens[2] - 0.5) * z) / step + 1.5 * z
        image_from_grid[1, axis] = (lens[1] * y + (lens[3] - 0.5) * z) / step + 1.5 * z
        image_from_grid[2, axis] = z
        for row in range(3):
            image_from_grid[row, 3] -= image_from_grid[row, axis] * m[3]
    return origin, shape, grid_from_camera, image_from_grid


@njit(cache=True, nogil=True, parallel=True, error_model="numpy")
def sample_depth(
    depth: Array, step: int, reach: float, lens: Array, grid_from_camera: Array, shape: Array
) -> tuple[Array, Array]:
    """Per `step` pixels: the nearest depth (0 for none), and the voxel of the local grid that it hits (-1 for none).

    Each sample reads 2x2 pixels. Where those straddle an edge it hits nothing, which drops flying pixels.
    """
    rows, columns = (depth.shape[0] - 2) // step + 1, (depth.shape[1] - 2) // step + 1
    nearest, hits = np.empty((rows, columns), _F), np.empty((rows, columns), np.int32)
    m, limit, none = grid_from_camera.astype(_F), _F(reach), _F(1e9)
    ny, nz = np.int32(shape[1]), np.int32(shape[2])
    slopes = ((np.arange(columns) * step + 0.5 - lens[2]) / lens[0]).astype(_F)
    for row in prange(rows):
        upper, lower, near, hit = depth[row * step], depth[row * step + 1], nearest[row], hits[row]
        low, high = np.empty(len(upper), _F), np.empty(len(upper), _F)
        for u in range(len(upper)):
            a, b = upper[u], lower[u]
            a, b = (min(a, _F(1e8)) if a > 0 else _F(0)), (min(b, _F(1e8)) if b > 0 else _F(0))
            low[u], high[u] = min(a if a > 0 else none, b if b > 0 else none), max(a, b)
        for column in range(columns):
            at = np.uint32(column * step)
            near[column], high[column] = min(low[at], low[at + 1]), max(high[at], high[at + 1])
        down = _F((row * step + 0.5 - lens[3]) / lens[1])
        x0, y0, z0 = m[0, 1] * down + m[0, 2], m[1, 1] * down + m[1, 2], m[2, 1] * down + m[2, 2]
        x1, y1, z1, x2, y2, z2 = m[0, 0], m[1, 0], m[2, 0], m[0, 3], m[1, 3], m[2, 3]
        for column in range(columns):
            d = near[column]
            z = min((d + high[column]) * _F(0.5), limit)
            i = np.int32((x1 * slopes[column] + x0) * z + x2)
            j = np.int32((y1 * slopes[column] + y0) * z + y2)
            k = np.int32((z1 * slopes[column] + z0) * z + z2)
            cell = ((i >> 3) * ny + (j >> 3)) * nz + (k >> 3)
            voxel = (cell << 9) | ((i & 7) << 6) | ((j & 7) << 3) | (k & 7)
            hit[column] = voxel if (d < limit) & (high[column] < d * _F(1.04)) else -1
            near[column] = _F(0) if d == none else min(d, limit)
    return nearest, hits


@njit(cache=True, nogil=True)
def clearance(nearest: Array) -> tuple[Array, Array]:
    """How far each sample's ray and its four neighbours are clear, inside a border of -1; and the most per tile."""
    rows, columns = nearest.shape
    clear = np.full((rows + 2, columns + 2), -1, _F)
    tiles = np.zeros((rows // _TILE + 1, columns // _TILE + 1), _F)
    most = np.zeros(columns, _F)
    for row in range(rows):
        above, here, below = nearest[max(row - 1, 0)], nearest[row], nearest[min(row + 1, rows - 1)]
        out = clear[row + 1]
        out[1], out[columns] = here[0], here[columns - 1]
        for c in range(columns - 2):
            d, a, b, left, right = here[c + 1], above[c + 1], below[c + 1], here[c], here[c + 2]
            vertical = min(a if a > 0 else d, b if b > 0 else d)
            out[c + 2] = min(d, vertical, left if left > 0 else d, right if right > 0 else d)
        for c in range(columns):
            most[c] = max(most[c], here[c])
        if row % _TILE == _TILE - 1 or row == rows - 1:
            for c in range(columns):
                tiles[row // _TILE, c // _TILE] = max(tiles[row // _TILE, c // _TILE], most[c])
                most[c] = 0
    return clear, tiles


@njit(cache=True, nogil=True, error_model="numpy")
def blocks_in_view(hits: Array, tiles: Array, image_from_grid: Array, shape: Array) -> tuple[Array, Array]:
    """Cells of the local grid that this frame may change; and per voxel 1 + the sample that hit it.

    Cells with a hit come first, each with its row of samples. The rest share one last, empty row.
    """
    slots = np.full(shape[0] * shape[1] * shape[2], -1, np.int32)
    flat, cells, count = hits.ravel(), np.empty((len(slots), 3), np.int32), 0
    # Neighbouring samples mostly hit one voxel, and the last of them stands for all.
    ends, runs = np.empty(len(flat), np.uint32), 0
    for n in range(len(flat) - 1):
        ends[np.uint32(runs)] = n
        runs += (flat[n] >= 0) & (flat[n] != flat[n + 1])
    ends[runs] = len(flat) - 1
    ends = ends[: runs + (flat[-1] >= 0)]
    for sample in ends:
        cell = np.uint32(flat[sample] >> 9)
        if slots[cell] < 0:
            column = cell // shape[2]
            cells[count, 0], cells[count, 1], cells[count, 2] = column // shape[1], column % shape[1], cell % shape[2]
            slots[cell], count = count, count + 1
    samples = np.zeros((count + 1, VOXELS), np.int32)
    for sample in ends:
        samples[np.uint32(slots[np.uint32(flat[sample] >> 9)]), np.uint32(flat[sample] & 511)] = sample + 1
    m = image_from_grid.copy()
    m[:2] /= _TILE
    walls = _walls(m, tiles)
    for i in range(shape[0]):
        for j in range(shape[1]):
            first, last = 0.0, shape[2] - 1.0
            for wall in range(len(walls)):
                inside, slope = walls[wall, 0] * i + walls[wall, 1] * j + walls[wall, 3], walls[wall, 2]
                first, last = (max(first, -inside / slope), last) if slope > 0 else (first, min(last, -inside / slope))
            for k in range(int(np.ceil(min(first, shape[2]))), int(max(last + 1, 0))):
                if slots[(i * shape[1] + j) * shape[2] + k] < 0 and _is_seen(tiles, m, i, j, k):
                    cells[count, 0], cells[count, 1], cells[count, 2] = i, j, k
                    count += 1
    return cells[:count], samples


@njit(cache=True, nogil=True)
def _walls(m: Array, tiles: Array) -> Array:
    """The view's six sides. A cell (i, j, k, 1) that reaches into the view has a product above 0 with each."""
    walls = np.empty((6, 4))
    for axis in range(4):
        u, v, z = m[0, axis], m[1, axis], m[2, axis]
        walls[:, axis] = u, v, z, (tiles.shape[1] + 1) * z - u, (tiles.shape[0] + 1) * z - v, -z
    walls[5, 3] += tiles.max()
    for wall in walls:
        x, y, z = wall[0] * EDGE, wall[1] * EDGE, wall[2] * EDGE
        wall[:] = x, y, z if z else 1e-12, wall[3] + max(x, 0) + max(y, 0) + max(z, 0)
    return walls


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _is_seen(tiles: Array, m: Array, i: int, j: int, k: int) -> bool:
    """Whether any depth in a box round the block's outline reaches its front."""
    x, y, z, half = (i + 0.5) * EDGE, (j + 0.5) * EDGE, (k + 0.5) * EDGE, (EDGE - 1) / 2
    depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
    front = depth - half * (abs(m[2, 0]) + abs(m[2, 1]) + abs(m[2, 2]))
    if front < 1e-3:
        return True
    u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / depth
    v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / depth
    across = half / front * (abs(m[0, 0] - u * m[2, 0]) + abs(m[0, 1] - u * m[2, 1]) + abs(m[0, 2] - u * m[2, 2]))
    down = half / front * (abs(m[1, 0] - v * m[2, 0]) + abs(m[1, 1] - v * m[2, 1]) + abs(m[1, 2] - v * m[2, 2]))
    for row in range(int(max(v - down - 1 / _TILE, 0)), int(min(v + down + 1, tiles.shape[0]))):
        for column in range(int(max(u - across - 1 / _TILE, 0)), int(min(u + across + 1, tiles.shape[1]))):
            if tiles[np.uint32(row), np.uint32(column)] > front:
                return True
    return False


@njit(cache=True, nogil=True, parallel=True, fastmath=True, error_model="numpy")
def update_blocks(
    occupancy: Array,
    colours: Array,
    numbers: Array,
    cells: Array,
    samples: Array,
    clear: Array,
    image_from_grid: Array,
    margin: float,
    picture: Array,
    step: int,
) -> tuple[Array, Array]:
    """Apply hits and misses. Gives each voxel's kind of change, and per block 0 (unseen), 1 (seen) or 2 (changed)."""
    changes, states = np.empty((len(cells), VOXELS), np.int8), np.zeros(len(cells), np.int8)
    m, flat, gap = image_from_grid.astype(_F), clear.ravel(), _F(margin)
    width, last_u, last_v = np.int32(clear.shape[1]), _F(clear.shape[1] - 1), _F(clear.shape[0] - 1)
    inner = _within_block(m)
    for lane in prange(_LANES):  # A block keeps its lane from frame to frame, and so stays in one core's cache.
        us, vs, zs = inner[0], inner[1], inner[2]
        pixels, free, votes = np.empty(VOXELS, np.uint32), np.empty(VOXELS, _F), np.empty(VOXELS, np.int8)
        for slot in range(len(cells)):
            if numbers[slot] >> 1 & (_LANES - 1) != lane:
                continue
            block, struck = occupancy[numbers[slot]], slot < len(samples) - 1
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
            hit, change = samples[min(slot, len(samples) - 1)], changes[slot]
            for n in range(VOXELS):
                depth = z0 + zs[n]
                missed = (depth > 0) & (depth * _F(1.01) + gap < free[n])
                # A voxel whose centre is out of view takes no hit, because nothing could clear it again.
                votes[n] = 1 if (hit[n] > 0) & (free[n] >= 0) else -1 if missed else 0
            seen, changed = _vote(block, votes, change)
            states[slot] = 2 if changed else 1 if seen else 0
            if struck:
                _paint(colours[numbers[slot]], hit, change, picture, step, width - 2, pixels)
    return changes, states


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
def _paint(colours: Array, hit: Array, change: Array, picture: Array, step: int, columns: int, struck: Array) -> None:
    """Blend the picture into the voxels that were hit; a new surface takes its colour at once. `struck` is scratch."""
    count = 0
    for n in range(VOXELS):  # Gathered first, since a branch on each voxel could not be predicted.
        struck[np.uint32(count)] = n
        count += hit[n] > 0
    for n in struck[:count]:
        row = np.uint32(hit[n] - 1) // np.uint32(columns)
        v, u, kept = np.uint32(row * step), np.uint32((hit[n] - 1 - row * columns) * step), 0 if change[n] else 3
        for channel in range(3):
            colours[n, channel] = (kept * colours[n, channel] + (4 - kept) * picture[v, u, channel] + 2) >> 2
