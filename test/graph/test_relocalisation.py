import logging
import shutil
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.figures import settings_for
from memory_nodes import Settings, SourceSettings, SpatialMemory
from memory_nodes.errors import InputError, LostError
from memory_nodes.geometry.transforms import apply, are_within
from memory_nodes.graph.relocalisation import Relocaliser
from memory_nodes.history.album import Album
from memory_nodes.mapping.corners import consensus
from memory_nodes.mapping.views import View
from memory_nodes.perception.upright import turned
from memory_nodes.sources.opening import open_recording
from memory_nodes.store.database import Database
from test.graph.test_poses import SCENE, off_by, offset
from test.home import BACKPACK, MUG
from test.scenes import CAMERA, SHELL, Box, look_at, orbit, render
from test.sources.writers import write_bag, write_tum

CLOSE = (0.05, np.radians(2))
ELSEWHERE = offset(2, -1, 110)
WALK, LATER_WALK = orbit(6, turn=1.8), orbit(3, radius=1.7, height=1.3, turn=1.5, first=0.2)


def shot(pose, seconds=0.0, boxes=SCENE, paint=0, period_m=12.8, camera=CAMERA):
    """A frame in which every surface is mottled, by a pattern that repeats only after `period_m`."""
    frame = render(boxes, pose, seconds, camera)
    cells = np.floor(apply(pose, camera.lift_image(frame.depth)) / 0.2 + 0.27).astype(int) % round(period_m / 0.2)
    shades = np.random.default_rng(paint).uniform(0.4, 1, (64, 64, 64, 1))[tuple(cells.transpose(2, 0, 1))]
    return replace(frame, colour=(frame.colour * shades).astype(np.uint8))


def shots(poses, later_s=0, **options):
    return [shot(pose, later_s + i / 2, **options) for i, pose in enumerate(poses)]


def opened(path, align="auto"):
    return SpatialMemory(path, Settings(objects=False, source=SourceSettings(align=align)), write=True)


def remember(path, frames):
    with opened(path) as memory:
        assert not any(memory.observe(frame).dropped for frame in frames)
    return path


def locate(path, *frames):
    with closing(Database(path, writable=False)) as db:
        relocaliser = Relocaliser(db)
        found = [relocaliser.locate(frame.colour, frame.depth, frame.intrinsics) for frame in frames]
    return found if len(frames) > 1 else found[0]


def is_right(location, frame, limits=CLOSE):
    pose = location.world_from_camera
    return pose is not None and are_within(pose, frame.world_from_camera, limits)


def refusal(location):
    assert location.world_from_camera is None
    assert (location.keyframe_id, location.confidence) == (None, 0)
    return location.text


def surface(path):
    with SpatialMemory(path) as memory:
        return memory.voxels().surface()[0]


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """Built from a bag in the frame `map`."""
    folder = tmp_path_factory.mktemp("room")
    with opened(folder / "m.db") as memory:
        memory.build(write_bag(folder / "bag", shots(WALK)))
    return folder / "m.db"


@pytest.fixture
def copy(room, tmp_path):
    return shutil.copy(room, tmp_path / "m.db")


@pytest.mark.parametrize(("turns", "size"), [(0, (320, 240)), (1, (640, 480)), (2, (200, 150)), (3, (424, 318))])
def test_a_new_view_is_located_whichever_way_up_and_at_any_size(room, turns, size):
    frame = turned(shot(LATER_WALK[turns % 3], camera=CAMERA.resized(*size)), turns)
    location = locate(room, frame)
    assert is_right(location, frame)
    assert 0.5 < location.confidence <= 1
    assert location.keyframe_id in location.text


def test_the_same_frame_gives_the_same_pose(room):
    first, _, again = locate(room, *shots([LATER_WALK[0], LATER_WALK[2], LATER_WALK[0]]))
    assert np.array_equal(first.world_from_camera, again.world_from_camera)


def test_other_light_and_moved_things_do_not_mislead(room):
    frame = shot(LATER_WALK[2], boxes=[*(box for box in SCENE if box != MUG), MUG.shifted(-0.3, -0.3, 0), BACKPACK])
    assert is_right(locate(room, replace(frame, colour=(frame.colour * (0.7, 0.6, 0.5)).astype(np.uint8))), frame)


