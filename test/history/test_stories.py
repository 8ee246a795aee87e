"""Trajectories, passers-by and states, from ray-cast scenes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_nodes.geometry.paths import positions_at, waypoints
from memory_nodes.records import SECOND
from test.home import BOOK, FRONT, MUG
from test.scenes import ROOM, SHELL, START, Box, look_at

PERSON = Box("person", (0.15, 0.45, 0.0), (0.6, 0.7, 1.7), (120, 90, 160))
WIDE = look_at((0.0, -1.5, 1.5), (0.0, 0.2, 0.85))
WAY = np.array([-0.55, -0.3, 0])


def offset(share):
    return WAY * share + [0, 0, 0.25 * np.sin(np.pi * share)]


def carry(home, steps=20, person=True):
    """Gives when the mug was lifted."""
    home.watch([*ROOM, MUG], [WIDE] * 16)
    for x in np.linspace(0.8, 0, 8) if person else ():
        home.watch([*ROOM, MUG, PERSON.shifted(x, 0, 0)], [WIDE])
    lifted = START + round(home.seconds * SECOND)
    for share in np.linspace(0, 1, steps + 1):
        home.watch([*ROOM, MUG.shifted(*offset(share)), *[PERSON.shifted(-0.7 * share, 0, 0)] * person], [WIDE])
    home.watch([*ROOM, MUG.shifted(*WAY)], [WIDE] * 45)
    home.reopen()
    return lifted


@pytest.mark.parametrize("steps", [12, 50])
def test_a_carried_thing_is_followed_with_few_waypoints(home, steps):
    lifted = carry(home, steps)
    spans = home.memory.history(home.the("mug").id)
    assert [span.kind for span in spans if span.kind != "unobserved"] == ["resting", "moving", "resting"]
    assert all(a.end == b.start for a, b in pairwise(spans))
    (moving,) = [span for span in spans if span.kind == "moving"]
    assert 3 <= len(moving.waypoints) <= 7
    shares = np.linspace(0.2, 0.9, 8)
    told = positions_at(np.array(moving.times), np.array(moving.waypoints), lifted + (shares * steps * 1e8).astype(int))
    assert np.linalg.norm(told - [MUG.centre + offset(share) for share in shares], axis=1).max() < 0.07
    assert "carried" in moving.text
    assert "by a person" in moving.text
    assert np.abs(home.memory.picture(moving.keyframe_ids[0]).astype(int) - MUG.colour).sum(axis=2).min() < 20
    assert [(event.kind, event.actor) for event in home.memory.events()] == [("moved", "person")]
    assert home.memory.check() == []


def test_a_person_is_a_passer_by_and_never_an_object(home):
    carry(home)
    assert "person" not in [found.label for found in home.memory.objects()]
    (passer,) = home.memory.passers()
    assert passer.label == "person"
    assert passer.waypoints[0][0] > passer.waypoints[-1][0] + 0.5
    assert home.memory.passers(at=START + SECOND) == []


def test_no_actor_is_claimed_for_a_thing_that_moves_with_nobody_there(home):
    carry(home, person=False)
    (event,) = home.memory.events()
    assert (event.kind, event.actor) == ("moved", None)
    told = " ".join(span.text for span in home.memory.history(event.object_id))
    assert " moved " in told
    assert "carried" not in told + event.text


def test_someone_who_walks_past_moves_nothing(home):
    home.watch([*ROOM, MUG], [WIDE] * 16)
    in_red = replace(PERSON, colour=(201, 30, 30))
    for x in np.linspace(0.9, -1.2, 25):
        home.watch([*ROOM, MUG, in_red.shifted(x, -1.15, 0)], [WIDE])
    home.watch([*ROOM, MUG], [WIDE] * 20)
    home.reopen()
    assert home.story() == []
    assert [span.kind for span in home.memory.history(home.the("mug").id)][:1] == ["resting"]
    assert "moving" not in [span.kind for span in home.memory.history(home.the("mug").id)]


def test_an_unseen_move_claims_no_motion_and_days_at_rest_are_one_span(home):
    for _ in range(3):
        home.visit([*ROOM, MUG, BOOK], [FRONT] * 8)
    home.visit([*ROOM, MUG.shifted(0.1, -0.35, 0), BOOK])
    home.reopen()
    assert [span.kind for span in home.memory.history(home.the("book").id)][:1] == ["resting"]
    rest, gap, again, *_ = home.memory.history(home.the("mug").id)
    assert (rest.kind, gap.kind, again.kind) == ("resting", "unobserved", "resting")
    assert rest.end - rest.start > 1200 * SECOND
    assert gap.text.startswith("The mug was gone from the table between")
    assert gap.waypoints == rest.waypoints
    assert [span.kind for span in home.memory.history(home.the("mug").id, at=gap.start + 60 * SECOND)] == [
        "resting",
        "unobserved",
    ]


@pytest.mark.parametrize(
    ("name", "off", "on"),
    [("computer monitor", (20, 20, 24), (30, 90, 230)), ("desk lamp", (110, 110, 100), (255, 255, 230))],
)
def test_switching_on_and_off_is_an_event(home, name, off, on):
    dark = Box(name, (-0.2, 0.1, 0.72), (0.25, 0.2, 1.05), off)
    for box in (dark, replace(dark, colour=on), dark):
        home.watch([*ROOM, box], [WIDE] * 25)
    home.reopen()
    assert [(event.kind, event.state) for event in home.memory.events()] == [("changed", "on"), ("changed", "off")]
    assert home.the(name).state == "off"
    assert home.the(name, at=START + 48 * SECOND // 10).state == "on"


def test_a_white_lamp_in_changing_light_is_not_switched(home):
    lamp = Box("desk lamp", (-0.2, 0.1, 0.72), (0.1, 0.3, 1.1), (250, 250, 250))
    home.watch([*ROOM, lamp], [WIDE] * 10)
    home.networks.names[(150, 150, 150)] = "desk lamp"
    home.seconds += 7200
    home.visit(
        [*ROOM, lamp],
        [WIDE] * 10,
        alter=lambda frame: replace(frame, colour=(frame.colour * 0.6).round().astype(np.uint8)),
    )
    assert (home.story(), home.the("desk lamp").state) == ([], None)


def test_a_laptop_that_is_closed_has_not_moved(home):
    base = Box("laptop", (-0.17, -0.1, 0.72), (0.17, 0.13, 0.745), (70, 70, 80))
    lid = Box("laptop", (-0.17, 0.12, 0.72), (0.17, 0.135, 0.95), base.colour)
    home.watch([*ROOM, base, lid])
    assert home.the("laptop").state == "open"
    home.visit([*ROOM, base], [FRONT] * 30)
    home.reopen()
    assert [(event.kind, event.state) for event in home.memory.events()] == [("changed", "closed")]


def test_a_door_that_is_opened_has_not_gone(home):
    walls = [Box("wall", (a, 1.0, 0), (b, 1.1, 2.5), (210, 205, 200)) for a, b in ((-3, -0.45), (0.45, 3))]
    door, pose = Box("door", (-0.45, 1.02, 0), (0.45, 1.07, 2.0), (130, 70, 40)), look_at((0.1, -1.7, 1.1), (0, 1, 1.0))
    home.watch([*SHELL, *walls, door], [pose] * 12)
    assert home.the("door").state == "closed"
    home.visit([*SHELL, *walls], [pose] * 16)
    assert (home.the("door").status, home.the("door").state) == ("present", "open")
    home.visit([*SHELL, *walls, door], [pose] * 20)
    home.reopen()
    assert [(event.kind, event.state) for event in home.memory.events()] == [("changed", "open"), ("changed", "closed")]


@given(st.integers(0, 2**32), st.integers(1, 200))
def test_waypoints_keep_within_their_tolerance_at_every_moment(seed, count):
    random = np.random.default_rng(seed)
    stamps, points = (
        START + random.integers(1, 10**8, count).cumsum(),
        random.normal(0, 0.03, (count, 3)).cumsum(axis=0),
    )
    kept = waypoints(stamps, points, 0.045)
    assert np.linalg.norm(positions_at(stamps[kept], points[kept], stamps) - points, axis=1).max() <= 0.045
    assert len(waypoints(stamps, np.outer(stamps - START, [1e-9, 0, 0]), 0.045)) == min(count, 2)
