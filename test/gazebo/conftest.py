import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory, get_packages_with_prefixes

from test.ros.conftest import _private_network, rig, ros  # noqa: F401
from test.ros.rig import ROOT, until

SHARE = Path(get_package_share_directory("spatial_memory"))


@pytest.fixture
def wait(rig, monkeypatch):  # noqa: F811
    """Starts gazebo.launch.py; or, without ros_gz_bridge, the same programs with the relay. Gives a patient `until`."""
    if not (gz := shutil.which("gz")):
        pytest.skip("needs Gazebo: there is no gz on PATH")
    monkeypatch.setenv("GZ_IP", "127.0.0.1")
    processes = []

    def run(*command):
        with (rig.folder / "log.txt").open("a") as log:
            processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        rig.callback(rig.stop, processes[-1])

    def all_run():
        assert all(process.poll() is None for process in processes), "a program has ended"
        return True

    if shutil.which("ros2") and "ros_gz_bridge" in get_packages_with_prefixes():
        options = "headless:=true", "rviz:=false", f"memory:={rig.folder / 'memory.db'}"
        run("ros2", "launch", "--noninteractive", "spatial_memory", "gazebo.launch.py", *options)
    else:
        python = shutil.which("python3", path=Path(gz).parent) or sys.executable
        run("nice", "-n", "19", gz, "sim", "-r", "-s", "--headless-rendering", SHARE / "worlds" / "home.sdf")
        run(python, ROOT / "test" / "gazebo" / "relay.py", SHARE / "config" / "gazebo_bridge.yaml")
        preset = SHARE / "config" / "gazebo.yaml"
        processes.append(rig.start("memory_node", "--params-file", preset, real=True, use_sim_time=True))
    return lambda condition: until(lambda: all_run() and condition(), 300)
