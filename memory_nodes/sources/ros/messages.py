"""The fields of ROS messages, read alike from ROS 1, ROS 2 and bags."""

from typing import Any, TypeAlias

from memory_nodes.records import SECOND

Message: TypeAlias = Any

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
POSES = ("nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped")
USED = (*IMAGES, CAMERA_INFO, *TRANSFORMS, *POSES)

Transform = tuple[str, str, int | None, tuple[float, ...]]
"""Parent, child, stamp (None if static) and pose, as a TransformBuffer takes them."""


def stamp_of(message: Message) -> int:
    """The header's stamp in nanoseconds."""
    return int(message.header.stamp.sec) * SECOND + int(message.header.stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """A tf frame's name. As in tf2, a leading slash means nothing."""
    return frame_id.lstrip("/")


def frame_of(message: Message) -> str:
    """The header's frame."""
    return frame_name(message.header.frame_id)


def is_static(topic: str) -> bool:
    """Whether a tf topic's transforms hold for all time."""
    return topic.endswith("tf_static")


def transforms_of(topic: str, message: Message) -> list[Transform]:
    """The transforms in a tf message. A pose message gives one, to a frame that is named after its topic."""
    if not hasattr(message, "transforms"):
        pose = getattr(message.pose, "pose", message.pose)
        values = values_of(pose.position, pose.orientation)
        return [(frame_of(message) or "world", pose_frame(topic), stamp_of(message), values)]
    return [
        (
            frame_of(each),
            frame_name(each.child_frame_id),
            None if is_static(topic) else stamp_of(each),
            values_of(each.transform.translation, each.transform.rotation),
        )
        for each in message.transforms
    ]


def pose_frame(topic: str) -> str:
    """The frame that stands for a pose topic. Its leading slash keeps it apart from every tf frame."""
    return "/" + topic.lstrip("/")


def values_of(position: Message, rotation: Message) -> tuple[float, ...]:
    """A pose as x, y, z, qx, qy, qz and qw."""
    return position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w
