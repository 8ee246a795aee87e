"""The cameras of a folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.sources.folders.text import read_numbers
from memory_nodes.sources.images.rig import implausibility, same_shape

FILE_NAMES = ("calibration.txt", "K.txt", "intrinsics.txt", "camera-intrinsics.txt")
REMEDY = "Give the colour camera's with --intrinsics FX,FY,CX,CY."

Size = tuple[int, int]
"""Width and height."""


@dataclass(frozen=True)
class Calibration:
    """Intrinsics as fx, fy, cx, cy, and where they are from. Depth with none of its own is registered to colour."""

    origin: str
    colour: Sequence[float]
    depth: Sequence[float] | None = None
    colour_from_depth: Array = field(default_factory=lambda: np.eye(4))
    warning: str | None = None

    def cameras(self, colour_size: Size, depth_size: Size) -> tuple[Pinhole, Pinhole]:
        """The colour camera and the depth camera, checked against the sizes of their images."""
        colour = self._camera(self.colour, colour_size)
        if self.depth is not None:
            return colour, self._camera(self.depth, depth_size)
        if not same_shape(colour_size, depth_size):
            raise InputError(
                "Colour images of {}x{} and depth images of {}x{} ".format(*colour_size, *depth_size)
                + "cannot show the same view. Register the depth to the colour camera first."
            )
        return colour, colour if depth_size == colour_size else colour.resized(*depth_size)

    def _camera(self, values: Sequence[float], size: Size) -> Pinhole:
        fx, fy, cx, cy = map(float, values)
        camera = Pinhole(fx, fy, cx, cy, *size)
        if problem := implausibility(camera):
            raise InputError(f"The intrinsics from {self.origin} cannot be right: {problem}. {REMEDY}")
        return camera


def read_intrinsics(path: Path) -> list[float]:
    """fx, fy, cx, cy from a file of those four numbers, or of a 3x3 or 4x4 camera matrix."""
    values = read_numbers(path)
    if values.size == 4:
        return list(values)
    if values.size in (9, 16):
        matrix = values.reshape(round(values.size**0.5), -1)
        if matrix[2, :3].tolist() == [0, 0, 1]:
            return [matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2]]
    raise InputError(f"{path} holds neither FX FY CX CY nor a row-major 3x3 or 4x4 camera matrix. {REMEDY}")


def find_calibration(folders: Iterable[Path]) -> Calibration | None:
    """The first calibration file in any of these folders."""
    for path in (folder / name for folder in folders for name in FILE_NAMES):
        if path.is_file():
            return Calibration(path.name, read_intrinsics(path))
    return None


def no_intrinsics(folder: Path, size: Size) -> InputError:
    """The error for a folder whose camera is not known."""
    return InputError(f"{folder} has no intrinsics for its {size[0]}x{size[1]} images. {REMEDY}")
