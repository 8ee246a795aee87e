from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter, minimum_filter
from scipy.spatial import cKDTree

from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.mapping.voxels import VoxelMap
from test.home import BACKPACK, FRONT
from test.scenes import CAMERA, ROOM, SHELL, Box, cast, look_at, orbit, render

DOWN_THE_ROOM = look_at((-1.5, 0, 1.2), (2.5, 0, 0.8))


def mapped(*frames, voxel_m=0.05):
    voxels = VoxelMap(voxel_m, 5.0)
    for frame in frames:
        voxels.integrate(frame)
    return voxels


def inside(points, box, margin=0.03):
    return ((points > np.subtract(box.low, margin)) & (points < np.add(box.high, margin))).all(axis=1)


def voxel_set(points, voxel_m):
    return set(map(tuple, np.floor(points / voxel_m).astype(int).tolist()))


coordinate = st.floats(-1.9, 1.9)


@given(st.tuples(coordinate, coordinate, st.floats(1.5, 2.3)), st.floats(0, 6.28), st.sampled_from([0.02, 0.05, 0.1]))
@example((-1.1171875, 1.0625, 2.171875), 0.0, 0.1)
def test_one_frame_agrees_with_the_rule_in_numpy(eye, heading, voxel_m):
    frame = render(ROOM, look_at(eye, np.add(eye, (np.cos(heading), np.sin(heading), -0.5))))
    voxels = mapped(frame, voxel_m=voxel_m)
    ends = apply(frame.world_from_camera, CAMERA.lift_image(frame.depth)[(frame.depth > 0) & (frame.depth < 5)])
    surface = voxels.surface()[0]
    low, high = np.array([box.low for box in ROOM]), np.array([box.high for box in ROOM])
    assert (np.maximum(low - surface[:, None], surface[:, None] - high).max(axis=2).min(axis=1) < voxel_m + 0.05).all()
    assert (cKDTree(surface).query(ends[::7], p=np.inf)[0] < voxel_m / 2 + 0.001).mean() > 0.8

    probes = (np.floor(np.random.default_rng(0).uniform((-3, -3, -1), (3, 3, 3), (20000, 3)) / voxel_m) + 0.5) * voxel_m
    local = apply(invert(frame.world_from_camera), probes)
    seen = CAMERA.sees(local)
    u, v = np.rint(CAMERA.project(local[seen])).astype(int)
    gaps, states = np.minimum(frame.depth[v, u], 5) - local[seen, 2], voxels.occupancy(probes[seen])
    well_inside = (np.minimum(u, CAMERA.width - u) > 8) & (np.minimum(v, CAMERA.height - v) > 8)
    nearby = minimum_filter(frame.depth, 17)[v, u]
    assert (states[well_inside & (np.minimum(nearby, 5) - local[seen, 2] > 0.4)] != 0).all()
    assert (states[well_inside & (gaps > 0.3) & (cKDTree(ends).query(probes[seen])[0] > 2 * voxel_m + 0.03)] != 1).all()
    # Depth is sampled up to five pixels apart, so a voxel that close to an outline may be seen past it.
    behind = np.minimum(maximum_filter(frame.depth, 11)[v, u], 5) - local[seen, 2] < -0.3
    assert (states[behind] != -1).all()


def test_colour_and_time_are_kept():
    voxels = mapped(render([*ROOM, BACKPACK], FRONT, 1), render([*ROOM, BACKPACK], FRONT, 7))
    points, colours = voxels.surface()
    assert tuple(np.median(colours[inside(points, BACKPACK) & (points[:, 2] > 0.1)], axis=0)) == BACKPACK.colour
    assert voxels.last_seen(BACKPACK.centre) == render(ROOM, FRONT, 7).stamp
    assert voxels.last_seen(np.array([0, -1.9, 2.0])) is None


