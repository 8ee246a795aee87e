"""From bytes to messages. Definitions come from rosbags: Humble records none, and the standard ones do not change."""

import struct
from functools import cache

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from memory_nodes.sources.ros.messages import TRANSFORMS, Message


def parse(data: bytes | memoryview, kind: str, ros1: bool = False) -> Message | None:
    """The message, or None if it is damaged. Its pixels are not copied."""
    store = _typestore(ros1)
    try:
        return (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(memoryview(data), kind)
    except (SerdeError, struct.error, ValueError, IndexError, AssertionError):
        return None


@cache
def _typestore(ros1: bool) -> Typestore:
    if not ros1:
        return get_typestore(Stores.ROS2_HUMBLE)
    store = get_typestore(Stores.ROS1_NOETIC)
    for name in TRANSFORMS:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return store
