"""Checking the watches of a running node, and publishing their alerts."""

from typing import TYPE_CHECKING

from spatial_memory import msg

from memory_nodes.frontends.ros import planner_messages
from memory_nodes.planning.watches import alert_of
from memory_nodes.store import watches

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode

_AT_A_TIME = 100


class Alerts:
    """Each is published once. A planner that was away catches up through the service. Use it from one thread."""

    def __init__(self, node: "MemoryNode") -> None:
        self._node, self._memory = node, node.memory
        self._publisher = node.create_publisher(msg.Alert, "~/alerts", 100)
        with self._memory.reading() as stored:
            self._number = watches.last_number(stored.db)

    def close(self) -> None:
        """Withdraw the topic."""
        self._node.destroy_publisher(self._publisher)

    def publish(self) -> None:
        """Those that are new."""
        self._memory.check_watches()
        with self._memory.reading() as stored:
            fresh = watches.after(stored.db, self._number, None, False, _AT_A_TIME)
        for occurrence in fresh:
            self._publisher.publish(planner_messages.alert(alert_of(occurrence)))
            self._number = occurrence.number
