"""A robot searches two ray-cast rooms. It goes straight to each viewpoint, and takes frames only there."""

import numpy as np
import pytest

from memory_nodes import Planner
from memory_nodes.errors import InputError
from memory_nodes.mapping.grid import FREE, occupancy_grid
from memory_nodes.perception import loading
from memory_nodes.records import DAY
from test.history.test_rooms import storey
from test.home import Home
from test.scenes import Box, look_at

FURNITURE = [
    *storey(0, ((-0.05, -2), (0.05, -0.55)), ((-0.05, 0.55), (0.05, 2))),
    Box("refrigerator", (-3.95, 1.2, 0), (-3.3, 1.9, 1.8), (230, 235, 240)),
    Box("table", (-2.8, 1.3, 0), (-1.4, 1.95, 0.72), (170, 125, 80)),
    Box("sofa", (1.5, -1.9, 0), (3.4, -1.2, 0.8), (60, 70, 120)),
    Box("desk", (1.4, 1.3, 0), (2.8, 1.95, 0.72), (120, 85, 50)),
    Box("book", (2.35, 1.45, 0.72), (2.55, 1.6, 0.78), (30, 90, 200)),
]
ON_TABLE = Box("mug", (-2.1, 1.45, 0.72), (-1.98, 1.57, 0.86), (200, 30, 30))
ON_DESK = ON_TABLE.shifted(3.9, 0, 0)


def facing(x, y, yaw):
    return look_at((x, y, 1.3), (x + np.cos(yaw), y + np.sin(yaw), 0.8))


def turn(x):
    return [facing(x, 0, yaw) for yaw in np.linspace(0, 2 * np.pi, 14, endpoint=False) + 1.57 for _ in range(4)]


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("search") / "home.db")
    across = [facing(x, 0, 0) for x in np.linspace(-2, 2, 14)]
    home.watch([*FURNITURE, ON_TABLE], [*turn(-2), *across, *turn(2), *(facing(x, 0, np.pi) for x in (2, 2, 1.7, 1.4))])
    home.memory.close()
    return home


@pytest.fixture
def home(surveyed, tmp_path, monkeypatch):
    (path := tmp_path / "home.db").write_bytes(surveyed.path.read_bytes())
    home = Home(path)
    home.seconds, home.networks.names = surveyed.seconds + 3600, dict(surveyed.networks.names)
    monkeypatch.setattr(loading, "load_encoder", lambda settings: home.networks)
    yield home
    home.memory.close()


class Robot:
    def __init__(self, home, boxes, place=(-1.0, 0.0)):
        self.home, self.boxes, self.place, self.stuck = home, [*FURNITURE, *boxes], np.array(place), False

    def position(self):
        return self.place

    def look_from(self, viewpoint, stop):
        if not self.stuck:
            self.place, self.home.seconds = np.array([viewpoint.x, viewpoint.y]), self.home.seconds + 40
            self.home.watch(self.boxes, [facing(viewpoint.x, viewpoint.y, viewpoint.yaw)] * 12)
        return not self.stuck

    def seek(self, what, **options):
        return Planner(self.home.memory).seek(what, self, now=self.home.memory.latest_time() + DAY // 24, **options)


def test_it_says_at_which_level_the_evidence_falls_short(home, planner):
    later = home.memory.latest_time() + 30 * DAY
    assert planner.explore("where is the mug?").shortfall is None
    assert planner.explore("where was the mug a minute ago?").viewpoints == ()
    assert planner.explore("where is the mug?", now=later).shortfall == "view too old"
    assert planner.explore("is there a towel in the bathroom?").shortfall == "room not visited"
    assert planner.explore("umbrella", now=later).viewpoints
    advice = planner.explore(home.the("mug").id, robot=(1, 0), now=home.memory.latest_time() + DAY)
    best, grid = advice.viewpoints[0], occupancy_grid(home.memory.voxels())
    way = ON_TABLE.centre[:2] - (best.x, best.y)
    assert (best.reason, best.room) == ("its last place", "kitchen")
    assert np.cos(np.arctan2(way[1], way[0]) - best.yaw) > 0.85
    assert best.travel >= np.hypot(best.x - 1, best.y) - 0.05
    ring = 0.2 * np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 6, 12)])
    assert all((grid.at(ring + np.array([v.x, v.y])) == FREE).all() for v in advice.viewpoints)
    assert sum(v.chance for v in advice.viewpoints) + sum(lead.chance for lead in advice.containers) <= 1
    for options in ({"robot": (0, np.nan)}, {"robot": (1, 2, 3)}, {"now": 5}):
        with pytest.raises(InputError):
            planner.explore("mug", **options)


