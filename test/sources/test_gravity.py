from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from memory_nodes.sources.gravity import find_up, level
from test.scenes import ROOM, look_at, orbit, render
from test.sources.samples import SMALL, clean, opened

Z = [0.0, 0.0, 1.0]
VIEWS = {
    "orbit": orbit(8),
    "fixed, at a table": [look_at((0.7, 0.1, 1.3), (0, 0, 0.72))],
    "fixed, straight down": [look_at((0.001, 0, 1.3), (0, 0, 0.72))],
    "fixed, at a wall": [look_at((1.5, 0, 1.4), (2.5, 0, 1.4))],
    "fixed, at a wall along y": [look_at((0, -1, 1.4), (0, -2, 1.4))],
    "fixed, at a table and a wall along y": [look_at((0, 1.4, 1.4), (0, 0, 0.7))],
    "no floor": [look_at((0, 0, 1.6), (np.cos(a), np.sin(a), 1.8)) for a in np.arange(6)],
    "on a lift": [look_at((1.5, 0, height), (0, 0, height - 0.4)) for height in (0.9, 1.2, 1.5, 1.8)],
}


def turn(rotation):
    transform = np.eye(4)
    transform[:3, :3] = rotation.as_matrix()
    return transform


def in_world(frames, new_from_old):
    return [replace(frame, world_from_camera=new_from_old @ frame.world_from_camera) for frame in frames]


def degrees(a, b):
    return np.degrees(np.arccos(min(1, np.dot(a, b))))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("roll", [0, 90, 180, 270])
def test_a_z_up_world_is_kept_exactly(view, roll):
    frames = [
        render(ROOM, pose @ turn(Rotation.from_euler("z", roll, degrees=True)), camera=SMALL) for pose in VIEWS[view]
    ]
    for error in ((0, 0, 0), (3, 0, 0), (0, -3, 0)):
        assert find_up(in_world(frames, turn(Rotation.from_rotvec(error, degrees=True)))).tolist() == Z


@pytest.mark.parametrize("view", [view for view in VIEWS if "straight down" not in view])
def test_up_is_found_in_the_first_cameras_world(view):
    frames = [render(ROOM, pose, camera=SMALL) for pose in VIEWS[view]]
    camera_from_world = np.linalg.inv(frames[0].world_from_camera)
    assert degrees(find_up(in_world(frames, camera_from_world)), camera_from_world[:3, 2]) < 1


@pytest.mark.parametrize("roll", [0, 90, 180])
@pytest.mark.parametrize("order", [[1, 2, 0, 3], [2, 0, 1, 3]])
def test_a_moving_camera_shows_up_when_z_lies_along_a_wall(roll, order):
    frames = [
        render(ROOM, pose @ turn(Rotation.from_euler("z", roll, degrees=True)), camera=SMALL) for pose in orbit(8)
    ]
    assert degrees(find_up(in_world(frames, np.eye(4)[order])), np.eye(4)[order][:3, 2]) < 1


def test_frames_without_depth_keep_z():
    assert find_up([]).tolist() == Z
    assert find_up([replace(frame, depth=frame.depth * 0) for frame in clean()]).tolist() == Z
    assert find_up([replace(frame, depth=frame.depth + np.inf) for frame in clean()]).tolist() == Z


@pytest.mark.parametrize(
    ("name", "up", "within"), [("hololens_lounge", [0, 1, 0], 1), ("tum_cabinet", Z, 1), ("rearranged_table", Z, 3)]
)
def test_real_recordings(shared_data, name, up, within):
    frames = opened(shared_data / name).sample(24)
    assert find_up(frames).tolist() == up
    assert [find_up(frames[i : i + 2]).tolist() for i in range(0, len(frames), 2)] == [up] * (len(frames) // 2)
    for rotation in Rotation.random(5, 1):
        assert degrees(find_up(in_world(frames, turn(rotation))), rotation.apply(up)) < within


def test_level_of_the_usual_worlds():
    assert np.array_equal(level(np.array(Z)), np.eye(4))
    assert (level(np.array([0, 1, 0])) @ (1, 2, 3, 1)).tolist() == [1, -3, 2, 1]


@given(st.tuples(*[st.integers(-1000, 1000)] * 3).filter(any))
def test_level_is_a_rotation_that_takes_up_to_z(direction):
    up = np.divide(direction, np.linalg.norm(direction))
    rotation = level(up)[:3, :3]
    np.testing.assert_allclose(rotation @ up, Z, atol=1e-8)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-8)
    assert np.linalg.det(rotation) > 0
