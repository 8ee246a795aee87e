"""The objects as of a time, from what had been seen by then."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.relations import relate
from memory_nodes.graph.summaries import is_listed, mean_direction, summarise
from memory_nodes.records import Stay
from memory_nodes.store import evidence, stays, visits
from memory_nodes.store.database import Database


@dataclass(frozen=True, eq=False)
class Thing:
    """One object's stays, oldest first."""

    chain: list[Stay]

    @property
    def latest(self) -> Stay:
        """Where it is, or was last seen."""
        return self.chain[-1]

    @property
    def listed(self) -> bool:
        """Whether the evidence is good enough to call it an object."""
        return len(self.chain) > 1 or is_listed(self.latest)

    @cached_property
    def votes(self) -> dict[str, float]:
        """Each word's probability, over its stays."""
        votes: dict[str, float] = defaultdict(float)
        for stay, weight in zip(self.chain, self._weights, strict=True):
            for word, chance in stay.summary.votes.items():
                votes[word] += chance * weight
        return dict(votes)

    @cached_property
    def embedding(self) -> Array:
        """How it looks, over its stays."""
        return mean_direction(np.array(self._weights), [stay.summary.embedding for stay in self.chain])

    @property
    def _weights(self) -> list[float]:
        """Recent stays count most, so that a wrong link in the past fades."""
        weights = [stay.summary.confidence * 0.6**age for age, stay in enumerate(reversed(self.chain))]
        return [weight / sum(weights) for weight in reversed(weights)]

    @property
    def label(self) -> str:
        """The likeliest word."""
        return max(self.votes, key=self.votes.__getitem__)


def things(db: Database, at: int | None = None) -> list[Thing]:
    """Every thing seen by a time, listed or not, in the order in which they were first seen."""
    known = stays.read(db)
    if at is not None and at < (visits.latest_time(db) or 0):
        known = _as_of(db, known, at)
    chains: dict[str, list[Stay]] = defaultdict(list)
    for stay in known:
        chains[stay.object_id].append(stay)
    return [Thing(chain) for chain in chains.values()]


def _as_of(db: Database, known: list[Stay], at: int) -> list[Stay]:
    past: dict[str, Stay] = {}
    for stay in (replace(stay) for stay in known if stay.first_seen <= at):
        if stay.last_seen > at:
            stay.last_seen = evidence.last_present(db, stay.id, at)
            stay.summary = summarise(evidence.sightings(db, stay.id, at), evidence.misses(db, stay.id, at))
        if stay.gone is not None and stay.gone > at:
            stay.gone = None
        previous = past.get(stay.previous or "")
        # Until the old place was seen empty, the look-alike was an object of its own.
        linked = previous if previous and previous.gone is not None else None
        stay.previous, stay.object_id = (linked.id, linked.object_id) if linked else (None, stay.id)
        past[stay.id] = stay
    present = [stay for stay in past.values() if stay.gone is None and is_listed(stay)]
    for stay in present:
        stay.relations = relate(stay, present)
    return list(past.values())
