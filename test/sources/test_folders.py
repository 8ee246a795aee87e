import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import SECOND
from memory_nodes.sources.folders.data_sets import SEVEN_SCENES
from test.scenes import ROOM, START, orbit, render
from test.sources.samples import SMALL, assert_same, clean, opened, read, refusal, restamped
from test.sources.writers import write_hololens, write_replica, write_scannet, write_seven_scenes, write_tum

YEAR_2020 = 1_577_836_800 * SECOND


def at_rate(frames, rate):
    return [replace(frame, stamp=YEAR_2020 + round(i * SECOND / rate)) for i, frame in enumerate(frames)]


def edit(path, change):
    path.write_bytes(change(path.read_text()).encode())


def test_tum_gives_back_the_frames_and_their_exact_stamps(tmp_path):
    recording = opened(write_tum(tmp_path, clean()))
    assert_same(recording.frames(), clean())
    assert_same(recording.frames(), clean())
    assert (recording.start, recording.length, recording.world_frame) == (START, 12, None)
    assert not recording.dropped
    assert not recording.warnings
    assert "no effect" in opened(tmp_path, body_links=("hand",)).warnings[0]


@pytest.mark.parametrize(
    ("write", "rate", "depth"),
    [(write_hololens, 5, 0), (write_seven_scenes, 30, 0), (write_scannet, 30, 0), (write_replica, 30, 1e-4)],
)
def test_folders_without_stamps_start_in_2020_at_a_stated_rate(tmp_path, write, rate, depth):
    folder = write(tmp_path, clean())
    recording = opened(folder)
    assert_same(recording.frames(), at_rate(clean(), rate), depth=depth)
    assert f"2020-01-01T00:00:00Z at {rate} Hz" in " ".join(recording.description)
    assert_same(read(folder, rate_hz=2), at_rate(clean(), 2), depth=depth)


@pytest.mark.parametrize("write", [write_tum, write_hololens, write_seven_scenes, write_scannet])
def test_text_from_other_editors_in_a_path_with_spaces_and_accents(tmp_path, write):
    folder = write(tmp_path / "salle à manger [2]", clean())
    expected = read(folder)
    for path in folder.rglob("*.txt"):
        edit(path, lambda text: "\ufeff# made by hand\r\n\r\n" + text.replace(" ", ", ").replace("\n", " \r\n\r\n"))
    assert_same(read(folder), expected)


def test_a_7_scenes_scene_plays_its_sequences_in_order(tmp_path):
    write_seven_scenes(tmp_path / "seq-10", clean()[6:])
    shutil.move(write_seven_scenes(tmp_path / "seq-02", clean()[:6]) / "camera-intrinsics.txt", tmp_path)
    assert_same(read(tmp_path), at_rate(clean(), 30))


def test_7_scenes_depth_is_registered_to_its_colour_camera(tmp_path):
    pose = orbit(1)[0]
    seen = render(ROOM, pose, camera=Pinhole(525, 525, 320, 240, 640, 480))
    measured = render(ROOM, pose @ SEVEN_SCENES.colour_from_depth, camera=Pinhole(585, 585, 320, 240, 640, 480))
    (write_seven_scenes(tmp_path, [replace(measured, colour=seen.colour)]) / "camera-intrinsics.txt").unlink()
    expected = replace(seen, stamp=YEAR_2020, depth=seen.depth.copy())
    (frame,) = read(tmp_path)
    assert (frame.depth > 0).mean() > 0.75
    expected.depth[frame.depth == 0] = 0
    assert_same([frame], [expected], depth=0.02, share=0.99)


def test_large_scannet_colour_is_brought_to_the_size_of_the_depth(tmp_path):
    large = [render(ROOM, frame.world_from_camera, camera=SMALL.resized(324, 242)) for frame in clean()[:2]]
    frames = [replace(frame, colour=big.colour) for frame, big in zip(clean(), large, strict=False)]
    assert_same(read(write_scannet(tmp_path, frames)), at_rate(clean()[:2], 30), share=0.95)


def test_bad_frames_are_counted_and_the_rest_keep_their_stamps(tmp_path):
    write_scannet(tmp_path, clean())
    np.savetxt(tmp_path / "pose/0.txt", np.full((4, 4), -np.inf))
    (tmp_path / "pose/2.txt").unlink()
    (tmp_path / "color/3.png").write_bytes(b"")
    (tmp_path / "depth/4.png").write_bytes((tmp_path / "depth/4.png").read_bytes()[:200])
    (tmp_path / "depth/5.png").unlink()
    cv2.imwrite(str(tmp_path / "depth/6.png"), np.ones((9, 9), np.uint16))
    recording = opened(tmp_path)
    expected = [at_rate(clean(), 30)[i] for i in (1, 7, 8, 9, 10, 11)]
    assert_same(recording.sample(20), expected)
    assert not recording.dropped
    assert_same(recording.frames(), expected)
    assert recording.start == expected[0].stamp
    assert recording.dropped == {
        "invalid pose": 1,
        "missing pose": 1,
        "unreadable image": 2,
        "missing image": 1,
        "image of another size": 1,
    }


