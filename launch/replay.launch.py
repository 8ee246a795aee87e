"""A recording, played to the live node: ros2 launch spatial_memory replay.launch.py bag:=PATH"""

from pathlib import Path
from typing import Any

from launch.actions import OpaqueFunction

from launch import LaunchContext, LaunchDescription
from memory_nodes.frontends.ros.launching import arguments, large_images, memory_file, node, viewer


def generate_launch_description() -> LaunchDescription:
    """The player, the memory node and RViz. The memory goes on answering after the recording has ended."""
    names = "bag", "speed", "memory", "params_file", "perception", "namespace", "rviz", "fixed_frame"
    return LaunchDescription([*arguments(*names), *large_images(), OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    bag = Path(given["bag"]).expanduser().resolve()
    memory = memory_file(context, bag.stem)
    return [
        node(context, "replay_node", recording=str(bag), speed=float(given["speed"])),
        node(context, "memory_node", memory=memory, perception=given["perception"], use_sim_time=True, replayed=True),
        *viewer(context, True),
    ]
