"""The world, the bridge's configuration and the preset agree. test/gazebo/ runs them."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from memory_nodes.settings import Settings, SourceSettings
from memory_nodes.sources.optical_axes import BODY_FROM_OPTICAL

ROOT = Path(__file__).resolve().parents[1]


def test_topics_and_frames_agree():
    world = ElementTree.parse(ROOT / "worlds" / "home.sdf")
    bridge = yaml.safe_load((ROOT / "config" / "gazebo_bridge.yaml").read_text())
    preset = yaml.safe_load((ROOT / "config" / "gazebo.yaml").read_text())["/**"]["ros__parameters"]
    (robot,) = (model for model in world.iter("model") if model.find("link/sensor") is not None)
    name, sensor = robot.get("name"), robot.find("link/sensor[@type='rgbd_camera']")
    camera = sensor.findtext("topic")

    def plugin(system, key):
        return robot.findtext(f"plugin[@name='gz::sim::systems::{system}']/{key}")

    def route(entry):
        topics = (entry.get("topic_name") or entry[f"{side}_topic_name"] for side in ("gz", "ros"))
        return *(topic.removeprefix("/") for topic in topics), entry["gz_type_name"], entry["direction"]

    assert set(map(route, bridge)) == {
        ("clock", "clock", "gz.msgs.Clock", "GZ_TO_ROS"),
        (f"{camera}/image", preset["colour_topic"], "gz.msgs.Image", "GZ_TO_ROS"),
        (f"{camera}/depth_image", preset["depth_topic"], "gz.msgs.Image", "GZ_TO_ROS"),
        (f"{camera}/camera_info", f"{camera}/camera_info", "gz.msgs.CameraInfo", "GZ_TO_ROS"),
        (plugin("OdometryPublisher", "tf_topic"), "tf", "gz.msgs.Pose_V", "GZ_TO_ROS"),
        (f"model/{name}/pose", "tf", "gz.msgs.Pose_V", "GZ_TO_ROS"),
        (plugin("OdometryPublisher", "odom_topic"), "odom", "gz.msgs.Odometry", "GZ_TO_ROS"),
        (plugin("DiffDrive", "topic"), "cmd_vel", "gz.msgs.Twist", "ROS_TO_GZ"),
    }

    assert plugin("OdometryPublisher", "odom_frame") == preset["world_frame"]
    assert plugin("OdometryPublisher", "robot_base_frame") == name
    assert plugin("PosePublisher", "publish_link_pose") == plugin("PosePublisher", "use_pose_vector_msg") == "true"
    frames = {f"{name}/{link.get('name')}": link for link in robot.iter("link")}
    assert preset["base_frame"] in frames
    optical, mount = frames[sensor.findtext("camera/optical_frame_id")].find("pose"), sensor.find("pose")
    assert (mount.text, mount.get("relative_to")) == (None, optical.get("relative_to"))
    offset, angles = np.array(optical.text.split(), float).reshape(2, 3)
    turn = Rotation.from_euler("xyz", angles, degrees=optical.get("degrees") == "true").as_matrix()
    np.testing.assert_allclose(np.column_stack([turn, offset]), BODY_FROM_OPTICAL[:3], atol=1e-4)

    assert preset.keys() <= {*Settings.model_fields, *SourceSettings.model_fields}
    assert preset["range_m"] <= float(sensor.findtext("camera/depth_camera/clip/far"))
    assert not [*world.iter("uri"), *world.iter("include")]
