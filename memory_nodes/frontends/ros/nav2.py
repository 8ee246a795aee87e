"""Driving to a pose with Nav2's NavigateToPose, whose result differs by release: only the goal's status counts."""

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.frontends.ros.action_client import ActionClient

ACTION = "navigate_to_pose"
_ANSWER_S, _POLL_S = 5.0, 0.1


class NavigationError(SpatialMemoryError):
    """The robot did not get there."""


class NotReachedError(NavigationError):
    """Nav2 is running, and could not reach this one goal."""


class Nav2:
    """The client is made when first needed, so that a robot without Nav2 pays nothing for it."""

    def __init__(self, node: Node) -> None:
        # rclpy does not remap an action's name as a whole.
        self._node, self._name = node, node.resolve_topic_name(ACTION)
        self._client: ActionClient | None = None

    def drive(self, pose: PoseStamped, feedback: Callable[[Any], None], stop: Callable[[], bool]) -> None:
        """Returns on arrival, or once Nav2 has stopped because `stop` said so. Raises NavigationError otherwise."""
        try:
            from nav2_msgs.action import NavigateToPose
        except ImportError:
            raise NavigationError("The ROS package nav2_msgs is not installed.") from None
        if self._client is None:
            self._client = ActionClient(self._node, NavigateToPose, self._name, callback_group=ReentrantCallbackGroup())
        client = self._client
        if not _until(lambda: client.server_is_ready() or stop(), _ANSWER_S):
            raise NavigationError(f"Nothing serves {self._name}. Start Nav2.")
        if stop():
            return
        sent = client.send_goal_async(NavigateToPose.Goal(pose=pose), lambda message: feedback(message.feedback))
        if not _until(sent.done, _ANSWER_S):
            sent.add_done_callback(lambda late: late.result().accepted and late.result().cancel_goal_async())
            raise NavigationError("Nav2 did not answer. If it takes the goal later, that will be cancelled.")
        if not (goal := sent.result()).accepted:
            raise NotReachedError("Nav2 refused the goal.")
        result = goal.get_result_async()
        try:
            _until(lambda: result.done() or stop() or not client.server_is_ready(), float("inf"), _POLL_S)
        finally:  # Also if `stop` itself fails.
            if stopped := not result.done():
                goal.cancel_goal_async()
        if stopped and not _until(result.done, _ANSWER_S):
            raise NavigationError("Nav2 has fallen silent, and did not confirm that the robot stopped.")
        if result.result().status != GoalStatus.STATUS_SUCCEEDED and not stop():
            reason = getattr(result.result().result, "error_msg", "")
            raise NotReachedError(f"Nav2 did not reach the goal. {reason}".strip())


def _until(condition: Callable[[], bool], seconds: float, every_s: float = 0.02) -> bool:
    give_up = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < give_up:
        time.sleep(every_s)
    return met
