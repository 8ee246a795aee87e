from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from memory_nodes import Settings, SpatialMemory
from memory_nodes.errors import LostError
from memory_nodes.perception.upright import turned
from memory_nodes.records import SECOND
from test.home import BOOK, FRONT, MUG, PHONE
from test.scenes import ROOM, START, Box, look_at, orbit, render
from test.sources.writers import write_bag

SCENE = [*ROOM, MUG, PHONE, BOOK]
EVERYTHING = ["book", "cabinet", "mug", "phone", "table"]


def offset(x, y, degrees, axis="z"):
    error = np.eye(4)
    error[:3, :3], error[:2, 3] = Rotation.from_euler(axis, degrees, degrees=True).as_matrix(), (x, y)
    return error


def off_by(in_world=None, in_camera=None):
    before, after = (np.eye(4) if error is None else error for error in (in_world, in_camera))
    return lambda frame: replace(frame, world_from_camera=before @ frame.world_from_camera @ after)


def stray_voxels(home):
    """How many occupied voxels lie more than one voxel from every true box."""
    points = home.memory.voxels().surface()[0][:, None]
    low, high = np.array([box.low for box in SCENE]), np.array([box.high for box in SCENE])
    return int((np.maximum(low - points, points - high).max(axis=2).min(axis=1) > 0.06).sum())


@pytest.mark.parametrize(
    "error",
    [off_by(offset(0.08, -0.06, 3)), off_by(offset(-0.1, 0, -3)), off_by(in_camera=offset(0.1, 0, 3, "y"))],
    ids=["world", "other way", "camera"],
)
@pytest.mark.slow
def test_a_later_visit_that_is_off_changes_nothing(home, error):
    home.visit(SCENE, orbit(90))
    home.reopen()
    outcomes = home.visit(SCENE, orbit(90, first=0.035), alter=error)
    assert (home.present(), home.story()) == (EVERYTHING, [])
    assert not any(outcome.dropped for outcome in outcomes)
    assert stray_voxels(home) < 50


def test_a_real_change_is_told_in_spite_of_the_error(home):
    home.visit(SCENE, orbit(90))
    home.visit([*ROOM, MUG.shifted(0, -0.3, 0), BOOK], orbit(90), alter=off_by(offset(0.08, -0.06, 3)))
    assert sorted(home.story()) == [("disappeared", "phone"), ("moved", "mug")]


