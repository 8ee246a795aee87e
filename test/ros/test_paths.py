"""Corrected poses from a real publisher."""

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from nav_msgs.msg import Path
from rclpy.time import Time
from std_msgs.msg import Header

from memory_nodes.geometry.trajectories import rows_of
from test.graph.test_poses import EVERYTHING, SCENE
from test.home import MUG
from test.ros.rig import until, xyz
from test.sources.messages import robot_entries
from test.upkeep.drifting import CAMERA_FROM_BASE, STAMPS, WAY, drifting


def base_path(frame):
    poses = [
        PoseStamped(
            header=Header(stamp=Time(nanoseconds=stamp).to_msg(), frame_id=frame),
            pose=Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=a, y=b, z=c, w=d)),
        )
        for stamp, (x, y, z, a, b, c, d) in zip(STAMPS.tolist(), rows_of(np.array(WAY) @ CAMERA_FROM_BASE), strict=True)
    ]
    return Path(header=poses[-1].header, poses=poses[::4])


def test_a_path_of_the_base_corrects_a_running_memory(rig):
    rig.ready(path_topic="slam/path")
    publisher = rig.node.create_publisher(Path, "/slam/path", 1)
    rig.play(robot_entries(list(map(drifting(), rig.frames(SCENE, WAY)))), speed=1)
    rig.settled(len(WAY))
    assert rig.story() or rig.present() != EVERYTHING

    publisher.publish(base_path("map"))
    until(lambda: "Duplicates merged" in rig.log)
    assert (rig.present(), rig.story()) == (EVERYTHING, [])
    assert xyz(rig.the("mug").position) == pytest.approx(MUG.centre, abs=0.04)

    publisher.publish(base_path("map"))
    used = rig.health()["frames used"]
    rig.show(SCENE, WAY[-5:])
    rig.settled(len(WAY) + 5)
    assert (rig.health()["frames used"] > used, rig.present(), rig.story()) == (True, EVERYTHING, [])
    publisher.publish(base_path("odom"))
    until(lambda: "It is in the frame 'odom'" in rig.log)
    assert rig.log.count("Duplicates merged") == 1
