"""The pinhole camera, in the optical frame: x right, y down, z forward. Pixel centres are whole numbers."""

from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array


@dataclass(frozen=True)
class Pinhole:
    """Intrinsics of a rectified image, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int

    @property
    def vector(self) -> Array:
        """fx, fy, cx, cy, as compiled kernels take them."""
        return np.array([self.fx, self.fy, self.cx, self.cy], np.float64)

    @property
    def matrix(self) -> Array:
        """The 3x3 camera matrix K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    def resized(self, width: int, height: int) -> "Pinhole":
        """The same camera after its image is scaled to another size."""
        sx, sy = width / self.width, height / self.height
        return Pinhole(
            self.fx * sx, self.fy * sy, (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5, width, height
        )

    def lift(self, u: Array, v: Array, depth: Array) -> Array:
        """Camera-frame points (..., 3) of pixels at a depth along the optical axis."""
        return np.stack([(u - self.cx) / self.fx * depth, (v - self.cy) / self.fy * depth, depth], axis=-1)

    def lift_image(self, depth: Array) -> Array:
        """Camera-frame points (height, width, 3) of a whole depth image."""
        u, v = np.arange(self.width, dtype=np.float32), np.arange(self.height, dtype=np.float32)
        return self.lift(u[None, :], v[:, None], depth)

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixel columns and rows of camera-frame points. Those behind the camera land far outside the image."""
        z = np.maximum(points[..., 2], 1e-6)
        return points[..., 0] / z * self.fx + self.cx, points[..., 1] / z * self.fy + self.cy

    def frames(self, box: tuple[int, ...]) -> bool:
        """Whether a box (left, top, right, bottom) keeps clear of the image's edges."""
        return min(box[0], box[1], self.width - box[2], self.height - box[3]) > 0.015 * self.width

    def sees(self, points: Array) -> Array:
        """Which camera-frame points fall inside the image."""
        u, v = self.project(points)
        inside: Array = (points[..., 2] > 0.05) & (u > -0.5) & (u < self.width - 0.5) & (v > -0.5)
        return inside & (v < self.height - 0.5)
