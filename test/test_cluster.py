"""Run as a module, this is the part of a test that is on the first host."""

import os
import sys
import threading
import time
from pathlib import Path

import pytest

from benchmarks.cluster import Turns, differences
from benchmarks.hosts import ADDRESS, FAR, NEAR, on_near_host, two_nodes
from memory_nodes import Settings, SourceSettings, SpatialMemory, SpatialMemoryError
from memory_nodes.perception.perceiver import Perceiver
from test.home import BOOK, MUG, PHONE, WORDS, TrueNetworks
from test.scenes import CABINET, ROOM, TABLE, orbit, render
from test.sources.writers import write_bag

SETTINGS = Settings(source=SourceSettings(robot_name="tb1"))


def true_eyes():
    networks = TrueNetworks()
    networks.names = {box.colour: box.name for box in (MUG, PHONE, BOOK, TABLE, CABINET)}
    return Perceiver(networks, networks, WORDS, 5.0)


def build(path, eyes, **options):
    with SpatialMemory(path, SETTINGS, write=True, eyes=eyes) as memory:
        return memory.build(*sorted(path.parent.glob("visit-*")), **options)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """In the second visit the mug has gone, a book has come, and the poses are 5 cm off."""
    folder = tmp_path_factory.mktemp("cluster")
    for n, things in enumerate(([MUG, PHONE], [PHONE, BOOK])):
        poses = orbit(16, turn=1.3, first=-2.1)
        frames = [render([*ROOM, *things], pose, 600 * n + 0.2 * i) for i, pose in enumerate(poses)]
        for frame in frames:
            frame.world_from_camera[0, 3] += 0.05 * n
        write_bag(folder / f"visit-{n}", frames)
    build(folder / "alone.db", true_eyes())
    with SpatialMemory(folder / "alone.db") as memory:
        told = {(event.kind, event.label, event.seen_by) for event in memory.events()}
    assert told == {("disappeared", "mug", "tb1:camera"), ("appeared", "book", "tb1:camera")}
    return folder / "alone.db"


def test_looks_are_taken_side_by_side(alone):
    workers = Turns(true_eyes(), 4, {})
    report = build(ahead := alone.with_name("ahead.db"), workers)
    assert differences(alone, ahead) == []
    assert workers.turn <= 0.6 * report.detector_runs


@pytest.mark.skipif("TEST_RAY" not in os.environ, reason="starts a Ray cluster, which is slow: set TEST_RAY=1")
def test_two_nodes_give_the_same_memory_though_one_is_killed(alone):
    done = on_near_host("test.test_cluster", "spread", alone.parent)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert differences(alone, alone.with_name("spread.db")) == []
    assert (alone.with_name(NEAR).exists(), alone.with_name("stuck").exists()) == (True, True)


def test_a_missing_cluster_is_one_error_and_usage_statistics_are_off(alone):
    pytest.importorskip("ray")
    done = on_near_host("test.test_cluster", "refused", alone.parent)
    assert done.returncode == 0, done.stderr
    missing, misspelt, reports_usage = done.stdout.splitlines()
    assert ("No Ray cluster answers at" in missing, "HOST:PORT" in misspelt, reports_usage) == (True, True, "False")


def test_without_ray_the_extra_is_named(alone, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    with pytest.raises(SpatialMemoryError, match=r"spatial-memory\[ray\]"):
        build(never := alone.with_name("never.db"), true_eyes(), cluster=ADDRESS)
    assert not never.exists()


class Doomed:
    """On the far host, the second look lasts until that host is killed."""

    def __init__(self, folder):
        self.eyes, self.folder = true_eyes(), folder
        self.model = self.eyes.model

    def look(self, frame):
        host = os.environ["TEST_HOST"]
        if host == FAR and (self.folder / FAR).exists():
            (self.folder / "stuck").touch()
            time.sleep(3600)
        (self.folder / host).touch()
        return self.eyes.look(frame)


def spread(folder):
    def kill_when_stuck():
        while not (folder / "stuck").exists():
            time.sleep(0.05)
        kill()

    with two_nodes() as kill:
        threading.Thread(target=kill_when_stuck, daemon=True).start()
        build(folder / "spread.db", Doomed(folder), cluster=ADDRESS)


def refused(folder):
    os.environ["RAY_USAGE_STATS_ENABLED"] = "1"
    for address in ("127.0.0.1:6379", "local"):
        with pytest.raises(SpatialMemoryError) as refusal:
            build(folder / "never.db", true_eyes(), cluster=address)
        print(refusal.value)
    from ray._common.usage.usage_lib import usage_stats_enabled

    print(usage_stats_enabled())


if __name__ == "__main__":
    from test import test_cluster  # So that workers can import what is sent to them.

    getattr(test_cluster, sys.argv[1])(Path(sys.argv[2]))
