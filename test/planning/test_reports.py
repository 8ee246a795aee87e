from itertools import pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_nodes import Planner, SpatialMemory
from memory_nodes.errors import InputError, StoreError
from memory_nodes.records import SECOND
from test.home import FRONT, MUG
from test.planning.conftest import THINGS
from test.query.conftest import CORNER, UP_HIGH
from test.scenes import ROOM, Box

WITHOUT_MUG = [*ROOM, *THINGS[1:]]


def verdicts(home, label):
    return [report.verdict for report in Planner(home.memory).reports(home.the(label).id)]


def test_a_held_thing_travels_with_the_robot(home, planner):
    told = planner.tell("Picked up the mug.")
    assert (told.status, told.object_id) == ("applied", home.the("mug").id)
    assert home.the("mug").position == pytest.approx(FRONT[:3, 3], abs=0.01)
    home.watch(WITHOUT_MUG, [CORNER] * 8)
    assert home.the("mug").position == pytest.approx(CORNER[:3, 3], abs=0.01)
    answer = home.memory.ask("where is the mug?")
    assert answer.text.startswith("The robot reported the mug in the robot's grip")
    assert (answer.matches[0].source, planner.steps(told.object_id)) == ("robot", [])
    assert "mug" not in home.memory.ask("what is on the table?").text


def test_a_thing_in_a_drawer_is_reached_by_opening_that(home, planner):
    before = home.memory.latest_time()
    for report in ("picked up the mug", "opened the top drawer of the cupboard", "put it in the top drawer"):
        assert planner.tell(report).status == "applied"
    mug, cabinet = home.the("mug"), home.the("cabinet")
    assert (mug.relations, mug.position) == ((("in", cabinet.id),), cabinet.position)
    assert [step.action for step in planner.steps(mug.id)] == ["go", "pick up"]
    planner.tell("closed the drawer")
    assert planner.tell("couldn't open the cabinet because it is locked").status == "failure kept"

    home.reopen()
    go, opening, _ = Planner(home.memory).steps(mug.id)
    assert (go.object_id, opening.object_id, len(opening.failures)) == (cabinet.id, cabinet.id, 1)
    assert opening.text.startswith("Open the top drawer of the cabinet. That has failed once")
    assert opening.text.endswith("it is locked.")
    assert home.the("cabinet").state == "closed"
    for question in ("what is in the cabinet?", "what is in the drawer?", "what moved from the table to the cabinet?"):
        assert [match.object_id for match in home.memory.ask(question).matches] == [mug.id], question
    assert [(e.kind, e.state, e.source) for e in home.memory.events()] == [
        ("changed", "open", "robot"),
        ("moved", None, "robot"),
        ("changed", "closed", "robot"),
    ]
    assert home.the("mug", at=before).position == pytest.approx(MUG.centre, abs=0.03)
    assert home.memory.ask("where did you last see the mug?").matches[0].position == home.the("mug", before).position

    home.visit(WITHOUT_MUG)
    assert (home.the("mug").status, home.the("mug").source, home.memory.check()) == ("present", "robot", [])


def test_contents_go_with_their_container(home, planner):
    planner.tell("the phone is in the tray", "Anna")
    offset = np.subtract(home.the("apple").position, home.the("tray").position)
    planner.tell("put the tray on the cabinet", position=(1.8, 1.5, 1.33))
    assert home.the("tray").position == pytest.approx((1.8, 1.5, 1.33), abs=0.002)
    assert home.the("apple").position == pytest.approx(np.add(offset, (1.8, 1.5, 1.33)), abs=0.005)
    assert home.the("phone").position == home.the("tray").position
    planner.tell("Bob took the tray", "Anna")
    assert home.present() == ["book", "cabinet", "mug", "table"]
    assert home.memory.ask("who took the tray?").events[0].actor == "Bob"
    assert "by Bob, as Anna reported" in home.memory.ask("where is the apple?").text


def test_a_sight_confirms_a_report_and_makes_no_second_object(home, planner):
    mug = home.the("mug")
    planner.tell("put the mug on the cabinet")
    put = home.memory.latest_time()
    home.watch([*WITHOUT_MUG, UP_HIGH], [CORNER] * 50)
    assert (home.the("mug").id, home.the("mug").source, verdicts(home, "mug")) == (mug.id, None, ["confirmed"])
    assert home.the("mug").position == pytest.approx(UP_HIGH.centre, abs=0.04)
    assert [(event.kind, event.before) for event in home.memory.events()] == [("moved", put)]


