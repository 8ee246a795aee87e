"""Writes frames again in the forms that recordings come in."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from memory_nodes.records import SECOND


def seconds(stamp):
    return f"{stamp // SECOND}.{stamp % SECOND:09d}"


def pose_values(matrix):
    """x, y, z, qx, qy, qz, qw."""
    return [*map(float, matrix[:3, 3]), *map(float, Rotation.from_matrix(matrix[:3, :3]).as_quat())]


def whole_units(depth, scale):
    """16-bit depth, with 0 for what does not fit."""
    units = np.round(depth.astype(np.float64) * scale)
    return np.where(units < 65535, units, 0).astype(np.uint16)


def write_images(frame, colour_path, depth_path, scale):
    for path, image in ((colour_path, frame.colour[..., ::-1]), (depth_path, whole_units(frame.depth, scale))):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(".png", image)[1].tobytes())


def write_tum(folder, frames):
    """A TUM folder with a calibration file, which needs no options. Returns the folder."""
    lines = {"rgb.txt": [], "depth.txt": [], "groundtruth.txt": []}
    for frame in frames:
        time = seconds(frame.stamp)
        write_images(frame, folder / f"rgb/{time}.png", folder / f"depth/{time}.png", 5000)
        lines["rgb.txt"].append(f"{time} rgb/{time}.png")
        lines["depth.txt"].append(f"{time} depth/{time}.png")
        lines["groundtruth.txt"].append(" ".join([time, *map(repr, pose_values(frame.world_from_camera))]))
        lines["calibration.txt"] = [" ".join(map(repr, frame.intrinsics.vector.tolist()))]
    for name, rows in lines.items():
        (folder / name).write_text("\n".join(rows) + "\n")
    return folder
