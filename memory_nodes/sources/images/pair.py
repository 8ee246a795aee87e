"""One colour picture and its depth, as two files."""

from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.sources.images.files import decode_colour_file, decode_file, to_metres
from memory_nodes.sources.images.rig import implausibility

Intrinsics = tuple[float, float, float, float]


def decode_pair(
    colour: bytes, depth: bytes, intrinsics: Intrinsics, scale: float | None
) -> tuple[Array, Array, Pinhole]:
    """RGB, depth in metres, and the camera."""
    rgb, stored = decode_colour_file(np.frombuffer(colour, np.uint8)), decode_file(np.frombuffer(depth, np.uint8))
    lens = Pinhole(*intrinsics, rgb.shape[1], rgb.shape[0])
    if problem := implausibility(lens):
        raise InputError(f"The intrinsics do not fit a picture of {lens.width}x{lens.height} pixels: {problem}.")
    return rgb, to_metres(stored, scale), lens


def read_pair(colour: Path, depth: Path, intrinsics: Intrinsics, scale: float | None) -> tuple[Array, Array, Pinhole]:
    """The same from paths."""
    try:
        return decode_pair(colour.read_bytes(), depth.read_bytes(), intrinsics, scale)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
