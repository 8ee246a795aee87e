"""The camera of the live benchmark: real frames at 640x480 and 30 Hz, from a process of their own."""

import itertools
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from benchmarks.figures import settings_for
from benchmarks.table import visits
from memory_nodes.frontends.ros import standard
from memory_nodes.records import SECOND, Frame
from memory_nodes.sources.gravity import find_up, level
from memory_nodes.sources.opening import open_recording

RATE_HZ = 30
WALK_S, VISIT_S, REST_S = 180, 20, 60
VISITS = 6


def walk(data: Path) -> Iterator[Frame]:
    """The lounge, there and back. Each picture is sent three times, which doubles its pace and never lets it rest."""
    recording = open_recording(data / "hololens_lounge", settings_for(data / "hololens_lounge").source)
    upright, frames = level(find_up(recording.sample(24))), []
    for frame in recording.frames():
        colour = cv2.resize(frame.colour, (640, 480))
        depth = cv2.resize(frame.depth, (640, 480), interpolation=cv2.INTER_NEAREST_EXACT)
        frames.append(Frame(0, colour, depth, frame.intrinsics.resized(640, 480), upright @ frame.world_from_camera))
    tour = (frame for frame in itertools.cycle(frames + frames[::-1]) for _ in range(3))
    for count, frame in enumerate(itertools.islice(tour, WALK_S * RATE_HZ)):
        # A real robot's pose differs in each frame. Without that, the node would take the repeats for a rest.
        trembling = frame.world_from_camera.copy()
        trembling[2, 3] += 0.003 * (-1) ** count
        yield replace(frame, world_from_camera=trembling)


def table(data: Path) -> list[Frame]:
    """The first visits to the table, which stands 50 m from the lounge."""
    starts = {visit.started for visit in visits(data)[:VISITS]}
    frames = open_recording(data / "rearranged_table", settings_for(data / "rearranged_table").source).frames()
    away = np.eye(4)
    away[0, 3] = 50
    return [replace(f, world_from_camera=away @ f.world_from_camera) for f in frames if f.stamp in starts]


def main(data: Path) -> None:
    """Publishes the table, the walk and a rest. /phase says when each part's first frame is sent."""
    tables, walking = table(data), list(walk(data))
    parts = [(f"visit {i}", [frame] * VISIT_S * RATE_HZ) for i, frame in enumerate(tables)]
    parts += [("walk", walking), ("rest", walking[-1:] * REST_S * RATE_HZ)]
    depths = {id(frame.depth): frame.depth for _, frames in parts for frame in frames}
    pixels = {key: np.rint(metres * 1000).astype(np.uint16) for key, metres in depths.items()}
    rclpy.init()
    node = Node("camera")
    topics = (CameraInfo, "camera_info"), (Image, "colour"), (Image, "depth"), (TFMessage, "/tf"), (String, "/phase")
    info, colour, depth, tf, phase = publishers = [node.create_publisher(kind, topic, 10) for kind, topic in topics]
    while not all(publisher.get_subscription_count() for publisher in publishers):
        time.sleep(0.1)
    due = time.monotonic()
    for name, frames in parts:
        phase.publish(String(data=f"{name}:{max(due, time.monotonic())}"))
        for frame in frames:
            time.sleep(max(due - time.monotonic(), 0))
            stamp, due = standard.time(int(due * SECOND)), due + 1 / RATE_HZ
            header, world = Header(stamp=stamp, frame_id="optical"), Header(stamp=stamp, frame_id="map")
            tf.publish(TFMessage(transforms=[standard.transform(world, "optical", frame.world_from_camera)]))
            info.publish(standard.camera_info(header, frame.intrinsics))
            colour.publish(standard.image(header, frame.colour, "rgb8"))
            depth.publish(standard.image(header, pixels[id(frame.depth)], "16UC1"))
    phase.publish(String(data=f"end:{time.monotonic()}"))
    time.sleep(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
