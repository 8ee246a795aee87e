from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.transform import Rotation

from memory_nodes.geometry.camera import Pinhole
from memory_nodes.sources.bags.bag import Bag
from memory_nodes.sources.bags.bag_file import BagFile
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.ros.image_messages import decode_colour, decode_depth, holds_depth
from test.scenes import ROOM, render
from test.sources import messages as m
from test.sources.samples import SMALL, assert_same, clean, opened, read, refusal
from test.sources.writers import write_bag, write_entries

FRAMES = clean()[:2]


def converted(code, encoding, **options):
    return lambda head, frame: m.image(head, cv2.cvtColor(frame.colour, code), encoding, **options)


def packed(suffix, description, swap=True):
    return lambda head, f: m.compressed(head, description, cv2.imencode(suffix, f.colour[..., :: -1 if swap else 1])[1])


def yuv422(encoding, luma_at):
    def encode(head, frame):
        y, cb, cr = np.moveaxis(
            frame.colour @ [[0.257, -0.148, 0.439], [0.504, -0.291, -0.368], [0.098, 0.439, -0.071]] + (16, 128, 128),
            2,
            0,
        )
        cb[:, 1::2] = cr[:, 1::2]
        return m.image(head, np.stack([cb, y] if luma_at else [y, cb], -1).round().astype(np.uint8), encoding)

    return encode


def bayer(pattern):
    def encode(head, frame):
        channels = np.tile(np.reshape(["rgb".index(letter) for letter in pattern], (2, 2)), (60, 80))
        return m.image(head, np.take_along_axis(frame.colour, channels[..., None], 2), f"bayer_{pattern}8")

    return encode


