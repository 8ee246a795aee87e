import pytest

from memory_nodes import Planner, SpatialMemory
from memory_nodes.errors import InputError
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.query.english.requests import read_request
from memory_nodes.query.english.words import Words
from memory_nodes.query.typed import Query
from memory_nodes.records import SECOND
from test.home import MUG
from test.planning.conftest import THINGS
from test.query.conftest import CORNER, UP_HIGH
from test.scenes import ROOM

REST = [*ROOM, *THINGS[1:]]
WORDS = Words(vocabulary(), [], [], lambda word: True)


def test_a_watch_survives_restarts_and_fires_once_for_each_occurrence(home, planner):
    leaving = planner.watch("Tell me when the mug leaves the table")
    assert planner.watch("Tell me when the mug leaves the table") == leaving
    planner.watch("tell me when the book moves")
    home.reopen()
    home.visit([*REST, MUG.shifted(0.25, -0.35, 0)])
    home.visit(REST)
    with SpatialMemory(home.path) as reader:
        home.reopen()
        (first,) = Planner(reader, "cook").alerts()
    assert (first.watch_id, first.kind, first.ids[:2]) == (
        leaving.id,
        "disappeared",
        (home.the("mug").id, home.the("table").id),
    )

    home.watch([*REST, UP_HIGH], [CORNER] * 16)
    home.reopen()
    assert (home.story()[-1], Planner(home.memory, "cook").alerts()) == (("moved", "mug"), [first])
    planner = Planner(home.memory, "cook")
    for report in ("put the mug on the table", "picked up the mug", "put the mug in the cabinet"):
        planner.tell(report)
    assert [alert.text[:36] for alert in planner.alerts(after=first.number)] == ["The mug was picked up from the table"]
    assert Planner(home.memory, "guest").alerts() == Planner(home.memory, "guest").watches() == []
    with pytest.raises(InputError, match="no watch"):
        Planner(home.memory, "guest").unwatch(leaving.id)
    planner.unwatch(leaving.id)
    assert (len(planner.watches()), len(planner.alerts())) == (1, 2)


def test_a_sight_and_a_change_of_state_are_waited_for(home, planner):
    for request in ("watch for the book", "when the cupboard is opened, remind me to take out the bin"):
        planner.watch(request)
    assert planner.alerts() == []
    for report in ("opened the cabinet", "closed the cabinet", "opened the cabinet"):
        planner.tell(report)
    home.visit([*ROOM, *THINGS])
    opened, seen = planner.alerts()
    assert (opened.text.endswith("Reminder to take out the bin."), seen.kind) == (True, "seen")
    assert [watch.text for watch in planner.watches()] == ["watch for the book"]


@pytest.mark.parametrize("trigger", ["rule", "model"])
@pytest.mark.slow
def test_the_trigger_learns_from_feedback_what_matters(home, planner, trigger):
    planner.watch("wake me when something matters", trigger)
    number, woken, start = 0, [], home.memory.latest_time() + SECOND
    for n in range(72):
        name = ("mug", "book", "phone", "book")[n % 4]
        planner.tell(
            f"put the {name} {'in' if n // (2 if name == 'book' else 4) % 2 else 'under'} the cabinet",
            at=start + n * 1800 * SECOND,
        )
        (alert,) = planner.alerts(number, quiet=True)
        if alert.woke:
            planner.feedback(alert.number, name == "mug", alert.ids[:1])
        number, woken = alert.number, [*woken, (name == "mug", alert.woke)]
    assert all(woke for matters, woke in woken if matters)
    assert sum(woke for matters, woke in woken[48:] if not matters) < 6
    with pytest.raises(InputError, match="no alert"):
        Planner(home.memory, "guest").feedback(number, True)


@pytest.mark.parametrize(
    ("request_", "kind", "query", "message"),
    [
        (
            "tell me when the keys leave the hall",
            "change",
            {"thing": "keys", "change": "disappeared", "origin": [{"name": "hall"}]},
            "",
        ),
        ("Let me know if anyone moves my laptop!", "change", {"thing": "laptop", "owner": "me", "change": "moved"}, ""),
        ("tell me when the TV is switched on", "change", {"thing": "tv", "change": "on"}, ""),
        (
            "notify me when someone enters the kitchen",
            "sight",
            {"asks": "people", "places": [{"relation": "in", "name": "kitchen"}]},
            "",
        ),
        (
            "remind me about the parcel when we are next in the kitchen",
            "entry",
            {"asks": "where", "places": [{"relation": "in", "name": "kitchen"}]},
            "about the parcel",
        ),
    ],
)
def test_requests_are_read(request_, kind, query, message):
    read = read_request(request_, 0, WORDS)
    assert (read.kind, read.query, read.message, read.once) == (
        kind,
        Query(**{"asks": "when"} | query),
        message,
        bool(message),
    )


@pytest.mark.parametrize(
    "request_",
    [
        "",
        "the keys",
        "tell me when the milk is sour",
        "tell me when the mug moves after 5pm",
        "tell me when the mug is not moved",
        "tell me when Anna's keys move",
        "remind me when we are in the spaceship",
    ],
)
def test_a_request_that_cannot_be_kept_is_refused(planner, request_):
    with pytest.raises(InputError):
        planner.watch(request_)
    assert planner.watches() == []
