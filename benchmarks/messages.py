"""ROS messages as rosbags holds them, for writing bags without ROS."""

from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import SECOND

STORE = get_typestore(Stores.ROS2_HUMBLE)


def make(kind: str, *fields: Any) -> Any:
    """A message of a type such as "std_msgs/Header"."""
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(stamp: int, frame: str) -> Any:
    """A Header."""
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, SECOND)), frame)


def pose_values(matrix: Array) -> list[float]:
    """x, y, z, qx, qy, qz, qw."""
    return [*map(float, matrix[:3, 3]), *map(float, Rotation.from_matrix(matrix[:3, :3]).as_quat())]


def compressed(head: Any, description: str, data: Any) -> Any:
    """A CompressedImage."""
    return make("sensor_msgs/CompressedImage", head, description, np.frombuffer(bytes(data), np.uint8))


def camera_info(
    head: Any,
    camera: Pinhole,
    model: str = "plumb_bob",
    d: tuple[float, ...] = (0,) * 5,
    rectified: Pinhole | None = None,
    r: Array | None = None,
    binning: int = 0,
    roi: tuple[int, ...] = (0, 0, 0, 0),
) -> Any:
    """A CameraInfo. `roi` is x, y, height, width."""
    p = np.column_stack([(rectified or camera).matrix, np.zeros(3)])
    matrices = [np.array(d, float), camera.matrix.ravel(), (np.eye(3) if r is None else r).ravel(), p.ravel()]
    region = make("sensor_msgs/RegionOfInterest", *roi, False)
    return make("sensor_msgs/CameraInfo", head, camera.height, camera.width, model, *matrices, binning, binning, region)


def tf(stamp: int, *links: tuple[str, str, Array]) -> Any:
    """A TFMessage of (parent, child, parent_from_child) links."""
    transforms = []
    for parent, child, matrix in links:
        values = pose_values(matrix)
        parts = make("geometry_msgs/Vector3", *values[:3]), make("geometry_msgs/Quaternion", *values[3:])
        transform = make("geometry_msgs/Transform", *parts)
        transforms.append(make("geometry_msgs/TransformStamped", header(stamp, parent), child, transform))
    return make("tf2_msgs/TFMessage", transforms)
