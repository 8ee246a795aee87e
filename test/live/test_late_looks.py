"""A detector that is slow, or away, costs time and nothing else."""

import threading
import time
from types import SimpleNamespace

import pytest

from memory_nodes import LanguageSettings, Settings
from memory_nodes.errors import ModelError
from memory_nodes.live import backlog, captions
from memory_nodes.live import memory as live
from memory_nodes.perception.perceiver import Perceiver
from memory_nodes.sources.recording import Capture
from test.home import BOOK, FRONT, MUG, PHONE, WORDS
from test.scenes import ROOM, look_at, orbit

MOVED = MUG.shifted(0.1, -0.35, 0)
AWAY = [look_at((0.0, -1.15, 1.55), (0.15 - x / 4, 0.1 - x / 6, 0.65)) for x in range(14)]


class Robot:
    def __init__(self, home, monkeypatch, settings=None):
        self.home, self.working, self.path = home, threading.Event(), home.path.with_name("live.db")
        home.networks.tolerance = 3
        self.eyes = Perceiver(home.networks, home.networks, WORDS, 5.0)
        monkeypatch.setattr(live.LiveMemory, "_load", lambda *_: self)
        self.memory = live.LiveMemory(self.path, settings or Settings())

    def look(self, frame):
        if not self.working.is_set():
            raise ModelError("Away.")
        return self.eyes.look(frame)

    def watch(self, boxes, poses=(FRONT,) * 16):
        for frame in self.home.frames(boxes, poses):
            self.memory.writer.add(Capture(frame.stamp, frame.world_from_camera, lambda frame=frame: frame))
            self.memory.writer.run(lambda: None).exception()

    def catch_up(self):
        self.working.set()
        while self.memory.writer.run(lambda: len(self.memory.writer.backlog)).result():
            time.sleep(0.02)
        self.memory.writer.run(lambda: self.memory.writer.settle(idle=True)).result()
        with self.memory.reading() as memory:
            assert memory.check() == []
            present = sorted(found.label for found in memory.objects() if found.status == "present")
            return present, sorted((event.kind, event.label) for event in memory.events())


@pytest.fixture
def robot(home, monkeypatch):
    robot = Robot(home, monkeypatch)
    yield robot
    robot.memory.close()


def test_a_whole_story_is_told_by_looks_that_all_come_late(robot):
    robot.watch([*ROOM, MUG, PHONE])
    robot.watch([*ROOM, MOVED, BOOK])
    robot.watch([*ROOM, MOVED, BOOK], AWAY)
    story = [("appeared", "book"), ("disappeared", "phone"), ("moved", "mug")]
    assert robot.catch_up() == (["book", "cabinet", "mug", "table"], story)


def test_a_late_look_does_not_bring_back_what_has_gone_since(robot):
    robot.watch([*ROOM, MUG])
    robot.catch_up()
    robot.working.clear()
    robot.watch([*ROOM, MUG, BOOK])
    robot.watch([*ROOM, BOOK])
    with robot.memory.reading() as memory:
        assert [(event.kind, event.label) for event in memory.events()] == [("disappeared", "mug")]
    assert robot.catch_up() == (["book", "cabinet", "table"], [("appeared", "book"), ("disappeared", "mug")])


@pytest.mark.parametrize("limit", ["MOST_IN_MEMORY", "_MOST_PIXELS"])
@pytest.mark.parametrize("restart", [False, True])
def test_looks_wait_in_the_file(robot, monkeypatch, limit, restart):
    monkeypatch.setattr(backlog, limit, 2)
    robot.watch([*ROOM, MUG, BOOK], orbit(40))
    waiting = robot.memory.writer.run(lambda: list(robot.memory.writer.backlog._waiting)).result()
    assert sum(isinstance(each, backlog.Job) for each in waiting) <= 2 < len(waiting)
    if restart:
        robot.memory.close()
        robot.memory = live.LiveMemory(robot.path, Settings())
    assert robot.catch_up() == (["book", "cabinet", "mug", "table"], [])


def test_at_rest_one_frame_a_second_is_used_and_a_change_wakes_it(robot):
    robot.watch([*ROOM, PHONE])
    robot.catch_up()
    robot.watch([*ROOM, PHONE], [FRONT] * 40)
    used = robot.memory.status.used
    robot.watch([*ROOM, PHONE], [FRONT] * 50)
    assert robot.memory.status.used == used + 5
    robot.watch(ROOM, [FRONT] * 9)
    with robot.memory.reading() as memory:
        assert [event.kind for event in memory.events()] == ["disappeared"]


def test_a_full_disk_is_reported_and_survived(robot):
    robot.watch([*ROOM, MUG])
    robot.catch_up()
    db = robot.memory.writer.db
    robot.memory.writer.run(lambda: db.run("PRAGMA max_page_count = 1")).result()
    robot.watch([*ROOM, MUG], orbit(6, first=-1.3, turn=0.5))
    assert "full" in robot.memory.status.failure
    robot.memory.writer.run(lambda: db.run("PRAGMA max_page_count = 1000000")).result()
    robot.watch(ROOM)
    assert (robot.catch_up()[1], robot.memory.status.failure) == ([("disappeared", "mug")], None)


def test_a_thing_that_one_late_look_found_in_passing_is_listed(robot):
    sweep = [look_at((0.0, -1.15, 1.55), (1.2 - x / 5, 0.1, 0.65)) for x in range(16)]
    robot.watch([*ROOM, MUG, BOOK], sweep)
    robot.home.seconds = 0
    robot.home.watch([*ROOM, MUG, BOOK], sweep)
    assert robot.catch_up()[0] == robot.home.present()


def test_captions_are_made_in_the_background(home, monkeypatch):
    monkeypatch.setattr(
        captions, "load_captioner", lambda _: SimpleNamespace(name="echo", describe=lambda *_: "Shiny.")
    )
    robot = Robot(home, monkeypatch, Settings(language=LanguageSettings(captioner="local")))
    robot.watch([*ROOM, MUG])
    robot.catch_up()
    deadline = time.monotonic() + 60
    while robot.memory._sitting() and time.monotonic() < deadline:
        time.sleep(0.1)
    with robot.memory.reading() as memory:
        assert {c.text for found in memory.objects() for c in memory.history(found.id)[0].captions} == {"Shiny."}
    robot.memory.close()
