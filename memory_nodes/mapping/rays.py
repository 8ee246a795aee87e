"""The first, compiled half of the map update: from a depth image to the blocks and voxels that its rays meet."""

import numpy as np
from numba import njit, prange

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.kernels import EDGE, LANES

_TILE = 8
_F = np.float32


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
    slopes = np.empty(columns, _F)
    for column in range(columns):  # An array expression would wake the other threads.
        slopes[column] = (column * step + 0.5 - lens[2]) / lens[0]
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


@njit(cache=True, nogil=True, parallel=True)
def clearance(nearest: Array, hits: Array) -> tuple[Array, Array, Array, Array]:
    """How far each sample's ray and its four neighbours are clear, inside a border of -1; and the most per tile.

    Then, per row of tiles, the strikes (2, n), each a sample and the voxel that it stands for; and their number.
    """
    rows, columns = nearest.shape
    bands = (rows - 1) // _TILE + 1
    clear, tiles = np.empty((rows + 2, columns + 2), _F), np.empty((bands, (columns - 1) // _TILE + 1), _F)
    strikes, counts = np.empty((bands, 2, _TILE * columns), np.uint32), np.empty(bands, np.int64)
    for band in prange(bands):
        first, last = band * _TILE, min((band + 1) * _TILE, rows)
        _clear_rows(nearest, first, last, clear, tiles[band])
        counts[band] = _last_hits(hits, first, last, strikes[band])
    for column in range(columns + 2):
        clear[0, column] = clear[rows + 1, column] = -1
    return clear, tiles, strikes, counts


@njit(cache=True, nogil=True)
def _clear_rows(nearest: Array, first: int, last: int, clear: Array, tiles: Array) -> None:
    rows, columns = nearest.shape
    most = np.zeros(len(tiles) * _TILE, _F)
    for row in range(first, last):
        above, here, below = nearest[max(row - 1, 0)], nearest[row], nearest[min(row + 1, rows - 1)]
        out = clear[row + 1]
        out[0], out[1], out[columns], out[columns + 1] = -1, here[0], here[columns - 1], -1
        for c in range(columns - 2):
            d, a, b, left, right = here[c + 1], above[c + 1], below[c + 1], here[c], here[c + 2]
            vertical = min(a if a > 0 else d, b if b > 0 else d)
            out[c + 2] = min(d, vertical, left if left > 0 else d, right if right > 0 else d)
        for c in range(columns):
            most[c] = max(most[c], here[c])
    for tile in range(len(tiles)):
        farthest = _F(0)
        for c in range(_TILE):
            farthest = max(farthest, most[tile * _TILE + c])
        tiles[tile] = farthest


@njit(cache=True, nogil=True)
def _last_hits(hits: Array, first: int, last: int, out: Array) -> int:
    """Neighbouring samples mostly hit one voxel, and the last of them stands for all."""
    rows, columns = hits.shape
    is_last, count, samples, flat = np.empty(columns, np.uint8), 0, out[0], hits.ravel()
    for row in range(first, last):
        here, below, at_foot = hits[row], hits[min(row + 1, rows - 1)], row == rows - 1
        for c in range(columns - 1):
            is_last[c] = (here[c] >= 0) & (here[c] != here[c + 1]) & ((here[c] != below[c]) | at_foot)
        is_last[columns - 1] = here[columns - 1] >= 0
        for c in range(columns):
            samples[np.uint64(count)] = row * columns + c
            count += is_last[c]
    for n in range(count):
        out[1, n] = flat[samples[n]]
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def blocks_in_view(strikes: Array, counts: Array, seen: Array, shape: Array) -> tuple[Array, Array, Array]:
    """Cells of the local grid that this frame may change, those with a hit first; and the hits of those, in order.

    A hit is a voxel and a sample. The last array says where each cell's hits end.
    """
    sizes = np.zeros(len(seen), np.uint32)
    chosen, count, total = np.empty(len(seen) + 1, np.uint32), 0, 0
    for band in range(len(counts)):
        for n in range(counts[band]):
            cell = chosen[np.uint32(count)] = np.uint32(strikes[band, 1, n] >> 9)
            count += sizes[cell] == 0
            sizes[cell] += 1
    ends = np.empty(count, np.int64)
    for slot, cell in enumerate(chosen[:count]):
        ends[slot] = total + sizes[cell]
        sizes[cell], total, seen[cell] = total, ends[slot], False
    ordered = np.empty((total, 2), np.uint32)
    for band in range(len(counts)):
        for n in range(counts[band]):
            cell = np.uint32(strikes[band, 1, n] >> 9)
            ordered[sizes[cell], 0], ordered[sizes[cell], 1] = strikes[band, 1, n] & 511, strikes[band, 0, n]
            sizes[cell] += 1
    for n in range(len(seen)):
        chosen[np.uint32(count)] = n
        count += seen[n]
    cells, ny, nz = np.empty((count, 3), np.int32), np.uint32(shape[1]), np.uint32(shape[2])
    for slot, cell in enumerate(chosen[:count]):
        column = np.uint32(cell // nz)
        cells[slot, 0], cells[slot, 1], cells[slot, 2] = column // ny, column % ny, cell % nz
    return cells, ordered, ends


@njit(cache=True, nogil=True, parallel=True, error_model="numpy")
def seen_cells(tiles: Array, image_from_grid: Array, shape: Array) -> Array:
    """For each cell of the local grid, whether any ray may reach into it."""
    seen, m = np.empty(shape[0] * shape[1] * shape[2], np.bool_), image_from_grid.copy()
    for axis in range(4):
        m[0, axis], m[1, axis] = m[0, axis] / _TILE, m[1, axis] / _TILE
    walls = _walls(m, tiles)
    for lane in prange(LANES):
        for i in range(lane, shape[0], LANES):
            _see_slab(tiles, m, walls, i, seen.reshape(shape[0], shape[1], shape[2])[i])
    return seen


@njit(cache=True, nogil=True, error_model="numpy")
def _see_slab(tiles: Array, m: Array, walls: Array, i: int, seen: Array) -> None:
    seen[:] = False
    for j in range(seen.shape[0]):
        first, last = 0.0, seen.shape[1] - 1.0
        for wall in range(len(walls)):
            inside, slope = walls[wall, 0] * i + walls[wall, 1] * j + walls[wall, 3], walls[wall, 2]
            first, last = (max(first, -inside / slope), last) if slope > 0 else (first, min(last, -inside / slope))
        for k in range(int(np.ceil(min(first, seen.shape[1]))), int(max(last + 1, 0))):
            seen[j, k] = _is_seen(tiles, m, i, j, k)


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
