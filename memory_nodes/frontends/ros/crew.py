"""The robots that feed one memory node. Each has its own subscriptions, tf tree and thread."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rclpy.node import Node

from memory_nodes.errors import InputError
from memory_nodes.frontends.ros import detections
from memory_nodes.frontends.ros.intake import Intake
from memory_nodes.frontends.ros.parameters import resolve
from memory_nodes.live.memory import LiveMemory
from memory_nodes.sources.ros.feed import Feed
from memory_nodes.sources.ros.listening import for_robot


class Crew:
    """The one robot in the node's namespace, or those of the parameter `robots`."""

    def __init__(self, node: Node, memory: LiveMemory) -> None:
        self._node, self._memory, settings = node, memory, memory.settings
        if settings.node.robots and settings.node.path_topic:
            raise InputError("One path cannot correct the poses of several robots. Give path_topic or robots.")
        self._sources = {
            (namespace := resolve(node, name)): for_robot(settings.source, name, node.get_namespace(), namespace)
            for name in settings.node.robots
        } or {"": settings.source}
        self.feeds = {source.robot_name or "": memory.feed(source) for source in self._sources.values()}
        """By the robots' names."""
        self.feed: Feed = next(iter(self.feeds.values()))
        """That of the first robot, which is the one that goals are for."""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Receive until the block ends."""
        with ExitStack() as stack:
            for namespace, source in self._sources.items():
                robot = source.robot_name or ""
                intake = Intake(self._node, self.feeds[robot], source, namespace)
                stack.enter_context(intake.running())
                if self._memory.settings.node.perception == "detections":
                    topic = f"{namespace}/{detections.TOPIC}" if namespace else detections.TOPIC
                    detections.subscribe(intake, self._node.resolve_topic_name(topic), self._memory, robot)
            yield
