"""Plain values as ROS's standard messages, and back."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import OccupancyGrid
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField, RegionOfInterest
from std_msgs.msg import Header

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.mapping.grid import Grid
from memory_nodes.records import SECOND

_LAST_SECOND = 2**31 - 1


def time(stamp: int) -> Time:
    """ROS cannot say a time after January 2038, so that stands for any later one."""
    return Time(sec=min(stamp // SECOND, _LAST_SECOND), nanosec=stamp % SECOND)


def stamp_or_none(message: Time) -> int | None:
    """Nanoseconds; None for 0."""
    return int(message.sec * SECOND + message.nanosec) or None


def point(xyz: Sequence[float] | Array, kind: Any = Point) -> Any:
    """A Point, or another message with x, y and z."""
    return kind(x=float(xyz[0]), y=float(xyz[1]), z=float(xyz[2]))


def pose(header: Header, matrix: Array) -> PoseStamped:
    """From a 4x4 transform."""
    x, y, z, w = Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()
    orientation = Quaternion(x=x, y=y, z=z, w=w)
    return PoseStamped(header=header, pose=Pose(position=point(matrix[:3, 3]), orientation=orientation))


def level_pose(header: Header, xyz: Sequence[float] | Array, yaw: float) -> PoseStamped:
    """Turned about z alone."""
    orientation = Quaternion(z=float(np.sin(yaw / 2)), w=float(np.cos(yaw / 2)))
    return PoseStamped(header=header, pose=Pose(position=point(xyz), orientation=orientation))


def transform(header: Header, child: str, matrix: Array) -> TransformStamped:
    """From parent_from_child."""
    message = TransformStamped(header=header, child_frame_id=child)
    message.transform.translation = point(matrix[:3, 3], Vector3)
    message.transform.rotation = pose(header, matrix).pose.orientation
    return message


def region(box: Sequence[int]) -> RegionOfInterest:
    """From left, top, right and bottom."""
    return RegionOfInterest(x_offset=box[0], y_offset=box[1], width=box[2] - box[0], height=box[3] - box[1])


def camera_info(header: Header, lens: Pinhole) -> CameraInfo:
    """Of a rectified image."""
    k, p = lens.matrix.ravel(), np.pad(lens.matrix, ((0, 0), (0, 1))).ravel()
    size = {"width": lens.width, "height": lens.height}
    return CameraInfo(header=header, distortion_model="plumb_bob", d=[0.0] * 5, k=k, r=np.eye(3).ravel(), p=p, **size)


def image(header: Header, pixels: Array, encoding: str) -> Image:
    """An array's bytes as they are."""
    height, width = pixels.shape[:2]
    data = array("B", pixels.tobytes())
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


def cloud(header: Header, points: Array, colours: Array) -> PointCloud2:
    """With colour packed as RViz and PCL read it."""
    packed = np.zeros(len(points), [("xyz", "<f4", 3), ("bgr", "u1", 3), ("spare", "u1")])
    packed["xyz"], packed["bgr"] = points, colours[:, ::-1]
    names = enumerate(("x", "y", "z", "rgb"))
    fields = [PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1) for i, name in names]
    layout = {"height": 1, "width": len(points), "point_step": 16, "row_step": 16 * len(points)}
    return PointCloud2(header=header, fields=fields, is_dense=True, data=array("B", packed.tobytes()), **layout)


def occupancy(header: Header, grid: Grid) -> OccupancyGrid:
    """Row-major from the cell with the lowest x and y."""
    message = OccupancyGrid(header=header, data=array("b", grid.cells.tobytes()))
    message.info.map_load_time, message.info.resolution = header.stamp, grid.resolution_m
    message.info.height, message.info.width = grid.cells.shape
    message.info.origin = level_pose(header, (*grid.origin, 0), 0).pose
    return message