def test_a_thing_that_moved_out_of_sight_is_found(home):
    mug = home.the("mug")
    hunt = Robot(home, [ON_DESK]).seek("the red mug")
    assert (hunt.ending, hunt.match.position) == ("found", pytest.approx(ON_DESK.centre, abs=0.08))
    home.reopen()
    assert (home.the("mug").id, home.story()) == (mug.id, [("moved", "mug")])


def test_a_search_ends_when_all_likely_places_were_seen_empty(home):
    hunt = Robot(home, []).seek("mug")
    assert (hunt.ending, hunt.match, home.the("mug").status) == ("not found", None, "absent")
    assert [lead.label for lead in hunt.containers] == ["refrigerator"]
    assert {viewpoint.room for viewpoint in hunt.visited} >= {"kitchen", "living room"}
    assert "refrigerator" in hunt.text


def test_a_search_keeps_to_its_budget_and_stops_when_it_should(home, planner):
    robot = Robot(home, [ON_TABLE], (3.0, 0.0))
    hunt = robot.seek("mug", budget_m=0)
    assert (hunt.ending, hunt.travelled) == ("budget spent", 0)
    assert robot.seek("mug", cancelled=lambda: True).ending == "cancelled"
    robot.stuck = True
    assert robot.seek("mug").ending == "blocked"
    for what in ("", "what is on the table?", "Anna's mug", "the mug that is not clean", "a person"):
        with pytest.raises(InputError):
            robot.seek(what)
    planner.tell("I put the mug in the fridge", "Anna")
    hunt = robot.seek("mug")
    assert (hunt.ending, hunt.containers[0].label, hunt.visited) == ("enclosed", "refrigerator", ())


def test_habits_by_time_of_day_lead_the_search(home, planner):
    start = home.memory.latest_time()
    for day in range(4):
        for hours, place in ((2, ON_DESK), (12, ON_TABLE)):
            report = f"put the mug on the {'desk' if place is ON_DESK else 'table'}"
            planner.tell(report, at=start + day * DAY + hours * DAY // 24, position=tuple(place.centre))
            planner.tell(report, at=start + day * DAY + (hours + 9) * DAY // 24, position=tuple(place.centre))
    rooms = [planner.explore("mug", (0, 0), start + 4 * DAY + h * DAY // 24).viewpoints[0].room for h in (6, 16)]
    assert rooms == ["living room", "kitchen"]


def test_a_reminder_fires_on_the_next_entry_alone(home, planner):
    for request in (
        "remind me about the parcel when we are next in the kitchen",
        "whenever you enter the lounge, tell me",
    ):
        planner.watch(request)
    for x in (2, -2, 2, -2, 2):
        home.seconds += 40
        home.watch([*FURNITURE, ON_TABLE], [facing(x, 0, 1.57)] * 4)
    home.reopen()
    texts = [alert.text for alert in Planner(home.memory, "cook").alerts()]
    assert [text.split(" at ")[0] for text in texts] == [
        f"The robot arrived in the {r}" for r in ("kitchen", "living room", "living room")
    ]
    assert texts[0].endswith("Reminder about the parcel.")


def test_a_patrol_goes_where_the_memory_is_stalest(home, planner):
    home.seconds += 5 * 86400
    home.watch([*FURNITURE, ON_TABLE], turn(2))
    best = planner.patrol((0, 0))[0]
    assert (best.room, 0 < best.chance < 1) == ("kitchen", True)
