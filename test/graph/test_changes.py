from dataclasses import replace

import numpy as np
import pytest

from memory_nodes.records import SECOND
from test.home import BACKPACK, BOOK, FRONT, MUG, PHONE
from test.scenes import ROOM, START, Box, look_at, orbit

THINGS = [MUG, PHONE, BOOK]
SCREEN = Box("screen", (-0.7, -0.6, 0.0), (0.7, -0.56, 1.35), (90, 90, 90))


def test_a_walk_round_the_table_gives_one_object_per_thing(home):
    home.visit([*ROOM, *THINGS], orbit(90))
    assert home.present() == ["book", "cabinet", "mug", "phone", "table"]
    assert home.story() == []
    for box in THINGS:
        assert home.the(box.name).position == pytest.approx(box.centre, abs=0.03)


@pytest.mark.parametrize("taken", THINGS, ids=lambda box: box.name)
def test_a_removal_is_noticed_however_flat_the_thing(home, taken):
    home.visit([*ROOM, *THINGS])
    last_look = home.the(taken.name).last_seen
    home.reopen()
    home.visit([*ROOM, *(box for box in THINGS if box is not taken)])
    (event,) = home.memory.events()
    assert (event.kind, event.label, event.after) == ("disappeared", taken.name, last_look)
    assert event.before == START + round(1201.6 * SECOND)
    assert event.origin == pytest.approx(taken.centre, abs=0.03)
    assert home.the(taken.name).status == "absent"


@pytest.mark.parametrize("brought", THINGS, ids=lambda box: box.name)
def test_an_arrival_lies_between_the_last_look_without_it_and_the_first_with_it(home, brought):
    home.visit(ROOM)
    home.visit(ROOM)
    home.visit([*ROOM, brought])
    (event,) = home.memory.events()
    assert (event.kind, event.label) == ("appeared", brought.name)
    assert 1202.5 < (event.after - START) / SECOND < 1203.2 < 1803 < (event.before - START) / SECOND < 1804
    assert "on the table" in event.text


def test_a_move_keeps_the_id_and_touches_nothing_else(home):
    home.visit([*ROOM, *THINGS])
    before = {thing.label: thing for thing in home.memory.objects()}
    home.visit([*ROOM, MUG.shifted(0.1, -0.35, 0), PHONE, BOOK])
    assert home.story() == [("moved", "mug")]
    assert home.the("mug").id == before["mug"].id
    assert home.the("mug").position == pytest.approx(MUG.shifted(0.1, -0.35, 0).centre, abs=0.03)
    assert home.the("book").position == before["book"].position


def test_two_things_that_swap_places_are_two_moves(home):
    other = Box("cup", (-0.3, 0.1, 0.72), (-0.21, 0.19, 0.83), (30, 60, 200))
    home.visit([*ROOM, MUG, other])
    home.visit([*ROOM, MUG.shifted(-0.5, 0, 0), other.shifted(0.5, 0, 0)])
    assert sorted(home.story()) == [("moved", "cup"), ("moved", "mug")]


def test_twins_seen_together_stay_two(home):
    home.visit([*ROOM, MUG, replace(MUG.shifted(0.11, 0, 0), colour=(201, 30, 30))], orbit(60))
    assert home.present().count("mug") == 2


def test_a_look_alike_becomes_a_move_only_when_the_old_place_is_seen_empty(home):
    beside = look_at((1.0, -1.2, 1.2), (1.9, 0.0, 0.0))
    carried = MUG.shifted(1.45, -0.4, -0.72)
    home.visit([*ROOM, MUG])
    home.watch(ROOM, [beside] * 30)
    original = home.the("mug").id
    home.visit([*ROOM, carried], [beside] * 16)
    (provisional,) = [thing.id for thing in home.memory.objects() if thing.label == "mug" and thing.id != original]
    meanwhile = START + round(home.seconds * SECOND)
    home.visit([*ROOM, carried])
    assert home.story() == [("moved", "mug")]
    assert home.memory.object(provisional).id == home.the("mug").id == original
    assert home.present(at=meanwhile).count("mug") == 2


