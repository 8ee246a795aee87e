"""What moves: surface in space that the map holds to be empty."""

from dataclasses import dataclass

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import VoxelMap

_STEP = 4
_CLEAR_M = 0.12
"""An error of pose or depth puts a wall into empty space too, but not this far from where the map has it."""
_LEAST_CELLS = 4


@dataclass(frozen=True, eq=False)
class Mover:
    """One connected patch."""

    points: Array
    area_m2: float

    @property
    def centre(self) -> Array:
        """The middle of its points."""
        return np.median(self.points, axis=0)


def find_movers(view: View, pose: Array, voxels: VoxelMap) -> list[Mover]:
    """Largest first. The view must not be in the map yet. A thing that is new in its place counts too, at first."""
    depth = view.depth[::_STEP, ::_STEP]
    v, u = np.nonzero((depth > 0) & (depth < voxels.range_m))
    z = depth[v, u]
    points = apply(pose, view.lens.lift(_STEP * u, _STEP * v, z))
    chosen = np.flatnonzero(voxels.occupancy(points) < 0)
    rays = (points[chosen] - pose[:3, 3]) / z[chosen, None]
    around = points[chosen, None] + rays[:, None] * (_CLEAR_M * np.array([[-0.5], [0.5], [1]]))
    chosen = chosen[(voxels.occupancy(around.reshape(-1, 3)).reshape(-1, 3) < 0).all(axis=1)]
    if len(chosen) < _LEAST_CELLS:
        return []
    mask = np.zeros(depth.shape, np.uint8)
    mask[v[chosen], u[chosen]] = 1
    labels = cv2.connectedComponents(mask)[1][v[chosen], u[chosen]]
    patches = (chosen[labels == label] for label in np.flatnonzero(np.bincount(labels) >= _LEAST_CELLS))
    per_cell = _STEP**2 / (view.lens.fx * view.lens.fy)
    movers = [Mover(points[patch], float((z[patch] ** 2).sum() * per_cell)) for patch in patches]
    return sorted(movers, key=lambda mover: -mover.area_m2)
