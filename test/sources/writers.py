"""Writes frames again in the forms that recordings come in. Each writer returns the path to open."""

import json

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from benchmarks.messages import STORE, pose_values
from memory_nodes.records import SECOND
from test.sources.messages import robot_entries, whole_units

ROS1_STORE = get_typestore(Stores.ROS1_NOETIC)
ROS1_STORE.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))


def write_bag(path, frames, storage="mcap", compression=None, **robot_options):
    """A bag that needs no options: a folder for "mcap" and "sqlite3", a file for "ros1". See `robot_entries`."""
    return write_entries(path, robot_entries(frames, **robot_options), storage, compression)


def write_entries(path, entries, storage="mcap", compression=None):
    """`compression` is "file", "message" or "storage" for ROS 2, and "bz2" or "lz4" for ROS 1."""
    ros1 = storage == "ros1"
    if ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for entry in entries:
            kind = entry.message.__msgtype__
            if entry.topic not in connections:
                connections[entry.topic] = writer.add_connection(
                    entry.topic, kind, typestore=ROS1_STORE if ros1 else STORE
                )
            data = STORE.serialize_cdr(entry.message, kind)
            writer.write(connections[entry.topic], entry.time, STORE.cdr_to_ros1(data, kind) if ros1 else data)
    return path


def write_tum(folder, frames):
    """A TUM folder with a calibration file, which needs no options."""
    lines = {"rgb.txt": [], "depth.txt": [], "groundtruth.txt": []}
    for frame in frames:
        time = f"{frame.stamp // SECOND}.{frame.stamp % SECOND:09d}"
        _write_images(frame, folder / f"rgb/{time}.png", folder / f"depth/{time}.png", 5000)
        lines["rgb.txt"].append(f"{time} rgb/{time}.png")
        lines["depth.txt"].append(f"{time} depth/{time}.png")
        lines["groundtruth.txt"].append(" ".join([time, *map(repr, pose_values(frame.world_from_camera))]))
        lines["calibration.txt"] = [" ".join(map(repr, frame.intrinsics.vector.tolist()))]
    for name, rows in lines.items():
        (folder / name).write_text("\n".join(rows) + "\n")
    return folder


def write_hololens(folder, frames):
    for index, frame in enumerate(frames):
        _write_images(frame, folder / f"images/{index + 3:05d}.png", folder / f"depth/{index + 3:05d}.png", 1000)
    np.savetxt(folder / "poses.txt", [frame.world_from_camera.ravel() for frame in frames])
    np.savetxt(folder / "K.txt", _matrix(frames[0].intrinsics)[:3, :3])
    return folder


def write_seven_scenes(folder, frames):
    """With the calibration file that 3DMatch adds."""
    for index, frame in enumerate(frames):
        name = f"frame-{index:06d}"
        _write_images(frame, folder / f"{name}.color.png", folder / f"{name}.depth.png", 1000)
        np.savetxt(folder / f"{name}.pose.txt", frame.world_from_camera, delimiter="\t", newline="\t\r\n")
    np.savetxt(folder / "camera-intrinsics.txt", _matrix(frames[0].intrinsics)[:3, :3])
    return folder


def write_replica(folder, frames):
    for index, frame in enumerate(frames):
        paths = (folder / f"room0/results/{name}{index:06d}.png" for name in ("frame", "depth"))
        _write_images(frame, *paths, 6553.5)
    np.savetxt(folder / "room0/traj.txt", [frame.world_from_camera.ravel() for frame in frames])
    c = frames[0].intrinsics
    camera = {"w": c.width, "h": c.height, "fx": c.fx, "fy": c.fy, "cx": c.cx, "cy": c.cy, "scale": 6553.5}
    (folder / "cam_params.json").write_text(json.dumps({"camera": camera}))
    return folder / "room0"


def write_scannet(folder, frames):
    for name in ("pose", "intrinsic"):
        (folder / name).mkdir(parents=True)
    for index, frame in enumerate(frames):
        _write_images(frame, folder / f"color/{index}.png", folder / f"depth/{index}.png", 1000)
        np.savetxt(folder / f"pose/{index}.txt", frame.world_from_camera)
    camera, (height, width) = frames[0].intrinsics, frames[0].colour.shape[:2]
    np.savetxt(folder / "intrinsic/intrinsic_depth.txt", _matrix(camera))
    np.savetxt(folder / "intrinsic/intrinsic_color.txt", _matrix(camera.resized(width, height)))
    return folder


def _matrix(camera):
    return np.array([[camera.fx, 0, camera.cx, 0], [0, camera.fy, camera.cy, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def _write_images(frame, colour_path, depth_path, scale):
    for path, image in ((colour_path, frame.colour[..., ::-1]), (depth_path, whole_units(frame.depth, scale))):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(".png", image)[1].tobytes())
