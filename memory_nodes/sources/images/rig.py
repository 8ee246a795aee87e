"""Brings a colour and a depth image into one pinhole camera."""

import math

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole

FAR_LARGER = 1.5
SAME_VIEW_PX = 1.0


def implausibility(camera: Pinhole) -> str | None:
    """Why intrinsics cannot be those of a whole image of their size, if they cannot."""
    size = max(camera.width, camera.height)
    if not all(0.1 * size < focal < 20 * size for focal in (camera.fx, camera.fy)):
        return f"focal lengths of {camera.fx:g} and {camera.fy:g} pixels do not fit {camera.width}x{camera.height}"
    if not (0.28 * camera.width < camera.cx < 0.72 * camera.width) or not (
        0.28 * camera.height < camera.cy < 0.72 * camera.height
    ):
        return f"the centre ({camera.cx:g}, {camera.cy:g}) is far from the middle of {camera.width}x{camera.height}"
    return None


def same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether two sizes, as width and height, could be one image at two scales."""
    return math.isclose(first[0] * second[1], first[1] * second[0], rel_tol=0.02)


def register(
    colour: Array, colour_camera: Pinhole, depth: Array, depth_camera: Pinhole, colour_from_depth: Array
) -> tuple[Array, Array, Pinhole]:
    """Rectified colour and depth as the colour camera sees them, at one size, and the intrinsics of both."""
    if np.abs(colour_from_depth - np.eye(4)).max() < 1e-4 and _same_view(colour_camera, depth_camera):
        return _resized(colour, depth_camera), depth, depth_camera
    from memory_nodes.sources.images.reprojection import reproject

    camera = colour_camera
    if camera.width >= FAR_LARGER * depth_camera.width:
        height = round(camera.height * depth_camera.width / camera.width)
        size = depth_camera.width, depth_camera.height
        camera = camera.resized(size[0], size[1] if same_shape(size, (camera.width, camera.height)) else max(1, height))
    moved = reproject(depth, depth_camera.vector, colour_from_depth, camera.vector, camera.width, camera.height)
    return _resized(colour, camera), moved, camera


def _same_view(colour: Pinhole, depth: Pinhole) -> bool:
    corners = depth.lift(np.array([0, depth.width]), np.array([0, depth.height]), np.ones(2))
    seen = colour.resized(depth.width, depth.height).project(corners)
    return bool(np.abs(np.subtract(seen, depth.project(corners))).max() <= SAME_VIEW_PX)


def _resized(colour: Array, camera: Pinhole) -> Array:
    # Halving by area and then a linear step is as smooth as one step by area, and several times as fast.
    while colour.shape[1] >= 2 * camera.width and colour.shape[0] % 2 == colour.shape[1] % 2 == 0:
        colour = cv2.resize(colour, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if colour.shape[:2] == (camera.height, camera.width):
        return colour
    return cv2.resize(colour, (camera.width, camera.height), interpolation=cv2.INTER_LINEAR)
