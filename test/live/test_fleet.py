from dataclasses import replace

from memory_nodes.live import fleet
from memory_nodes.live.status import Status
from memory_nodes.records import SECOND
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.recording import Capture
from memory_nodes.sources.ros.listening import for_robot
from test.home import FRONT, MUG
from test.scenes import ROOM, START, look_at, render


def test_a_clock_that_is_far_off_is_made_up_for(monkeypatch):
    status, taken, frame = Status(), [], render(ROOM, FRONT)
    for robot in ("a", "b"):
        status.enlist(robot)
    robots = fleet.Fleet(status, taken.append)
    for now in range(6):
        monkeypatch.setattr(fleet, "monotonic", lambda now=now: now)
        for robot, ahead_s in (("a", 0), ("b", 3600)):
            robots.add(robot, Capture(START + (now + ahead_s) * SECOND, FRONT, lambda: frame))
    seconds = {
        name: [(c.decode().stamp - START) // SECOND for c in taken if c.camera == f"{name}:camera"] for name in "ab"
    }
    assert seconds == {"a": [0, 1, 2, 3, 4, 5], "b": [3, 4, 5]}
    assert (status.dropped, status.robots["a"].clock) == ({"clock out of step": 3}, None)
    assert "3600 s" in status.robots["b"].clock


def test_robots_whose_clocks_differ_a_little_see_one_story(home):
    aside = look_at((0.3, -1.1, 1.5), (0.15, 0.1, 0.65))
    for things, robot, pose, behind_s in (([MUG], "a", FRONT, 0), ([MUG], "a", FRONT, 0), ([], "b", aside, 1.5)):
        for frame in home.frames([*ROOM, *things], [pose] * 12):
            own = replace(frame, stamp=frame.stamp - round(behind_s * SECOND), camera=f"{robot}:camera")
            assert home.memory.observe(own).dropped is None
    assert home.memory.db.run("SELECT camera, clock_offset FROM visits") == [("a:camera", 0), ("b:camera", 0)]
    assert [(event.kind, event.seen_by) for event in home.memory.events()] == [("disappeared", "b:camera")]
    assert home.the("mug").seen_by == "a:camera"


def test_each_robot_gets_the_node_s_topics_and_frames_as_its_own():
    given = SourceSettings(depth_topic="/site/head/depth", base_frame="{robot}/base", body_links=("{robot}_arm",))
    own = for_robot(given, "/tb1", "/site", "/tb1")
    assert (own.depth_topic, own.base_frame, own.body_links) == ("/tb1/head/depth", "tb1/base", ("tb1_arm",))
