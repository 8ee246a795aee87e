"""The data sets whose frames are numbered: where each keeps its files, and what its camera is."""

from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from memory_nodes.errors import InputError
from memory_nodes.geometry.poses import to_matrix
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.folders.calibration import Calibration, Size, find_calibration, no_intrinsics, read_intrinsics
from memory_nodes.sources.folders.layout import Layout
from memory_nodes.sources.folders.numbered import Numbered
from memory_nodes.sources.folders.text import read_text

# 7-Scenes is not registered, and its poses are the depth camera's. The offset is the LIRIS Kinect calibration,
# which SimpleRecon and kapture register it with.
SEVEN_SCENES = Calibration(
    "the 7-Scenes Kinect, with depth registered to colour",
    colour=(525, 525, 320, 240),
    depth=(585, 585, 320, 240),
    colour_from_depth=to_matrix((-0.025559, 0.000101, 0.002032, 0.004081, -0.003947, -0.001354, 0.999983)),
)


class _ReplicaCamera(BaseModel):
    w: int = 1200
    h: int = 680
    fx: float = 600.0
    fy: float = 600.0
    cx: float = 599.5
    cy: float = 339.5
    scale: PositiveFloat = 6553.5


class _ReplicaFile(BaseModel):
    camera: _ReplicaCamera


def hololens(folder: Path, settings: SourceSettings) -> Layout | None:
    """The layout of DeepVideoMVS and its HoloLens recordings: images/, depth/, poses.txt and K.txt."""
    if not (folder / "images").is_dir():
        return None

    def calibration(size: Size, _: Size) -> Calibration:
        return _from_file([folder], size, {})

    return Numbered("HoloLens", "images/*", "depth/*", "poses.txt", 5, 1000, calibration).layout(folder, settings)


def seven_scenes(folder: Path, settings: SourceSettings) -> Layout | None:
    """The layout of 7-Scenes and 3DMatch: one sequence, or a scene whose sequences share a world frame."""
    stem = next((stem for stem in ("frame-*", "seq-*/frame-*") if any(folder.glob(f"{stem}.color.*"))), None)
    if stem is None:
        return None

    def calibration(size: Size, _: Size) -> Calibration:
        return _from_file([folder, folder.resolve().parent], size, {(640, 480): SEVEN_SCENES})

    files = Numbered("7-Scenes", f"{stem}.color.*", f"{stem}.depth.png", f"{stem}.pose.txt", 30, 1000, calibration)
    return files.layout(folder, settings)


def replica(folder: Path, settings: SourceSettings) -> Layout | None:
    """Replica as iMAP and NICE-SLAM rendered it: results/ and traj.txt, with cam_params.json beside the scenes."""
    if not any(folder.glob("results/frame*")):
        return None
    paths = [path for place in (folder, folder.resolve().parent) if (path := place / "cam_params.json").is_file()]
    try:
        camera = _ReplicaFile.model_validate_json(read_text(paths[0])).camera if paths else _ReplicaCamera()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{paths[0]} is not a Replica camera file: {first['msg']} {list(first['loc'])}.") from None
    known = Calibration(paths[0].name if paths else "Replica's camera", (camera.fx, camera.fy, camera.cx, camera.cy))

    def calibration(size: Size, _: Size) -> Calibration:
        return _from_file([folder], size, {(camera.w, camera.h): known})

    files = Numbered("Replica", "results/frame*", "results/depth*", "traj.txt", 30, camera.scale, calibration)
    return files.layout(folder, settings)


def scannet(folder: Path, settings: SourceSettings) -> Layout | None:
    """ScanNet as its SensReader exports it: color/, depth/, pose/ and intrinsic/."""
    if not (folder / "color").is_dir():
        return None

    def calibration(colour_size: Size, depth_size: Size) -> Calibration:
        colour, depth = (folder / "intrinsic" / f"intrinsic_{name}.txt" for name in ("color", "depth"))
        # Colour that was shrunk on export keeps the intrinsics file of its full size.
        if depth.is_file() and colour_size == depth_size:
            return Calibration(depth.name, read_intrinsics(depth))
        if colour.is_file():
            return Calibration(
                colour.name, read_intrinsics(colour), read_intrinsics(depth) if depth.is_file() else None
            )
        return _from_file([folder], colour_size, {})

    return Numbered("ScanNet", "color/*", "depth/*", "pose/*", 30, 1000, calibration).layout(folder, settings)


def _from_file(folders: list[Path], size: Size, known: dict[Size, Calibration]) -> Calibration:
    if calibration := find_calibration(folders) or known.get(size):
        return calibration
    raise no_intrinsics(folders[0], size)
