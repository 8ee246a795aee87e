"""What the actions that move the robot share: one goal at a time, and every reason to stop."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.frontends.ros.nav2 import Nav2, NavigationError

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode

log = logging.getLogger("memory_nodes")


class Errand:
    """One goal that is running."""

    def __init__(self, node: "MemoryNode", nav2: Nav2, goal: ServerGoalHandle, halted: Callable[[], bool]) -> None:
        self.node, self.nav2, self.request = node, nav2, goal.request
        self._goal, self._halted, self._why = goal, halted, ""

    def why_stop(self) -> str:
        """Empty while there is no reason. It keeps giving the first that there was."""
        reasons = {
            "Cancelled.": self._goal.is_cancel_requested,
            "The memory node was paused or stopped.": self._halted(),
            "The robot is lost.": self.node.memory.status.lost,
        }
        self._why = self._why or next((text for text, holds in reasons.items() if holds), "")
        return self._why

    def should_stop(self) -> bool:
        """Whether there is one."""
        return bool(self.why_stop())

    def report(self, feedback: Any) -> None:
        """Send feedback."""
        if self._goal.is_active:
            self._goal.publish_feedback(feedback)


Run: TypeAlias = Callable[[Errand, Any], tuple[int, str]]
"""Fills in a result, and gives its outcome and text."""


class Errands:
    """If the node stops watching or the robot gets lost, Nav2 is told to stop."""

    def __init__(self, node: "MemoryNode", actions: dict[str, tuple[Any, Run]]) -> None:
        self._node, self._nav2 = node, Nav2(node)
        self._busy, self._halted = threading.Lock(), False
        options = {"cancel_callback": lambda _: CancelResponse.ACCEPT, "callback_group": ReentrantCallbackGroup()}
        self._servers = [
            ActionServer(node, kind, f"~/{name}", partial(self._execute, kind.Result, run), **options)
            for name, (kind, run) in actions.items()
        ]

    @property
    def is_running(self) -> bool:
        """Whether a goal is."""
        return self._busy.locked()

    def halt(self) -> None:
        """End the goal that is running, if any, and wait until it has."""
        self._halted = True
        with self._busy:
            self._halted = False

    def _execute(self, kind: Any, run: Run, goal: ServerGoalHandle) -> Any:
        result = kind(text="Another goal is running. Cancel that one first.")
        if not self._busy.acquire(blocking=False):
            goal.abort()
            return result
        try:
            try:
                result.outcome, result.text = run(Errand(self._node, self._nav2, goal, lambda: self._halted), result)
            except Exception as error:
                if not isinstance(error, SpatialMemoryError):
                    log.exception("Unexpected failure.")
                result.outcome = kind.NAVIGATION_FAILED if isinstance(error, NavigationError) else kind.FAILED
                result.text = str(error)
            if result.outcome == kind.FOUND:
                goal.succeed()
            elif result.outcome == kind.CANCELLED and goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return result
        finally:
            self._busy.release()