def test_a_thing_that_was_away_comes_back_as_itself(home):
    home.visit([*ROOM, MUG])
    mug = home.the("mug").id
    home.visit(ROOM)
    home.visit([*ROOM, MUG.shifted(-0.4, 0, 0)])
    assert home.story() == [("disappeared", "mug"), ("appeared", "mug")]
    assert (home.the("mug").id, home.the("mug").status) == (mug, "present")


def test_the_past_is_told_from_what_had_been_seen_by_then(home):
    home.visit([*ROOM, MUG])
    home.visit([*ROOM, MUG.shifted(-0.4, 0, 0), PHONE])
    home.visit([*ROOM, PHONE])
    first, second = (START + seconds * SECOND for seconds in (900, 1500))
    assert home.present(at=START) == []
    assert home.the("mug", at=first).position == pytest.approx(MUG.centre, abs=0.03)
    assert "phone" not in home.present(at=first)
    assert home.the("mug", at=second).status == "present"
    assert home.the("phone", at=second).last_seen < second


def _dark(frame):
    return replace(frame, colour=frame.colour // 25)


def _glare(frame):
    return replace(frame, colour=np.uint8(np.minimum(frame.colour * 3.0 + 235, 255)))


def _no_depth(frame):
    return replace(frame, depth=np.where((frame.colour == ROOM[5].colour).all(axis=2), frame.depth, 0))


@pytest.mark.parametrize("alter", [_dark, _glare, _no_depth])
def test_a_blind_channel_reports_nothing_gone(home, alter):
    home.visit([*ROOM, *THINGS])
    home.visit([*ROOM, *THINGS], alter=alter)
    home.visit([*ROOM, *THINGS])
    assert home.story() == []


def test_glass_that_depth_sees_through_is_not_gone(home):
    home.visit([*ROOM, MUG])
    through = next(home.frames(ROOM, [FRONT])).depth
    home.visit([*ROOM, MUG], alter=lambda frame: replace(frame, depth=through))
    assert home.story() == []


@pytest.mark.parametrize(
    "cover",
    [
        SCREEN,
        Box("cardboard box", (-0.4, -0.3, 0.72), (0.4, 0.3, 0.9), (160, 120, 90)),
        Box("magazine", (-0.36, -0.26, 0.72), (-0.08, -0.04, 0.732), (230, 220, 40)),
    ],
    ids=lambda box: box.name,
)
def test_hidden_is_not_gone(home, cover):
    home.visit([*ROOM, *THINGS])
    home.visit([*ROOM, *THINGS, cover])
    assert {"book", "mug", "phone"} <= set(home.present())
    assert [kind for kind, _ in home.story() if kind != "appeared"] == []


def test_out_of_view_is_not_gone(home):
    home.visit([*ROOM, MUG])
    seen = home.the("mug").last_seen
    home.visit(ROOM, [look_at((0, -1.15, 1.55), (-2, -1.5, 0.5))] * 16)
    assert (home.the("mug").status, home.the("mug").last_seen) == ("present", seen)


@pytest.mark.slow
def test_a_removal_is_noticed_from_another_viewpoint(home):
    home.visit([*ROOM, BACKPACK, *THINGS], orbit(40, radius=1.9, turn=np.pi, first=-np.pi))
    home.visit([*ROOM, BOOK], orbit(40, radius=1.8, height=1.5, turn=np.pi, first=0.05 - np.pi))
    assert sorted(home.story()) == [("disappeared", "backpack"), ("disappeared", "mug"), ("disappeared", "phone")]


def test_a_reflection_seen_once_leaves_nothing(home):
    home.visit([*ROOM, MUG], [FRONT])
    home.watch(ROOM)
    home.watch([*ROOM, BOOK], [FRONT])
    home.watch(ROOM)
    assert not {"mug", "book"} & {thing.label for thing in home.memory.objects()}
    assert home.story() == []


def test_a_passer_by_is_no_object_and_takes_nothing_away(home):
    home.visit([*ROOM, *THINGS])
    for x in np.linspace(-1.2, 1.2, 20):
        home.watch([*ROOM, *THINGS, Box("person", (x - 0.2, -0.7, 0), (x + 0.2, -0.5, 1.7), (220, 170, 140))], [FRONT])
    home.watch([*ROOM, *THINGS])
    assert "person" not in home.present()
    assert home.story() == []


@pytest.mark.slow
def test_an_unchanged_revisit_runs_no_detector_and_adds_no_picture(home):
    home.visit([*ROOM, *THINGS], orbit(60))
    runs, pictures = home.networks.runs, home.memory.db.run("SELECT count(*) FROM pictures")
    home.reopen()
    home.visit([*ROOM, *THINGS], orbit(60))
    assert home.networks.runs == runs
    assert home.memory.db.run("SELECT count(*) FROM pictures") == pictures


@pytest.mark.slow
def test_a_first_miss_heals_without_an_event(home):
    for frame in home.frames([*ROOM, MUG], [FRONT] * 10):
        home.networks.names.pop(MUG.colour, None)
        home.memory.observe(frame)
    assert "mug" not in home.present()
    home.visit([*ROOM, MUG], [FRONT] * 640)
    assert "mug" in home.present()
    assert home.story() == []


@pytest.mark.slow
def test_a_screen_that_keeps_changing_backs_off(home):
    for second in range(40):
        shade = (40, 40, 40) if second % 2 else (240, 240, 240)
        home.watch([*ROOM, Box("television", (-0.3, 0.3, 0.72), (0.3, 0.34, 1.1), shade)], [FRONT] * 10)
    assert home.networks.runs <= 15
    assert home.story() == []


def test_relations(home):
    crate = Box("crate", (-0.5, -0.2, 0.72), (-0.1, 0.15, 0.73), (120, 60, 160))
    sides = [replace(crate, low=(-0.5, y, 0.72), high=(-0.1, y + 0.01, 0.8)) for y in (-0.2, 0.14)] + [
        replace(crate, low=(x, -0.2, 0.72), high=(x + 0.01, 0.15, 0.8)) for x in (-0.5, -0.11)
    ]
    apple = Box("apple", (-0.34, -0.02, 0.73), (-0.26, 0.06, 0.81), (90, 200, 40))
    top = replace(ROOM[5], low=(-0.61, -0.41, 0.68))
    ball = Box("ball", (0.1, -0.35, 0.0), (0.3, -0.15, 0.2), (240, 140, 20))
    home.visit([*ROOM[:5], top, crate, *sides, apple, ball, MUG], orbit(60))
    home.visit([*ROOM[:5], top, crate, *sides, apple, ball, MUG], [look_at((0.2, -1.9, 1.0), (0.2, 0, 0.3))] * 10)
    labels = {thing.id: thing.label for thing in home.memory.objects()}
    relations = {
        (thing.label, kind, labels[other]) for thing in home.memory.objects() for kind, other in thing.relations
    }
    assert {
        ("mug", "on", "table"),
        ("apple", "in", "crate"),
        ("ball", "under", "table"),
        ("mug", "near", "crate"),
    } <= relations
    assert not any(subject == "table" and kind != "near" for subject, kind, _ in relations)
    assert home.the("mug").place == "on the table, next to the crate"


def test_a_book_of_the_table_s_own_colour_is_told_by_its_height(home):
    book = Box("book", (-0.1, -0.3, 0.72), (0.15, -0.1, 0.745), (171, 125, 80))
    home.visit([*ROOM, book])
    home.visit(ROOM)
    assert home.story() == [("disappeared", "book")]


@pytest.mark.parametrize("taken", [False, True])
def test_flat_things_are_checked_from_the_other_side_of_the_table(home, taken):
    home.visit([*ROOM, PHONE, BOOK])
    home.watch(ROOM if taken else [*ROOM, PHONE, BOOK], [look_at((0.1, 1.1, 1.5), (-0.1, 0, 0.7))] * 40)
    assert sorted(home.story()) == [("disappeared", "book"), ("disappeared", "phone")] * taken
