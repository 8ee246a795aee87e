"""Corrected poses from a SLAM system, as nav_msgs/Path."""

import logging
import time
from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from nav_msgs.msg import Path
from rclpy.qos import QoSProfile

from memory_nodes.errors import InputError
from memory_nodes.frontends.ros.parameters import resolve
from memory_nodes.live.paths import Dating, Follower
from memory_nodes.sources.ros.messages import frame_of, stamp_of, values_of
from memory_nodes.sources.ros.parsing import parse

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode

log = logging.getLogger("memory_nodes")

_REST = 20
"""Times as long as a path took to read, which keeps a long one to 5% of a core."""
_AFTER_REFUSAL_S = 5.0


class Paths:
    """Only the newest message is kept. Call `follow` from one thread, a few times a second."""

    def __init__(self, node: "MemoryNode", topic: str) -> None:
        self._node, self._memory, self._topic = node, node.memory, resolve(node, topic)
        self._newest, self._dating, self._follower = deque[bytes](maxlen=1), Dating(), Follower(node.memory.memory())
        self._due, self._problem = 0.0, ""
        self._subscription = node.create_subscription(
            Path, self._topic, lambda data: self._newest.append(data), QoSProfile(depth=1), raw=True
        )

    def close(self) -> None:
        """Drop the subscription."""
        self._node.destroy_subscription(self._subscription)

    def follow(self) -> None:
        """Take in the newest path. What is wrong with one is said once."""
        if self._newest and self._memory.world_frame and time.monotonic() >= self._due:
            try:
                self._take(self._newest.pop())
                self._problem = ""
            except InputError as error:
                cause = "".join(c for c in str(error) if not c.isdigit())
                if cause != self._problem:
                    log.warning("The path on %s is not used. %s", self._topic, error)
                self._problem, self._due = cause, max(self._due, time.monotonic() + _AFTER_REFUSAL_S)

    def _take(self, data: bytes) -> None:
        began, world = time.thread_time(), self._memory.world_frame
        if (message := parse(data, "nav_msgs/msg/Path")) is None or not message.poses:
            return
        if frame_of(message) != world:
            raise InputError(f"It is in the frame {frame_of(message)!r}, and the memory in {world!r}.")
        stamps = np.array([stamp_of(pose) for pose in message.poses])
        rows = np.array([values_of(pose.pose.position, pose.pose.orientation) for pose in message.poses])
        self._due = time.monotonic() + _REST * (time.thread_time() - began)
        self._follower.take(self._dating.path(stamp_of(message), stamps, rows), self._memory.status.clock_offset)
