"""Triangles with their colours, in the form that the renderer reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from memory_nodes.geometry.arrays import Array

TEXTURE_PX = 256
_SQUARE = np.array([[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]])


@dataclass(frozen=True, eq=False)
class Mesh:
    """Each array has one entry per triangle."""

    corners: Array
    normals: Array
    """Both (n, 3, 3) float32."""
    uvs: Array
    """(n, 3, 2) float32."""
    colours: Array
    """(n, 3) uint8. A texture is multiplied by it."""
    texture_ids: Array
    """(n,) int32: an index into `textures`, or -1."""
    textures: tuple[Array, ...]
    """Each (TEXTURE_PX, TEXTURE_PX, 3) uint8, with v growing by rows."""

    @classmethod
    def textured(cls, corners: Array, normals: Array, uvs: Array, texture: Array, tint: Array) -> "Mesh":
        """Triangles that share one texture."""
        return replace(
            cls.plain(corners, normals, tint),
            uvs=uvs.astype(np.float32),
            texture_ids=np.zeros(len(corners), np.int32),
            textures=(texture,),
        )

    @classmethod
    def plain(cls, corners: Array, normals: Array, colour: Array) -> "Mesh":
        """Triangles of one colour."""
        n, rgb = len(corners), np.clip(colour, 0, 255).astype(np.uint8)
        uvs, none = np.zeros((n, 3, 2), np.float32), np.full(n, -1, np.int32)
        return cls(corners.astype(np.float32), normals.astype(np.float32), uvs, np.tile(rgb, (n, 1)), none, ())

    def moved(self, pose: Array) -> "Mesh":
        """After a 4x4 transform, which may stretch."""
        linear, shape = pose[:3, :3].astype(np.float32), self.corners.shape
        corners = self.corners.reshape(-1, 3) @ linear.T + pose[:3, 3].astype(np.float32)
        normals = self.normals.reshape(-1, 3) @ np.linalg.inv(linear)
        return replace(self, corners=corners.reshape(shape), normals=normals.reshape(shape))


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh of several."""
    firsts = np.cumsum([0, *(len(mesh.textures) for mesh in meshes)], dtype=np.int32)
    ids = [np.where(m.texture_ids < 0, np.int32(-1), m.texture_ids + n) for m, n in zip(meshes, firsts, strict=False)]
    corners, normals, uvs, colours = (
        np.concatenate([getattr(mesh, field) for mesh in meshes]) for field in ("corners", "normals", "uvs", "colours")
    )
    return Mesh(corners, normals, uvs, colours, np.concatenate(ids), tuple(t for m in meshes for t in m.textures))


def block(low: Array, high: Array, texture: Array, tile_m: float) -> Mesh:
    """An axis-aligned box, on which a texture repeats."""
    faces = []
    for axis in range(3):
        others = [a for a in range(3) if a != axis]
        for level in (low[axis], high[axis]):
            corners = np.full((2, 3, 3), float(level))
            corners[..., others] = np.where(_SQUARE, np.take(high, others), np.take(low, others))
            normals = np.broadcast_to(np.eye(3)[axis], corners.shape)
            faces.append((corners, normals, corners[..., others] / tile_m))
    corners, normals, uvs = (np.concatenate(part) for part in zip(*faces, strict=True))
    return Mesh.textured(corners, normals, uvs, texture, np.full(3, 255))
