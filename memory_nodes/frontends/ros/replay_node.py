"""Plays any recording that `build` reads as if it were a robot: rectified images, tf and /clock."""

import logging
import threading
import time
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from memory_nodes.building import open_all
from memory_nodes.errors import InputError
from memory_nodes.frontends.ros import standard
from memory_nodes.frontends.ros.parameters import Parameters
from memory_nodes.frontends.ros.running import log_through, program
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import SECOND, Frame
from memory_nodes.settings import ReplaySettings, SourceSettings
from memory_nodes.sources.gravity import find_up, level

log = logging.getLogger("memory_nodes")

_LONGEST_PAUSE_S = 2.0


class ReplayNode(Node):
    """Waits until something subscribes to its images and poses, so that the start is not lost."""

    def __init__(self) -> None:
        super().__init__("spatial_memory_replay", automatically_declare_parameters_from_overrides=True)
        log_through(self)
        settings = Parameters(self, SourceSettings, ReplaySettings).settings()
        self._source, self._path, self._speed = settings.source, settings.replay.recording, settings.replay.speed
        if not self._path:
            raise InputError("Give a bag or a folder as the parameter recording.")
        self._tf, self._time = self.create_publisher(TFMessage, "/tf", 100), self.create_publisher(Clock, "/clock", 1)
        self._cameras: dict[str, list[Any]] = {}

    def play(self, stop: threading.Event) -> None:
        """Publish all frames. Long pauses in the recording are cut short."""
        (recording,) = open_all([Path(str(self._path)).expanduser()], self._source)
        sample = recording.sample(24)
        upright, world = level(find_up(sample)), recording.world_frame or "map"
        publishers = [self._tf, *(p for camera in sorted({f.camera for f in sample}) for p in self._camera(camera))]
        log.info("Waiting for a subscriber.")
        while not all(publisher.get_subscription_count() for publisher in publishers) and not stop.wait(0.1):
            pass
        due, last = time.monotonic(), recording.start
        for frame in recording.frames():
            due, last = due + min(max(frame.stamp - last, 0) / SECOND / self._speed, _LONGEST_PAUSE_S), frame.stamp
            if stop.wait(max(due - time.monotonic(), 0)):
                return
            self._publish(frame, world, upright)
        log.info("The recording has ended.")
        stop.wait(_LONGEST_PAUSE_S)

    def _camera(self, name: str) -> list[Any]:
        if name not in self._cameras:
            prefix = f"camera{len(self._cameras) or ''}"
            topics = (CameraInfo, "camera_info"), (Image, "colour_rect"), (Image, "depth_rect")
            self._cameras[name] = [self.create_publisher(kind, f"{prefix}/{topic}", 15) for kind, topic in topics]
        return self._cameras[name]

    def _publish(self, frame: Frame, world: str, upright: Array) -> None:
        info, colour, depth = self._camera(frame.camera)
        name = frame.camera if "optical" in frame.camera else f"{frame.camera}_optical_frame"
        header = Header(stamp=standard.time(frame.stamp), frame_id=name)
        pose = standard.transform(Header(stamp=header.stamp, frame_id=world), name, upright @ frame.world_from_camera)
        self._time.publish(Clock(clock=header.stamp))
        self._tf.publish(TFMessage(transforms=[pose]))
        info.publish(standard.camera_info(header, frame.intrinsics))
        colour.publish(standard.image(header, frame.colour, "rgb8"))
        depth.publish(standard.image(header, frame.depth, "32FC1"))


def main() -> None:
    """Play once."""
    with program() as stop:
        ReplayNode().play(stop)
