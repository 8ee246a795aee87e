"""Stands in for ros_gz_bridge where that is not installed: relay.py CONFIG. Gazebo's own Python runs it.

It knows the types of config/gazebo_bridge.yaml, and fills the fields that the tests and the memory read.
"""

import signal
import sys
from array import array
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import rclpy
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from std_msgs.msg import Header

# Harmonic's own bindings, or Ionic's, which speak the same protocol.
TRANSPORT, MESSAGES = (
    ("gz.transport13", "gz.msgs10") if find_spec("gz.transport13") else ("gz.transport14", "gz.msgs11")
)
FORMATS = import_module(f"{MESSAGES}.image_pb2")
ENCODINGS = {FORMATS.RGB_INT8: "rgb8", FORMATS.R_FLOAT32: "32FC1"}


def fields(message, *names):
    return {name: getattr(message, name) for name in names}


def time(stamp):
    return Time(sec=stamp.sec, nanosec=stamp.nsec)


def frame(message, key):
    return next(pair.value[0] for pair in message.header.data if pair.key == key).replace("::", "/")


def header(message):
    return {"header": Header(stamp=time(message.header.stamp), frame_id=frame(message, "frame_id"))}


def link(message):
    return header(message) | {"child_frame_id": frame(message, "child_frame_id")}


def rotation(pose):
    return Quaternion(**fields(pose.orientation, *"xyzw"))


def clock(message, kind):
    return kind(clock=time(message.sim))


def image(message, kind):
    pixels = {"encoding": ENCODINGS[message.pixel_format_type], "data": array("B", message.data)}
    return kind(**header(message), **fields(message, "width", "height", "step"), **pixels)


def camera_info(message, kind):
    matrices = message.distortion.k, message.intrinsics.k, message.rectification_matrix, message.projection.p
    lens = dict(zip("dkrp", map(list, matrices), strict=True))
    model = message.distortion.DistortionModelType.Name(message.distortion.model).lower()
    return kind(**header(message), **fields(message, "width", "height"), **lens, distortion_model=model)


def transforms(message, kind):
    def transform(pose):
        return Transform(translation=Vector3(**fields(pose.position, *"xyz")), rotation=rotation(pose))

    return kind(transforms=[TransformStamped(**link(pose), transform=transform(pose)) for pose in message.pose])


def odometry(message, kind):
    result = kind(**link(message))
    result.pose.pose = Pose(position=Point(**fields(message.pose.position, *"xyz")), orientation=rotation(message.pose))
    return result


def twist(message, kind):
    return kind(linear=fields(message.linear, *"xyz"), angular=fields(message.angular, *"xyz"))


CONVERSIONS = {
    ("GZ_TO_ROS", "gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): ("clock", clock),
    ("GZ_TO_ROS", "gz.msgs.Image", "sensor_msgs/msg/Image"): ("image", image),
    ("GZ_TO_ROS", "gz.msgs.CameraInfo", "sensor_msgs/msg/CameraInfo"): ("camera_info", camera_info),
    ("GZ_TO_ROS", "gz.msgs.Pose_V", "tf2_msgs/msg/TFMessage"): ("pose_v", transforms),
    ("GZ_TO_ROS", "gz.msgs.Odometry", "nav_msgs/msg/Odometry"): ("odometry", odometry),
    ("ROS_TO_GZ", "gz.msgs.Twist", "geometry_msgs/msg/Twist"): ("twist", twist),
}


def connect(ros, gz, direction, gz_type_name, ros_type_name, topic_name="", gz_topic_name="", ros_topic_name=""):
    module, convert = CONVERSIONS[direction, gz_type_name, ros_type_name]
    package, _, name = ros_type_name.split("/")
    ros_type = getattr(import_module(f"{package}.msg"), name)
    gz_type = getattr(import_module(f"{MESSAGES}.{module}_pb2"), gz_type_name.split(".")[-1])
    gz_topic, ros_topic = topic_name or gz_topic_name, topic_name or ros_topic_name
    if direction == "GZ_TO_ROS":
        publisher = ros.create_publisher(ros_type, ros_topic, 10)
        gz.subscribe(gz_type, gz_topic, lambda message: publisher.publish(convert(message, ros_type)))
    else:
        publisher = gz.advertise(gz_topic, gz_type)
        ros.create_subscription(ros_type, ros_topic, lambda message: publisher.publish(convert(message, gz_type)), 10)


def main():
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    # Gazebo's threads would go on calling into a Python that is shutting down, so SIGINT ends the process at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ros, gz = rclpy.create_node("relay"), import_module(TRANSPORT).Node()
    for entry in yaml.safe_load(Path(sys.argv[1]).read_text()):
        connect(ros, gz, **entry)
    rclpy.spin(ros)


if __name__ == "__main__":
    main()
