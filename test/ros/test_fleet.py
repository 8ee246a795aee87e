from dataclasses import replace

import numpy as np
from spatial_memory import srv

from memory_nodes.records import SECOND
from test.home import FRONT, MUG, PHONE
from test.ros.rig import until
from test.scenes import ROOM, look_at
from test.sources.messages import robot_entries

ASIDE = look_at((0.3, -1.1, 1.5), (0.15, 0.1, 0.65))
ASTRAY = np.array([[0, -1, 0, 0.9], [1, 0, 0, -0.3], [0, 0, 1, 0], [0, 0, 0, 1.0]])
AHEAD_S = {"one": 0, "two": -1.5, "three": 0.4}


def sent(robot, frames):
    """`two` shares /tf and prefixes its frames. The others have tf topics of their own, with the same frames."""
    entries = robot_entries([replace(f, stamp=f.stamp + round(AHEAD_S[robot] * SECOND)) for f in frames])
    for entry in entries:
        entry.time -= round(AHEAD_S[robot] * SECOND)
        links = getattr(entry.message, "transforms", [])
        entry.topic = entry.topic if links and robot == "two" else f"/{robot}{entry.topic}"
        for part in (links or [entry.message]) if robot == "two" else ():
            name = part.header.frame_id
            part.header = replace(part.header, frame_id=name if name == "map" else f"two/{name}")
        for link in links if robot == "two" else ():
            link.child_frame_id = f"two/{link.child_frame_id}"
    return entries


def show(rig, things, robots):
    start, entries = rig.stamp, []
    for robot in robots:
        rig.stamp = start
        frames = rig.frames([*ROOM, *things], [ASIDE if robot == "two" else FRONT] * 15)
        error = ASTRAY if robot == "three" else np.eye(4)
        entries += sent(robot, [replace(f, world_from_camera=error @ f.world_from_camera) for f in frames])
    rig.play(sorted(entries, key=lambda entry: entry.time))


def test_robots_feed_one_memory_though_one_is_lost_and_one_falls_silent(rig):
    rig.ready(robots=["one", "two", "three", "four"])
    show(rig, [MUG, PHONE], ["one", "two"])
    assert rig.the("mug").seen_by in ("one:camera", "two:camera")
    until(lambda: rig.health()["frames used: one"] and rig.health()["frames used: two"])

    show(rig, [MUG, PHONE], ["one", "two", "three"])
    until(lambda: "three: The robot is lost" in rig.health()["message"])
    show(rig, [PHONE], ["two", "three"])
    show(rig, [PHONE], ["two", "three"])
    (event,) = until(lambda: rig.call(srv.GetChanges, "get_changes").events)
    assert (event.kind, event.label, event.seen_by) == ("disappeared", "mug", "two:camera")
    assert rig.present() == ["cabinet", "phone", "table"]
    assert (rig.health()["frames used: three"], rig.health()["clock offset (s)"]) == (0, "0.0")

    until(lambda: rig.the("phone").seen_by == "two:camera")
    answer = rig.call(srv.Ask, "ask", question="where is the phone?").answer
    assert answer.matches[0].seen_by == "two:camera"
    assert "Robot three is lost. Robot four has shown nothing" in answer.text
