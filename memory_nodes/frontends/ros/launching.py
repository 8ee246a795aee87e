"""What the launch files share. The system's Python runs this, so it imports nothing from pip."""

import os
import shutil
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, LogInfo, SetEnvironmentVariable, Shutdown
from launch.launch_context import LaunchContext
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(get_package_share_directory("spatial_memory"), "config")
_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PRESETS = sorted(path.stem for path in CONFIG.glob("*.yaml") if not path.stem.endswith("_bridge"))
_ARGUMENTS: dict[str, tuple[str | None, str, list[str] | None]] = {
    "bag": (None, "A bag or a data-set folder.", None),
    "speed": ("1.0", "1 is as it was recorded.", None),
    "world": ("", "An SDF file with the robot of worlds/home.sdf. By default it is that file.", None),
    "headless": ("auto", "Run Gazebo without its window; auto does if there is no screen.", ["auto", "true", "false"]),
    "memory": ("", "The memory file. By default it is in the spatial_memory folder of ROS_HOME.", None),
    "preset": ("none", "Settings for a camera or a robot.", ["none", *_PRESETS]),
    "params_file": ("", "A parameter file, which overrides the preset.", None),
    "perception": ("", "local, remote or detections.", None),
    "namespace": ("", "The robot's namespace.", None),
    "use_sim_time": ("false", "Follow /clock.", ["true", "false", "True", "False"]),
    "rviz": ("auto", "Start RViz; auto does if it is installed and there is a screen.", ["auto", "true", "false"]),
    "fixed_frame": ("map", "RViz's fixed frame.", None),
}


def arguments(*names: str) -> list[Any]:
    """Declarations of launch arguments."""
    specified = ((name, *_ARGUMENTS[name]) for name in names)
    return [DeclareLaunchArgument(n, default_value=d, description=text, choices=c) for n, d, text, c in specified]


def large_images() -> list[Any]:
    """The shared-memory profile; unless the user has a profile, or keeps ROS off the network, which it would undo."""
    local = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    local |= os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET").upper() in ("LOCALHOST", "OFF")
    if local or any(map(os.environ.get, (*_PROFILES, "ROS_DISCOVERY_SERVER", "FASTDDS_BUILTIN_TRANSPORTS"))):
        return []
    return [SetEnvironmentVariable(name, str(CONFIG / "fastdds.xml")) for name in _PROFILES]


def has_screen() -> bool:
    """Whether a window can be opened."""
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def memory_file(context: LaunchContext, name: str) -> str:
    """The `memory` argument, or else a file of this name, which keeps it apart from the robot's own memory."""
    default = Path(os.environ.get("ROS_HOME") or "~/.ros", "spatial_memory", f"{name}.db")
    return context.launch_configurations["memory"] or str(default)


def node(context: LaunchContext, executable: str, **values: Any) -> Node:
    """One of the package's nodes. Empty values are left to the parameter files. If it fails, the launch ends."""
    given = context.launch_configurations
    files = [str(CONFIG / f"{given['preset']}.yaml")] if given.get("preset", "none") != "none" else []
    if given.get("params_file"):
        files.append(str(Path(given["params_file"]).expanduser().resolve(strict=True)))
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items() if value != ""}
    return Node(
        package="spatial_memory",
        executable=executable,
        namespace=given["namespace"] or None,
        parameters=[*files, *([typed] if typed else [])],
        output="screen",
        sigterm_timeout="20",
        on_exit=lambda exited, _: [Shutdown(reason=f"{executable} failed")] if exited.returncode else [],
    )


def viewer(context: LaunchContext, use_sim_time: bool) -> list[Any]:
    """RViz with the package's layout."""
    given = context.launch_configurations
    possible = shutil.which("rviz2") and has_screen()
    if given["rviz"] == "false" or (given["rviz"] == "auto" and not possible):
        return [LogInfo(msg="RViz is not started: it is not installed, or there is no screen.")] * (
            given["rviz"] == "auto"
        )
    namespace = given["namespace"] or None
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace,
            arguments=["-d", str(CONFIG / "memory.rviz"), "-f", given["fixed_frame"]],
            parameters=[{"use_sim_time": use_sim_time}],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
        )
    ]
