"""What the memory node publishes. Nothing is computed for a topic that has no subscriber."""

import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from spatial_memory import msg
from visualization_msgs.msg import MarkerArray

from memory_nodes.errors import InputError
from memory_nodes.frontends.ros import messages, standard
from memory_nodes.frontends.ros.markers import markers
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_GRID_STEP_M, _AROUND_ROBOT_M = 5.0, 2.0
"""Each change of the grid's extent resets Nav2's other layers, so it grows in large steps and never shrinks."""
_GRAPH_EVERY_S = 5.0


class _Latched:
    """A topic that holds the present state for late subscribers, and never an outdated one."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self._node, self._create = node, lambda: node.create_publisher(kind, name, LATCHED)
        self.publisher = self._create()
        self._version: Hashable = None
        self._sent = 0.0

    def update(self, version: Hashable, make: Callable[[], Any], every_s: float = 0) -> None:
        if version == self._version or time.monotonic() - self._sent < every_s:
            return
        if self.publisher.get_subscription_count():
            self._sent = time.monotonic()
            self.publisher.publish(make())
            self._version = version
        elif self._version is not None:  # The only way to take a latched message back.
            self._node.destroy_publisher(self.publisher)
            self.publisher, self._version = self._create(), None


class Topics:
    """Use it from one thread."""

    def __init__(self, node: "MemoryNode") -> None:
        self._node, self._memory = node, node.memory
        self._graph = _Latched(node, msg.SceneGraph, "~/scene_graph")
        self._markers = _Latched(node, MarkerArray, "~/markers")
        self._grid = _Latched(node, OccupancyGrid, "~/grid")
        self._cloud = _Latched(node, PointCloud2, "~/voxels")
        self._deltas = node.create_publisher(msg.SceneGraphDelta, "~/scene_graph_deltas", 100)
        self._events = node.create_publisher(msg.Event, "~/events", 100)
        self._sequence, self._revision = 0, -1
        self._known: dict[str, Object] | None = None
        self._told: set[tuple[str, str, int]] | None = None
        self._extent = np.zeros((0, 2))
        self._seen = 0, 0.0

    def close(self) -> None:
        """Withdraw all topics."""
        for topic in (self._graph, self._markers, self._grid, self._cloud):
            self._node.destroy_publisher(topic.publisher)
        for publisher in (self._deltas, self._events):
            self._node.destroy_publisher(publisher)

    def publish_objects(self) -> None:
        """Events, deltas, the graph and the markers."""
        header, objects, events = cache(self._node.header), cache(self._objects), cache(self._all_events)
        revision, used = self._memory.writer.revision, self._memory.status.used
        changed, self._revision = revision != self._revision, revision
        if not self._events.get_subscription_count():
            self._told = None
        elif changed or self._told is None:
            now = {(event.kind, event.object_id, event.before): event for event in events()}
            for key in (key for key in now if self._told is not None and key not in self._told):
                self._events.publish(messages.event(header(), now[key]))
            self._told = set(now)
        if not self._deltas.get_subscription_count():
            self._known = None
            self._sequence += changed
        elif changed or self._known is None:
            self._publish_delta(header(), objects())
        if time.monotonic() - self._seen[1] > _GRAPH_EVERY_S:
            self._seen = used, time.monotonic()
        version = revision, self._memory.frame
        self._graph.update(
            (version, self._sequence, self._seen[0]),
            lambda: msg.SceneGraph(
                header=header(), sequence=self._sequence, rooms=self._rooms(), **messages.graph_parts(objects())
            ),
        )
        self._markers.update(version, lambda: markers(header(), objects(), events()), 0.5)

    def publish_maps(self) -> None:
        """The grid and the cloud, once the map has something in it."""
        memory, header = self._memory, self._node.header
        version, period = (memory.status.used, memory.writer.rewrites, memory.frame), memory.settings.node.map_period_s
        with suppress(InputError):
            self._cloud.update(version, lambda: standard.cloud(header(), *memory.voxels().surface()), period)
            self._grid.update(version, self._nav2_grid, period)

    def _publish_delta(self, header: Any, objects: list[Object]) -> None:
        known, self._known = self._known, {found.id: replace(found, last_seen=0) for found in objects}
        if known is not None and known != self._known:
            self._sequence += 1
            parts = messages.graph_parts(found for found in objects if known.get(found.id) != self._known[found.id])
            removed = sorted(known.keys() - self._known.keys())
            delta = msg.SceneGraphDelta(header=header, sequence=self._sequence, removed_ids=removed, **parts)
            self._deltas.publish(delta)

    def _nav2_grid(self) -> OccupancyGrid:
        places = self._extent
        with suppress(InputError):
            places = np.vstack([places, self._node.robot()[:2] + np.array([[-_AROUND_ROBOT_M], [_AROUND_ROBOT_M]])])
        grid = self._memory.grid()[1].covering(places, _GRID_STEP_M)
        self._extent = grid.corners
        return standard.occupancy(self._node.header(), grid)

    def _objects(self) -> list[Object]:
        with self._memory.reading() as memory:
            return memory.objects()

    def _rooms(self) -> list[msg.Room]:
        with self._memory.reading() as memory:
            return [messages.room(room) for room in memory.rooms()]

    def _all_events(self) -> list[Event]:
        with self._memory.reading() as memory:
            return memory.events()
