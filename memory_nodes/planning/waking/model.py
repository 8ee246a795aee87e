"""Judges events with the graph model, and retrains it as feedback comes."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.waking import handover, network
from memory_nodes.planning.waking.cues import Cue, Judgement
from memory_nodes.planning.waking.graph import graph_of
from memory_nodes.planning.waking.state import Learnt, digests, packed, unpacked

_THRESHOLD = 0.064
"""On simulated homes, this keeps about 95% of what matters."""
_RETRAIN_SHARE, _RETRAIN_ANSWERS = 0.25, 150


def by_model(past: Sequence[Cue], new: Sequence[Cue], state: bytes) -> tuple[list[Judgement], bytes]:
    """`past` holds some feedback."""
    learnt, answers = unpacked(state, network.SHAPE, handover.SHAPE), digests(past)
    if not learnt or (~np.isin(answers, learnt.answers)).sum() >= min(_RETRAIN_SHARE * len(answers), _RETRAIN_ANSWERS):
        learnt = _learn(past, answers)
    scores, fired = network.scored(learnt.network, graph_of(past, new))
    entities = handover.handed(learnt.handover, past, new, fired)
    judgements = [Judgement(s, s >= _THRESHOLD, e) for s, e in zip(scores.tolist(), entities, strict=True)]
    return judgements, packed(learnt)


def _learn(past: Sequence[Cue], answers: Array) -> Learnt:
    naming = [cue for cue in past if cue.useful and cue.used]
    graph = graph_of(past, naming)
    weights = network.trained(graph)
    return Learnt(weights, handover.trained(past, naming, network.scored(weights, graph)[1]), answers)
