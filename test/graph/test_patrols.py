"""What goes wrong on a robot's rounds through a lived-in home."""

from dataclasses import replace

import numpy as np
import pytest

from memory_nodes.mapping.edges import refitted, slid
from memory_nodes.mapping.registration import NEARBY, register
from memory_nodes.mapping.views import View
from memory_nodes.perception.outlines import outline
from test.home import BOOK, FRONT, MUG, PHONE
from test.scenes import CAMERA, ROOM, SHELL, Box, cast, look_at, render

BESIDE = look_at((1.0, -1.2, 1.2), (1.9, 0.0, 0.0))
SHELF = Box("table", (-1.5, 1.6, 0.0), (1.5, 2.02, 0.72), (170, 125, 80))
AT_THE_WALL = look_at((0.0, 0.6, 1.2), (0.0, 1.8, 0.75))


def on_floor(box, x=1.45, y=-0.4):
    return box.shifted(x, y, -0.72)


def test_a_thing_in_another_s_place_is_not_taken_for_it(home):
    other = Box("cup", MUG.low, MUG.high, (30, 110, 40))
    home.visit([*ROOM, MUG, BOOK])
    seen = home.the("mug").last_seen
    home.visit([*ROOM, other, BOOK], [look_at((0.25, -1.2, 1.5), (0.15, 0.1, 0.65))] * 20)
    assert sorted(home.story()) == [("appeared", "cup"), ("disappeared", "mug")]
    assert home.the("mug").last_seen == seen


def test_a_thing_that_is_carried_in_view_makes_one_move(home):
    home.visit([*ROOM, MUG])
    for x in np.linspace(0, -0.6, 7):
        home.watch([*ROOM, MUG.shifted(x, 0, 0.15)], [FRONT] * 6)
    home.watch([*ROOM, MUG.shifted(-0.6, 0, 0)], [FRONT] * 60)
    assert home.story() == [("moved", "mug")]
    assert home.the("mug").position == pytest.approx(MUG.shifted(-0.6, 0, 0).centre, abs=0.03)
    assert home.memory.check() == []


def test_a_thing_taken_again_just_after_a_restart_stays_an_object(home):
    home.visit([*ROOM, MUG])
    home.visit([*ROOM, MUG.shifted(-0.5, 0, 0)])
    home.reopen()
    home.watch(ROOM)
    assert home.story() == [("moved", "mug"), ("disappeared", "mug")]
    assert home.the("mug").status == "absent"


@pytest.mark.slow
def test_a_link_to_a_twin_gives_way_once_the_real_origin_is_seen_empty(home):
    twin = replace(MUG.shifted(-0.5, 0, 0), colour=(201, 30, 30))
    elsewhere = look_at((-1.0, -1.2, 1.2), (-1.9, 0.0, 0.0))

    def round_(things):
        home.visit([*ROOM, *things], [BESIDE] * 16)
        for pose in (elsewhere, FRONT):
            home.seconds += 20
            home.watch([*ROOM, *things], [pose] * 30)

    round_([MUG, on_floor(twin, -1.4)])
    round_([MUG])
    round_([on_floor(replace(MUG, colour=twin.colour))])
    assert [event.kind for event in home.memory.events()] == ["disappeared", "moved"]
    assert home.memory.check() == []


def test_a_covered_thing_has_moved_if_it_turns_up_elsewhere(home):
    cover = Box("cardboard box", (0.1, 0.0, 0.72), (0.4, 0.3, 0.95), (160, 120, 90))
    home.visit([*ROOM, MUG])
    home.visit([*ROOM, cover, MUG.shifted(-0.6, -0.2, 0)], [FRONT] * 30)
    assert sorted(home.story()) == [("appeared", "cardboard box"), ("moved", "mug")]


def test_a_flat_thing_is_seen_gone_under_a_warm_lamp(home):
    home.visit([*ROOM, PHONE])
    home.visit(ROOM, alter=lambda frame: replace(frame, colour=np.uint8(frame.colour * [0.85, 0.72, 0.56])))
    assert home.story() == [("disappeared", "phone")]


