"""Keeps the robot's own body out of the depth image."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.geometry.transforms import apply, invert


@dataclass(frozen=True)
class Body:
    """The robot at one moment: a box in its base frame, and limbs as camera-frame segments with a radius."""

    box: Sequence[float] | None
    base_from_camera: Array
    limbs: Sequence[tuple[Array, Array]]
    radius: float

    def blank(self, depth: Array, camera: Pinhole) -> None:
        """Turn the pixels that show the body into no measurement, in place."""
        extremes = [end for limb in self.limbs for end in limb]
        if self.box:
            corners = np.array(list(product(*zip(self.box[:3], self.box[3:], strict=True))))
            extremes += list(apply(invert(self.base_from_camera), corners))
        reach = max((point[2] + self.radius for point in extremes), default=0.0)
        rows, columns = np.nonzero((depth > 0) & (depth <= reach))
        points = camera.lift(columns, rows, depth[rows, columns])
        inside = np.zeros(len(points), bool)
        if self.box:
            in_base = apply(self.base_from_camera, points)
            inside |= ((in_base >= self.box[:3]) & (in_base <= self.box[3:])).all(1)
        for start, end in self.limbs:
            along, offsets = end - start, points - start
            offsets -= np.clip(offsets @ along / max(along @ along, 1e-12), 0, 1)[:, None] * along
            inside |= np.einsum("ij,ij->i", offsets, offsets) <= self.radius**2
        depth[rows[inside], columns[inside]] = 0
