"""Perception for a memory on another host: ros2 launch spatial_memory perception.launch.py"""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from memory_nodes.frontends.ros.launching import arguments, large_images, node


def generate_launch_description() -> LaunchDescription:
    """The perception node. Start the memory with perception:=remote, in the same namespace."""
    start = OpaqueFunction(function=lambda context: [node(context, "perception_node")])
    return LaunchDescription([*arguments("params_file", "namespace"), *large_images(), start])