def test_a_stop_is_looked_at_again_after_an_hour(home):
    home.visit([*ROOM, MUG])
    home.seconds += 3600
    assert [outcome.looked for outcome in home.visit([*ROOM, MUG]) if outcome.looked] == ["stale"]


def test_a_sliver_at_the_edge_is_listed_once_the_robot_has_turned_to_it(home):
    eye = (0.0, -1.15, 1.55)
    crate = Box("crate", (1.0, -0.2, 0.0), (1.5, 0.3, 0.4), (30, 140, 60))
    home.visit(
        [*ROOM, crate],
        [look_at(eye, (x, 0.1, 0.5)) for x in np.linspace(0.1, 1.3, 25)] + [look_at(eye, (1.3, 0.1, 0.5))] * 10,
    )
    assert home.the("crate").size == pytest.approx((0.5, 0.5, 0.4), abs=0.1)


def test_a_move_between_two_tables_says_so(home):
    second = Box("table", (0.8, -0.41, 0.0), (1.6, 0.41, 0.72), (120, 90, 60))
    wide = [look_at((0.6, -1.6, 1.7), (0.6, 0, 0.6))] * 20
    home.visit([*ROOM, second, MUG], wide)
    home.visit([*ROOM, second, MUG.shifted(0.9, 0, 0)], wide)
    assert "from the table to another" in home.memory.events()[0].text


def test_a_thing_at_the_back_of_a_table_stands_free_and_a_poster_does_not():
    vase, poster = (
        Box("vase", (-0.05, 1.85, 0.72), (0.05, 1.95, 0.97), (20, 60, 200)),
        Box("poster", (0.3, 2.01, 0.85), (0.5, 2.02, 1.05), (200, 40, 40)),
    )
    boxes = [*SHELL, SHELF, vase, poster]
    frame, owners = render(boxes, AT_THE_WALL), cast(boxes, AT_THE_WALL)[1]
    shapes = []
    for box in (vase, poster):
        rows, columns = np.nonzero(owners == boxes.index(box))
        shapes.append(outline(frame, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), 5.0))
    assert shapes[0].isolation > 0.9 > 0.1 > shapes[1].isolation
    assert (owners[shapes[0].v, shapes[0].u][shapes[0].thing] == boxes.index(vase)).mean() > 0.95


def _pictures_on_a_wall(shift=0.0):
    random = np.random.default_rng(1)
    corners, colours = random.uniform((-0.9, 0.75), (0.9, 1.3), (14, 2)), random.integers(0, 150, (14, 3)).tolist()
    pictures = [
        Box("", (x, 2.019, z), (x + 0.12, 2.02, z + 0.1), tuple(c)) for (x, z), c in zip(corners, colours, strict=True)
    ]
    return [*SHELL, SHELF, *pictures, Box("", (shift, 1.7, 0.72), (shift + 0.1, 1.8, 0.73), (0, 0, 0))]


@pytest.mark.parametrize("error_m", [-0.2, -0.06, 0.0, 0.15])
def test_edges_find_a_step_along_a_wall_that_depth_cannot_and_one_moved_thing_does_not_drag(error_m):
    keyframe = View.of(render(_pictures_on_a_wall(), AT_THE_WALL, camera=CAMERA)), AT_THE_WALL
    view, guess = View.of(render(_pictures_on_a_wall(0.1), AT_THE_WALL)), AT_THE_WALL.copy()
    guess[0, 3] += error_m
    by_depth = register(view, guess, [keyframe], NEARBY)
    assert by_depth.world_from_camera[0, 3] == pytest.approx(error_m, abs=0.01)
    assert slid(view, by_depth, [keyframe]).world_from_camera == pytest.approx(AT_THE_WALL, abs=0.015)
    assert (refitted(view, guess, keyframe) is None) == (error_m == 0)
