"""Builds the messages that a robot would publish for some frames."""

import struct
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from benchmarks.messages import camera_info, compressed, header, make, pose_values, tf

COLOUR, DEPTH = "/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw"
COLOUR_INFO, DEPTH_INFO = "/camera/color/camera_info", "/camera/aligned_depth_to_color/camera_info"
OPTICAL = "camera_optical_frame"
LINK_FROM_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
BASE_FROM_LINK = np.array([[1.0, 0, 0, 0.1], [0, 1, 0, 0], [0, 0, 1, 0.9], [0, 0, 0, 1]])
BASE_FROM_OPTICAL = BASE_FROM_LINK @ LINK_FROM_OPTICAL


@dataclass
class Entry:
    topic: str
    time: int
    message: object


def whole_units(depth, scale=1000):
    """16-bit depth, with 0 for what does not fit."""
    units = np.round(depth.astype(np.float64) * scale)
    return np.where(units < 65535, units, 0).astype(np.uint16)


def image(head, pixels, encoding, padding=0, big_endian=False):
    stored = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(stored.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=7)
    return make("sensor_msgs/Image", head, *pixels.shape[:2], encoding, int(big_endian), rows.shape[1], rows.ravel())


def rvl(pixels):
    """The RVL codec's stream, written from its description."""
    values, previous = [], 0
    for measured, run in groupby(pixels.ravel().tolist(), key=bool):
        run = list(run)
        values += [0] * (measured and not values) + [len(run)]
        for pixel in run if measured else ():
            values.append(2 * (pixel - previous) if pixel >= previous else 2 * (previous - pixel) - 1)
            previous = pixel
    nibbles = []
    for value in values + [0] * (not pixels.ravel()[-1]):
        while value > 7:
            nibbles.append(8 | value & 7)
            value >>= 3
        nibbles.append(value)
    words = np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) @ 16 ** np.arange(7, -1, -1)
    return struct.pack("<II", *pixels.shape[::-1]) + words.astype("<u4").tobytes()


def compressed_depth(head, depth, encoding, codec):
    a = 100.0 * 101
    b = 1 - a / 10
    inverse = np.where((depth > 0) & (depth < 10), a / np.maximum(depth, 0.2) + b, 0).astype(np.uint16)
    pixels = inverse if encoding == "32FC1" else whole_units(depth)
    payload = rvl(pixels) if codec == "rvl" else cv2.imencode(".png", pixels)[1].tobytes()
    return compressed(head, f"{encoding}; compressedDepth {codec}".strip(), struct.pack("<iff", 0, a, b) + payload)


def pose_entry(kind, stamp, world_from_base):
    """The base's pose as "tf", "Odometry", "PoseStamped" or "PoseWithCovarianceStamped"."""
    if kind == "tf":
        return Entry("/tf", stamp, tf(stamp, ("map", "odom", np.eye(4)), ("odom", "base_link", world_from_base)))
    values, head = pose_values(world_from_base), header(stamp, "odom")
    parts = make("geometry_msgs/Point", *values[:3]), make("geometry_msgs/Quaternion", *values[3:])
    pose = make("geometry_msgs/Pose", *parts)
    uncertain = make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
    if kind != "Odometry":
        return Entry("/pose", stamp, make(f"geometry_msgs/{kind}", head, pose if kind == "PoseStamped" else uncertain))
    still = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0.0, 0.0, 0.0)] * 2)
    twist = make("geometry_msgs/TwistWithCovariance", still, np.zeros(36))
    return Entry("/odom", stamp, make("nav_msgs/Odometry", head, "base_link", uncertain, twist))


def exact_depth(head, frame):
    """Depth in millimetres if that loses nothing, or else in float metres."""
    millimetres = whole_units(frame.depth)
    if np.array_equal(millimetres / np.float32(1000), frame.depth):
        return image(head, millimetres, "16UC1")
    return image(head, frame.depth, "32FC1")


def rgb8(head, frame):
    return image(head, frame.colour, "rgb8")


def camera_entries(frame, colour=rgb8, depth=exact_depth, info=None, frame_id=OPTICAL, namespace="/camera"):
    """One frame's images and CameraInfos. `colour`, `depth` and `info` make a message from a header and the frame."""
    head = header(frame.stamp, frame_id)
    entries = []
    for topic, info_topic, encode in ((COLOUR, COLOUR_INFO, colour), (DEPTH, DEPTH_INFO, depth)):
        message = encode(head, frame)
        if hasattr(message, "format"):
            topic += "/compressedDepth" if "compressedDepth" in message.format else "/compressed"
        calibration = info(head, frame) if info else camera_info(head, frame.intrinsics)
        for name, each in ((info_topic, calibration), (topic, message)):
            entries.append(Entry(name.replace("/camera", namespace, 1), frame.stamp, each))
    return entries


def robot_entries(frames, poses="tf", **camera_options):
    """All that a robot with one camera publishes, in order."""
    mount = ("base_link", "camera_link", BASE_FROM_LINK), ("camera_link", OPTICAL, LINK_FROM_OPTICAL)
    entries = []
    for frame in frames:
        if not entries:
            entries.append(Entry("/tf_static", frame.stamp, tf(frame.stamp, *mount)))
        entries.append(pose_entry(poses, frame.stamp, frame.world_from_camera @ np.linalg.inv(BASE_FROM_OPTICAL)))
        entries += camera_entries(frame, **camera_options)
    return entries
