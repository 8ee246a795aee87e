"""Subscriptions to a robot's images and poses. They have a node and a thread of their own, so no service waits."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from memory_nodes.frontends.ros.running import spinning
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.ros.feed import Feed
from memory_nodes.sources.ros.listening import candidates, has_images
from memory_nodes.sources.ros.localisation import MAP
from memory_nodes.sources.ros.messages import CAMERA_INFO, IMAGES, USED, is_static
from memory_nodes.sources.ros.parsing import parse

_TICK_S = 0.25
_TICKS_AT_REST = 4


class Intake:
    """Keeps the subscriptions that a feed wants, each with the QoS that its publishers offer."""

    def __init__(self, owner: Node, feed: Feed, settings: SourceSettings, robot: str = "") -> None:
        """`robot` is the namespace of one of several."""
        self.feed, self._settings, self._robot = feed, settings, robot
        self._namespace = robot or owner.get_namespace()
        self.tf = owner.resolve_topic_name("/tf"), owner.resolve_topic_name("/tf_static")
        self.node = Node(
            f"{owner.get_name()}_intake",
            namespace=self._namespace,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self.on_message: Callable[[str, float], None] = lambda topic, now: None
        self._subscriptions: dict[tuple[str, bool, bool], Subscription] = {}
        self._ticks = 0
        self.node.create_timer(_TICK_S, self._tick)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Receive until the block ends. Then all subscriptions are gone, and drivers may stop sending."""
        try:
            with spinning(self.node, SingleThreadedExecutor()):
                yield
        finally:
            self.node.destroy_node()

    def _tick(self) -> None:
        planned, self._ticks = list(self.feed.cameras), self._ticks + 1
        self.feed.tick(time.monotonic())
        if planned and planned == self.feed.cameras and self._ticks % _TICKS_AT_REST:
            return
        types = {
            topic: kinds[0] for topic, kinds in self.node.get_topic_names_and_types() if self._counts(topic, kinds)
        }
        # While its own camera's driver restarts, it must not take to another robot's.
        own_only = bool(self._robot) or has_images(self.feed.survey.types, self._namespace)
        topics = self.feed.advertise(types, candidates(types, self._settings, self._namespace, self.tf, own_only))
        wanted = {key for topic in topics for key in self._ways(topic)}
        for key in self._subscriptions.keys() - wanted:
            self.node.destroy_subscription(self._subscriptions.pop(key))
        for key in wanted - self._subscriptions.keys():
            self._subscriptions[key] = self._subscribe(*key)

    def _counts(self, topic: str, kinds: list[str]) -> bool:
        if self._robot and not topic.startswith((f"{self._robot}/", *self.tf)):
            return False
        return bool(kinds[0] in USED or MAP.search(topic)) and self.node.count_publishers(topic) > 0

    def _ways(self, topic: str) -> set[tuple[str, bool, bool]]:
        """Topic, reliable and latched. Best effort loses most large images, so it is taken only where it must be."""
        offers = [info.qos_profile for info in self.node.get_publishers_info_by_topic(topic)]
        if not offers:
            return {key for key in self._subscriptions if key[0] == topic}
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = {offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers}
        if is_static(topic) or self.feed.survey.types[topic] == CAMERA_INFO:
            return {(topic, reliable or kept, kept) for kept in latched}
        return {(topic, reliable, False)}

    def _subscribe(self, topic: str, reliable: bool, latched: bool) -> Subscription:
        kind = self.feed.survey.types[topic]
        package, _, name = kind.split("/")
        qos = QoSProfile(
            depth=15 if kind in IMAGES else 200,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        message_type = getattr(import_module(f"{package}.msg"), name)
        return self.node.create_subscription(message_type, topic, partial(self._receive, topic, kind), qos, raw=True)

    def _receive(self, topic: str, kind: str, data: bytes) -> None:
        now = time.monotonic()
        self.on_message(topic, now)
        if (message := parse(data, kind)) is not None:
            self.feed.add(topic, message, len(data), now)
