"""Folders whose frames are numbered files with no stamps."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.poses import nearest_rigid
from memory_nodes.records import SECOND
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.drops import FrameError, attempt
from memory_nodes.sources.folders.calibration import Calibration, Size
from memory_nodes.sources.folders.layout import Layout, Shot
from memory_nodes.sources.folders.text import read_numbers, read_rows

START, START_TEXT = 1_577_836_800 * SECOND, "2020-01-01T00:00:00Z"
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".bmp", ".webp")

Number = tuple[int, ...]
"""The numbers in a file's path, which order the frames and tie their files together."""


@dataclass(frozen=True)
class Numbered:
    """A folder's files, as glob patterns. `poses` is one file with a line a frame, or a pattern with a file a frame."""

    name: str
    colour: str
    depth: str
    poses: str
    rate_hz: float
    depth_scale: float
    calibration: Callable[[Size, Size], Calibration]

    def layout(self, folder: Path, settings: SourceSettings) -> Layout:
        """List the frames."""
        colours, depths = (_find(folder, pattern, IMAGE_SUFFIXES) for pattern in (self.colour, self.depth))
        numbers = sorted({*colours, *depths})
        read_pose = (_pose_files if "*" in self.poses else _pose_lines)(folder, self.poses, numbers)
        rate = settings.rate_hz or self.rate_hz
        if START + len(numbers) * SECOND / rate >= 2**63:
            raise InputError(f"--rate-hz {rate:g} is too low for {len(numbers)} frames.")

        def shot(index: int) -> Shot:
            number = numbers[index]
            if number not in colours or number not in depths:
                lone = colours.get(number) or depths[number]
                raise FrameError("missing image", f"{lone} needs both a colour and a depth image of its number.")
            matrix = read_pose(index)
            pose = nearest_rigid(matrix.reshape(4, 4)) if matrix.size == 16 else None
            if pose is None:
                raise FrameError("invalid pose", f"{self.poses} must hold row-major 4x4 world-from-camera matrices.")
            return Shot(START + round(index * SECOND / rate), folder / colours[number], folder / depths[number], pose)

        timing = f"none recorded, so from {START_TEXT} at {rate:g} Hz"
        indices = range(len(numbers))
        return Layout(
            self.name, timing, len(numbers), self.depth_scale, lambda: attempt(shot, indices), self.calibration
        )


def _find(folder: Path, pattern: str, suffixes: Iterable[str]) -> dict[Number, str]:
    files: dict[Number, str] = {}
    for path in sorted(folder.glob(pattern)):
        name = str(path.relative_to(folder))
        number = tuple(map(int, re.findall(r"\d+", name)))
        if path.suffix.lower() in suffixes and number and not path.name.startswith("."):
            if number in files:
                raise InputError(f"{files[number]} and {name} in {folder} have the same frame number. Remove one.")
            files[number] = name
    if not files:
        raise InputError(f"{folder} has no numbered files that match {pattern}. It needs colour, depth and poses.")
    return files


def _pose_files(folder: Path, pattern: str, numbers: list[Number]) -> Callable[[int], Array]:
    files = _find(folder, pattern, [".txt"])

    def read(index: int) -> Array:
        if numbers[index] not in files:
            raise FrameError("missing pose", f"Each frame needs a file of its number that matches {pattern}.")
        try:
            return read_numbers(folder / files[numbers[index]])
        except InputError as error:
            raise FrameError("invalid pose", str(error)) from None

    return read


def _pose_lines(folder: Path, name: str, numbers: list[Number]) -> Callable[[int], Array]:
    matrices = np.array([row.numbers("the 16 numbers of a 4x4 pose", 16) for row in read_rows(folder / name)])
    if len(matrices) != len(numbers):
        raise InputError(f"{folder / name} has {len(matrices)} poses for {len(numbers)} frames. It needs one for each.")
    return lambda index: matrices[index]
