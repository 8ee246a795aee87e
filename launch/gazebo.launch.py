"""The memory of a simulated robot: ros2 launch spatial_memory gazebo.launch.py"""

import shutil
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import ExecuteProcess, OpaqueFunction, SetLaunchConfiguration, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from memory_nodes.frontends.ros.launching import CONFIG, arguments, has_screen, large_images, memory_file, node, viewer

_FIXED = {"preset": "gazebo", "namespace": "", "fixed_frame": "odom"}


def generate_launch_description() -> LaunchDescription:
    """Gazebo, its bridge, the memory node and RViz. The launch ends when Gazebo or the bridge does."""
    names = "world", "headless", "memory", "params_file", "perception", "rviz"
    fixed = [SetLaunchConfiguration(name, value) for name, value in _FIXED.items()]
    return LaunchDescription([*arguments(*names), *fixed, *large_images(), OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Any]:
    if not shutil.which("gz") or "ros_gz_bridge" not in get_packages_with_prefixes():
        raise RuntimeError("Gazebo or ros_gz_bridge is missing. Run: sudo apt install ros-$ROS_DISTRO-ros-gz")
    given = context.launch_configurations
    world = Path(given["world"] or CONFIG.parent / "worlds" / "home.sdf").expanduser().resolve(strict=True)
    headless = given["headless"] == "true" or (given["headless"] == "auto" and not has_screen())
    memory = memory_file(context, f"gazebo_{world.stem}")
    return [
        # ros_gz_sim's launch file would put a shell in between, which keeps signals from Gazebo.
        ExecuteProcess(
            cmd=["gz", "sim", "-r", *["-s", "--headless-rendering"] * headless, str(world)],
            name="gazebo",
            # Without a GPU it takes every core, and would starve the detector, which has this priority.
            prefix="nice -n 19",
            output="screen",
            on_exit=Shutdown(reason="Gazebo ended"),
        ),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            parameters=[{"config_file": str(CONFIG / "gazebo_bridge.yaml")}],
            output="screen",
            on_exit=Shutdown(reason="the bridge ended"),
        ),
        node(context, "memory_node", memory=memory, perception=given["perception"], use_sim_time=True),
        *viewer(context, True),
    ]
