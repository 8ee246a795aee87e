"""Which entities to hand the planner: a logistic head on the graph model, taught by the entities that were used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.waking.cues import Cue, ids_of, outsiders
from memory_nodes.planning.waking.descent import descend
from memory_nodes.planning.waking.graph import RELATIONS
from memory_nodes.planning.waking.habits import DAY

_ROLES = ("object", "destination", "origin", "actor", "room", "companion")
_KINDS = ("appeared", "moved", "disappeared", "changed")
SHAPE = (len(_ROLES), 1 + len(_KINDS) + len(RELATIONS))
_COMPANY = DAY
_LEAST_CHANCE, _SPREAD = 0.3, 2.0


@dataclass(frozen=True)
class _Candidates:
    pairs: list[tuple[int, str]]
    """The number of a cue, and an entity's id."""
    roles: Tensor
    features: Tensor

    def logits(self, weights: Tensor) -> Tensor:
        return (weights[self.roles] * self.features).sum(1)


def untrained() -> Array:
    """Everything is handed over, in the order of the roles."""
    weights = np.zeros(SHAPE)
    weights[:, 0] = np.linspace(2, 0, len(_ROLES))
    return weights


@torch.inference_mode(False)
def trained(past: Sequence[Cue], cues: Sequence[Cue], fired: Array) -> Array:
    """`cues` name the entities that were used, and `fired` is (cues, RELATIONS)."""
    known = _candidates(past, cues, fired)
    signs = torch.tensor([1 if name in cues[n].used else -1 for n, name in known.pairs])
    return descend(lambda w: -torch.nn.functional.logsigmoid(signs * known.logits(w)).sum(), untrained(), _SPREAD, 60)


def handed(weights: Array, past: Sequence[Cue], cues: Sequence[Cue], fired: Array) -> list[tuple[str, ...]]:
    """Per cue: its object and whatever else is likely to be used, the likeliest first."""
    known = _candidates(past, cues, fired)
    chances = known.logits(torch.from_numpy(weights)).sigmoid().numpy()
    chosen: list[list[str]] = [[] for _ in cues]
    for index in np.argsort(-chances, kind="stable"):
        n, name = known.pairs[index]
        if chances[index] >= _LEAST_CHANCE or name in ids_of(cues[n], "object"):
            chosen[n].append(name)
    return [tuple(dict.fromkeys(names)) for names in chosen]


def _candidates(past: Sequence[Cue], cues: Sequence[Cue], fired: Array) -> _Candidates:
    """A cue's own entities, and its companions: those that were lately needed together with its object."""
    company = defaultdict(list)
    for cue in (cue for cue in past if cue.useful and outsiders(cue)):
        group = ids_of(cue, "object") + outsiders(cue)
        for name in group:
            company[name].append((cue.time, group))
    pairs, roles = list[tuple[int, str]](), list[int]()
    for n, cue in enumerate(cues):
        groups = (
            group for name in ids_of(cue, "object") for time, group in company[name] if 0 < cue.time - time < _COMPANY
        )
        own = {entity.id: _ROLES.index(entity.role) for entity in reversed(cue.entities)}
        named = {name: _ROLES.index("companion") for group in groups for name in group} | own
        pairs += [(n, name) for name in named]
        roles += named.values()
    kinds = np.array([[1, *(cue.kind == kind for kind in _KINDS)] for cue in cues]).reshape(-1, 1 + len(_KINDS))
    features = np.hstack([kinds, fired])[[n for n, _ in pairs]]
    return _Candidates(pairs, torch.tensor(roles, dtype=torch.int64), torch.from_numpy(features))