def test_at_30_hz_a_growing_error_and_a_jump_between_two_fits_leave_no_trace(home):
    home.visit(SCENE, orbit(90))
    home.seconds += 600
    frames = list(home.frames(SCENE, np.repeat(orbit(90)[:40], 3, axis=0)))
    for n, frame in enumerate(frames):
        error = offset(0.001 * n + 0.25 * (n >= 61), 0, 0.02 * n)
        assert not home.memory.observe(replace(off_by(error)(frame), stamp=frames[0].stamp + n * SECOND // 30)).dropped
    assert (home.present(), home.story()) == (EVERYTHING, [])
    assert stray_voxels(home) < 50


def test_neighbours_that_shift_together_on_a_level_surface_are_pose_error(home):
    random = np.random.default_rng(0)
    corners, colours = random.uniform((-0.6, 0.3), (0.6, 0.8), (50, 2)), random.integers(0, 255, (50, 3)).tolist()
    pattern = [
        Box("pattern", (x, y, 0), (x + 0.06, y + 0.05, 1e-5 * i), tuple(colours[i])) for i, (x, y) in enumerate(corners)
    ]
    scene = [ROOM[0], *pattern, *(box.shifted(0, 0, -0.72) for box in (MUG, PHONE, BOOK))]
    above = [look_at((0, -0.6, 1.1), (0, 0.1, 0))] * 16
    home.visit(scene, above)
    home.visit(scene, above, alter=off_by(offset(0.08, -0.06, 3)))
    assert (home.present(), home.story()) == (["book", "mug", "phone"], [])


@pytest.mark.slow
def test_late_stamps_change_nothing(home):
    poses = orbit(90)
    home.visit(SCENE, poses)
    late = iter([*poses[1:], poses[0]])
    home.visit(SCENE, poses, alter=lambda frame: replace(frame, world_from_camera=next(late)))
    assert (home.present(), home.story()) == (EVERYTHING, [])


@pytest.mark.slow
def test_a_jump_at_a_loop_closure_doubles_nothing(home):
    poses = orbit(90)
    home.visit(SCENE, poses[:50])
    home.watch(SCENE, poses[50:] + poses[:40], alter=off_by(offset(0.2, 0.15, 4)))
    assert (home.present(), home.story()) == (EVERYTHING, [])
    assert stray_voxels(home) < 50


def test_a_robot_that_boots_in_the_wrong_place_is_lost_and_harms_nothing(home):
    home.visit(SCENE, orbit(60))
    home.reopen()  # Closing draws the rooms once more.
    before, surface = home.memory.objects(), home.memory.voxels().surface()[0]
    outcomes = home.visit(SCENE, orbit(60), alter=off_by(offset(2, 0, 90)))
    assert {outcome.dropped for outcome in outcomes} == {"lost"}
    assert home.memory.objects() == before
    assert np.array_equal(home.memory.voxels().surface()[0], surface)
    assert home.watch(SCENE, orbit(60)[:10])[-1].dropped is None


def test_a_recording_in_a_map_with_another_origin_is_refused(tmp_path):
    frames = [render(SCENE, pose, 0.1 * i) for i, pose in enumerate(orbit(40))]
    write_bag(tmp_path / "first", frames)
    write_bag(tmp_path / "second", [off_by(offset(2, 0, 90))(frame) for frame in frames])
    with SpatialMemory(tmp_path / "m.db", Settings(objects=False), write=True) as memory:
        memory.build(tmp_path / "first")
        surface = memory.voxels().surface()[0]
        with pytest.raises(LostError, match="lost"):
            memory.build(tmp_path / "second", start=START + 600 * SECOND)
        assert cKDTree(surface).query(memory.voxels().surface()[0])[0].max() == 0


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_camera_on_its_side_gives_the_same_objects_and_upright_pictures(home, turns):
    home.visit(SCENE, alter=lambda frame: turned(frame, turns))
    assert home.the("mug").position == pytest.approx(MUG.centre, abs=0.03)
    picture = home.memory.picture(home.the("mug").keyframe_id)
    assert np.abs(picture.astype(int) - render(SCENE, FRONT).colour).mean() < 3


def test_a_floor_that_is_not_at_zero_changes_no_relation(home):
    lowered = np.eye(4)
    lowered[2, 3] = -1.55
    home.visit(SCENE, orbit(40), alter=off_by(lowered))
    assert home.the("mug").place.startswith("on the table")


def test_a_clock_that_goes_back_opens_a_later_visit(home):
    home.visit(SCENE)
    home.seconds = 0
    outcomes = home.watch([*ROOM, PHONE, BOOK])
    (event,) = home.memory.events()
    assert (event.kind, event.label) == ("disappeared", "mug")
    assert event.after < event.before == START + outcomes[0].clock_offset


def test_simulated_time_may_start_at_zero(home):
    home.watch(SCENE, alter=lambda frame: replace(frame, stamp=frame.stamp - START))
    assert home.the("mug").first_seen == 0


def test_two_cameras_feed_one_graph(home):
    back = look_at((0.0, 1.3, 1.55), (0.0, 0.0, 0.7))
    for pose, camera in [(FRONT, "front"), (back, "back")] * 12:
        home.watch(SCENE, [pose], alter=lambda frame, camera=camera: replace(frame, camera=camera))
    assert [label for label in home.present() if label != "cabinet"] == ["book", "mug", "phone", "table"]


def test_known_frames_are_skipped(home):
    home.watch(SCENE)
    before, home.seconds = home.memory.objects(), 0.0
    home.reopen()
    assert {outcome.dropped for outcome in home.watch(SCENE)} == {"already known"}
    assert home.memory.objects() == before
