import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_nodes.planning.waking import network
from memory_nodes.planning.waking.cues import Cue, Entity
from memory_nodes.planning.waking.graph import graph_of
from memory_nodes.planning.waking.habits import DAY, habitualness
from memory_nodes.planning.waking.triggers import LEAST_ANSWERS, judge

HOUR = DAY // 24
THINGS = ("keys", "mug", "book", "vase", "toy", "hat", "pen")
PLACES = ("desk", "shelf", "counter", "sofa", "bed")
either = pytest.mark.parametrize("method", ["model", "rule"])


def move(thing, time, origin="desk", destination="shelf", name=None):
    parts = (thing, "object"), (origin, "origin"), (destination, "destination")
    return Cue(name or f"{thing}-{time}", "moved", time, tuple(Entity(part, role, part) for part, role in parts))


def moves(count, start=0):
    random = np.random.default_rng(start)
    return [
        move(THINGS[random.integers(7)], start + n * HOUR, *random.permutation(PLACES)[:2].tolist())
        for n in range(count)
    ]


def about(name):
    return lambda cue: name in (cue.entities[0].id, cue.entities[2].id)


def answered(cues, matters):
    return [replace(cue, woke=True, useful=matters(cue)) for cue in cues]


PAST = answered(moves(120), about("keys"))
NOW = 120 * HOUR
NEW = [move(thing, NOW) for thing in THINGS]


@either
@pytest.mark.parametrize("answers", [0, LEAST_ANSWERS - 1])
def test_with_little_feedback_every_event_wakes(method, answers):
    past = answered(moves(answers), lambda cue: False) + moves(50, 50 * HOUR)
    judgements, _ = judge(method, past, NEW, b"")
    assert all(one.wake and len(one.entities) == 3 for one in judgements)


@either
@pytest.mark.parametrize("interest", ["keys", "counter"])
def test_it_learns_a_thing_or_a_place(method, interest):
    matters, new = about(interest), moves(20, NOW)
    judgements, _ = judge(method, answered(moves(120), matters), new, b"")
    assert all(one.wake for cue, one in zip(new, judgements, strict=True) if matters(cue))
    assert sum(one.wake for one in judgements) <= 10


@either
def test_a_few_dull_events_wake_the_planner_all_the_same(method):
    judgements, _ = judge(method, PAST, [move("vase", NOW, name=str(n)) for n in range(500)], b"")
    assert 3 <= sum(one.wake for one in judgements) <= 25


def test_the_model_notices_a_new_interest_from_its_own_wake_ups():
    past, state, matters, new = list(PAST), b"", about("vase"), moves(600, NOW)[::2]
    for start in range(0, len(new), 15):
        day = new[start : start + 15]
        judgements, state = judge("model", past, day, state)
        past += [answered([cue], matters)[0] if one.wake else cue for cue, one in zip(day, judgements, strict=True)]
    assert all(cue.woke for cue in past[-60:] if matters(cue))
    assert np.mean([cue.woke for cue in past[len(PAST) :]]) < 0.5


@either
def test_feedback_on_a_missed_event_counts(method):
    missed = replace(move("vase", NOW), useful=True)
    again = [move("vase", NOW + HOUR, "bed", "sofa")]
    assert not judge(method, PAST, again, b"")[0][0].wake
    assert judge(method, [*PAST, missed], again, b"")[0][0].wake