def test_what_shows_nothing_is_refused_with_its_cause(room):
    frame = shot(LATER_WALK[0])
    assert "dark" in refusal(locate(room, replace(frame, colour=frame.colour // 12)))
    for none in (0, np.nan, np.inf, -1):
        assert "depth" in refusal(locate(room, replace(frame, depth=np.full_like(frame.depth, none))))
    assert "bare" in refusal(locate(room, replace(frame, colour=np.full_like(frame.colour, 128))))


def test_a_room_of_the_same_shape_is_refused(room):
    assert all(map(refusal, locate(room, *shots(LATER_WALK[::2], paint=1))))


def test_two_identical_rooms_are_refused_though_one_was_seen_better(copy, tmp_path):
    with opened(copy, "never") as memory:
        memory.build(write_tum(tmp_path / "next door", later(offset(6, 0, 0))))
    assert "more than one" in refusal(locate(copy, shot(WALK[3])))


@pytest.mark.parametrize("period_m", [0.2, 0.6], ids=["bare", "tiled"])
def test_a_wall_that_is_alike_all_along_is_refused(tmp_path, period_m):
    hall = [SHELL[0], SHELL[3], Box("skirting", (-3, 2, 0), (3, 2.1, 0.1), (40, 40, 40))]
    known, new = shots([look_at((x, 0, 1.3), (x, 2, 0.3)) for x in (0, 0.15)], boxes=hall, period_m=period_m)
    assert refusal(locate(remember(tmp_path / "m.db", [known]), new))


def test_one_flat_surface_is_refused(tmp_path):
    frame = shot(look_at((0, 0, 1.3), (0, 2, 1.3)), boxes=SHELL)
    assert "flat" in refusal(locate(remember(tmp_path / "m.db", [frame]), frame))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: replace(frame, colour=frame.colour[..., 0]),
        lambda frame: replace(frame, depth=frame.depth[::2]),
        lambda frame: replace(frame, depth=frame.depth.astype(np.uint16)),
        lambda frame: replace(frame, intrinsics=replace(CAMERA, fx=0)),
    ],
)
def test_bad_input_is_one_error(room, spoil):
    with pytest.raises(InputError):
        locate(room, spoil(render(SCENE, WALK[0])))


def test_a_reader_catches_up_with_the_writer(tmp_path):
    frame = shot(WALK[1])
    with opened(tmp_path / "m.db") as memory, closing(Database(memory.path, writable=False)) as db:
        relocaliser = Relocaliser(db)
        assert "no keyframes" in refusal(relocaliser.locate(frame.colour, frame.depth, CAMERA))
        memory.build(write_tum(tmp_path / "tum", shots(WALK[:3:2])))
        assert is_right(relocaliser.locate(frame.colour, frame.depth, CAMERA), frame)


def test_a_keyframe_that_was_rolled_back_is_forgotten(copy):
    frame = off_by(offset(20, 0, 0))(shot(WALK[1], 100, paint=1))
    with closing(Database(copy, writable=True)) as db:
        relocaliser, album = Relocaliser(db), Album(db)
        album.keep(album.anchor(frame, 0, 1), View.of(frame))
        album.save()
        assert is_right(relocaliser.locate(frame.colour, frame.depth, CAMERA), frame)
        db.roll_back()
        assert refusal(relocaliser.locate(frame.colour, frame.depth, CAMERA))


@settings(max_examples=20)
@given(st.integers(0, 2**32 - 1), st.integers(0, 150))
def test_a_few_right_pairs_are_found_among_wrong_ones(seed, wrong):
    random, pose = np.random.default_rng(seed), np.eye(4)
    pose[:3] = np.column_stack([Rotation.from_rotvec(random.normal(size=3)).as_matrix(), random.normal(size=3)])
    ours = random.uniform((-1, -1, 1), (1, 1, 3), (15 + wrong, 3))
    theirs = apply(pose, np.concatenate([ours[:15], random.permutation(ours[15:])]))
    assert any(are_within(found, pose, (0.1, 0.05)) for found in consensus(ours, theirs))


def test_real_frames_are_located_and_those_of_another_building_refused(shared_data, tmp_path):
    lounge, cabinet = (
        list(islice(open_recording(path, settings_for(path).source).frames(), 21))
        for path in (shared_data / "hololens_lounge", shared_data / "tum_cabinet")
    )
    for name, own, other in (("lounge", lounge, cabinet), ("cabinet", cabinet, lounge)):
        stranger, *found = locate(remember(tmp_path / name, own[::2]), other[9], *own[3::8])
        assert refusal(stranger)
        assert all(is_right(*pair, (0.1, np.radians(5))) for pair in zip(found, own[3::8], strict=True))


def later(transform=ELSEWHERE, poses=LATER_WALK, **options):
    return [off_by(transform)(frame) for frame in shots(poses, later_s=600, **options)]


def is_unmoved(path, room):
    """Whether all that was added lies on the true surfaces."""
    points = surface(path)[:, None]
    low, high = np.array([box.low for box in SCENE]), np.array([box.high for box in SCENE])
    return len(points) > len(surface(room)) and np.maximum(low - points, points - high).max(2).min(1).max() < 0.08


def test_a_bag_in_a_new_odometry_frame_is_aligned_and_counts_once(room, copy, tmp_path, caplog):
    recording = write_bag(tmp_path / "bag", later(), poses="Odometry")
    with opened(copy) as memory, caplog.at_level(logging.INFO):
        assert memory.build(recording).frames == len(LATER_WALK)
        assert "a shift of 2.24 m and a turn of 110.0 degrees" in caplog.text
        before = memory.voxels().surface()[0]
        assert memory.build(recording).dropped == {"already known": len(LATER_WALK)}
        assert np.array_equal(memory.voxels().surface()[0], before)
    assert is_unmoved(copy, room)
    with closing(Database(copy, writable=False)) as db:
        assert db.fact("world_frame") == "map"


def test_folders_with_different_ups_are_aligned(room, tmp_path):
    with opened(tmp_path / "m.db") as memory:
        memory.build(write_tum(tmp_path / "y up", [off_by(offset(0, 0, -90, "x"))(frame) for frame in shots(WALK)]))
        assert memory.build(write_tum(tmp_path / "camera", later(np.linalg.inv(LATER_WALK[0])))).dropped == {}
    assert is_unmoved(memory.path, room)


def test_a_recording_that_fits_is_taken_as_it_is(room, copy, tmp_path):
    recording = write_tum(tmp_path / "tum", later(offset(0.05, 0, 1)))
    for path, align in ((copy, "auto"), (shutil.copy(room, tmp_path / "never.db"), "never")):
        with opened(path, align) as memory:
            memory.build(recording)
    assert np.array_equal(surface(copy), surface(tmp_path / "never.db"))


def test_a_map_frame_is_aligned_only_on_request(room, copy, tmp_path):
    recording = write_bag(tmp_path / "bag", later(offset(-1.2, -1.2, 30)))
    with opened(copy) as memory, pytest.raises(LostError, match="--align always"):
        memory.build(recording)
    with opened(copy, "always") as memory:
        memory.build(recording)
    assert is_unmoved(copy, room)


def test_another_fixed_frame_is_an_error_unless_it_is_said_to_be_the_same(tmp_path):
    recording = write_bag(tmp_path / "map", shots(LATER_WALK, later_s=600))
    with opened(tmp_path / "m.db") as memory:
        memory.build(write_bag(tmp_path / "odom", shots(WALK[:2]), poses="Odometry"))
        with pytest.raises(InputError, match="--align never"):
            memory.build(recording)
    with opened(tmp_path / "m.db", "never") as memory:
        assert memory.build(recording).frames == len(LATER_WALK)


def test_a_recording_too_bare_to_locate_is_resumed(tmp_path):
    wall, rest = [look_at((0, 1, 1.3), (0, 2, 1.3))], [look_at((x, 1, 1.3), (x, 0, 1.3)) for x in (0, 0.1, 0.2)]
    frames = [render(SHELL, pose, i) for i, pose in enumerate(wall + rest)]
    with opened(tmp_path / "m.db") as memory:
        memory.build(write_tum(tmp_path / "start", frames[:1]))
        assert memory.build(write_tum(tmp_path / "whole", frames)).dropped["already known"] == 1


def test_a_place_that_is_not_known_is_merged_only_on_request(room, copy, tmp_path):
    wing = write_tum(tmp_path / "wing", later(offset(20, 0, 0), LATER_WALK, paint=1))
    with opened(copy) as memory, pytest.raises(LostError, match="--align never"):
        memory.build(wing)
    assert np.array_equal(surface(copy), surface(room))
    with opened(copy, "never") as memory:
        assert memory.build(wing).frames == 3


@pytest.mark.parametrize(
    "frames",
    [
        lambda: later(poses=[LATER_WALK[1]] * 4),
        lambda: [off_by(offset(2 + i, 0, 90))(frame) for i, frame in enumerate(later())],
    ],
    ids=["one viewpoint", "no one transform"],
)
def test_too_little_agreement_is_refused(room, copy, tmp_path, frames):
    with opened(copy) as memory, pytest.raises(LostError, match="3 must agree"):
        memory.build(write_tum(tmp_path / "tum", frames()))
    assert np.array_equal(surface(copy), surface(room))