EXACT_COLOUR = {
    "bgr8": converted(cv2.COLOR_RGB2BGR, "bgr8"),
    "rgba8": converted(cv2.COLOR_RGB2RGBA, "rgba8"),
    "bgra8": converted(cv2.COLOR_RGB2BGRA, "bgra8"),
    "padded": converted(cv2.COLOR_RGB2BGR, "bgr8", padding=5),
    "rgb16": lambda head, frame: m.image(head, frame.colour.astype(np.uint16) << 8, "rgb16", big_endian=True),
    "png": packed(".png", "rgb8; png compressed bgr8"),
    "bare png": packed(".png", "png"),
    "png of rgb": packed(".png", "rgb8; png compressed rgb8", swap=False),
}
LOSSY_COLOUR = {
    "jpeg": packed(".jpg", "rgb8; jpeg compressed bgr8"),
    "uyvy": yuv422("yuv422", 1),
    "yuy2": yuv422("yuv422_yuy2", 0),
    **{pattern: bayer(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}
EXACT_DEPTH = {
    "mono16": lambda head, frame: m.image(head, m.whole_units(frame.depth), "mono16"),
    "32FC1": lambda head, frame: m.image(head, frame.depth, "32FC1"),
    "64FC1": lambda head, frame: m.image(head, frame.depth.astype(float), "64FC1"),
    "big-endian, padded": lambda head, frame: m.image(head, m.whole_units(frame.depth), "16UC1", 3, True),
    "big-endian float": lambda head, frame: m.image(head, frame.depth, "32FC1", 8, True),
    "plain png": lambda head, f: m.compressed(head, "png", cv2.imencode(".png", m.whole_units(f.depth))[1]),
}


@pytest.mark.parametrize("name", EXACT_COLOUR)
def test_lossless_colour_encodings(tmp_path, name):
    assert_same(read(write_bag(tmp_path / "run", FRAMES, colour=EXACT_COLOUR[name])), FRAMES)


@pytest.mark.parametrize("name", LOSSY_COLOUR)
def test_lossy_colour_encodings(tmp_path, name):
    assert_same(read(write_bag(tmp_path / "run", FRAMES, colour=LOSSY_COLOUR[name])), FRAMES, colour=6, share=0.9)


def test_mono8_becomes_grey(tmp_path):
    grey = [replace(f, colour=np.dstack([cv2.cvtColor(f.colour, cv2.COLOR_RGB2GRAY)] * 3)) for f in FRAMES]
    assert_same(read(write_bag(tmp_path / "run", FRAMES, colour=converted(cv2.COLOR_RGB2GRAY, "mono8"))), grey)


@pytest.mark.parametrize("name", EXACT_DEPTH)
def test_depth_encodings(tmp_path, name):
    assert_same(read(write_bag(tmp_path / "run", FRAMES, depth=EXACT_DEPTH[name])), FRAMES)


@pytest.mark.parametrize("codec", ["png", "rvl", ""])
@pytest.mark.parametrize(("encoding", "loss"), [("16UC1", 0), ("32FC1", 0.003)])
def test_compressed_depth(tmp_path, encoding, loss, codec):
    bag = write_bag(tmp_path / "run", FRAMES, depth=lambda head, f: m.compressed_depth(head, f.depth, encoding, codec))
    assert_same(read(bag), FRAMES, depth=loss)


@pytest.mark.parametrize(
    ("encoding", "stored", "meant"),
    [
        ("32FC1", np.float32([0, np.nan, -np.inf, -1, np.inf, 2]), [0, 0, 0, 0, np.inf, 2]),
        ("16UC1", np.uint16([0, 65535, 1500]), [0, 0, 1.5]),
    ],
)
def test_special_depths(tmp_path, encoding, stored, meant):
    bag = write_bag(
        tmp_path / "run", FRAMES, depth=lambda head, _: m.image(head, np.resize(stored, (120, 160)), encoding)
    )
    assert_same(read(bag), [replace(frame, depth=np.resize(meant, (120, 160))) for frame in FRAMES])


@given(
    arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.just(0) | st.integers(0, 65535))
)
def test_rvl_round_trip(pixels):
    message = m.compressed(None, "16UC1; compressedDepth rvl", bytes(12) + m.rvl(pixels))
    np.testing.assert_array_equal(decode_depth(message), pixels)


@given(st.binary(max_size=40))
def test_rvl_of_any_bytes_stays_within_its_image(noise):
    message = m.compressed(None, "16UC1; compressedDepth rvl", bytes(12) + np.uint32([3, 2]).tobytes() + noise)
    try:
        outcome = decode_depth(message).shape
    except FrameError as error:
        outcome = error.reason
    assert outcome in ((2, 3), "unreadable image")


def test_codecs_agree_with_images_that_ros_compressed(shared_data):
    def images(name):
        bag = Bag([BagFile(shared_data / "codec_bags" / f"{name}.bag")])
        return {record.topic.removesuffix(f"/{name}"): bag.parse(record) for record in bag.records()}

    raw = images("raw")
    others = [*images("compressed").items(), *images("compressedDepth").items()]
    assert [holds_depth(message) for _, message in others] == [True, False, False, False, True]
    for topic, message in others:
        if holds_depth(message):
            np.testing.assert_array_equal(decode_depth(message), decode_depth(raw[topic]))
        else:
            difference = decode_colour(message).astype(np.float32) - decode_colour(raw[topic])
            assert np.abs(cv2.blur(difference, (16, 16))).mean() < 1


@pytest.mark.parametrize("description", ["16UC1; jpeg compressed mono8", "jpeg"])
def test_depth_that_went_through_jpeg_is_refused(tmp_path, description):
    def destroy(head, frame):
        return m.compressed(head, description, cv2.imencode(".jpg", (frame.depth * 40).astype(np.uint8))[1])

    message = refusal(write_bag(tmp_path / "run", FRAMES, depth=destroy))
    assert "destroys" in message
    assert f"ros2 bag record {m.COLOUR} {m.DEPTH}/compressedDepth" in message


def test_an_unreadable_image_is_a_counted_drop(tmp_path):
    entries = m.robot_entries(clean())
    first = next(entry.message for entry in entries if entry.topic == m.DEPTH)
    first.data = first.data[:100]
    recording = opened(write_entries(tmp_path / "run", entries))
    assert_same(recording.frames(), clean()[1:])
    assert recording.dropped == {"unreadable image": 1}


class Rays:
    """A camera for the ray caster, given by the direction of each pixel."""

    def __init__(self, model, d):
        self.height, self.width = SMALL.height, SMALL.width
        pixels = np.dstack(np.meshgrid(np.arange(160.0), np.arange(120.0))).reshape(-1, 1, 2)
        k = np.array([[SMALL.fx, 0, SMALL.cx], [0, SMALL.fy, SMALL.cy], [0, 0, 1]])
        undistort = cv2.fisheye.undistortPoints if model == "equidistant" else cv2.undistortPoints
        self._rays = np.dstack([undistort(pixels, k, np.array(d)).reshape(120, 160, 2), np.ones((120, 160))])

    def lift_image(self, _):
        return self._rays


@pytest.mark.parametrize(
    ("model", "d", "turn"),
    [
        ("plumb_bob", (-0.25, 0.08, 0.002, -0.003, 0.0), 0),
        ("plumb_bob", (-0.1, 0.0, 0.0, 0.0, 0.0), 4),
        ("rational_polynomial", (0.3, -0.1, 0.001, 0.002, 0.02, 0.5, -0.05, 0.01), 0),
        ("equidistant", (0.05, -0.02, 0.0, 0.0), 0),
        ("equidistant", (0.0, 0.0, 0.0, 0.0), 0),
    ],
)
def test_raw_images_give_the_geometry_of_rectified_ones(tmp_path, model, d, turn):
    ideal, pose, rectified_from_raw = Pinhole(160, 161, 81, 58, 160, 120), FRAMES[0].world_from_camera, np.eye(4)
    rectified_from_raw[:3, :3] = Rotation.from_euler("y", turn, degrees=True).as_matrix()
    raw = replace(render(ROOM, pose @ rectified_from_raw, camera=Rays(model, d)), world_from_camera=pose)
    info = partial(m.camera_info, camera=SMALL, model=model, d=d, rectified=ideal, r=rectified_from_raw[:3, :3])
    expected = [render(ROOM, pose, camera=ideal)]
    bag = write_bag(tmp_path / "raw", [raw], info=lambda head, _: info(head))
    assert_same(read(bag), expected, colour=2, depth=0.025, share=0.94)

    entries = m.robot_entries(expected, info=lambda head, _: info(head))
    entries = [replace(entry, topic=entry.topic.replace("image_raw", "image_rect")) for entry in entries]
    assert_same(read(write_entries(tmp_path / "rectified", entries)), expected)


def test_binning_and_a_region_of_interest(tmp_path):
    sensor = Pinhole(280, 280, 199, 149, 400, 300)
    bag = write_bag(
        tmp_path / "run", FRAMES, info=lambda h, _: m.camera_info(h, sensor, binning=2, roi=(40, 30, 240, 320))
    )
    assert_same(read(bag), FRAMES)


@pytest.mark.parametrize(
    ("camera", "named"),
    [
        (Pinhole(0, 0, 0, 0, 160, 120), "K[0] is 0"),
        (SMALL.resized(320, 240), "is 160x120, but /camera/color/camera_info describes 320x240"),
        (Pinhole(277, 277, 160, 120, 160, 120), "far from the middle of 160x120"),
    ],
)
def test_camera_info_that_cannot_be_right_is_named(tmp_path, camera, named):
    message = refusal(write_bag(tmp_path / "run", FRAMES, info=lambda head, _: m.camera_info(head, camera)))
    assert named in message
    assert m.COLOUR_INFO in message


def unaligned_entries(depth_camera, linked=True):
    colour_from_depth = np.eye(4)
    colour_from_depth[:3] = np.column_stack([Rotation.from_euler("x", 1, degrees=True).as_matrix(), (0.05, 0, 0.01)])
    entries = [entry for entry in m.robot_entries(FRAMES) if "depth" not in entry.topic]
    for frame in FRAMES:
        seen = replace(
            render(ROOM, frame.world_from_camera @ colour_from_depth, camera=depth_camera), stamp=frame.stamp
        )
        entries += m.camera_entries(seen, frame_id="depth_optical_frame")[2:]
    link = m.Entry("/tf_static", FRAMES[0].stamp, m.tf(0, (m.OPTICAL, "depth_optical_frame", colour_from_depth)))
    return sorted(entries + [link] * linked, key=lambda entry: entry.time)


@pytest.mark.parametrize("camera", [Pinhole(100, 100, 84, 61, 170, 120), Pinhole(200, 200, 159, 121, 320, 240)])
def test_unaligned_depth_is_reprojected(tmp_path, camera):
    assert_same(read(write_entries(tmp_path / "run", unaligned_entries(camera))), FRAMES, depth=0.035, share=0.95)


def test_unaligned_depth_without_its_transform_is_refused(tmp_path):
    entries = unaligned_entries(Pinhole(100, 100, 84, 61, 170, 120), linked=False)
    assert "/tf_static" in refusal(write_entries(tmp_path / "run", entries))


def test_aligned_depth_of_half_the_size_borrows_the_colour_camera(tmp_path):
    half = [replace(render(ROOM, f.world_from_camera, camera=SMALL.resized(80, 60)), stamp=f.stamp) for f in FRAMES]
    frames = [replace(frame, depth=small.depth) for frame, small in zip(FRAMES, half, strict=True)]
    entries = [entry for entry in m.robot_entries(frames) if entry.topic != m.DEPTH_INFO]
    assert_same(read(write_entries(tmp_path / "run", entries)), half, share=0.95)
