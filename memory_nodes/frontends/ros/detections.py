"""Boxes from the user's own detector, as vision_msgs/Detection2DArray."""

from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data

from memory_nodes.errors import InputError
from memory_nodes.frontends.ros.intake import Intake
from memory_nodes.live.memory import LiveMemory
from memory_nodes.records import Detection
from memory_nodes.sources.ros.messages import frame_of, stamp_of

TOPIC = "detections"
_OUTLINE = np.array([(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)]) / 2


def subscribe(intake: Intake, topic: str, memory: LiveMemory, robot: str) -> None:
    """Boxes are in the pixels of a colour topic that the memory uses, and carry that image's header."""
    try:
        from vision_msgs.msg import Detection2DArray
    except ImportError:
        raise InputError("Your own detections need the ROS package vision_msgs. Install it.") from None

    def receive(message: Any) -> None:
        cameras, first = intake.feed.cameras, intake.feed.survey.first
        own = [c for c in cameras if len(cameras) == 1 or frame_of(first[c.topics.colour]) == frame_of(message)]
        for camera in own[:1]:
            boxes = (
                (max(d.results, key=lambda r: r.hypothesis.score, default=None), _pixels(d)) for d in message.detections
            )
            found = [
                Detection(*_name(best), camera.rays(pixels, first))
                for best, pixels in boxes
                if np.isfinite(pixels).all()
            ]
            memory.detected(robot, camera.name, stamp_of(message), found)

    intake.node.create_subscription(Detection2DArray, topic, receive, qos_profile_sensor_data)


def _name(result: Any) -> tuple[str, float]:
    """A box without a score counts as a fair one, and a score in per cent as a sure one."""
    label, score = (result.hypothesis.class_id, result.hypothesis.score) if result else ("", 0)
    return label, min(score, 1.0) if score > 0 else 0.5


def _pixels(detection: Any) -> Any:
    box = detection.bbox
    cosine, sine = np.cos(box.center.theta), np.sin(box.center.theta)
    centre = box.center.position.x, box.center.position.y
    return _OUTLINE * (box.size_x, box.size_y) @ np.array([[cosine, sine], [-sine, cosine]]) + centre
