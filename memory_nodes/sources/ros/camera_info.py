"""Reads sensor_msgs/CameraInfo."""

import numpy as np

from memory_nodes.geometry.camera import Pinhole
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.images.lens import UNTURNED, Lens
from memory_nodes.sources.images.rig import implausibility
from memory_nodes.sources.ros.messages import Message

FISHEYE_MODELS = ("equidistant", "fisheye")
POLYNOMIAL_MODELS = ("plumb_bob", "rational_polynomial", "radtan", "")


def read_lens(topic: str, info: Message, rectified: bool) -> Lens:
    """The lens of the images that a CameraInfo describes, after its region of interest and binning."""
    k, d, r, p = ([float(v) for v in getattr(info, name if hasattr(info, name) else name.upper())] for name in "kdrp")
    raw = Pinhole(k[0], k[4], k[2], k[5], info.width, info.height)
    ideal = Pinhole(p[0], p[5], p[2], p[6], info.width, info.height) if p[0] else raw
    fisheye = info.distortion_model in FISHEYE_MODELS
    rotation = tuple(r) if any(r) else UNTURNED
    if not np.isfinite([*k, *d, *r, *p]).all():
        raise _bad(topic, "it holds numbers that are not finite")
    if problem := implausibility(ideal if rectified else raw):
        raise _bad(topic, problem if k[0] else "K[0] is 0, so the camera is not calibrated")
    if rectified or not (fisheye or any(d) or rotation != UNTURNED):
        return Lens(_cropped(ideal if rectified else raw, info))
    if any(d) and not fisheye and info.distortion_model not in POLYNOMIAL_MODELS:
        raise _bad(topic, f"the distortion model {info.distortion_model!r} is not supported")
    if abs(np.linalg.det(np.reshape(rotation, (3, 3))) - 1) > 0.01:
        raise _bad(topic, "R is not a rotation")
    coefficients = (*d, *[0.0] * 14)[: 4 if fisheye else 14]
    # Calibrators sometimes leave a wide lens with a P that shows next to nothing.
    ideal = raw if implausibility(ideal) else ideal
    return Lens(_cropped(ideal, info), _cropped(raw, info), coefficients, fisheye, rotation)


def _cropped(camera: Pinhole, info: Message) -> Pinhole:
    """The same arithmetic as image_geometry's."""
    x, y, roi = info.binning_x or 1, info.binning_y or 1, info.roi
    width, height = (roi.width or camera.width) // x, (roi.height or camera.height) // y
    cx, cy = (camera.cx - roi.x_offset) / x, (camera.cy - roi.y_offset) / y
    return Pinhole(camera.fx / x, camera.fy / y, cx, cy, width, height)


def _bad(topic: str, problem: str) -> FrameError:
    return FrameError(
        "bad CameraInfo",
        f"The CameraInfo on {topic} cannot be used: {problem}. Calibrate the camera, or choose another topic with "
        "--colour-info-topic or --depth-info-topic.",
    )
