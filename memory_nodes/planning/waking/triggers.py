"""The front door: judges new events by the feedback on past ones."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from memory_nodes.planning.waking.cues import Cue, Judgement
from memory_nodes.planning.waking.habits import are_wanted
from memory_nodes.planning.waking.rules import BEST, Rule, by_rule

Method: TypeAlias = Literal["model", "rule"]
DEFAULT: Method = "model"
LEAST_ANSWERS = 30
"""With fewer, every event wakes the planner."""
_EXPLORED = 0.02


def judge(method: Method, past: Sequence[Cue], new: Sequence[Cue], state: bytes) -> tuple[list[Judgement], bytes]:
    """A judgement for each new cue, and the state for the next call.

    `past` is oldest first. A state that is empty or cannot be used is learnt anew from it.
    """
    if method == "rule" or not new or _too_early(past):
        judgements = judge_by_rule(BEST, past, new)
    else:
        from memory_nodes.planning.waking.model import by_model

        judgements, state = by_model(past, new, state)
        judgements = _exploring(new, judgements)
    # Both take habits to be dull, and would get no further answer that could teach them otherwise.
    pairs = zip(judgements, are_wanted(past, new), strict=True)
    return [replace(one, wake=True, score=max(one.score, 0.5)) if wanted else one for one, wanted in pairs], state


def judge_by_rule(rule: Rule, past: Sequence[Cue], new: Sequence[Cue]) -> list[Judgement]:
    """A rule needs no state."""
    if _too_early(past):
        return [Judgement(1.0, True, tuple(dict.fromkeys(entity.id for entity in cue.entities))) for cue in new]
    return _exploring(new, by_rule(rule, past, new))


def _too_early(past: Sequence[Cue]) -> bool:
    return sum(cue.useful is not None for cue in past) < LEAST_ANSWERS


def _exploring(new: Sequence[Cue], judgements: list[Judgement]) -> list[Judgement]:
    """Feedback comes only after a wake-up, so a few events, drawn by their ids, wake the planner whatever the score."""
    draws = (hashlib.sha256(ascii(cue.id).encode()).digest()[0] / 256 for cue in new)
    return [replace(one, wake=one.wake or draw < _EXPLORED) for one, draw in zip(judgements, draws, strict=True)]
