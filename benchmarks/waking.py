"""The learned trigger against simple rules, online, in simulated homes that it has not seen."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

import numpy as np

from benchmarks.figures import Figure, at_least, at_most, noted
from benchmarks.home.simulation import FIRST_DAY
from benchmarks.planner import DAY, Case, month
from memory_nodes.planning.waking.cues import Cue, Judgement
from memory_nodes.planning.waking.rules import Rule
from memory_nodes.planning.waking.triggers import judge, judge_by_rule

Trigger: TypeAlias = Callable[[Sequence[Cue], Sequence[Cue], bytes], tuple[list[Judgement], bytes]]
Outcome: TypeAlias = tuple[Case, Judgement]

_FIRST_HOME, _HOMES = 100, 8
"""Homes below the first were used for tuning."""
_SIMPLER = {
    "rule by kind": Rule({"kind": 0.141}, 15.689, 1.612),
    "rule by object": Rule({"object": 0.199}, 18.681, 1.228),
    "rule by entity": Rule(
        {"object": 0.613, "destination": 0.388, "room": 0.474, "label and kind": 0.533}, 4.227, 0.186, 0.575
    ),
    "rule of the non-habitual": Rule({"kind": 0}, 1, 1, habit=0.134),
}
"""Each is tuned, like the model and the best rule, for the fewest wake-ups that keep 95% of what matters."""


def run(data: Path, seed: int) -> list[Figure]:
    """Needs no recordings. Events are pooled over the homes."""
    homes = [month(_FIRST_HOME + _HOMES * seed + n) for n in range(_HOMES)]
    triggers: dict[str, Trigger] = {"every event": _always}
    triggers |= {name: partial(_ruled, rule) for name, rule in _SIMPLER.items()}
    triggers |= {"best rule": partial(judge, "rule"), "model": partial(judge, "model")}
    mattered = [bool(case.concerns) for home in homes for case in home]
    figures = [noted("waking: share of events that mattered", sum(mattered) / len(mattered))]
    for name, trigger in triggers.items():
        outcomes = [outcome for home in homes for outcome in replay(trigger, home)]
        woken, kept = shares(outcomes)
        late_woken, late_kept = shares([one for one in outcomes if one[0].cue.time > FIRST_DAY + 15 * DAY])
        label = f"waking, {name}:"
        figures += [
            at_most(f"{label} wake-ups", woken, 0.5) if name == "model" else noted(f"{label} wake-ups", woken),
            at_least(f"{label} recall", kept, 0.95) if name == "model" else noted(f"{label} recall", kept),
            noted(f"{label} wake-ups, second half", late_woken),
            noted(f"{label} recall, second half", late_kept),
        ]
        if name not in _SIMPLER:
            precision, recall = _handover(outcomes)
            figures += [noted(f"{label} entity precision", precision), noted(f"{label} entity recall", recall)]
    return figures


def replay(trigger: Trigger, cases: list[Case]) -> list[Outcome]:
    """From an empty memory. A patrol's events are judged together, and only those that wake the planner get answers."""
    past, outcomes, state = list[Cue](), list[Outcome](), b""
    for _, group in groupby(cases, lambda case: case.patrol):
        patrol = list(group)
        judgements, state = trigger(past, [case.cue for case in patrol], state)
        outcomes += zip(patrol, judgements, strict=True)
        past += [case.answered if judgement.wake else case.cue for case, judgement in outcomes[len(past) :]]
    return outcomes


def shares(outcomes: list[Outcome]) -> tuple[float, float]:
    """Wake-ups among all events, and among those that truly mattered."""
    woken = np.array([judgement.wake for _, judgement in outcomes])
    return woken.mean(), woken[[bool(case.concerns) for case, _ in outcomes]].mean()


def _handover(outcomes: list[Outcome]) -> tuple[float, float]:
    """Of the wake-ups that mattered: the share of handed entities that were needed, and the reverse."""
    pairs = [({*one.entities}, {*case.needed}) for case, one in outcomes if one.wake and case.concerns]
    right, handed, needed = np.sum([(len(a & b), len(a), len(b)) for a, b in pairs], axis=0)
    return right / handed, right / needed


def _always(past: Sequence[Cue], new: Sequence[Cue], state: bytes) -> tuple[list[Judgement], bytes]:
    return [Judgement(1.0, True, tuple(entity.id for entity in cue.entities)) for cue in new], state


def _ruled(rule: Rule, past: Sequence[Cue], new: Sequence[Cue], state: bytes) -> tuple[list[Judgement], bytes]:
    return judge_by_rule(rule, past, new), state
