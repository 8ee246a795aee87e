"""Pictures of meshes: Open3D casts the rays, and each hit is textured, lit and shadowed."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import open3d as o3d
from numba import njit

from benchmarks.home.meshes import TEXTURE_PX, Mesh, joined
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole

NOTHING = 255
"""The owner of a pixel that shows the house itself, or nothing."""
_SHADOW_STEP = 3


@dataclass(frozen=True, eq=False)
class Light:
    """One lamp or window, and the light that the room scatters."""

    position: Array
    direct: Array
    ambient: Array
    """Both are factors on red, green and blue."""


@dataclass(frozen=True, eq=False)
class Picture:
    """What a perfect camera sees."""

    colour: Array
    depth: Array
    """+inf where nothing is hit."""
    owners: Array
    """uint8: the thing that each pixel shows."""
    incidence: Array
    """The cosine between ray and surface normal."""

    def before(self, other: "Picture") -> "Picture":
        """The nearer of two pictures, pixel by pixel."""
        near = self.depth < other.depth
        return Picture(
            np.where(near[..., None], self.colour, other.colour),
            np.minimum(self.depth, other.depth),
            np.where(near, self.owners, other.owners),
            np.where(near, self.incidence, other.incidence),
        )


class Stage:
    """Meshes that stand still, each with its owner."""

    def __init__(self, parts: Sequence[tuple[int, Mesh]]) -> None:
        self._mesh = mesh = joined([mesh for _, mesh in parts])
        self._owners = np.repeat([owner for owner, _ in parts], [len(m.corners) for _, m in parts]).astype(np.uint8)
        self._textures = np.array(mesh.textures, np.uint8).reshape(-1, TEXTURE_PX, TEXTURE_PX, 3)
        self._scene = o3d.t.geometry.RaycastingScene()
        self._scene.add_triangles(
            mesh.corners.reshape(-1, 3), np.arange(3 * len(mesh.corners), dtype=np.uint32).reshape(-1, 3)
        )

    def picture(self, lens: Pinhole, world_from_camera: Array, light: Light) -> Picture:
        """Render one view."""
        rays, mesh = _rays(lens.vector, lens.height, lens.width, world_from_camera), self._mesh
        hits = {
            name: values.numpy() for name, values in self._scene.cast_rays(o3d.core.Tensor.from_numpy(rays)).items()
        }
        depth = hits["t_hit"].copy()
        some = np.s_[1::_SHADOW_STEP, 1::_SHADOW_STEP]
        points = rays[some][..., :3] + rays[some][..., 3:] * (np.minimum(depth[some], 99)[..., None] - 0.004)
        feelers = np.concatenate([points, light.position - points], axis=2).astype(np.float32)
        shaded = self._scene.test_occlusions(o3d.core.Tensor.from_numpy(feelers), 0.002, 1).numpy()
        lit = cv2.resize(cv2.blur((~shaded).astype(np.float32), (3, 3)), depth.shape[::-1])
        surfaces = mesh.normals, mesh.uvs, mesh.colours, mesh.texture_ids, self._textures, self._owners
        lamp = np.array([light.position, light.direct, light.ambient])
        colour, owners, incidence = _shade(
            rays, depth, hits["primitive_ids"], hits["primitive_uvs"], lit, lamp, *surfaces
        )
        return Picture(colour, depth, owners, incidence)


@njit(cache=True, fastmath=True)
def _rays(lens: Array, height: int, width: int, pose: Array) -> Array:
    """Origins and directions, of a length that makes the distance to a hit its depth."""
    rays = np.empty((height, width, 6), np.float32)
    for v in range(height):
        for u in range(width):
            x, y = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
            for a in range(3):
                rays[v, u, a], rays[v, u, 3 + a] = pose[a, 3], pose[a, 0] * x + pose[a, 1] * y + pose[a, 2]
    return rays


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
def _shade(
    rays: Array,
    depth: Array,
    triangles: Array,
    weights: Array,
    lit: Array,
    lamp: Array,
    normals: Array,
    uvs: Array,
    colours: Array,
    texture_ids: Array,
    textures: Array,
    owners: Array,
) -> tuple[Array, Array, Array]:
    """Blinn and Phong's shading, with more of the scattered light on surfaces that face up."""
    height, width = depth.shape
    picture, shown = np.full((height, width, 3), 215, np.uint8), np.full(depth.shape, NOTHING, np.uint8)
    incidence, last = np.zeros(depth.shape, np.float32), TEXTURE_PX - 1
    for v in range(height):
        for u in range(width):
            if depth[v, u] > 1e3:
                continue
            t, b, c = triangles[v, u], weights[v, u, 0], weights[v, u, 1]
            a = 1 - b - c
            nn = ll = ee = nl = ne = le = up = 1e-9
            for k in range(3):
                up = a * normals[t, 0, k] + b * normals[t, 1, k] + c * normals[t, 2, k]
                eye = -rays[v, u, 3 + k]
                way = lamp[0, k] - rays[v, u, k] + eye * depth[v, u]
                nn, ll, ee, nl, ne, le = (
                    nn + up * up,
                    ll + way * way,
                    ee + eye * eye,
                    nl + up * way,
                    ne + up * eye,
                    le + way * eye,
                )
            side = (1 if ne > 0 else -1) / np.sqrt(nn)
            to_lamp, to_eye = side * nl / np.sqrt(ll), side * ne / np.sqrt(ee)
            direct = lit[v, u] * max(to_lamp, 0) * 12 / (8 + ll)
            gloss = 45 * direct * ((to_lamp + to_eye) / np.sqrt(2.001 + 2 * le / np.sqrt(ll * ee))) ** 32
            ambient = 0.72 + 0.13 * side * up + 0.2 * to_eye
            x = (a * uvs[t, 0, 0] + b * uvs[t, 1, 0] + c * uvs[t, 2, 0]) * TEXTURE_PX
            y = (a * uvs[t, 0, 1] + b * uvs[t, 1, 1] + c * uvs[t, 2, 1]) * TEXTURE_PX
            column, row, which = int(np.floor(x)), int(np.floor(y)), texture_ids[t]
            x, y, right, below = x - column, y - row, (column + 1) & last, (row + 1) & last
            for k in range(3):
                albedo = 10 + 0.93 * colours[t, k]
                if which >= 0:
                    upper = (
                        textures[which, row & last, column & last, k] * (1 - x)
                        + textures[which, row & last, right, k] * x
                    )
                    lower = textures[which, below, column & last, k] * (1 - x) + textures[which, below, right, k] * x
                    albedo *= (upper * (1 - y) + lower * y) / 255
                picture[v, u, k] = min(albedo * (lamp[2, k] * ambient + lamp[1, k] * direct) + gloss, 255)
            shown[v, u], incidence[v, u] = owners[t], to_eye
    return picture, shown, incidence
