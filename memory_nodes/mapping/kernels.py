"""The map's blocks, and compiled look-ups in them.

A voxel's occupancy is one signed byte: 0 is unknown, above is occupied and below is free.
"""

import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array

EDGE = 8
VOXELS = EDGE**3
FIRM = 5
"""The cap on occupancy. In steps of two, three frames in a row overturn it."""
LANES = 8
"""The parts into which parallel work is cut."""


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