def test_what_was_taken_away_is_cleared_in_three_frames_and_reported():
    crate = Box("crate", (0.01, -0.29, 0), (0.49, 0.29, 0.59), (9, 9, 9))
    empty = render(SHELL, DOWN_THE_ROOM)
    voxels = mapped(*[empty] * 5)
    arrival = [voxels.integrate(render([*SHELL, crate], DOWN_THE_ROOM)) for _ in range(5)]
    appeared = np.concatenate([change.appeared for change in arrival])
    assert len(appeared) > 150
    assert inside(appeared, crate).all()
    cleared = np.concatenate([voxels.integrate(empty).cleared for _ in range(3)])
    assert voxel_set(appeared, 0.05) <= voxel_set(cleared, 0.05)
    points = voxels.surface()[0]
    assert not (inside(points, crate) & (points[:, 2] > 0.1)).any()


def test_an_unchanged_view_reports_nothing_and_saves_nothing():
    frame = render(ROOM, FRONT)
    voxels = VoxelMap(0.05, 5.0)
    assert len(voxels.integrate(frame).discovered) == len(voxels.surface()[0]) > 1000
    assert len(voxels.unsaved(everything=False)[0]) > 10
    change = voxels.integrate(frame)
    assert len(change.discovered) == len(change.appeared) == len(change.cleared) == 0
    assert voxels.unsaved(everything=False) == ([], [])


def test_someone_walking_past_leaves_no_trail():
    voxels = mapped(render(SHELL, DOWN_THE_ROOM))
    before = voxel_set(voxels.surface()[0], 0.05)
    for y in np.linspace(-2, 2, 90):
        voxels.integrate(
            render([*SHELL, Box("person", (0, y - 0.2, 0), (0.3, y + 0.2, 1.7), (9, 9, 9))], DOWN_THE_ROOM)
        )
    assert [voxel for voxel in voxel_set(voxels.surface()[0], 0.05) - before if voxel[2] > 1] == []


@pytest.mark.parametrize("nothing", [0, np.nan, -np.inf])
def test_no_measurement_adds_nothing_and_clears_nothing(nothing):
    frame = render(ROOM, FRONT)
    blank = replace(frame, depth=np.full_like(frame.depth, nothing))
    assert np.array_equal(mapped(frame, *[blank] * 4).surface()[0], mapped(frame).surface()[0])
    assert len(mapped(blank).columns(-1, -9, 9)) == 0


def test_no_return_clears_a_thing_with_no_wall_behind_it():
    sign = Box("sign", (1.0, -0.3, 0.8), (1.1, 0.3, 1.3), (9, 9, 9))
    there, gone = (replace(render(b, DOWN_THE_ROOM), depth=cast(b, DOWN_THE_ROOM)[0]) for b in ([sign], []))
    assert len(mapped(there).surface()[0]) > 50
    assert len(mapped(*[there] * 3, *[gone] * 3).surface()[0]) == 0


def test_flying_pixels_at_edges_add_nothing():
    frame = render([*ROOM, BACKPACK], DOWN_THE_ROOM)
    depth, edges = frame.depth.copy(), np.abs(np.diff(frame.depth, axis=1)) > 0.5
    depth[:, 1:][edges] = ((frame.depth[:, 1:] + frame.depth[:, :-1]) / 2)[edges]
    assert edges.sum() > 100
    assert voxel_set(mapped(replace(frame, depth=depth)).surface()[0], 0.05) <= voxel_set(
        mapped(frame).surface()[0], 0.05
    )


def test_the_map_is_unbounded():
    shift = np.eye(4)
    shift[:3, 3] = 400_000, -5_200_000, 400  # As UTM coordinates are.
    near = [render(ROOM, pose) for pose in orbit(8)]
    far = [replace(frame, world_from_camera=shift @ frame.world_from_camera) for frame in near]
    points = mapped(*near, *far).surface()[0]
    here, there = points[points[:, 0] < 10], points[points[:, 0] > 10] - shift[:3, 3]
    assert len(voxel_set(here, 0.05) & voxel_set(there, 0.05)) > 0.95 * len(here)
