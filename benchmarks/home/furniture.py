"""Textured models from Sweet Home 3D's furniture libraries."""

import os
import re
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import open3d as o3d

from benchmarks.home.catalogue import Kind
from benchmarks.home.meshes import TEXTURE_PX, Mesh, joined
from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array

LIBRARIES = Path(os.environ.get("SWEETHOME3D_FURNITURE", "/usr/share/sweethome3d/furniture"))
_LICENCES = dict.fromkeys(("KatorLegaz", "Reallusion"), "CC BY 3.0 US") | dict.fromkeys(
    ("Scopia", "BlendSwap-CC-BY"), "CC BY 3.0"
)
_LICENCES["BlendSwap-CC-0"] = "CC0"
_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0.0]])


@cache
def mesh_of(kind: Kind) -> Mesh:
    """In metres, standing on the origin with z up, and facing -y."""
    library, entry = _entry(kind)
    with TemporaryDirectory() as folder, o3d.utility.VerbosityContextManager(o3d.utility.VerbosityLevel.Error):
        path = Path(entry["model"].lstrip("/"))
        library.extractall(folder, [name for name in library.namelist() if Path(name).parent == path.parent])
        model = o3d.io.read_triangle_model(str(folder / path))
    tint = np.frombuffer(bytes.fromhex(kind.tint or "ffffff"), np.uint8) / 255
    size = size_of(kind)
    mesh = joined([_part(part.mesh, model.materials[part.material_idx], tint, size.max()) for part in model.meshes])
    pose = np.eye(4)
    pose[:3, :3] = _Z_UP @ np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
    mesh = mesh.moved(pose)
    low, high = mesh.corners.min(axis=(0, 1)), mesh.corners.max(axis=(0, 1))
    factors = size / np.maximum(high - low, 1e-9)
    pose[:3, :3], pose[:3, 3] = np.diag(factors), -factors * [*(low + high)[:2] / 2, low[2]]
    return mesh.moved(pose)


@cache
def size_of(kind: Kind) -> Array:
    """Width, depth and height in metres."""
    entry = _entry(kind)[1]
    listed = np.array([float(entry[side]) / 100 for side in ("width", "depth", "height")])
    return np.array(kind.scale) if len(kind.scale) == 3 else np.maximum(listed * kind.scale[0], 0.004)


def credit(kind: Kind) -> tuple[str, str, str]:
    """The model's title, its creator and its licence."""
    entry = _entry(kind)[1]
    return entry["name"], entry["creator"], _LICENCES[kind.model.split("/")[0]]


def _entry(kind: Kind) -> tuple[zipfile.ZipFile, dict[str, str]]:
    name, model = kind.model.split("/")
    library, entries = _library(name)
    return library, entries[model]


@cache
def _library(name: str) -> tuple[zipfile.ZipFile, dict[str, dict[str, str]]]:
    if not (path := LIBRARIES / f"{name}.sh3f").is_file():
        raise InputError(
            f"{path} is missing. Run `apt install sweethome3d-furniture`, "
            "or name the folder of its .sh3f files in SWEETHOME3D_FURNITURE."
        )
    library, entries = zipfile.ZipFile(path), dict[str, dict[str, str]]()
    text = library.read("PluginFurnitureCatalog.properties").decode("unicode_escape")
    for key, number, value in re.findall(r"^(\w+)#(\d+)=([^\r\n]*)", text, re.MULTILINE):
        entries.setdefault(number, {})[key] = value
    return library, {entry["id"].split("#")[-1]: entry for entry in entries.values()}


def _part(
    part: o3d.geometry.TriangleMesh, material: o3d.visualization.rendering.MaterialRecord, tint: Array, size_m: float
) -> Mesh:
    triangles = np.asarray(part.triangles).reshape(-1, 3)
    if not part.has_vertex_normals():
        part.compute_vertex_normals()
    corners, normals = np.asarray(part.vertices)[triangles], np.asarray(part.vertex_normals)[triangles]
    if material.albedo_img is None or not part.has_triangle_uvs():
        return Mesh.plain(corners, normals, 255 * tint * material.base_color[:3])
    picture = np.atleast_3d(np.asarray(material.albedo_img))
    picture = picture[..., :3] if picture.shape[2] >= 3 else picture[..., [0, 0, 0]]
    # A ray takes one sample of a texture, so detail finer than a pixel would sparkle.
    detail = int(np.clip(500 * size_m, 96, TEXTURE_PX))
    texture = cv2.resize(cv2.resize(picture, (detail,) * 2, interpolation=cv2.INTER_AREA), (TEXTURE_PX,) * 2)
    return Mesh.textured(corners, normals, np.asarray(part.triangle_uvs).reshape(-1, 3, 2), texture[::-1], 255 * tint)
