"""A test's side of the DDS network: it starts nodes as processes, plays a robot, and is their client."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from spatial_memory import srv

from benchmarks.messages import STORE
from memory_nodes.frontends.ros.running import spinning
from memory_nodes.records import SECOND
from test.scenes import START, render
from test.sources.messages import robot_entries

PROGRAMS = Path(get_package_prefix("spatial_memory"), "lib", "spatial_memory")
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ROOT = Path(__file__).resolve().parents[2]


def until(condition, seconds=60):
    """The first true value. The limit only keeps a broken test from hanging."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.05)
    return value


def done(future, seconds=60):
    until(future.done, seconds)
    return future.result()


def xyz(point):
    return point.x, point.y, point.z


class Rig(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.name, self.node = folder, "/spatial_memory", Node("rig")
        self.reliability, self.stamp = ReliabilityPolicy.RELIABLE, START
        self._publishers, self._clients, self._pictures = {}, {}, {}
        self.callback(self.node.destroy_node)
        self.enter_context(spinning(self.node, SingleThreadedExecutor()))
        self._reports = self.listen(DiagnosticArray, "/diagnostics")

    def start(self, program="memory_node", *arguments, real=False, prefix=(), **parameters):
        """Unless `real`, the networks are those of true_nodes."""
        command = [PROGRAMS / program] if real else [sys.executable, "-m", "test.ros.true_nodes", program]
        parameters = {"memory": str(self.folder / "memory.db")} | parameters
        options = [part for name, value in parameters.items() for part in ("-p", f"{name}:={json.dumps(value)}")]
        with (self.folder / "log.txt").open("a") as log:
            process = subprocess.Popen(
                [*prefix, *command, "--ros-args", *options, *arguments], stdout=log, stderr=log, cwd=ROOT
            )
        self.callback(self.stop, process)
        self._reports.clear()
        return process

    def ready(self, *arguments, **parameters):
        process = self.start("memory_node", *arguments, **parameters)
        until(lambda: self.health()["message"] not in ("", "Paused.") or process.poll() is not None, 180)
        assert process.poll() is None, self.log
        until(lambda: "being loaded" not in self.health()["message"], 180)
        return process

    @staticmethod
    def stop(process):
        process.send_signal(signal.SIGINT)
        try:
            return process.wait(30)
        finally:
            process.kill()

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()

    def health(self):
        for report in self._reports[-1:]:
            values = {v.key: int(v.value) if v.value.isdigit() else v.value for v in report.status[0].values}
            return values | {"level": ord(report.status[0].level), "message": report.status[0].message}
        return {"message": ""}

    def dropped(self):
        return {key[9:]: count for key, count in self.health().items() if key.startswith("dropped: ")}

    def settled(self, frames=1):
        """Waits until so many frames are accounted for, and every look is back."""

        def is_settled():
            count = len(self._reports)
            until(lambda: len(self._reports) > count)
            health = self.health()
            handled = health["frames used"] + sum(self.dropped().values())
            return frames <= health["frames received"] == handled and not health["looks waiting"]

        until(is_settled, 400)

    def listen(self, kind, topic, qos=100):
        messages = []
        self.node.create_subscription(kind, topic.replace("~", self.name), lambda m: messages.append(m), qos)
        return messages

    def client(self, kind, name):
        if (name := f"{self.name}/{name}") not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        until(self._clients[name].service_is_ready)
        return self._clients[name]

    def call(self, kind, name, /, **request):
        return done(self.client(kind, name).call_async(kind.Request(**request)))

    def objects(self):
        reply = self.call(srv.FindObjects, "find_objects")
        assert not reply.error
        return reply.objects

    def present(self):
        return sorted(found.label for found in self.objects())

    def the(self, label):
        (found,) = until(lambda: [found for found in self.objects() if found.label == label])
        return found

    def story(self):
        return [(event.kind, event.label) for event in self.call(srv.GetChanges, "get_changes").events]

    def frames(self, boxes, poses):
        """A tenth of a second apart, going on from the last."""
        frames = []
        for pose in poses:
            if (key := (tuple(boxes), pose.tobytes())) not in self._pictures:
                self._pictures[key] = render(boxes, pose)
            frames.append(replace(self._pictures[key], stamp=self.stamp))
            self.stamp += SECOND // 10
        return frames

    def show(self, boxes, poses, **options):
        self.play(robot_entries(self.frames(boxes, poses), **options))

    def advertise(self, entries):
        for entry in entries:
            if entry.topic not in self._publishers:
                package, _, name = entry.message.__msgtype__.split("/")
                qos = LATCHED if "static" in entry.topic else QoSProfile(depth=30, reliability=self.reliability)
                kind = getattr(import_module(f"{package}.msg"), name)
                self._publishers[entry.topic] = self.node.create_publisher(kind, entry.topic, qos)
        return [self._publishers[topic] for topic in {entry.topic for entry in entries}]

    def withdraw(self, namespace):
        for topic in [topic for topic in self._publishers if topic.startswith(namespace)]:
            self.node.destroy_publisher(self._publishers.pop(topic))

    def play(self, entries, speed=2.0, wait=True):
        """In the order given, at the pace of their times."""
        publishers = self.advertise(entries)
        if wait:
            until(lambda: all(publisher.get_subscription_count() for publisher in publishers))
        due, last = time.monotonic(), entries[0].time
        for entry in entries:
            due, last = due + min(max(entry.time - last, 0) / SECOND, 0.3) / speed, entry.time
            time.sleep(max(due - time.monotonic(), 0))
            self._publishers[entry.topic].publish(bytes(STORE.serialize_cdr(entry.message, entry.message.__msgtype__)))

    def keep_showing(self, view):
        """Plays whatever `view()` gives as boxes and pose, until the test ends."""
        stopped = threading.Event()

        def stream():
            while not stopped.wait(0.08):
                boxes, pose = view()
                self.play(robot_entries(self.frames(boxes, [pose])), wait=False)

        thread = threading.Thread(target=stream)
        thread.start()
        self.callback(thread.join)
        self.callback(stopped.set)
