"""The poses at which the flat surfaces of two views coincide. They serve where a picture has no corners."""

from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.corners import rotation
from memory_nodes.mapping.views import View

_PARALLEL, _DISTINCT = np.cos(np.radians([15, 40]))
_MOST_TURN = np.cos(np.radians(65))
_LEAST_SURFELS = 15
_MOST_POINTS = 120
_CELL_M, _REACH_CELLS = 0.1, 20


@dataclass(frozen=True, eq=False)
class Planes:
    """The three commonest directions that a view's surfaces face, in the camera frame."""

    normals: Array
    points: list[Array]
    """For each direction, points (n, 3) spread evenly over the surfaces that face it."""

    @classmethod
    def of(cls, view: View) -> "Planes":
        """Find them."""
        rest, normals, points = view.surfels, list[Array](), list[Array]()
        while len(rest) and len(normals) < 3:
            alike = rest[:: len(rest) // 100 + 1, 3:] @ rest[:, 3:].T > _PARALLEL
            chosen = rest[alike[alike.sum(axis=1).argmax()]]
            if len(chosen) < _LEAST_SURFELS:
                break
            normals.append(chosen[:, 3:].sum(axis=0) / np.linalg.norm(chosen[:, 3:].sum(axis=0)))
            spread = chosen[np.unique(np.floor(chosen[:, :3] / _CELL_M), axis=0, return_index=True)[1], :3]
            points.append(spread[:: len(spread) // _MOST_POINTS + 1])
            rest = rest[rest[:, 3:] @ normals[-1] < _DISTINCT]
        return cls(np.reshape(normals, (-1, 3)), points)

    def laid_on(self, other: "Planes") -> list[Array]:
        """The transforms other_from_camera under which two directions coincide, and the cameras look the same way."""
        poses: list[Array] = []
        for pair in combinations(self.normals, 2):
            for others in permutations(other.normals, 2):
                turn = rotation(np.array(pair), np.array(others))
                is_new = all((turn * pose[:3, :3]).sum() < 1 + 2 * _PARALLEL for pose in poses)
                if is_new and turn[2, 2] > _MOST_TURN and abs(pair[0] @ pair[1] - others[0] @ others[1]) < 0.2:
                    poses.append(np.eye(4))
                    poses[-1][:3] = np.column_stack([turn, self._shift(other, turn)])
        return poses

    def _shift(self, other: "Planes", turn: Array) -> Array:
        """Each two points that face the same way vote for the shift between them."""
        facing = np.argwhere(self.normals @ turn.T @ other.normals.T > _PARALLEL)
        shifts = np.concatenate(
            [(other.points[j][:, None] - self.points[i] @ turn.T).reshape(-1, 3) for i, j in facing]
        )
        cells = np.rint(shifts / _CELL_M).astype(int) + _REACH_CELLS
        shape = (2 * _REACH_CELLS + 1,) * 3
        inside = ((cells >= 0) & (cells < shape[0])).all(axis=1)
        votes = np.bincount(np.ravel_multi_index(tuple(cells[inside].T), shape), minlength=1)
        return (np.array(np.unravel_index(votes.argmax(), shape)) - _REACH_CELLS) * _CELL_M
