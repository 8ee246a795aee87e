"""Keyframes with a thing marked in them."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array


def outlined(picture: Array, box: tuple[int, ...]) -> Array:
    """A copy of an RGB picture with a box drawn on it, unless that is empty."""
    import cv2

    canvas = picture.copy()
    for colour, width in (((0, 0, 0), 4), ((255, 255, 0), 2)) if box else ():
        cv2.rectangle(canvas, (box[0] - 2, box[1] - 2), (box[2] + 1, box[3] + 1), colour, width)
    return canvas


def picture_format(suffix: str) -> str:
    """A file name's ending, if pictures can be written to it."""
    if suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"A picture's name must end in .png or .jpg, not {suffix!r}.")
    return suffix


def encoded(picture: Array, suffix: str) -> bytes:
    """An RGB picture as a `.png` or `.jpg` file's content."""
    import cv2

    return bytes(cv2.imencode(picture_format(suffix), picture[..., ::-1])[1])


def read_picture(file: Path | BinaryIO, name: object) -> Array:
    """A user's picture as upright RGB."""
    from PIL import Image, ImageOps

    try:
        with Image.open(file) as image:
            return np.array((ImageOps.exif_transpose(image) or image).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the picture {name}: {getattr(error, 'strerror', None) or error}.") from error
