"""The action that goes to a thing: choose it, drive there, and look afresh."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from geometry_msgs.msg import Vector3
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from spatial_memory.action import GoTo
from std_msgs.msg import Header

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.frontends.ros import messages, standard
from memory_nodes.frontends.ros.nav2 import Nav2, NavigationError
from memory_nodes.planning.choice import choose, choose_object
from memory_nodes.planning.grasp import Grasp

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode

log = logging.getLogger("memory_nodes")

Result: TypeAlias = GoTo.Result
_REFUSALS = {"unknown": Result.UNKNOWN, "gone": Result.GONE, "ambiguous": Result.AMBIGUOUS}


class GoToServer:
    """One goal at a time. If the node stops watching or the robot gets lost, Nav2 is told to stop."""

    def __init__(self, node: "MemoryNode") -> None:
        self._node, self._nav2 = node, Nav2(node)
        self._busy, self._halted = threading.Lock(), False
        accept, group = (lambda _: CancelResponse.ACCEPT), ReentrantCallbackGroup()
        self._server = ActionServer(node, GoTo, "~/go_to", self._execute, cancel_callback=accept, callback_group=group)

    def halt(self) -> None:
        """End the goal that is running, if any, and wait until it has."""
        self._halted = True
        with self._busy:
            self._halted = False

    def _execute(self, goal: ServerGoalHandle) -> Result:
        result = Result(text="Another goal is running. Cancel that one first.")
        if not self._busy.acquire(blocking=False):
            goal.abort()
            return result
        try:
            try:
                result.outcome, result.text = self._go(goal, result)
            except Exception as error:
                if not isinstance(error, SpatialMemoryError):
                    log.exception("Unexpected failure.")
                result.outcome = Result.NAVIGATION_FAILED if isinstance(error, NavigationError) else Result.FAILED
                result.text = str(error)
            if result.outcome == Result.FOUND:
                goal.succeed()
            elif result.outcome == Result.CANCELLED and goal.is_cancel_requested:
                goal.canceled()
            else:
                goal.abort()
            return result
        finally:
            self._busy.release()

    def _go(self, goal: ServerGoalHandle, result: Result) -> tuple[int, str]:
        node, memory, request = self._node, self._node.memory, goal.request
        if request.object_id:
            with memory.reading() as stored:
                choice = choose_object(stored.object(request.object_id))
        else:
            choice = choose(memory.ask(request.what))
        result.candidates = [messages.match(match) for match in choice.candidates]
        if choice.object_id is None:
            return _REFUSALS[choice.refusal or "unknown"], choice.text
        result.object_id = choice.object_id
        goals = memory.goals(choice.object_id, node.robot(), messages.approach(request.approach, memory.settings.robot))
        if not goals:
            return Result.UNREACHABLE, "No free place that the robot can get to has it in sight and in reach."
        pose = standard.level_pose(node.header(), (goals[0].x, goals[0].y, 0), goals[0].yaw)

        def report(phase: str, nav2: Any = None) -> None:
            feedback = GoTo.Feedback(phase=phase, goal=pose)
            if nav2:
                feedback.distance_remaining = nav2.distance_remaining
                feedback.time_remaining = nav2.estimated_time_remaining
            if goal.is_active:
                goal.publish_feedback(feedback)

        why = _latch(lambda: self._reason_to_stop(goal))
        report("navigating")
        self._nav2.drive(pose, lambda nav2: report("navigating", nav2), lambda: bool(why()))
        if not why():
            report("looking")
            seen = memory.inspect(choice.object_id, lambda: bool(why()))
            if isinstance(seen, Grasp):
                _describe(result, seen, memory.frame)
                return Result.FOUND, "It is here."
            if seen == "gone":
                return Result.GONE, "It is gone: its place is empty."
        return (Result.CANCELLED, why()) if why() else (Result.NOT_SEEN, "Neither it nor its empty place is in sight.")

    def _reason_to_stop(self, goal: ServerGoalHandle) -> str:
        if goal.is_cancel_requested:
            return "Cancelled."
        if self._halted:
            return "The memory node was paused or stopped."
        return "The robot is lost." if self._node.memory.status.lost else ""


def _latch(reason: Callable[[], str]) -> Callable[[], str]:
    """Keeps giving the first reason that there was."""
    kept = [""]

    def first() -> str:
        kept[0] = kept[0] or reason()
        return kept[0]

    return first


def _describe(result: Result, grasp: Grasp, world: str) -> None:
    header = Header(stamp=standard.time(grasp.frame.stamp), frame_id=world)
    result.picture = messages.keyframe(world, grasp.frame)
    result.mask = standard.image(Header(stamp=header.stamp), grasp.mask * np.uint8(255), "mono8")
    result.points = standard.cloud(header, grasp.points, grasp.colours)
    result.box_pose = standard.level_pose(header, grasp.centre, grasp.yaw)
    result.box_size = standard.point(grasp.size, Vector3)
