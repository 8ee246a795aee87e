"""Decodes PNG, JPEG and the other image file formats, and turns stored depth into metres."""

import io

import cv2
import numpy as np
from PIL import Image

from memory_nodes.geometry.arrays import Array
from memory_nodes.sources.drops import FrameError

SATURATED = 65535
UNREADABLE, TOO_LARGE = "unreadable image", "image too large"
MOST_PIXELS = 50_000_000


def decode_file(data: Array, flags: int = cv2.IMREAD_UNCHANGED) -> Array:
    """The pixels of an image file's bytes. Its size is read first, since a few kB can unpack to gigabytes."""
    try:
        with Image.open(io.BytesIO(data.data)) as header:
            if header.width * header.height > MOST_PIXELS:
                raise Image.DecompressionBombError
        image = cv2.imdecode(data, flags)
    except Image.DecompressionBombError:
        raise FrameError(TOO_LARGE, f"An image has more than {MOST_PIXELS:,} pixels. Record smaller ones.") from None
    except (cv2.error, OSError, ValueError):
        image = None
    if image is None:
        raise FrameError(UNREADABLE, "An image is damaged, or is not a PNG or JPEG.")
    return image


def decode_colour_file(data: Array) -> Array:
    """The RGB pixels of an image file's bytes, as the sensor saw them: an EXIF turn would part them from the depth."""
    image = decode_file(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)


def units_per_metre(stored: Array, given: float | None) -> float:
    """The given depth scale, or that of REP 118: millimetres for whole numbers and metres for floats."""
    return given or (1.0 if stored.dtype.kind == "f" else 1000.0)


def to_metres(stored: Array, scale: float | None) -> Array:
    """Depth as a Frame holds it: 0 where nothing was measured, and +inf where there was no return (REP 117)."""
    if stored.ndim != 2 or stored.dtype.itemsize == 1:
        raise FrameError(
            "depth is an 8-bit or colour picture",
            "The depth was saved as an 8-bit or colour picture, which destroys it. "
            "Save it as 16-bit PNG, or record the raw or the compressedDepth topic.",
        )
    with np.errstate(all="ignore"):
        metres = np.divide(stored, np.float32(units_per_metre(stored, scale)), dtype=np.float32, order="C")
    metres[stored == SATURATED if stored.dtype.kind == "u" else ~(stored > 0) | (stored == SATURATED)] = 0
    return metres
