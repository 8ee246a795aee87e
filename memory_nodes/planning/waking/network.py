"""The temporal graph model.

Each node holds a belief that the planner is interested in it. Between events the belief fades to what is usual for
the node's type, so a dismissed thing is tried again in time. An event matters if any of its nodes fires (a noisy OR).
Feedback travels as messages from an event to its nodes, and along each node's events through time, so a useful event
is credited to the node that explains it best.
"""

import numpy as np
import torch
from torch import Tensor

from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.waking.descent import descend
from memory_nodes.planning.waking.graph import RELATIONS, TRAITS, Edges, Graph

SHAPE = (len(RELATIONS) + 1, 2 + len(TRAITS))
"""Per type of node: the logit of interest, the log of the days it lasts, and how an event's traits bear on firing.
The last row is for interest that no node explains, which has only the traits."""
_WRONG = 0.1
"""The share of feedback that is taken to be mistaken."""
_UNNAMED = 0.2
"""How much less a node is credited if the planner did not need its entity."""
_HOPS, _ROUNDS, _STEPS, _SPREAD = 5, 5, 15, 0.35
_LOW, _NEVER = 0.15, 1e9


def untrained() -> Array:
    """Interests are rare and last for weeks, habits are dull, and what was just needed may be needed again."""
    weights, row = np.zeros(SHAPE), RELATIONS.index
    weights[:-1] = -5, 3.7, 2, -9, 0, 0, 0
    weights[[row("object"), row("label and kind"), row("kind")], 0] = -3, -3, -2.5
    weights[row("destination")] = -2, 3.3, 2, -9, -4, 0, 0
    weights[row("object for now"), :2] = -4.5, 0.5
    weights[-1, 2:] = -5, -3, 0, 2.3, 4.5
    return weights


@torch.inference_mode(False)
def trained(graph: Graph) -> Array:
    """The weights that best foretell each answer from the earlier ones."""
    useful = torch.from_numpy(graph.useful)
    messages = _Pass(torch.from_numpy(untrained()), graph.answered).settled(useful)

    def loss(weights: Tensor) -> Tensor:
        nonlocal messages
        run = _Pass(weights, graph.answered)
        before = run.beliefs(messages)
        with torch.no_grad():
            messages = run.revised(messages, before, useful)
        return -_likelihood(run.quiet(before), useful).log().sum()

    # A planner that the nodes do not explain must raise every score, however far that is from the start.
    spread = np.full(SHAPE, _SPREAD)
    spread[-1, 2] = 1.5
    return descend(loss, untrained(), spread, _STEPS)


def scored(weights: Array, graph: Graph) -> tuple[Array, Array]:
    """Per asked event: the chance that it matters, and (events, RELATIONS) the chance that each type of node fires.

    An event from the past is scored as if it happened again now.
    """
    known, asked = (_Pass(torch.from_numpy(weights), edges) for edges in (graph.answered, graph.asked))
    messages = known.settled(torch.from_numpy(graph.useful))
    before = known.beliefs(messages)
    after = (before.logit() + messages).sigmoid()
    last = np.searchsorted(graph.answered.node, graph.asked.node, side="right") - 1
    ages = np.abs(np.maximum(graph.asked.day, 0) - graph.answered.day[last])
    days = np.where(graph.answered.node[last] == graph.asked.node, ages, _NEVER)
    beliefs = asked.usual.lerp(after[last], asked.kept(days))
    fired = np.zeros((len(graph.asked.traits), len(RELATIONS)))
    np.maximum.at(fired, (graph.asked.event, graph.asked.relation), (beliefs * asked.firing).numpy())
    floor = _floor(graph.useful[1 - known.quiet(before).numpy() < _LOW])
    return np.maximum(1 - asked.quiet(beliefs).numpy(), floor), fired


def _floor(useful: Array) -> float:
    """From the answers to events that scored low. If too many were useful, the model does not know this planner."""
    share = useful.sum() / (len(useful) + 1)
    return share - _WRONG - 1.5 * np.sqrt(share * (1 - share) / (len(useful) + 1))


class _Pass:
    """The weights, laid out along some edges. A message is the log odds that an event's feedback adds to a node."""

    def __init__(self, weights: Tensor, edges: Edges) -> None:
        self._event, self._unnamed = torch.from_numpy(edges.event), torch.from_numpy(edges.unnamed)
        rows, traits = weights.index_select(0, torch.from_numpy(edges.relation)), torch.from_numpy(edges.traits)
        self.usual, self._days = rows[:, 0].sigmoid(), rows[:, 1].exp()
        self.firing = (rows[:, 2:] * traits[self._event]).sum(1).sigmoid()
        self._unexplained = (traits @ weights[-1, 2:]).sigmoid()
        self._gaps = np.where(np.diff(edges.node, prepend=-1) == 0, np.abs(np.diff(edges.day, prepend=0)), _NEVER)

    def kept(self, days: Array) -> Tensor:
        """The share of a belief that is left after so many days."""
        return (-torch.from_numpy(days) / self._days).clamp(-30, -1e-4).exp()

    def quiet(self, beliefs: Tensor) -> Tensor:
        """Per event: the chance that nothing fires."""
        return (-self._unexplained).log1p().index_add(0, self._event, (-beliefs * self.firing).log1p()).exp()

    def beliefs(self, messages: Tensor) -> Tensor:
        """Per edge: its node's belief, from the node's earlier events."""
        return _carried(self.usual, self.kept(self._gaps), messages)

    def settled(self, useful: Tensor) -> Tensor:
        """The messages after a few rounds."""
        messages = torch.zeros_like(self.usual)
        for _ in range(_ROUNDS):
            messages = self.revised(messages, self.beliefs(messages), useful)
        return messages

    def revised(self, messages: Tensor, before: Tensor, useful: Tensor) -> Tensor:
        """One round: each event tells each of its nodes what the other nodes leave unexplained."""
        later = _carried(self.usual.flip(0), self.kept(self._gaps).roll(-1).flip(0), messages.flip(0)).flip(0)
        beliefs = (before.logit() + later.logit() - self.usual.logit()).sigmoid()
        firing = torch.where(self._unnamed, _UNNAMED * self.firing, self.firing)
        silent = (-beliefs * firing).log1p()
        others = ((-self._unexplained).log1p().index_add(0, self._event, silent)[self._event] - silent).exp()
        said = useful[self._event]
        # Events with the same nodes would swing together without damping.
        return messages.lerp((_likelihood(others * (1 - firing), said) / _likelihood(others, said)).log(), 0.7)


def _likelihood(quiet: Tensor, useful: Tensor) -> Tensor:
    return _WRONG + (1 - 2 * _WRONG) * torch.where(useful, 1 - quiet, quiet)


def _carried(usual: Tensor, kept: Tensor, messages: Tensor) -> Tensor:
    """Filters a two-state Markov chain per node, over the 2**_HOPS edges before each edge.

    A step is a 2 x 2 matrix, and each hop doubles the run of steps that is multiplied out. Nothing is kept at a node's
    first edge, which parts it from the node before.
    """
    on, odds = usual * (1 - kept), messages.roll(1).exp()
    off = 1 - kept - on
    steps = torch.stack([off + kept, off * odds, on, (on + kept) * odds]).view(2, 2, -1)
    for hop in range(_HOPS):
        earlier = steps.roll(2**hop, 2)
        steps = torch.addcmul(steps[:, :1] * earlier[:1], steps[:, 1:], earlier[1:])
    ends = steps.sum(1)
    return ends[1] / ends.sum(0)
