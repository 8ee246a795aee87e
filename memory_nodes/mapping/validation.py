"""Refusing frames that the kernels cannot take."""

from dataclasses import replace

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import LATEST_STAMP, Frame

_SIDES_PX = (16, 8192)
_WIDEST_SLOPE = 6
"""The tangent of the largest angle off the optical axis: about 80 degrees."""
_LONGEST_FOCAL_PX = 1e6
_FARTHEST_M = 2e7
"""Beyond all UTM coordinates, and within 32 bits of the smallest voxels."""


def checked(frame: Frame) -> Frame:
    """The frame with arrays in the layout that the kernels are compiled for, or an error that says what is wrong."""
    lens, colour, depth = frame.intrinsics, np.asarray(frame.colour), np.asarray(frame.depth)
    pose = np.asarray(frame.world_from_camera, np.float64)
    if not isinstance(frame.stamp, int | np.integer) or not 0 <= frame.stamp <= LATEST_STAMP:
        raise InputError(f"A frame's stamp must be whole nanoseconds between 1970 and 2200, not {frame.stamp!r}.")
    if colour.shape != (lens.height, lens.width, 3) or depth.shape != (lens.height, lens.width):
        raise InputError(
            f"The intrinsics are for {lens.width}x{lens.height} pixels, but colour has the shape {colour.shape} "
            f"and depth {depth.shape}."
        )
    if not _SIDES_PX[0] <= min(depth.shape) <= max(depth.shape) <= _SIDES_PX[1]:
        raise InputError(f"A frame's sides must be {_SIDES_PX[0]} to {_SIDES_PX[1]} pixels, not {depth.shape}.")
    if colour.dtype != np.uint8 or depth.dtype.kind != "f":
        raise InputError(f"Colour must be uint8 and depth floating-point metres, not {colour.dtype} and {depth.dtype}.")
    reaches = (max(lens.cx, lens.width - lens.cx) / _WIDEST_SLOPE, max(lens.cy, lens.height - lens.cy) / _WIDEST_SLOPE)
    if not ((np.abs(lens.vector) < _LONGEST_FOCAL_PX).all() and lens.fx > reaches[0] and lens.fy > reaches[1]):
        raise InputError(f"{lens} is no pinhole camera. Give focal lengths and centre in pixels.")
    if pose.shape != (4, 4) or not np.abs(pose).max() < _FARTHEST_M or not _is_rigid(pose):
        raise InputError("A frame's pose must be a 4x4 matrix of a rotation and a translation within 20,000 km.")
    return replace(
        frame,
        stamp=int(frame.stamp),
        colour=np.require(colour, requirements=["C", "W"]),
        depth=np.require(depth, np.float32, requirements=["C", "W"]),
        world_from_camera=pose,
    )


def _is_rigid(pose: Array) -> bool:
    turn = pose[:3, :3]
    errors = np.abs(turn @ turn.T - np.eye(3)).max(), np.abs(pose[3] - (0, 0, 0, 1)).max()
    return bool(max(errors) < 2e-3 and np.linalg.det(turn) > 0)
