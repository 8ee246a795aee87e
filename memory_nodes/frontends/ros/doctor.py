"""Examining the running system."""

import os
import time

import rclpy
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from memory_nodes.frontends.ros.intake import Intake
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.doctor import Census, Diagnosis
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.recording import Capture, decoded
from memory_nodes.sources.ros.feed import Feed
from memory_nodes.sources.ros.listening import TOPIC_SETTINGS, as_live_advice

_LEAST_SECONDS = 4.0


def listen(settings: SourceSettings, seconds: float) -> Diagnosis:
    """Subscribe as the memory node would, and write nothing."""
    diagnosis, census, advice = Diagnosis(), Census(), dict[str, str]()

    def count(item: Capture | FrameError) -> None:
        for result in decoded([item]):
            if isinstance(result, FrameError):
                diagnosis.dropped[result.reason] += 1
                advice[result.reason] = as_live_advice(str(result))
            else:
                diagnosis.usable += 1

    named = {name: "/" + topic.lstrip("/") for name in TOPIC_SETTINGS if (topic := getattr(settings, name))}
    settings = settings.model_copy(update=named)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = Node(f"_spatial_memory_doctor_{os.getpid()}")
        intake = Intake(node, feed := Feed(settings, lambda *_: None, count), settings)
        intake.on_message = census.count
        with intake.running():
            time.sleep(max(seconds, _LEAST_SECONDS))
        census.survey = feed.survey
        for topic in (topic for camera in feed.cameras for topic in (camera.topics.colour, camera.topics.depth)):
            offers = (info.qos_profile.reliability for info in node.get_publishers_info_by_topic(topic))
            if ReliabilityPolicy.BEST_EFFORT in offers:
                diagnosis.warnings.append(
                    f"{topic} is best effort, which loses large images. If its rate is low, make it reliable, "
                    "or start its driver with the profile config/fastdds.xml."
                )
    finally:
        rclpy.try_shutdown()
    diagnosis.chosen = [line for camera in feed.cameras for line in camera.description()]
    diagnosis.warnings += feed.warnings
    if feed.problem or not feed.cameras:
        diagnosis.problems.append(feed.problem or "Topics were still being found. Give more --seconds.")
    return diagnosis.conclude(census, advice)