@pytest.mark.parametrize("report", ["I took the mug", "the mug is in the cabinet", "I put the mug on the cabinet"])
def test_seeing_it_in_its_old_place_overrules_a_report(home, planner, report):
    before = home.the("mug")
    planner.tell(report, "Anna")
    assert home.the("mug").source == "Anna"
    home.watch([*ROOM, *THINGS])
    assert (home.the("mug").position, home.the("mug").source) == (before.position, None)
    assert (verdicts(home, "mug"), home.story()) == (["overruled"], [])
    assert planner.tell(report, "Anna", at=before.last_seen).status == "overruled"


def test_seeing_the_reported_place_empty_overrules_it(home, planner):
    planner.tell("Anna said that the mug is on the cabinet")
    assert home.memory.ask("where is the mug?").matches[0].chance == pytest.approx(0.8, abs=0.01)
    home.watch(WITHOUT_MUG, [CORNER] * 50)
    answer = home.memory.ask("where is the mug?")
    assert (answer.status, verdicts(home, "mug")) == ("absent", ["overruled"])
    assert "Anna reported the mug on the cabinet" in answer.text
    assert "did not see it there" in answer.text


def test_a_report_that_agrees_moves_nothing(home, planner):
    before = home.memory.objects()
    assert planner.tell("the mug is on the table", "Anna").status == "applied"
    assert (home.memory.objects(), home.story()) == (before, [])


@pytest.mark.parametrize(
    "report",
    [
        "I will put the mug in the cabinet",
        "I did not put the mug in the cabinet",
        "is the mug in the cabinet?",
        "open the cabinet",
        "the mug is usually in the cabinet",
        "the mug is not on the cabinet",
        "put the umbrella in the cabinet",
        "I put the mug in the oven",
        "put the mug and the book in the cabinet",
        "'); DROP TABLE deeds; --",
    ],
)
def test_what_cannot_be_applied_is_kept_as_a_note(home, planner, report):
    before = home.memory.objects()
    assert planner.tell(report, "Anna").status == "noted"
    assert (home.memory.objects(), [(n.text, n.author) for n in planner.notes()]) == (before, [(report, "Anna")])


def test_bad_reports_change_nothing(home, planner):
    planner.tell("put the phone in the tray")
    home.visit([*ROOM, *THINGS[2:], MUG, Box("mug", (0.45, 0.2, 0.72), (0.54, 0.29, 0.83), (30, 30, 210))])
    before = home.memory.objects()
    for cause, report, options in (
        ("Several objects fit", "I took the mug", {"source": "Anna"}),
        ("itself", "put the tray in the phone", {}),
        ("empty", " ", {}),
        ("at most 500", "x" * 501, {}),
        ("control character", "took the\x00 book", {}),
        ("future", "took the book", {"at": 7_000_000_000 * SECOND}),
        ("on the map", "put the book on the table", {"position": (0, float("nan"), 0)}),
        ("not at 'the table'", "put the book on the table", {"position": (2, 2, 0.7)}),
        ("takes a position", "took the book", {"position": (0, 0, 0)}),
    ):
        with pytest.raises(InputError, match=cause):
            planner.tell(report, **options)
    assert (home.memory.objects(), planner.notes()) == (before, [])
    with SpatialMemory(home.path) as reader, pytest.raises(StoreError, match="write=True"):
        Planner(reader).tell("took the book")


NAMES = st.sampled_from(["mug", "tray", "apple", "book", "cabinet"])
REPORTS = st.one_of(
    st.builds("picked up the {}".format, NAMES),
    st.builds("put the {} {} the {}".format, NAMES, st.sampled_from(["in", "on", "under", "by"]), NAMES),
    st.builds("{} the {}".format, st.sampled_from(["opened", "closed", "threw away", "failed to pick up"]), NAMES),
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(REPORTS, max_size=4))
def test_after_any_reports_a_fresh_reader_agrees_and_stories_have_no_gaps(home, planner, reports):
    for report in reports:
        try:
            planner.tell(report)
        except InputError as error:
            assert "itself" in str(error)  # noqa: PT017
    with SpatialMemory(home.path) as fresh:
        assert (fresh.objects(), fresh.events()) == (home.memory.objects(), home.memory.events())
    for found in home.memory.objects():
        spans = home.memory.history(found.id)
        assert all(a.start <= a.end == b.start for a, b in pairwise(spans))
        assert all(step.text for step in planner.steps(found.id))
    assert all(event.after <= event.before for event in home.memory.events())
    assert np.isfinite([found.position for found in home.memory.objects()]).all()
