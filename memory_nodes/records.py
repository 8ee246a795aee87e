"""The plain data that all layers share. Times are int64 nanoseconds and lengths are metres."""

from dataclasses import dataclass

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole

SECOND = 1_000_000_000


@dataclass(frozen=True, eq=False)
class Frame:
    """One posed, rectified RGB-D image, with depth registered to colour."""

    stamp: int
    colour: Array
    """(height, width, 3) uint8, RGB."""
    depth: Array
    """(height, width) float32, metres along the optical axis. 0 is no measurement; +inf is no return."""
    intrinsics: Pinhole
    world_from_camera: Array
    """4x4 float64. The camera frame is optical: x right, y down, z forward."""
    camera: str = "camera"
