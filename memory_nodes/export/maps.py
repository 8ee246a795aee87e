"""The voxel map as a PLY cloud and as a Nav2 map."""

import json
from typing import TYPE_CHECKING

import numpy as np

from memory_nodes.mapping.grid import FREE, OCCUPIED, occupancy_grid

if TYPE_CHECKING:
    from memory_nodes.mapping.voxels import VoxelMap


def ply(voxels: "VoxelMap") -> bytes:
    """One coloured point per occupied voxel."""
    points, colours = voxels.surface()
    vertices = np.empty(len(points), [("point", "<f8", 3), ("colour", "u1", 3)])
    vertices["point"], vertices["colour"] = points, colours
    fields = [f"double {axis}" for axis in "xyz"] + [f"uchar {channel}" for channel in ("red", "green", "blue")]
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    return (
        "\n".join([*header, *(f"property {field}" for field in fields), "end_header\n"]).encode() + vertices.tobytes()
    )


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