@pytest.mark.parametrize(
    ("name", "comment", "fx", "warned"),
    [
        ("rgbd_dataset_freiburg1_xyz", "", 517.3, False),
        ("fr2_desk", "", 520.9, False),
        ("cabinet", "# file: 'rgbd_dataset_freiburg3_cabinet.bag'\n", 535.4, False),
        ("kitchen", "", 525, True),
    ],
)
def test_tum_without_intrinsics_takes_the_published_ones(tmp_path, name, comment, fx, warned):
    folder = write_tum(tmp_path / name, [render(ROOM, orbit(1)[0], camera=SMALL.resized(640, 480))])
    (folder / "calibration.txt").unlink()
    edit(folder / "rgb.txt", lambda text: comment + text)
    recording = opened(folder)
    assert next(recording.frames()).intrinsics.fx == fx
    assert ["--intrinsics" in warning for warning in recording.warnings] == [True] * warned


def test_other_sizes_need_intrinsics(tmp_path):
    (write_tum(tmp_path, clean()) / "calibration.txt").unlink()
    assert "--intrinsics" in refusal(tmp_path)
    assert_same(read(tmp_path, intrinsics=tuple(SMALL.vector)), clean())


@pytest.mark.parametrize("intrinsics", [(0, 0, 80, 60), (-140, 140, 80, 60), (525, 525, 320, 240), (70, 70, 40, 30)])
def test_intrinsics_that_do_not_fit_the_images_are_refused(tmp_path, intrinsics):
    assert "160x120" in refusal(write_tum(tmp_path, clean()[:1]), intrinsics=intrinsics)


@pytest.mark.parametrize("scale", [1, 100, 1e6])
def test_an_absurd_depth_scale_is_named(tmp_path, scale):
    message = refusal(write_tum(tmp_path, clean()[:2]), depth_scale=scale)
    assert f"scale of {scale:g}" in message
    assert "--depth-scale" in message


@pytest.mark.parametrize(
    ("write", "name", "change", "named"),
    [
        (write_tum, "rgb.txt", lambda text: "# nothing\n", "lists no images"),
        (write_tum, "rgb.txt", lambda text: text.replace("rgb/", "gone/"), "does not exist"),
        (write_tum, "depth.txt", lambda text: text.replace("depth/", "rgb/"), "8-bit"),
        (write_tum, "depth.txt", lambda text: text.replace(".", "", 1), "line 1"),
        (write_tum, "depth.txt", lambda text: text.replace("1700", "1800"), "--max-skew-s"),
        (write_tum, "groundtruth.txt", lambda text: text.replace("1700000", "1800000"), "groundtruth.txt must cover"),
        (write_tum, "groundtruth.txt", lambda text: text + "1 2 3\n", "line 13"),
        (write_tum, "calibration.txt", lambda text: "1 2 3", "--intrinsics"),
        (write_hololens, "poses.txt", lambda text: text.split("\n", 1)[1], "11 poses for 12 frames"),
        (write_hololens, "poses.txt", lambda text: ("2 " * 16 + "\n") * 12, "row-major"),
        (write_replica, "../cam_params.json", lambda text: text[:20], "cam_params.json"),
    ],
)
def test_a_broken_folder_is_one_error_that_names_the_cause(tmp_path, write, name, change, named):
    folder = write(tmp_path, clean())
    edit(folder / name, change)
    assert named in refusal(folder)


@pytest.mark.parametrize(("write", "name"), [(write_tum, "groundtruth.txt"), (write_hololens, "poses.txt")])
def test_a_missing_pose_file_is_named(tmp_path, write, name):
    (write(tmp_path, clean()[:1]) / name).unlink()
    assert name in refusal(tmp_path)


def test_a_gap_in_the_trajectory_is_not_bridged(tmp_path):
    write_tum(tmp_path, restamped(clean(), START, SECOND // 2))
    edit(tmp_path / "groundtruth.txt", lambda text: "\n".join(text.split("\n")[:3] + text.split("\n")[8:]))
    recording = opened(tmp_path)
    assert len(list(recording.frames())) == 7
    assert recording.dropped == {"gap in the poses": 5}


@pytest.mark.parametrize(
    ("name", "length", "size"),
    [("hololens_lounge", 373, (360, 540)), ("tum_cabinet", 58, (480, 640)), ("rearranged_table", 400, (480, 640))],
)
def test_real_folders_open_with_no_options(shared_data, name, length, size):
    recording = opened(shared_data / name)
    frame = next(recording.frames())
    assert (recording.length, frame.depth.shape) == (length, size)
    assert 0.5 < np.median(frame.depth[frame.depth > 0]) < 4


def test_blank_depth_is_an_error_only_if_it_never_ends(tmp_path):
    blank = [replace(frame, depth=frame.depth * 0) for frame in clean()[:5]]
    assert "blank" in refusal(write_tum(tmp_path / "all", blank))
    frames = [*blank, *clean()[5:]]
    assert_same(read(write_tum(tmp_path / "some", frames)), frames)
    assert "--depth-scale" in refusal(tmp_path / "some", depth_scale=1)
