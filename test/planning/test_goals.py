from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_nodes.errors import InputError
from memory_nodes.mapping.grid import FREE, OCCUPIED, UNKNOWN, Grid, occupancy_grid
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.planning import ways
from memory_nodes.planning.goals import Approach, rank_goals
from memory_nodes.planning.ways import reachable
from test.home import MUG, PHONE
from test.scenes import ROOM, Box, look_at, render

SCREEN = Box("screen", (0.4, -0.41, 0.72), (0.5, 0.41, 1.55), (9, 9, 9))
FENCE = Box("fence", (-2.6, -0.9, 0), (2.6, -0.8, 0.4), (9, 9, 9))
ROBOT = np.array([-1.8, -1.5])


def mapped(boxes):
    voxels = VoxelMap(0.05, 5.0)
    for x, y in ((-2, -1.6), (2, -1.6), (-2, 1.6), (1, 1.6), (0, -1.6), (2.2, 0)):
        for turn in np.linspace(0, 2 * np.pi, 8, endpoint=False):
            voxels.integrate(render(boxes, look_at((x, y, 1.5), (x + np.cos(turn), y + np.sin(turn), 0.9))))
    return voxels, occupancy_grid(voxels)


def corners(box):
    return np.array(np.meshgrid(*zip(box.low, box.high, strict=True))).reshape(3, -1).T


@pytest.fixture(scope="module")
def room():
    return mapped([*ROOM, MUG, PHONE, SCREEN])


@given(st.floats(0.9, 2), st.floats(0.1, 0.35), st.floats(-3, 3), st.sampled_from([MUG, PHONE]))
def test_a_goal_is_clear_of_everything_and_has_the_thing_in_reach_at_its_heading(room, reach, radius, heading, thing):
    goals = rank_goals(*room, corners(thing), ROBOT, 1.2, Approach(reach, radius, heading))
    assert goals
    for goal in goals:
        place, way = np.array([goal.x, goal.y]), thing.centre[:2] - (goal.x, goal.y)
        assert min(np.linalg.norm(np.clip(place, b.low[:2], b.high[:2]) - place) for b in ROOM[1:]) >= radius
        assert np.linalg.norm(corners(thing)[:, :2] - place, axis=1).min() <= reach
        assert np.cos(np.arctan2(way[1], way[0]) - goal.yaw - heading) == pytest.approx(1)
        behind_the_screen = goal.x > 0.5 and abs(thing.centre[1] + way[1] / way[0] * (0.45 - thing.centre[0])) < 0.35
        assert not behind_the_screen


def test_a_long_footprint_keeps_its_nose_off_the_table(room):
    footprint = ((0.6, 0.15), (-0.15, 0.15), (-0.15, -0.15), (0.6, -0.15))
    goals = rank_goals(*room, corners(MUG), ROBOT, 1.2, Approach(1.2, 0.2, 0, footprint))
    noses = [(goal.x + 0.6 * np.cos(goal.yaw), goal.y + 0.6 * np.sin(goal.yaw)) for goal in goals]
    assert noses
    assert all(abs(x) > 0.61 or abs(y) > 0.41 for x, y in noses)


def test_no_goal_lies_beyond_a_barrier():
    fenced = mapped([*ROOM, MUG, FENCE])
    assert rank_goals(*fenced, corners(MUG), ROBOT, 1.2, Approach(1.0, 0.22, 0)) == []
    assert rank_goals(*fenced, corners(MUG), np.array([-1.8, 1.0]), 1.2, Approach(1.0, 0.22, 0))


@pytest.mark.parametrize(
    "values",
    [(0, 0.2, 0), (1, np.nan, 0), (1, 0.2, np.inf), (1, 0.2, 0, ((1, 1), (2, 1), (1, 2))), (1, 0.2, 0, ((1, 1),))],
)
def test_an_impossible_approach_is_refused(values):
    with pytest.raises(InputError):
        Approach(*values)


@given(st.integers(-300, 300), st.integers(-300, 300), st.floats(-30, 30), st.floats(-30, 30))
def test_a_grown_grid_keeps_its_cells_and_holds_the_place(column, row, x, y):
    grid = Grid(np.array([[FREE, OCCUPIED, FREE], [UNKNOWN, FREE, FREE]], np.int8), (column / 20, row / 20), 0.05, 0)
    grown = grid.covering(np.array([[x, y]]), 5.0)
    centres = np.array([[0.025, 0.025], [0.075, 0.025], [0.025, 0.075]]) + grid.origin
    assert grown.at(centres).tolist() == [FREE, OCCUPIED, UNKNOWN]
    assert np.allclose(grown.corners / 5, np.rint(grown.corners / 5))
    assert np.allclose(np.clip((x, y), *grown.corners), (x, y), atol=0.03)
    assert grown.covering(grown.corners, 5.0).cells.shape == grown.cells.shape


def test_a_way_crosses_unseen_floor_only_where_the_robot_has_driven():
    cells = np.full((40, 200), FREE, np.int8)
    cells[:, 60:140] = UNKNOWN
    grid, legs = Grid(cells, (0, 0), 0.05, 0), np.array([[(2.5, 1), (4.8, 1)], [(4.8, 1), (7.2, 1.2)]])
    assert reachable(grid, np.array([0.5, 1]), 0.22)[0][:, 0].max() < 3
    places = reachable(grid, np.array([0.5, 1]), 0.22, legs)[0]
    assert places[:, 0].max() > 9
    assert np.abs(places[np.abs(places[:, 0] - 4) < 0.5, 1] - 1).max() < 0.45


@given(st.integers(0, 1000), st.floats(-1, 16), st.floats(0.1, 2))
def test_leaving_out_the_far_parts_of_a_grid_changes_no_way(seed, x, radius):
    patches = np.random.default_rng(seed).choice([FREE, UNKNOWN, OCCUPIED], (12, 16), p=(0.4, 0.55, 0.05))
    grid, robot = Grid(np.kron(patches, np.ones((10, 10))).astype(np.int8), (0, 0), 0.1, 0), np.array([x, 6])
    places, clearances, lengths = reachable(grid, robot, radius)
    with mock.patch.object(ways, "_SPARE_M", 30):
        whole = reachable(grid, robot, radius)
    assert (places.tolist(), lengths.tolist()) == (whole[0].tolist(), whole[2].tolist())
    assert np.allclose(np.minimum(clearances, radius + 1), np.minimum(whole[1], radius + 1))
