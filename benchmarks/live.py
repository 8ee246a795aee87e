"""The installed node over DDS, with the real networks. Camera, node and client share the machine's cores."""

import itertools
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from spatial_memory import msg, srv
from std_msgs.msg import String

from benchmarks.agreement import agreement
from benchmarks.figures import Figure, at_least, at_most, noted
from benchmarks.live_camera import RATE_HZ, REST_S, VISIT_S, VISITS, WALK_S
from benchmarks.table import built

_PROGRAMS = Path(get_package_prefix("spatial_memory"), "lib", "spatial_memory")
_NAMES = ("backpack", "sofa", "apple", "umbrella", "scissors")


class _Client(Node):
    def __init__(self) -> None:
        super().__init__("benchmark")
        self.health: dict[str, Any] = {}
        self.phases: dict[str, float] = {}
        self.removals: list[float] = []
        self._services_used: dict[str, Any] = {}
        self.create_subscription(DiagnosticArray, "/diagnostics", self._report, 10)
        self.create_subscription(String, "/phase", self._phase, 10)
        self.create_subscription(msg.Event, "/spatial_memory/events", self._event, 100)
        self.create_subscription(msg.SceneGraph, "/spatial_memory/scene_graph", lambda _: None, 1, raw=True)
        self.create_subscription(OccupancyGrid, "/spatial_memory/grid", lambda _: None, 1, raw=True)

    def call(self, name: str, kind: Any, **request: Any) -> Any:
        if name not in self._services_used:
            self._services_used[name] = self.create_client(kind, f"/spatial_memory/{name}")
            self._services_used[name].wait_for_service()
        future = self._services_used[name].call_async(kind.Request(**request))
        rclpy.spin_until_future_complete(self, future, timeout_sec=30)
        return future.result()

    def wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            rclpy.spin_once(self, timeout_sec=left)

    def _report(self, message: Any) -> None:
        self.health = {value.key: value.value for value in message.status[0].values} | {"": message.status[0].message}

    def _phase(self, message: Any) -> None:
        self.phases[message.data.split(":")[0]] = float(message.data.split(":")[1])

    def _event(self, event: Any) -> None:
        """The time since the picture changed, for a thing that was seen in the picture before."""
        began = max(self.phases.values())
        seen = event.after.sec + event.after.nanosec / 1e9
        if event.kind == "disappeared" and "walk" not in self.phases and seen > began - VISIT_S:
            self.removals.append(time.monotonic() - began)


def run(data: Path, seed: int) -> list[Figure]:
    """Five minutes at 30 Hz, and one at rest; then the lounge at its own pace, beside `build`."""
    rclpy.init()
    client = _Client()
    with _memory_node(client) as node, subprocess.Popen([sys.executable, "-m", "benchmarks.live_camera", data]):
        figures = _five_minutes(client, node)
    with _memory_node(client):
        lounge = data / "hololens_lounge"
        replay = [str(_PROGRAMS / "replay_node"), "--ros-args", "-p", f"recording:={lounge}"]
        subprocess.run(replay, check=True, stderr=subprocess.DEVNULL)
        ended = time.monotonic()
        client.wait(2)
        while client.health["looks waiting"] != "0":
            client.wait(0.5)
        figures.append(noted("lounge: looks go on after the recording for, s", time.monotonic() - ended))
        live = [
            (o.label, (o.position.x, o.position.y, o.position.z))
            for o in client.call("find_objects", srv.FindObjects).objects
        ]
        figures.append(at_most("lounge: false events", len(client.call("get_changes", srv.GetChanges).events), 0))
    with built(lounge) as memory:
        offline = memory.objects()
    counts = [noted("lounge: objects live", len(live)), noted("lounge: objects by build", len(offline))]
    return [*figures, *counts, noted("lounge: share of the objects that both have", agreement(offline, live))]


@contextmanager
def _memory_node(client: _Client) -> Iterator[psutil.Process]:
    with TemporaryDirectory() as folder:
        command = [str(_PROGRAMS / "memory_node"), "--ros-args", "-p", f"memory:={folder}/live.db"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                while not client.health.get("memory", "").startswith(folder) or "being loaded" in client.health[""]:
                    client.wait(0.5)
                yield psutil.Process(process.pid)
            finally:
                process.send_signal(signal.SIGINT)


def _five_minutes(client: _Client, node: psutil.Process) -> list[Figure]:
    times: dict[str, list[float]] = defaultdict(list)
    sizes: list[tuple[float, float]] = []
    work: dict[str, tuple[float, float]] = {}
    while not client.phases:
        client.wait(0.1)
    for turn in itertools.count():
        if "end" in client.phases:
            break
        phase = list(client.phases)[-1]
        work.setdefault(phase, (time.monotonic(), sum(node.cpu_times()[:2])))
        sizes.append((time.monotonic(), node.memory_info().rss / 1e6))
        if phase != "rest":
            _ask_all(client, turn, times)
        elif time.monotonic() > client.phases["rest"] + REST_S - 10:
            work.setdefault("resting", (time.monotonic(), sum(node.cpu_times()[:2])))
        client.wait(0.5)
    work["end"], waiting = (time.monotonic(), sum(node.cpu_times()[:2])), int(client.health["looks waiting"])
    client.wait(3)

    sent = (VISITS * VISIT_S + WALK_S + REST_S) * RATE_HZ
    behind = sum(int(client.health.get(f"dropped: {reason}", 0)) for reason in ("queue full", "catching up"))
    peaks = [max(size for at, size in sizes if at < client.phases["rest"] - before) for before in (60, 0)]
    cores = {
        a: float(np.divide(*np.subtract(work[b], work[a])[::-1])) for a, b in (("walk", "rest"), ("resting", "end"))
    }
    return [
        at_least("frames received, share", int(client.health["frames received"]) / sent, 0.99),
        noted("frames left out for lack of time, share", behind / sent),
        noted("looks", int(client.health["looks"])),
        noted("looks still waiting at the end", waiting),
        at_most("peak memory, MB", max(size for _, size in sizes), 1500),
        at_most("its growth in the last minute of the walk, MB", peaks[1] - peaks[0], 20),
        *(at_most(f"{name}: p95, ms", float(np.percentile(spent, 95)) * 1000, 50) for name, spent in times.items()),
        noted("removals", len(client.removals)),
        at_most("removal reported after: median, s", float(np.median(client.removals)), 1),
        noted("removal reported within 1 s, share", float(np.mean(np.less(client.removals, 1)))),
        noted("cores in use while walking", cores["walk"]),
        noted("cores in use at rest", cores["resting"]),
    ]


def _ask_all(client: _Client, turn: int, times: dict[str, list[float]]) -> None:
    def timed(name: str, kind: Any, title: str = "", **request: Any) -> Any:
        began = time.perf_counter()
        reply = client.call(name, kind, **request)
        times[title or name].append(time.perf_counter() - began)
        return reply

    timed("ask", srv.Ask, question=f"where is the {_NAMES[turn % len(_NAMES)]}?")
    timed("get_changes", srv.GetChanges)
    timed("get_scene_graph", srv.GetSceneGraph)
    if objects := timed("find_objects", srv.FindObjects).objects:
        chosen = objects[turn % len(objects)]
        timed("get_history", srv.GetHistory, object_id=chosen.id)
        timed("get_keyframe", srv.GetKeyframe, keyframe_id=chosen.keyframe_id)
        if turn % 10 == 0:
            timed("get_goals", srv.GetGoals, object_id=chosen.id)
            timed("ask", srv.Ask, "ask, with words never heard", question=f"where is gadget number {turn}?")