@either
def test_a_habit_is_dull_but_a_break_from_it_is_not(method):
    habit = answered([move("keys", day * DAY + HOUR // 2, "hall", "hook") for day in range(5)], lambda cue: False)
    past = sorted(PAST + habit, key=lambda cue: cue.time)
    new = [move("keys", NOW + HOUR, "hall", "hook"), move("keys", NOW + 9 * HOUR, "hall", "hook")]
    assert habitualness(past, new) == pytest.approx([5 / 6, 0], abs=0.01)
    assert [one.wake for one in judge(method, past, new, b"")[0]] == [False, True]


@either
def test_it_hands_over_what_the_planner_uses(method):
    past = [replace(cue, used=("keys", cue.entities[2].id)) if cue.useful else cue for cue in PAST]
    assert set(judge(method, past, NEW[:1], b"")[0][0].entities) == {"keys", "shelf"}


def test_the_model_hands_over_what_was_needed_with_a_thing():
    errand = replace(move("mug", NOW), woke=True, useful=True, used=("mug", "book"))
    (one,), _ = judge("model", [*PAST, errand], [move("book", NOW + HOUR)], b"")
    assert one.wake
    assert {"book", "mug"} <= set(one.entities)


def test_the_model_stays_awake_for_a_planner_that_it_cannot_foretell():
    random = np.random.default_rng(0)
    judgements, _ = judge("model", answered(moves(120), lambda cue: random.random() < 0.4), moves(40, NOW), b"")
    assert sum(one.wake for one in judgements) >= 38


def test_the_state_is_kept_until_enough_feedback_has_come_and_a_bad_one_is_learnt_anew():
    judgements, state = result = judge("model", PAST, NEW, b"")
    assert judge("model", PAST, NEW, state) == result
    for bad in (b"x", state[:-3], state[:9] + b"\xff" * 8 + state[17:]):
        assert judge("model", PAST, NEW, bad) == (judgements, state)
    more = answered(moves(60, NOW), about("keys"))
    assert judge("model", PAST + more[:5], NEW, state)[1] == state
    assert judge("model", PAST + more, NEW, state)[1] != state


def test_the_model_neither_minds_nor_changes_the_mode_of_torch():
    seed, threads, expected = torch.get_rng_state(), torch.get_num_threads(), judge("model", PAST, NEW, b"")
    with torch.inference_mode():
        assert judge("model", PAST, NEW, b"") == expected
    assert torch.equal(seed, torch.get_rng_state())
    assert threads == torch.get_num_threads()


def test_torch_is_not_loaded_for_the_rule_or_before_there_is_feedback():
    script = """
import sys
from memory_nodes.planning.waking.cues import Cue
from memory_nodes.planning.waking.triggers import judge
cues = [Cue(str(n), "moved", n, (), True, False) for n in range(99)]
judge("rule", cues, cues, b""), judge("model", cues[:5], cues, b"")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_beliefs_are_those_of_a_plain_markov_filter_so_none_sees_the_future():
    edges, weights = graph_of(PAST[:30], []).answered, network.untrained()
    messages = np.random.default_rng(0).normal(0, 2, len(edges.node))
    expected, latest = [], {}
    for node, relation, day, message in zip(edges.node, edges.relation, edges.day, messages, strict=True):
        usual = 1 / (1 + np.exp(-weights[relation, 0]))
        belief, then = latest.get(node, (usual, day))
        belief = usual + (belief - usual) * np.exp((then - day) / np.exp(weights[relation, 1]))
        expected.append(belief)
        latest[node] = 1 / (1 + (1 - belief) / belief * np.exp(-message)), day
    beliefs = network._Pass(torch.from_numpy(weights), edges).beliefs(torch.from_numpy(messages))
    assert beliefs.numpy() == pytest.approx(expected, rel=1e-6)


names = st.sampled_from(["", "a", "b", "keys", "\ud800"])
roles = st.sampled_from(["object", "origin", "destination", "room", "actor"])
odd_cues = st.builds(
    Cue,
    names,
    st.sampled_from(["appeared", "moved", "changed", ""]),
    st.sampled_from([-(2**63), 0, 1, DAY, 2 * DAY, 2**63 - 1]),
    st.lists(st.builds(Entity, names, roles, names), max_size=6).map(tuple),
    st.booleans(),
    st.none() | st.booleans(),
    st.lists(names, max_size=2).map(tuple),
)


@either
@settings(max_examples=20)
@given(st.lists(odd_cues, min_size=1, max_size=4), st.lists(odd_cues, max_size=3), st.booleans(), st.binary())
@pytest.mark.slow
def test_any_history_gives_valid_judgements_that_ignore_the_new_cues_feedback(method, some, new, useful, junk):
    past = [replace(some[0], useful=useful), *some] * LEAST_ANSWERS
    judgements, state = judge(method, past, new, junk)
    known = {name for cue in past + new for name in (*cue.used, *(entity.id for entity in cue.entities))}
    for cue, one in zip(new, judgements, strict=True):
        assert 0 <= one.score <= 1
        assert isinstance(one.wake, bool)
        assert len(set(one.entities)) == len(one.entities)
        assert {entity.id for entity in cue.entities if entity.role == "object"} <= set(one.entities) <= known
    blank = [replace(cue, woke=False, useful=None, used=()) for cue in new]
    assert judge(method, past, blank, state) == (judgements, state)
