from dataclasses import replace

import numpy as np
import pytest

from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.records import SECOND
from test.scenes import ROOM, START, Box, cast, look_at, render
from test.sources import messages as m
from test.sources.samples import PERIOD, SMALL, assert_same, clean, opened, read, refusal, restamped
from test.sources.writers import write_bag, write_entries

KINDS = ["tf", "Odometry", "PoseStamped", "PoseWithCovarianceStamped"]


def delayed(entries, topic, delay):
    """The entries with one topic's messages arriving later."""
    moved = [replace(entry, time=entry.time + delay * (entry.topic == topic)) for entry in entries]
    return sorted(moved, key=lambda entry: entry.time)


def without(entries, *topics):
    return [entry for entry in entries if entry.topic not in topics]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_poses_are_interpolated_at_the_image_stamp(tmp_path, kind, storage):
    def base_at(stamp):
        t = (stamp - START) / SECOND
        c, s = np.cos(3 + 0.3 * t), np.sin(3 + 0.3 * t)
        return np.array([[c, -s, 0, 1.8 - 0.2 * t], [s, c, 0, 0.1 * t], [0, 0, 1, 0], [0, 0, 0, 1]])

    frames = [replace(frame, world_from_camera=base_at(frame.stamp) @ m.BASE_FROM_OPTICAL) for frame in clean()]
    entries = without(m.robot_entries(frames), "/tf")
    entries += [m.pose_entry(kind, t, base_at(t)) for t in range(START - 70_000_000, START + 3 * SECOND, 130_000_000)]
    recording = opened(write_entries(tmp_path / "run", sorted(entries, key=lambda entry: entry.time), storage))
    assert_same(recording.frames(), frames)
    assert recording.world_frame == ("map" if kind == "tf" else "odom")


@pytest.mark.parametrize("topic", ["/tf", "/tf_static", m.COLOUR, m.DEPTH, m.COLOUR_INFO])
def test_any_topic_may_arrive_late(tmp_path, topic):
    entries = delayed(m.robot_entries(clean()), topic, 900_000_000)
    assert_same(read(write_entries(tmp_path / "run", entries)), clean())


def test_frames_outside_the_poses_are_counted_with_the_reason(tmp_path):
    frames = restamped(clean() * 10, START)
    entries = [e for e in m.robot_entries(frames) if e.topic != "/tf" or frames[2].stamp <= e.time < frames[9].stamp]
    recording = opened(write_entries(tmp_path / "run", entries))
    assert_same(recording.frames(), frames[2:9])
    assert recording.dropped == {"no pose before the image": 2, "no pose after the image": 111}


def test_an_invalid_transform_drops_its_frame(tmp_path):
    entries = m.robot_entries(clean())
    [e for e in entries if e.topic == "/tf"][4].message.transforms[1].transform.translation.x = float("nan")
    recording = opened(write_entries(tmp_path / "run", entries))
    assert_same(recording.frames(), clean()[:4] + clean()[5:])
    assert recording.dropped == {"invalid pose": 1}


def test_colour_and_depth_at_other_rates_pair_by_nearest_stamp(tmp_path):
    frames = restamped(clean(), START, 33_000_000)
    entries = without(m.robot_entries(frames), m.COLOUR)
    entries += [
        m.camera_entries(replace(f, stamp=f.stamp + (-1) ** i * 4_000_000))[1] for i, f in enumerate(frames[::3])
    ]
    assert_same(read(write_entries(tmp_path / "run", sorted(entries, key=lambda entry: entry.time))), frames[::3])


def test_leading_slashes_in_frame_ids(tmp_path):
    bag = write_bag(tmp_path / "run", clean(), "ros1", frame_id=f"/{m.OPTICAL}")
    assert_same(read(bag, world_frame="/odom"), clean())


@pytest.mark.parametrize("start", [START, START - 3600 * SECOND, 0, START + 3600 * SECOND])
@pytest.mark.parametrize("late", ["/tf", m.DEPTH])
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_clock_that_steps_keeps_each_frame_with_its_own_pose(tmp_path, start, late, storage):
    visits = [clean(), restamped(clean()[::-1], start), restamped(clean()[3:], start)]
    entries = [entry for visit in visits for entry in m.robot_entries(visit)]
    arrival = np.arange(len(entries)) + 7.5 * np.array([entry.topic == late for entry in entries])
    recording = opened(write_entries(tmp_path / "run", [entries[i] for i in arrival.argsort()], storage))
    assert_same(recording.frames(), [frame for visit in visits for frame in visit])


@pytest.mark.parametrize("moving", [True, False])
@pytest.mark.parametrize("optical_in_tf", [True, False])
def test_images_stamped_with_the_body_frame(tmp_path, moving, optical_in_tf):
    frames = clean() if moving else restamped(clean()[:1] * 3, START)
    entries = m.robot_entries(frames, frame_id="camera_link")
    del entries[0].message.transforms[1 + optical_in_tf :]
    recording = opened(write_entries(tmp_path / "run", entries))
    assert_same(recording.frames(), frames)
    assert "x forward" in " ".join(recording.description)


@pytest.mark.parametrize("moving", [True, False])
@pytest.mark.parametrize("world", ["z up", "y up", "first camera"])
def test_an_optical_frame_of_any_name_is_left_alone(tmp_path, world, moving):
    change = {"z up": np.eye(4), "y up": np.eye(4)[[1, 2, 0, 3]], "first camera": invert(clean()[0].world_from_camera)}
    frames = clean() if moving else restamped(clean()[:1] * 3, START)
    frames = [replace(frame, world_from_camera=change[world] @ frame.world_from_camera) for frame in frames]
    entries = []
    for frame in frames:
        entries.append(m.Entry("/tf", frame.stamp, m.tf(frame.stamp, ("world", "kinect", frame.world_from_camera))))
        entries += m.camera_entries(frame, frame_id="kinect")
    assert_same(read(write_entries(tmp_path / "run", entries)), frames)


