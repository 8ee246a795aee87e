"""What an RGB-D camera makes of a perfect picture."""

import cv2
import numpy as np

from benchmarks.home.renderer import Picture
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole

LENS = Pinhole(525.0, 525.0, 319.5, 239.5, 640, 480)
_EXPOSURE_S = 0.012
_RANGE_M = (0.3, 6.0)
_DISPARITY_STEP = 0.0028
"""A Kinect's step in inverse depth, per metre."""
_EDGE = np.ones((3, 3), np.uint8)


def colour_of(random: np.random.Generator, picture: Picture, turn_rate: float, brightness: float) -> Array:
    """Soft optics, the blur of the turn, and noise. Dim light lengthens the exposure and raises the noise."""
    smear = 1 + 2 * round(LENS.fx * abs(turn_rate) * _EXPOSURE_S / brightness / 2)
    colour = cv2.blur(cv2.GaussianBlur(picture.colour, (3, 3), 0.65), (smear, 1))
    return cv2.add(colour, _noise(random, colour.shape, 2) * np.float32(2.5 / brightness), dtype=cv2.CV_8U)


def depth_of(random: np.random.Generator, picture: Picture) -> Array:
    """Metres. Axial noise after Nguyen, Izadi and Lovell (2012); ragged edges, flying pixels, and holes."""
    shape, true = picture.depth.shape, np.minimum(picture.depth, np.float32(99))
    u, v = np.meshgrid(np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32))
    depth = cv2.remap(
        true,
        u + 0.7 * _noise(random, shape, 4),
        v + 0.7 * _noise(random, shape, 4),
        cv2.INTER_NEAREST,
        borderMode=cv2.BORDER_REPLICATE,
    )
    near, far, chance = cv2.erode(depth, _EDGE), cv2.dilate(depth, _EDGE), random.random(shape, np.float32)
    edge = far - near > 0.02 + 0.03 * near
    flying = edge & (chance < 0.15)
    depth[flying] = near[flying] + (far - near)[flying] * chance[flying] / 0.15
    patches = _noise(random, shape, 4)
    depth += patches * (0.0012 + 0.0019 * (depth - 0.4) ** 2)
    measured = (depth > _RANGE_M[0]) & (depth < _RANGE_M[1]) & ~(edge & (chance > 0.75))
    dark = cv2.cvtColor(picture.colour, cv2.COLOR_RGB2GRAY) < 22
    measured &= picture.incidence > 0.12 + 0.04 * patches + np.float32(0.3) * dark
    steps = np.rint(1 / (np.clip(depth, *_RANGE_M) * _DISPARITY_STEP))
    return measured / (steps * np.float32(_DISPARITY_STEP))


def _noise(random: np.random.Generator, shape: tuple[int, ...], grain: int) -> Array:
    """Gaussian noise that is alike over a few pixels."""
    coarse = random.standard_normal((shape[0] // grain, shape[1] // grain, *shape[2:]), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0])) * np.float32(1.4)
