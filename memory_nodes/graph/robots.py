"""Telling the cameras of several robots apart."""

import re

from memory_nodes.records import SECOND

ROBOTS_APART = 10 * SECOND
"""So far may one robot's frames be behind another's, by their clocks and by waiting for their poses."""
_ROBOT = re.compile(r"[^:]+(?=:[^:])")


def camera_of(robot: str | None, camera: str) -> str:
    """What a camera is called among those of several robots, such as `tb1:camera`."""
    return f"{robot}:{camera}" if robot else camera


def robot_of(camera: str) -> str:
    """The robot in such a name; empty if it has none. Gazebo's frames, as `model::link`, name no robot."""
    return found[0] if (found := _ROBOT.match(camera)) else ""
