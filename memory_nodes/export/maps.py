"""The voxel map as a PLY cloud or mesh, and as a Nav2 map."""

import json
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.grid import FREE, OCCUPIED, occupancy_grid

if TYPE_CHECKING:
    from memory_nodes.mapping.voxels import VoxelMap


def ply(voxels: "VoxelMap") -> bytes:
    """One coloured point per occupied voxel."""
    return _ply(*voxels.surface(), None)


def mesh(voxels: "VoxelMap") -> bytes:
    """Two triangles for each open side of an occupied voxel. Corners are shared, and have their voxels' mean colour."""
    points, colours = voxels.surface()
    size, quads, tints = voxels.voxel_m, [], []
    for axis, side in product(range(3), (0, 1)):
        is_open = voxels.occupancy(points + (2 * side - 1) * size * np.eye(3)[axis]) <= 0
        square = np.roll([(side, 0, 0), (side, 1, 0), (side, 1, 1), (side, 0, 1)][:: 2 * side - 1], axis, axis=1)
        quads.append(np.floor(points[is_open, None] / size).astype(np.int64) + square)
        tints.append(np.repeat(colours[is_open], 4, axis=0))
    corners, numbers, counts = np.unique(np.concatenate(quads).reshape(-1, 3), False, True, True, 0)
    np.add.at(sums := np.zeros((len(corners), 3)), numbers.ravel(), np.concatenate(tints))
    return _ply(corners * size, sums / counts[:, None], numbers.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def _ply(points: Array, colours: Array, triangles: Array | None) -> bytes:
    vertices = np.empty(len(points), [("point", "<f8", 3), ("colour", "u1", 3)])
    vertices["point"], vertices["colour"] = points, colours
    fields = [f"double {axis}" for axis in "xyz"] + [f"uchar {channel}" for channel in ("red", "green", "blue")]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [f"property {field}" for field in fields]
    faces = np.empty(0 if triangles is None else len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    if triangles is not None:
        faces["count"], faces["corners"] = 3, triangles
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    return "\n".join([*header, "end_header\n"]).encode() + vertices.tobytes() + faces.tobytes()


def nav2(voxels: "VoxelMap", image_name: str) -> tuple[bytes, bytes]:
    """The PGM and the YAML that Nav2's map server loads."""
    grid = occupancy_grid(voxels)
    pixels = np.select([grid.cells == OCCUPIED, grid.cells == FREE], [0, 254], 205).astype(np.uint8)[::-1]
    description = {
        "image": json.dumps(image_name, ensure_ascii=False),
        "mode": "trinary",
        "resolution": grid.resolution_m,
        "origin": [round(grid.origin[0], 6), round(grid.origin[1], 6), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # Nav2's usual 0.25 would load unknown cells as free.
    }
    pgm = f"P5\n{pixels.shape[1]} {pixels.shape[0]}\n255\n".encode() + pixels.tobytes()
    return pgm, "".join(f"{key}: {value}\n" for key, value in description.items()).encode()
