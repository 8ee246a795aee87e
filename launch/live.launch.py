"""The memory of a running robot: ros2 launch spatial_memory live.launch.py"""

from typing import Any

from launch.actions import OpaqueFunction

from launch import LaunchContext, LaunchDescription
from memory_nodes.frontends.ros.launching import arguments, large_images, node, viewer


def generate_launch_description() -> LaunchDescription:
    """The memory node and RViz."""
    names = "memory", "preset", "params_file", "perception", "namespace", "use_sim_time", "rviz", "fixed_frame"
    return LaunchDescription([*arguments(*names), *large_images(), OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    simulated = given["use_sim_time"].lower() == "true"
    memory = node(
        context, "memory_node", memory=given["memory"], perception=given["perception"], use_sim_time=simulated
    )
    return [memory, *viewer(context, simulated)]
