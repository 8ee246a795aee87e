"""The memory node's health, on /diagnostics and in the log."""

import logging
import re
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from memory_nodes.live.memory import LiveMemory
from memory_nodes.records import SECOND
from memory_nodes.sources.ros.feed import Feed
from memory_nodes.sources.ros.listening import as_live_advice, as_parameters

log = logging.getLogger("memory_nodes")

_EVERY_S = 1.0
_REPEAT_S = 60.0


class Diagnostics:
    """Use it from one thread."""

    def __init__(self, node: Node) -> None:
        self._node, self._publisher = node, node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._sent, self._said = 0.0, dict[str, float]()
        self._chosen: list[str] = []

    def update(self, memory: LiveMemory, feeds: dict[str, Feed]) -> None:
        """`feeds` are by robot. There are none while the node is paused or inactive."""
        now, status = time.monotonic(), memory.status
        if now - self._sent < _EVERY_S:
            return
        chosen = [_of(r, line) for r, feed in feeds.items() for camera in feed.cameras for line in camera.description()]
        for line in chosen if chosen != self._chosen else ():
            log.info("%s", line)
        self._sent, self._chosen = now, chosen

        own = {robot: status.robots.get(robot, status) for robot in feeds}
        faults = [
            _of(r, text) for r, feed in feeds.items() if (text := feed.problem or own[r].trouble or status.trouble)
        ]
        remarks = [_of(r, text) for r, feed in feeds.items() for text in (*feed.warnings, own[r].clock) if text]
        # While any robot feeds the memory, the node does its job.
        fatal, minor = (faults, []) if len(faults) == len(feeds) else ([], faults)
        errors = [text for text in (status.failure, *fatal) if text]
        warnings = [text for text in (status.perception, *minor, *remarks) if text]
        self._said = {text: said for text, said in self._said.items() if now - said < _REPEAT_S}
        for text in errors + warnings:
            if self._said.setdefault(re.sub(r"\d+", "", text), now) == now:
                log.log(logging.ERROR if text in errors else logging.WARNING, "%s", as_live_advice(text))
        if not self._publisher.get_subscription_count():
            return
        values = {
            "frames received": status.received,
            "frames used": status.used,
            **{f"dropped: {reason}": count for reason, count in dict(status.dropped).items()},
            **{f"frames used: {robot}": each.used for robot, each in status.robots.items()},
            "looks": status.looks,
            "looks waiting": status.looks_waiting,
            "looks given up": status.looks_given_up,
            "clock offset (s)": status.clock_offset / SECOND,
            "input": "; ".join(chosen),
            "memory": memory.path,
        }
        fine = "Paused." if not feeds else "Running." if chosen else "Looking for cameras and poses."
        report = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if errors else DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            hardware_id="none",
            message=as_parameters(as_live_advice(" ".join(errors + warnings))) or fine,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[report])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _of(robot: str, text: str) -> str:
    return f"{robot}: {text}" if robot else text
