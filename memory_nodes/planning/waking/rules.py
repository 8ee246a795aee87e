"""The trigger with no model: wake for what is like the events that were lately useful, or has not been tried."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from memory_nodes.planning.waking.cues import Cue, Judgement, ids_of, outsiders
from memory_nodes.planning.waking.habits import DAY, habitualness

_ROLES = ("object", "destination", "origin", "actor", "room")
_LEAST_USED = 0.3


@dataclass(frozen=True)
class Rule:
    """Keeps the share of useful answers for each kind and entity."""

    least_shares: Mapping[str, float]
    """By role, "kind", or "label and kind". An event wakes the planner if any of its shares is this high."""
    half_life_days: float
    """Of an answer's weight."""
    hope: float
    """The weight of a made-up useful answer. As the real ones fade, it has a dismissed thing tried again."""
    follow_days: float = 0
    """For so long after an object was useful or needed, its events wake the planner."""
    habit: float = math.inf
    """An event that happens on this share of days neither wakes the planner nor counts."""


BEST = Rule(
    {"kind": 0.592, "object": 0.498, "destination": 0.426, "room": 0.588, "label and kind": 0.899},
    half_life_days=3.284,
    hope=0.034,
    follow_days=0.672,
    habit=0.354,
)
"""Of the rules tried on simulated homes, this wakes least while keeping 95% of what matters."""


def by_rule(rule: Rule, past: Sequence[Cue], new: Sequence[Cue]) -> list[Judgement]:
    """`past` is not empty. The score is the highest of the event's shares."""
    answered = [cue for cue in past if cue.useful is not None]
    now = max(cue.time for cue in (*past, *new))
    asked, useful = defaultdict[tuple[str, ...], float](float), defaultdict[tuple[str, ...], float](float)
    for cue, habit in zip(answered, habitualness(past, answered), strict=True):
        weight = 0.5 ** ((now - cue.time) / DAY / rule.half_life_days) * (habit < rule.habit)
        for key in _keys(cue):
            asked[key] += weight
            useful[key] += weight * bool(cue.useful)
    needed = {name: cue.time for cue in answered if cue.useful for name in ids_of(cue, "object") + outsiders(cue)}
    unused, judgements = _unused(answered), []
    for cue, habit in zip(new, habitualness(past, new), strict=True):
        keys = [key for key in _keys(cue) if key[0] in rule.least_shares]
        shares = [(useful[key] + rule.hope) / (asked[key] + rule.hope) for key in keys]
        lately = (abs(cue.time - needed[name]) / DAY for name in ids_of(cue, "object") if name in needed)
        wake = any(days < rule.follow_days for days in lately) or any(
            share >= rule.least_shares[key[0]] for key, share in zip(keys, shares, strict=True)
        )
        entities = ids_of(cue, *(role for role in _ROLES if (cue.kind, role) not in unused))
        novel = habit < rule.habit
        judgements.append(Judgement(max(shares, default=0.0) * novel, wake and novel, tuple(dict.fromkeys(entities))))
    return judgements


def _keys(cue: Cue) -> Iterator[tuple[str, ...]]:
    yield "kind", cue.kind
    for entity in cue.entities:
        yield entity.role, entity.id
        if entity.role == "object":
            yield "label and kind", entity.label, cue.kind


def _unused(answered: Sequence[Cue]) -> set[tuple[str, str]]:
    """The kinds of event, and the roles in them, that the planner seldom needs."""
    offers = [(cue, entity) for cue in answered if cue.useful and cue.used for entity in cue.entities]
    offered = Counter((cue.kind, entity.role) for cue, entity in offers if entity.role != "object")
    used = Counter((cue.kind, entity.role) for cue, entity in offers if entity.id in cue.used)
    return {key for key, count in offered.items() if used[key] + 1 < _LEAST_USED * (count + 1)}