def test_a_pose_topic_with_no_tf_is_the_pose_of_the_camera(tmp_path):
    entries = []
    for frame in clean():
        entries += [m.pose_entry("PoseStamped", frame.stamp, frame.world_from_camera), *m.camera_entries(frame)]
    assert_same(read(write_entries(tmp_path / "run", entries)), clean())


def test_tf_is_preferred_and_a_pose_topic_can_be_chosen(tmp_path):
    shift = np.eye(4)
    shift[0, 3] = 5
    shifted = [replace(frame, world_from_camera=shift @ frame.world_from_camera) for frame in clean()]
    entries = m.robot_entries(clean()) + [e for e in m.robot_entries(shifted, "Odometry") if e.topic == "/odom"]
    bag = write_entries(tmp_path / "run", sorted(entries, key=lambda entry: entry.time))
    assert_same(read(bag), clean())
    assert_same(read(bag, pose_topic="odom"), shifted)
    assert "There are: /odom" in refusal(bag, pose_topic="/slam/pose")


def test_joints_in_tf_are_not_mistaken_for_localisation(tmp_path):
    entries = without(m.robot_entries(clean(), "Odometry"), "/tf_static")
    mount = ("base_link", m.OPTICAL, m.BASE_FROM_OPTICAL)
    entries += [m.Entry("/tf", frame.stamp, m.tf(frame.stamp, mount)) for frame in clean()]
    entries.sort(key=lambda entry: entry.time)
    assert_same(read(write_entries(tmp_path / "run", entries)), clean())
    assert "--world-frame base_link" in refusal(write_entries(tmp_path / "no odometry", without(entries, "/odom")))


def test_a_robot_that_stands_still_is_its_own_world(tmp_path):
    bag = write_entries(tmp_path / "run", without(m.robot_entries(clean()), "/tf"))
    assert "tf frames: base_link, camera_link, camera_optical_frame" in refusal(bag)
    expected = [replace(frame, world_from_camera=m.BASE_FROM_OPTICAL) for frame in clean()]
    assert_same(read(bag, world_frame="base_link"), expected)


def test_a_camera_frame_that_tf_lacks_can_be_named(tmp_path):
    bag = write_bag(tmp_path / "run", clean(), frame_id="robot/link/rgbd")
    assert "--camera-frame" in refusal(bag)
    assert_same(read(bag, camera_frame=m.OPTICAL), clean())
    assert "in earth" in refusal(bag, camera_frame=m.OPTICAL, world_frame="earth")


def test_poses_on_another_clock_are_refused(tmp_path):
    entries = without(m.robot_entries(clean()), "/tf")
    entries += [replace(m.pose_entry("tf", i * PERIOD, np.eye(4)), time=START + i * PERIOD) for i in range(12)]
    message = refusal(write_entries(tmp_path / "run", sorted(entries, key=lambda entry: entry.time)))
    assert "odom -> base_link" in message
    assert "use_sim_time" in message


def test_a_map_frame_that_comes_late_is_pointed_out(tmp_path):
    frames = restamped(clean(), START, 3 * SECOND)
    entries = m.robot_entries(restamped(clean() * 2, START, 3 * SECOND))
    for entry in entries:
        if entry.topic == "/tf" and entry.time <= frames[-1].stamp:
            del entry.message.transforms[0]
    recording = opened(write_entries(tmp_path / "run", entries))
    assert (recording.world_frame, len(list(recording.frames()))) == ("odom", 24)
    assert "--world-frame map" in recording.warnings[0]
    assert len(read(tmp_path / "run", world_frame="map")) == 12


def test_the_robots_body_and_arm_are_blanked(tmp_path):
    pose = look_at((1.6, 0, 1.4), (0, 0, 0.2))
    base_from_world = m.BASE_FROM_OPTICAL @ invert(pose)
    bumper, entries, expected = Box("bumper", (0.9, 0.1, 0.8), (1.1, 0.3, 0.9), (9, 9, 9)), [], []
    for index in range(3):
        arm = Box("arm", (0.8, -0.22 + 0.05 * index, 1.0), (1.3, -0.18 + 0.05 * index, 1.04), (9, 9, 9))
        frame = render([*ROOM, bumper, arm], pose, index / 10, SMALL)
        hidden = cast([*ROOM, bumper, arm], pose, SMALL)[1] >= len(ROOM)
        expected.append(replace(frame, depth=np.where(hidden, 0, frame.depth)))
        elbow, hand = np.eye(4), np.eye(4)
        elbow[:3, 3], hand[:3, 3] = (1.3, *arm.centre[1:]), (-0.5, 0, 0)
        joints = ("base_link", "plinth", base_from_world), ("plinth", "elbow", elbow), ("elbow", "hand", hand)
        entries += [*m.robot_entries([frame]), m.Entry("/tf", frame.stamp, m.tf(frame.stamp, *joints))]
    bag = write_entries(tmp_path / "run", entries)
    box = (*np.subtract(bumper.low, 0.01), *np.add(bumper.high, 0.01))
    options = {"body_box": box, "base_frame": "plinth", "body_links": ("hand", "elbow"), "body_link_radius_m": 0.04}
    assert_same(read(bag, **options), expected)
    assert (expected[0].depth == 0).mean() > 0.03
    middle = apply(base_from_world, bumper.centre)
    assert (read(bag, body_box=(*middle - 0.2, *middle + 0.2))[0].depth == 0).any()
    assert "--body-links wrist" in refusal(bag, body_links=("wrist",))
