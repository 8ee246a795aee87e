"""Fitting a picture to a network's input."""

import numpy as np
from PIL import Image

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array


def checked(rgb: Array) -> Array:
    """The picture itself, if it is one."""
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise InputError(f"A picture must be a non-empty (H, W, 3) uint8 array, not {rgb.shape} {rgb.dtype}.")
    return rgb


def stretched(rgb: Array, width: int, height: int) -> Array:
    """With the antialiased bicubic filter of the networks' own processors."""
    return np.array(Image.fromarray(checked(rgb)).resize((width, height), Image.Resampling.BICUBIC))
