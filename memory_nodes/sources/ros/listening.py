"""Which of a running robot's topics are worth a subscription."""

import re
from collections.abc import Mapping

from memory_nodes.errors import InputError
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.ros.cameras import TRANSPORT
from memory_nodes.sources.ros.localisation import NOT_THE_ROBOT
from memory_nodes.sources.ros.messages import CAMERA_INFO, IMAGES, POSES, TRANSFORMS

TOPIC_SETTINGS = ("colour_topic", "depth_topic", "colour_info_topic", "depth_info_topic", "pose_topic")


def for_robot(settings: SourceSettings, name: str, ours: str, theirs: str) -> SourceSettings:
    """A node's settings for one of several robots, with topics in its namespace and its name in place of `{robot}`."""
    if not re.fullmatch(r"[\w/]{1,64}", name := name.strip("/")):
        raise InputError(f"The parameter robots: {name!r} is not a robot's namespace, such as tb1.")

    def own(frame: str | None) -> str | None:
        return frame and frame.replace("{robot}", name)

    named = {setting: topic for setting in TOPIC_SETTINGS if (topic := getattr(settings, setting))}
    topics = {key: f"{theirs}/{t.removeprefix(ours.rstrip('/') + '/').lstrip('/')}" for key, t in named.items()}
    frames = {"base_frame": own(settings.base_frame), "camera_frame": own(settings.camera_frame)}
    return settings.model_copy(
        update={"robot_name": name, "body_links": tuple(map(own, settings.body_links)), **topics, **frames}
    )


def has_images(types: Mapping[str, str], namespace: str) -> bool:
    """Whether any are advertised in a namespace."""
    return any(topic.startswith(namespace.rstrip("/") + "/") and kind in IMAGES for topic, kind in types.items())


def candidates(
    types: Mapping[str, str], settings: SourceSettings, namespace: str, tf: tuple[str, str], shared: bool = False
) -> set[str]:
    """The advertised topics that might be used. A namespace that has images of its own keeps to itself.

    On a network that is `shared` with other robots, one that has none takes nothing.
    """
    prefix = namespace.rstrip("/") + "/"
    if not has_images(types, namespace):
        if shared:
            return set()
        prefix = "/"
    named = {getattr(settings, name) for name in TOPIC_SETTINGS}
    # A namespaced robot has its own tf, unless a remapping has named another.
    own_tf = (topic if prefix + topic[1:] not in types else prefix + topic[1:] for topic in tf)
    found = {topic for topic in own_tf if types.get(topic) in TRANSFORMS}
    for topic, kind in types.items():
        # Subscribing to a compressed copy would make the driver compress each image for nothing.
        copy = TRANSPORT.search(topic) and TRANSPORT.sub("", topic) in types
        image = kind in IMAGES and not copy and not (settings.colour_topic and settings.depth_topic)
        pose = kind in POSES and not NOT_THE_ROBOT.search(topic)
        if (topic in named and kind in (*IMAGES, *POSES, CAMERA_INFO)) or (
            topic.startswith(prefix) and (image or pose or kind == CAMERA_INFO)
        ):
            found.add(topic)
    return found


def as_live_advice(text: str) -> str:
    """Advice that was worded for a recording, for a robot that is running."""
    text = re.sub(r"Record again( \(.*?\))?: ros2 bag record", r"Start what publishes these\1:", text)
    return text.replace("Record ", "Publish ")


def as_parameters(text: str) -> str:
    """Advice that names the command's options, with a node's parameters in their place."""
    return re.sub(
        r"(?<![^\s(])--([a-z][a-z-]+)",
        lambda option: f"{'the' if option.start() else 'The'} parameter {option[1].replace('-', '_')}",
        text,
    )
