"""Frames as the MCAP bag that a robot would have recorded."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag2

from benchmarks.home.house import heading_of, standing
from benchmarks.messages import STORE, camera_info, compressed, header, tf
from memory_nodes.geometry.transforms import invert
from memory_nodes.records import Frame

_OPTICAL = "camera_color_optical_frame"


def write_bag(folder: Path, frames: Iterable[Frame]) -> None:
    """JPEG colour, compressedDepth, CameraInfo and tf, on the topics of a RealSense."""
    connections = {}
    with rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        for frame in frames:
            head, pose = header(frame.stamp, _OPTICAL), frame.world_from_camera
            base = standing(pose[:3, 3] * [1, 1, 0], heading_of(pose[:3, 2]) - np.pi / 2)
            jpeg = cv2.imencode(".jpg", frame.colour[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
            png = bytes(12) + cv2.imencode(".png", np.rint(1000 * frame.depth).astype(np.uint16))[1].tobytes()
            messages = {
                "/tf": tf(frame.stamp, ("map", "base_link", base), ("base_link", _OPTICAL, invert(base) @ pose)),
                "/camera/color/camera_info": camera_info(head, frame.intrinsics),
                "/camera/aligned_depth_to_color/camera_info": camera_info(head, frame.intrinsics),
                "/camera/color/image_raw/compressed": compressed(head, "rgb8; jpeg compressed bgr8", jpeg),
                "/camera/aligned_depth_to_color/image_raw/compressedDepth": compressed(
                    head, "16UC1; compressedDepth png", png
                ),
            }
            for topic, message in messages.items():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
                writer.write(connections[topic], frame.stamp, STORE.serialize_cdr(message, message.__msgtype__))
