"""Events as a graph: each is joined to a node for every entity, label and kind that it has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.waking.cues import Cue, ids_of, outsiders
from memory_nodes.planning.waking.habits import DAY, habitualness

RELATIONS = ("object", "origin", "destination", "room", "actor", "kind", "label", "label and kind", "object for now")
"""The types of node. An object has two nodes, so that a passing interest is kept apart from a lasting one."""
TRAITS = ("any", "habitual", "same support", "lately useful", "lately needed")
"""Of an event. The last two say that its object was that of a useful event, or was needed for another object's."""
_LATELY_DAYS = 1.5


@dataclass(frozen=True)
class Edges:
    """Some events and their edges, which are sorted by node and then as the events are."""

    traits: Array
    """(events, TRAITS). The other arrays have one entry per edge."""
    event: Array
    node: Array
    relation: Array
    day: Array
    unnamed: Array
    """Whether the planner said which entities it needed, and the node's was not among them."""


@dataclass(frozen=True)
class Graph:
    """The events that have feedback, and those to be scored."""

    answered: Edges
    useful: Array
    asked: Edges


def graph_of(past: Sequence[Cue], asked: Sequence[Cue]) -> Graph:
    """`past` is oldest first, and not empty."""
    answered, now = [cue for cue in past if cue.useful is not None], past[-1].time
    nodes: dict[tuple[str, ...], int] = {}
    marks = _marks(answered)

    def edges(cues: Sequence[Cue]) -> Edges:
        rows = [
            (n, nodes.setdefault(key, len(nodes)), RELATIONS.index(key[0]), bool(cue.used and name not in cue.used))
            for n, cue in enumerate(cues)
            for name, key in _nodes(cue)
        ]
        table = np.array(rows, dtype=np.int64).reshape(-1, 4)
        event, node, relation, unnamed = table[np.argsort(table[:, 1], kind="stable")].T.copy()
        traits = [_traits(cue, habit, marks) for cue, habit in zip(cues, habitualness(past, cues), strict=True)]
        days = np.array([(cue.time - now) / DAY for cue in cues])
        unnamed = (unnamed > 0) & (relation != RELATIONS.index("kind"))
        return Edges(np.array(traits, float).reshape(-1, len(TRAITS)), event, node, relation, days[event], unnamed)

    return Graph(edges(answered), np.array([cue.useful for cue in answered], bool), edges(asked))


def _nodes(cue: Cue) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The entity that each node is about, and the node's key."""
    yield "", ("kind", cue.kind)
    for entity in cue.entities:
        yield entity.id, (entity.role, entity.id)
        if entity.role == "object":
            yield entity.id, ("object for now", entity.id)
            yield entity.id, ("label", entity.label)
            yield entity.id, ("label and kind", entity.label, cue.kind)


def _traits(cue: Cue, habit: float, marks: dict[tuple[str, str], list[int]]) -> list[float]:
    supports, objects = ids_of(cue, "origin", "destination"), ids_of(cue, "object")
    traits = [1, min(2 * habit, 1) ** 2, len({*supports}) < len(supports)]
    for mark in TRAITS[-2:]:
        last = max((time for name in objects for time in marks[mark, name] if time < cue.time), default=None)
        traits.append(0 if last is None else 1 / (1 + ((cue.time - last) / DAY / _LATELY_DAYS) ** 4))
    return traits


def _marks(answered: Sequence[Cue]) -> dict[tuple[str, str], list[int]]:
    marks = defaultdict(list)
    for cue in (cue for cue in answered if cue.useful):
        for name in ids_of(cue, "object"):
            marks["lately useful", name].append(cue.time)
        for name in outsiders(cue):
            marks["lately needed", name].append(cue.time)
    return marks
