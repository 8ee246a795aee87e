"""The layout of the TUM RGB-D benchmark: rgb.txt, depth.txt and groundtruth.txt, each with its own stamps."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memory_nodes.errors import InputError
from memory_nodes.geometry.transform_buffer import TransformBuffer, TransformError
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.drops import FrameError, attempt
from memory_nodes.sources.folders.calibration import Calibration, Size, find_calibration, no_intrinsics
from memory_nodes.sources.folders.layout import Layout, Shot
from memory_nodes.sources.folders.text import read_rows, read_text
from memory_nodes.sources.pairing import Pairer

FILES = ("rgb.txt", "depth.txt", "groundtruth.txt")
KINECT_SIZE = (640, 480)
DEFAULT = (525.0, 525.0, 319.5, 239.5)
# The benchmark's depth is registered already, so its lens distortion is not applied.
FREIBURG = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
}


def tum(folder: Path, settings: SourceSettings) -> Layout | None:
    """The folder's layout, if it is TUM's."""
    missing = [name for name in FILES if not (folder / name).is_file()]
    if "rgb.txt" in missing and "depth.txt" in missing:
        return None
    if missing:
        raise InputError(f"{folder} has no {missing[0]}. A TUM folder needs {', '.join(FILES)}.")
    colours, depths = _read_list(folder / "rgb.txt"), _read_list(folder / "depth.txt")
    trajectory = _read_trajectory(folder / "groundtruth.txt")
    images = sorted([(*entry, False) for entry in colours] + [(*entry, True) for entry in depths])

    def pairs() -> Iterator[tuple[int, str, str] | FrameError]:
        pairer: Pairer[str] = Pairer(settings.max_skew_s)
        for stamp, name, is_depth in images:
            pairer.add(stamp, name, is_depth)
            yield from pairer.pairs()
        yield from pairer.pairs(final=True)

    def shot(pair: tuple[int, str, str]) -> Shot:
        stamp, colour, depth = pair
        try:
            return Shot(stamp, folder / colour, folder / depth, trajectory.lookup("world", "camera", stamp))
        except TransformError as error:
            remedy = "groundtruth.txt must cover the images' stamps with lines of 'time tx ty tz qx qy qz qw'."
            raise FrameError(str(error), remedy) from None

    length = min(len(colours), len(depths))
    return Layout("TUM", "from depth.txt", length, 5000, lambda: attempt(shot, pairs()), partial(_calibration, folder))


def _read_list(path: Path) -> list[tuple[int, str]]:
    entries = [row.stamped("'time filename'") for row in read_rows(path)]
    if not entries:
        raise InputError(f"{path} lists no images.")
    return [(stamp, name.replace("\\", "/")) for stamp, name in entries]


def read_poses(path: Path) -> list[tuple[int, list[float]]]:
    """The stamps of a trajectory file, each with x, y, z, qx, qy, qz and qw."""
    expected = "'time tx ty tz qx qy qz qw'"
    poses = [(row.stamped(expected)[0], row.numbers(expected, 8)[1:]) for row in read_rows(path)]
    if not poses:
        raise InputError(f"{path} lists no poses.")
    return poses


def _read_trajectory(path: Path) -> TransformBuffer:
    trajectory = TransformBuffer()
    for stamp, pose in read_poses(path):
        trajectory.add("world", "camera", stamp, pose)
    return trajectory


def _calibration(folder: Path, size: Size, _: Size) -> Calibration:
    comments = [line for name in FILES for line in re.findall(r"#.*", read_text(folder / name))]
    named = re.search(r"(?<![a-z])fr(?:eiburg)?_?([123])(?!\d)", " ".join([folder.resolve().name, *comments]).lower())
    if named and size == KINECT_SIZE:
        return Calibration(f"the published Freiburg {named[1]} calibration", FREIBURG[named[1]])
    if found := find_calibration([folder]):
        return found
    if size != KINECT_SIZE:
        raise no_intrinsics(folder, size)
    warning = (
        f"{folder} has no intrinsics, so the TUM benchmark's default for a Kinect is used. Positions may be a few "
        "percent off; give the camera's own with --intrinsics FX,FY,CX,CY."
    )
    return Calibration("the TUM benchmark's default", DEFAULT, warning=warning)
