"""The action that goes to a thing: choose it, drive there, and look afresh."""

from typing import Any, TypeAlias

import numpy as np
from geometry_msgs.msg import Vector3
from spatial_memory.action import GoTo
from std_msgs.msg import Header

from memory_nodes.frontends.ros import messages, standard
from memory_nodes.frontends.ros.errands import Errand
from memory_nodes.planning.choice import choose, choose_object
from memory_nodes.planning.grasp import Grasp

Result: TypeAlias = GoTo.Result
_REFUSALS = {"unknown": Result.UNKNOWN, "gone": Result.GONE, "ambiguous": Result.AMBIGUOUS}


def go_to(errand: Errand, result: Result) -> tuple[int, str]:
    """Go there, and fill in the result."""
    node, memory, request = errand.node, errand.node.memory, errand.request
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
        errand.report(feedback)

    why = errand.why_stop
    report("navigating")
    errand.nav2.drive(pose, lambda nav2: report("navigating", nav2), errand.should_stop)
    if not why():
        report("looking")
        seen = memory.inspect(choice.object_id, errand.should_stop)
        if isinstance(seen, Grasp):
            _describe(result, seen, memory.frame)
            return Result.FOUND, "It is here."
        if seen == "gone":
            return Result.GONE, "It is gone: its place is empty."
    return (Result.CANCELLED, why()) if why() else (Result.NOT_SEEN, "Neither it nor its empty place is in sight.")


def _describe(result: Result, grasp: Grasp, world: str) -> None:
    header = Header(stamp=standard.time(grasp.frame.stamp), frame_id=world)
    result.picture = messages.keyframe(world, grasp.frame)
    result.mask = standard.image(Header(stamp=header.stamp), grasp.mask * np.uint8(255), "mono8")
    result.points = standard.cloud(header, grasp.points, grasp.colours)
    result.box_pose = standard.level_pose(header, grasp.centre, grasp.yaw)
    result.box_size = standard.point(grasp.size, Vector3)
