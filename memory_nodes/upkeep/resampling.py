"""Moving the voxel map as a whole. Unlike drawing it again, this keeps what no keyframe shows."""

from itertools import product

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.history.surveyor import divide_anew
from memory_nodes.mapping.kernels import EDGE, VOXELS
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import Block, BlockVisit
from memory_nodes.settings import Settings
from memory_nodes.store import blocks, regions
from memory_nodes.store.database import Database

_CENTRES = np.indices((EDGE, EDGE, EDGE)).reshape(3, -1).T + 0.5


def move_map(db: Database, settings: Settings, new_from_old: Array) -> None:
    """Each new voxel is the old one that its centre falls in, which leaves no hole in a wall."""
    old = {block.key: (block, visit) for block, visit in blocks.read(db)}
    in_voxels = new_from_old.copy()
    in_voxels[:3, 3] /= db.fact("voxel_m") or settings.voxel_m
    centres = apply(in_voxels, (np.reshape(list(old), (-1, 1, 3)) + 0.5) * EDGE) / EDGE
    reach = np.abs(in_voxels[:3, :3]).sum(axis=1) / 2
    keys = np.floor(centres + np.array(list(product((-1, 0, 1), repeat=3))) * reach).astype(int).reshape(-1, 3)
    regions.drop(db, old)
    old_from_new = invert(in_voxels)
    for key in map(tuple, np.unique(keys, axis=0).tolist()):
        sources, within = np.divmod(np.floor(apply(old_from_new, np.multiply(key, EDGE) + _CENTRES)).astype(int), EDGE)
        occupancy, colours, visits = np.zeros(VOXELS, np.int8), np.zeros((VOXELS, 3), np.uint8), []
        codes, places = (sources - sources.min(axis=0)) @ (9, 3, 1), within @ (EDGE * EDGE, EDGE, 1)
        for code, first in zip(*np.unique(codes, return_index=True), strict=True):
            if found := old.get(tuple(sources[first].tolist())):
                (block, visit), own = found, codes == code
                occupancy[own], colours[own] = block.occupancy[places[own]], block.colours[places[own]]
                visits.append((visit.seen, visit.keyframe))
        if occupancy.any():
            blocks.write(db, [Block(key, occupancy, colours)], [BlockVisit(key, *max(visits))])
    divide_anew(db, VoxelMap.read(db, settings))
