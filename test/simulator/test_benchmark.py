import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

pytest.importorskip("open3d", reason="the simulator renders with Open3D")

from benchmarks.home.exports import write_truth
from benchmarks.home.grading import grade, identity_switches
from benchmarks.home.questions import DELAYS, Expected, questions
from benchmarks.home.recording import record
from benchmarks.home.report import plot, tables
from benchmarks.home.scores import Share, accuracy, blame, event_shares, figures
from benchmarks.home.simulation import Simulation
from benchmarks.home.systems import Reply, is_at
from benchmarks.home.trial import BASELINES, IN_WORDS, PRODUCT, run_trial
from benchmarks.home.truth import Truth
from memory_nodes.history.events import Event


@pytest.fixture(scope="module")
def recording(furniture, tmp_path_factory):
    return record(Simulation(0, rooms=1, patrols=2), tmp_path_factory.mktemp("simulated") / "home")


@pytest.fixture(scope="module")
def truth(recording):
    return Truth(recording)


@pytest.fixture(scope="module")
def result(recording):
    return run_trial(recording, "true")


def told(change):
    ends = (tuple(sight.centre) if sight else None for sight in (change.origin, change.destination))
    return Event(change.kind, "", "", *change.interval, *ends, "", 0)


def test_the_memory_tells_each_change_of_a_small_home_and_nothing_else(result, truth):
    assert {change.kind for change in truth.changes} == {"appeared", "moved", "disappeared"}
    assert [result.events[PRODUCT][key] for key in ("right", "false", "missed")] == [len(truth.changes), 0, 0]
    for task in ("where now", "where then", "by picture", "never existed", "gone"):
        assert accuracy([result], PRODUCT, "task")[task].value >= 0.9, task
    for task in ("where now", "where then", "by picture", "never existed", "gone", "who"):
        assert accuracy([result], IN_WORDS, "task")[task].value >= 0.9, task
    assert result.stories["Carryings that were followed"] == (1, 1)


@pytest.mark.parametrize(
    ("without", "task"), [("no sentences", "who"), ("no waypoints", "where now"), ("no pictures", "what colour")]
)
def test_each_part_that_is_left_out_costs_answers(result, without, task):
    assert accuracy([result], without, "task")[task].value < accuracy([result], "whole", "task")[task].value


def test_the_baselines_work_and_fail_as_their_methods_do(result):
    assert result.looks["baselines"] >= result.looks[PRODUCT]
    for name in BASELINES:
        assert accuracy([result], name, "task")["where now"].value > 0.6, name
    assert accuracy([result], "object map", "task")["gone"].value == 0
    assert accuracy([result], "feature voxels", "task")["gone"].value == 1
    assert event_shares([result], "nearest keyframe")["recall"].value > 0.5


def test_the_report_has_every_system_and_charges_each_error_to_a_stage(result, tmp_path):
    blind = replace(result, detections="real", right={name: [False] * len(row) for name, row in result.right.items()})
    shares = blame([result], [blind])
    assert shares["where now"]["perception"] == accuracy([result], IN_WORDS, "task")["where now"].value
    assert all(sum(stages.values()) == pytest.approx(1) for stages in shares.values())
    assert all(name in tables([result, blind]) for name in (PRODUCT, *BASELINES, *DELAYS))
    assert [figure.met for figure in figures(result) if figure.target][:2] == [True, True]
    plot([result, blind], tmp_path / "plots.png")
    with Image.open(tmp_path / "plots.png") as picture:
        assert len(picture.getcolors(10**6)) > 10


def test_grading_wants_the_right_kind_place_and_time_once(truth):
    events = [told(change) for change in truth.changes]
    assert (len(grade(events, truth).right), grade(events, truth).missed) == (len(events), [])
    assert len(grade(events + events[:1], truth).false) == 1
    move = next(event for event in events if event.kind == "moved")
    for wrong in (
        [replace(move, destination=(*move.destination[:2], move.destination[2] + 0.31))],
        [replace(move, after=move.before + 10**10, before=move.before + 10**11)],
        [replace(move, kind="disappeared", destination=None), replace(move, kind="appeared", origin=None)],
    ):
        graded = grade([event for event in events if event is not move] + wrong, truth)
        assert (graded.false, len(graded.missed)) == (wrong, 1)


def test_a_new_id_after_a_move_is_a_switch(truth):
    def stocks(name):
        ends = (patrol.stamps[-1] for patrol in truth.simulation.patrols)
        there = ([s for s in truth.sights if s.rest.spot and s.rest.began <= end < s.rest.ended] for end in ends)
        return [{name(s): tuple(s.centre) for s in sights if len(s.seen)} for sights in there]

    assert identity_switches(stocks(lambda sight: str(sight.rest.thing)), truth)[0] == 0
    moves = sum(change.kind == "moved" for change in truth.changes)
    assert identity_switches(stocks(lambda sight: str(id(sight))), truth)[0] >= moves > 0


def test_a_question_is_asked_only_of_what_was_seen_and_still_holds(truth):
    asked = [question for question in questions(truth) if question.task == "where now"]
    assert {question.delay for question in asked} == set(DELAYS)
    for question in asked:
        assert any(
            truth.life.things[sight.rest.thing].name == question.query.name
            and sight.seen[0] <= question.now < sight.rest.ended
            and any(is_at(tuple(sight.centre), place) for place in question.expected.places)
            for sight in truth.sights
            if len(sight.seen)
        )


def test_the_truth_is_written_with_its_credits(truth, recording):
    write_truth(truth, recording.folder)
    written = json.loads((recording.folder / "truth.json").read_text())
    assert len(written["changes"]) == len(truth.changes)
    assert len(written["stamps"]) == len(written["world_from_camera"]) == sum(1 for _ in recording.frames())
    assert "| Kator Legaz | CC BY 3.0 US |" in (recording.folder / "CREDITS.md").read_text()


@pytest.mark.parametrize(("interval", "right"), [((0, 30), True), ((0, 29), False), ((0, 340), False), (None, False)])
def test_an_interval_is_right_from_an_iou_of_three_tenths(interval, right):
    assert Reply(interval=interval).satisfies(Expected(interval=(0, 100))) is right


@given(st.integers(1, 10**4), st.floats(0, 1))
def test_an_interval_holds_its_share_and_narrows_with_more_cases(cases, share):
    few, many = (Share(n * round(share * cases), n * cases, n * cases) for n in (1, 4))
    assert 0 <= few.interval[0] <= many.interval[0] + 1e-9
    assert many.interval[0] - 1e-9 <= few.value <= many.interval[1] + 1e-9 <= few.interval[1] + 2e-9


def test_wilson_s_interval_for_81_of_263():
    assert Share(81, 263, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
