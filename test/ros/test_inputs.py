"""What robots really send, over DDS. Each form must give the memory of the clean one."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from spatial_memory import srv
from tf2_msgs.msg import TFMessage

from memory_nodes.frontends.ros import standard
from memory_nodes.perception.upright import turned
from memory_nodes.records import SECOND
from test.graph.test_poses import off_by, offset
from test.home import BACKPACK, FRONT, MUG
from test.ros.rig import LATCHED, until, xyz
from test.scenes import ROOM, look_at, orbit
from test.sources import messages as m
from test.sources.messages import COLOUR, DEPTH, Entry, robot_entries

SCENE = [*ROOM, MUG]
WALK = orbit(30, turn=0.9, first=-2.0)


def assert_clean(rig):
    until(lambda: "mug" in rig.present())
    rig.settled()
    assert xyz(rig.the("mug").position) == pytest.approx(MUG.centre, abs=0.03)
    assert (len(set(rig.present())), rig.story()) == (len(rig.present()), [])


def late_tf(frames):
    entries = robot_entries(frames)
    late = (replace(e, time=e.time + SECOND // 2 * (e.topic == "/tf")) for e in entries)
    return sorted(late, key=lambda entry: entry.time)


def leading_slashes(frames):
    return robot_entries(frames, frame_id="/" + m.OPTICAL)


def compressed(frames):
    def png(head, frame):
        return m.compressed(head, "png", cv2.imencode(".png", frame.colour[..., ::-1])[1])

    return robot_entries(frames, colour=png, depth=lambda head, f: m.compressed_depth(head, f.depth, "16UC1", "png"))


def floats_and_padding(frames):
    return robot_entries(
        frames,
        colour=lambda head, frame: m.image(head, frame.colour[..., ::-1], "bgr8", padding=5),
        depth=lambda head, frame: m.image(head, frame.depth, "32FC1", big_endian=True),
    )


def skewed_and_at_other_rates(frames):
    entries = robot_entries(frames)
    for entry in (entry for entry in entries if entry.topic == COLOUR):
        entry.message = replace(entry.message, header=m.header(entry.time + 4_000_000, m.OPTICAL))
    return [entry for entry in entries if entry.topic != DEPTH or entry.time // (SECOND // 10) % 2]


def body_frame(frames):
    entries = robot_entries(frames, frame_id="camera_link")
    entries[0].message = m.tf(frames[0].stamp, ("base_link", "camera_link", m.BASE_FROM_LINK))
    return entries


FORMS = {
    "tf after the image": late_tf,
    "leading slashes": leading_slashes,
    "compressed": compressed,
    "floats and padding": floats_and_padding,
    "skewed and at other rates": skewed_and_at_other_rates,
    "body frame": body_frame,
    "odometry": lambda frames: robot_entries(frames, poses="Odometry"),
    "pose topic": lambda frames: robot_entries(frames, poses="PoseStamped"),
    "camera on its side, under new names": lambda frames: robot_entries([turned(f, 1) for f in frames], namespace="/x"),
}


@pytest.mark.parametrize("form", [pytest.param(f, marks=[pytest.mark.slow] * (n > 1)) for n, f in enumerate(FORMS)])
def test_forms(rig, form):
    entries = FORMS[form](rig.frames(SCENE, WALK))
    rig.advertise(entries)
    rig.ready()
    rig.play(entries)
    assert_clean(rig)
    dropped = rig.dropped()
    # On a busy computer the subscriptions' queues overflow, and the cut can fall between a colour image and its depth.
    assert dropped.pop("no colour image for the depth", 0) <= 2
    assert dropped.keys() <= {"catching up"}


def test_a_best_effort_publisher_and_static_tf_from_before_the_start(rig):
    rig.reliability = ReliabilityPolicy.BEST_EFFORT
    static, *entries = robot_entries(rig.frames(SCENE, WALK))
    rig.play([static], wait=False)
    rig.ready()
    rig.play(entries)
    assert_clean(rig)


@pytest.mark.slow
def test_nothing_arrives_and_then_nothing_can_be_posed(rig):
    rig.advertise(entries := robot_entries(rig.frames(SCENE, WALK)))
    rig.ready()
    until(lambda: rig.health()["level"] == 2)
    assert f"Nothing arrives on {m.DEPTH_INFO}, {DEPTH}" in rig.health()["message"]
    rig.play([entry for entry in entries if entry.topic != "/tf"][:60])
    until(lambda: "Nothing gives the pose" in rig.log)
    assert "tf frames: base_link, camera_link" in rig.log
    assert "the parameter world_frame" in rig.log
    rig.show(SCENE, WALK)
    assert_clean(rig)

    rig.play([entry for entry in robot_entries(rig.frames(SCENE, WALK[-1:] * 10)) if entry.topic != "/tf"])
    until(lambda: rig.dropped().get("no pose after the image") == 10)
    until(lambda: f"Nothing arrives on {DEPTH}, {COLOUR}" in rig.health()["message"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"info": lambda head, frame: m.camera_info(head, replace(frame.intrinsics, fx=0.0))}, "K[0] is 0"),
        ({"depth": lambda head, frame: m.image(head, frame.depth * 1000, "32FC1")}, "the parameter depth_scale"),
    ],
)
def test_what_cannot_be_used_is_named(rig, options, cause):
    rig.ready()
    rig.show(SCENE, WALK[:10], **options)
    until(lambda: cause in rig.health()["message"])
    assert rig.health()["frames used"] == 0


def test_a_localiser_that_starts_late_is_waited_for(rig):
    rig.node.create_publisher(OccupancyGrid, "/map", LATCHED)
    rig.ready()
    entries = robot_entries(rig.frames(SCENE, WALK[:1] * 10))
    for entry in (entry for entry in entries if entry.topic == "/tf"):
        del entry.message.transforms[0]
    rig.play(entries)
    until(lambda: "initial pose" in rig.health()["message"])
    rig.show(SCENE, WALK)
    assert_clean(rig)
    assert "tf, in map" in rig.health()["input"]


def test_sim_time_from_zero_and_a_clock_that_goes_back(rig):
    clock = rig.node.create_publisher(Clock, "/clock", 1)
    rig.ready(use_sim_time=True)
    for boxes in (SCENE, ROOM):
        rig.stamp = 0
        rig.show(boxes, [FRONT] * 45)
        until(lambda boxes=boxes: ("mug" in rig.present()) == (MUG in boxes))
    (event,) = rig.call(srv.GetChanges, "get_changes").events
    assert (event.kind, event.after.sec < event.before.sec) == ("disappeared", True)
    until(lambda: float(rig.health()["clock offset (s)"]) > 4)
    until(
        lambda: clock.publish(Clock(clock=standard.time(7 * SECOND))) or rig.call(srv.Ask, "ask").header.stamp.sec == 7
    )


@pytest.mark.slow
def test_a_jump_an_offset_visit_and_a_robot_that_is_lost(rig):
    def show(error, poses=WALK):
        rig.play(robot_entries([off_by(error)(frame) for frame in rig.frames(SCENE, poses)]))

    rig.ready()
    show(offset(0, 0, 0))
    assert_clean(rig)
    show(offset(0.25, 0.1, 2), WALK[::-1])
    rig.stamp += 3600 * SECOND
    show(offset(0.08, -0.06, 3))
    rig.settled(3 * len(WALK))
    assert_clean(rig)
    before, used = rig.objects(), rig.health()["frames used"]
    rig.stamp += 3600 * SECOND
    show(offset(2, 0, 90))
    until(lambda: "lost" in rig.health()["message"])
    assert rig.health()["frames used"] == used
    assert [(o.id, o.position) for o in rig.objects()] == [(o.id, o.position) for o in before]
    assert "lost" in rig.call(srv.Ask, "ask", question="where is the mug").answer.text
    assert "lost" in rig.call(srv.GetGoals, "get_goals", object_id=before[0].id).error


@pytest.mark.slow
def test_a_second_camera_that_starts_later(rig):
    scene, aside = [*SCENE, BACKPACK], look_at((1.6, -1.0, 1.0), (1.2, 0.2, 0.2))
    rig.ready()
    rig.show(SCENE, [FRONT] * 15)
    assert_clean(rig)
    entries = []
    for frame in rig.frames(scene, [aside] * 50):
        rig.stamp = frame.stamp
        entries += robot_entries(rig.frames(SCENE, [FRONT]))[1:]
        entries += [Entry("/tf", frame.stamp, m.tf(frame.stamp, ("map", "wrist_optical_frame", aside)))]
        entries += m.camera_entries(frame, frame_id="wrist_optical_frame", namespace="/wrist")
    rig.play(entries, speed=1)
    assert xyz(rig.the("backpack").position) == pytest.approx(BACKPACK.centre, abs=0.08)
    assert "/wrist/color" in rig.health()["input"]


def test_the_robot_s_own_body_is_not_mapped(rig):
    frames = rig.frames(SCENE, WALK)
    for frame in (frames := [replace(frame, depth=frame.depth.copy()) for frame in frames]):
        frame.depth[200:, 100:220] = 0.3
    rig.ready(body_box=[0.0, -0.3, 0.5, 0.5, 0.3, 1.0], map_period_s=0.2)
    grids = rig.listen(OccupancyGrid, "~/grid", LATCHED)
    rig.play(robot_entries(frames))
    assert_clean(rig)
    info = grids[-1].info
    occupied = np.argwhere(np.reshape(grids[-1].data, (info.height, info.width)) == 100)[:, ::-1] * info.resolution
    assert np.linalg.norm(occupied + xyz(info.origin.position)[:2] - WALK[15][:2, 3], axis=1).min() > 0.6


def test_a_world_that_is_not_z_up_gets_a_level_frame(rig):
    y_up = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    static = rig.listen(TFMessage, "/tf_static", LATCHED)
    rig.ready()
    rig.play(robot_entries([off_by(y_up)(frame) for frame in rig.frames(SCENE, WALK)]))
    assert_clean(rig)
    assert rig.call(srv.Ask, "ask").header.frame_id == "map_level"
    (level,) = until(lambda: [t for message in static for t in message.transforms if t.child_frame_id == "map_level"])
    turn = level.transform.rotation
    assert (level.header.frame_id, turn.x * turn.w) == ("map", pytest.approx(-0.5))
