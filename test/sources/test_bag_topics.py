from dataclasses import replace

import numpy as np
import pytest

from test.scenes import ROOM, render
from test.sources import messages as m
from test.sources.samples import SMALL, assert_same, clean, opened, read, refusal
from test.sources.writers import write_entries

FRAMES = clean()[:4]


def in_order(entries):
    return sorted(entries, key=lambda entry: entry.time)


def test_topics_never_seen_before_are_found_by_type_and_frame(tmp_path):
    names = {m.COLOUR: "/oeil/a", m.DEPTH: "/x/y/z", m.COLOUR_INFO: "/lentille", m.DEPTH_INFO: "/b/c", "/tf": "/r2/tf"}
    entries = [replace(entry, topic=names.get(entry.topic, entry.topic)) for entry in m.robot_entries(FRAMES)]
    recording = opened(write_entries(tmp_path / "run", entries))
    assert_same(recording.frames(), FRAMES)
    assert all(name in " ".join(recording.description) for name in ("/oeil/a", "/x/y/z", m.OPTICAL, "map"))


def test_the_right_pair_is_chosen_among_all_that_a_driver_publishes(tmp_path):
    entries = m.robot_entries(FRAMES)
    entries.append(m.Entry("/tf_static", FRAMES[0].stamp, m.tf(0, ("camera_link", "ir_optical", m.LINK_FROM_OPTICAL))))
    for frame in FRAMES:
        colour, infrared = m.header(frame.stamp, m.OPTICAL), m.header(frame.stamp, "ir_optical")
        flat = np.full((120, 160), 900, np.uint16)
        others = {
            "/camera/depth/image_rect_raw": m.image(infrared, flat, "16UC1"),
            "/camera/depth/camera_info": m.camera_info(infrared, SMALL),
            "/camera/infra1/image_rect_raw": m.image(infrared, flat.astype(np.uint8), "mono8"),
            "/camera/ir/image_raw": m.image(infrared, flat, "mono16"),
            "/camera/a/confidence_map": m.image(colour, flat.astype(np.float32), "32FC1"),
            "/camera/a/debug_image": m.image(colour, frame.colour * 0, "rgb8"),
            f"{m.COLOUR}/compressedDepth": m.compressed(colour, "rgb8; compressedDepth", b""),
            f"{m.DEPTH}/compressed": m.compressed(colour, "16UC1; jpeg compressed mono8", b""),
            "/goal_pose": m.pose_entry("PoseStamped", frame.stamp, np.eye(4)).message,
        }
        entries += [m.Entry(topic, frame.stamp, message) for topic, message in others.items()]
    bag = write_entries(tmp_path / "run", in_order(entries))
    assert_same(read(bag), FRAMES)
    chosen = read(bag, depth_topic="camera/depth/image_rect_raw", colour_topic="/camera/a/debug_image")
    assert_same(chosen, [replace(f, colour=f.colour * 0, depth=np.full((120, 160), np.float32(0.9))) for f in FRAMES])


def two_cameras(**rear_options):
    front_from_rear = np.diag([-1.0, 1, -1, 1])
    poses = [frame.world_from_camera @ front_from_rear for frame in FRAMES]
    rear = [replace(render(ROOM, pose, camera=SMALL), stamp=f.stamp - 7) for f, pose in zip(FRAMES, poses, strict=True)]
    entries = m.robot_entries(FRAMES)
    entries.append(m.Entry("/tf_static", FRAMES[0].stamp, m.tf(0, (m.OPTICAL, "rear_optical", front_from_rear))))
    for frame in rear:
        late = m.camera_entries(frame, frame_id="rear_optical", namespace="/rear", **rear_options)
        entries += [replace(entry, time=entry.time + 250_000_000) for entry in late]
    return in_order(entries), rear


def test_two_cameras_are_both_used_in_stamp_order(tmp_path):
    entries, rear = two_cameras()
    recording = opened(write_entries(tmp_path / "run", entries))
    frames = list(recording.frames())
    assert_same(frames, sorted([*FRAMES, *rear], key=lambda frame: frame.stamp), pose=1e-6)
    assert [frame.camera for frame in frames] == ["rear_optical", m.OPTICAL] * 4
    assert recording.length == 8
    assert_same(read(tmp_path / "run", depth_topic=m.DEPTH), FRAMES)


def test_a_second_camera_that_cannot_be_used_is_a_warning(tmp_path):
    entries, _ = two_cameras(info=lambda head, _: m.camera_info(head, replace(SMALL, fx=0)))
    recording = opened(write_entries(tmp_path / "run", entries))
    assert_same(recording.frames(), FRAMES)
    assert "/rear/aligned_depth_to_color/image_raw is not used" in recording.warnings[0]


@pytest.mark.parametrize(
    ("missing", "named"),
    [((m.DEPTH,), "no depth"), ((m.COLOUR,), "no colour"), ((m.COLOUR_INFO, m.DEPTH_INFO), "no CameraInfo")],
)
def test_what_was_not_recorded_comes_with_the_command_that_would_work(tmp_path, missing, named):
    entries = [entry for entry in m.robot_entries(FRAMES) if entry.topic not in missing]
    entries.append(m.Entry("/chatter", FRAMES[-1].stamp, m.make("std_msgs/String", "hello")))
    message = refusal(write_entries(tmp_path / "run", entries))
    assert named in message
    assert "/chatter" in message
    assert f"ros2 bag record {m.COLOUR} {m.DEPTH} {m.COLOUR_INFO} {m.DEPTH_INFO} /tf /tf_static" in message


def test_intrinsics_stand_in_for_missing_camera_info(tmp_path):
    entries = [entry for entry in m.robot_entries(FRAMES) if "camera_info" not in entry.topic]
    assert_same(read(write_entries(tmp_path / "run", entries), intrinsics=tuple(SMALL.vector)), FRAMES)


def test_a_depth_sensor_with_no_colour_camera_is_a_warning(tmp_path):
    entries = m.robot_entries(FRAMES)
    entries.append(m.Entry("/tf_static", FRAMES[0].stamp, m.tf(0, ("base_link", "bumper_optical", np.eye(4)))))
    entries += m.camera_entries(FRAMES[0], frame_id="bumper_optical", namespace="/bumper")[2:]
    recording = opened(write_entries(tmp_path / "run", in_order(entries)))
    assert_same(recording.frames(), FRAMES)
    assert "/bumper/aligned_depth_to_color/image_raw is not used" in recording.warnings[0]
