"""An object as a chain of stays, now or as of a time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.relations import REACH_M, relate
from memory_nodes.graph.states import state_of
from memory_nodes.graph.summaries import is_listed, mean_direction, summarise
from memory_nodes.history.changes import Change, changes_of, has_swung
from memory_nodes.perception.colours import colour_name
from memory_nodes.records import DAY, Remark, Stay, Summary
from memory_nodes.store import evidence, stays
from memory_nodes.store.database import Database


@dataclass(frozen=True, eq=False)
class Thing:
    """One object's stays, oldest first."""

    chain: list[Stay]
    seen: list[Stay] | None = None
    """Where reports have a part in the chain: the stays that were seen, as they are stored."""

    @property
    def sighted(self) -> list[Stay]:
        """Its stays by the camera alone."""
        return self.seen or self.chain

    @cached_property
    def latest(self) -> Stay:
        """Where it is, or was last seen."""
        return self.chain[-1]

    @property
    def id(self) -> str:
        """The object's."""
        return self.latest.object_id

    @cached_property
    def listed(self) -> bool:
        """Whether the evidence is good enough to call it an object."""
        return len(self.chain) > 1 or is_listed(self.latest) or bool(self.seen) or self.name is not None

    @cached_property
    def present(self) -> bool:
        """False if its last place was seen empty."""
        return self.latest.gone is None or has_swung(self.latest)

    @cached_property
    def votes(self) -> dict[str, float]:
        """Each word's probability, over its stays."""
        if given := self.sighted[-1].given:
            return {given: 1.0}
        votes: dict[str, float] = defaultdict(float)
        for stay, weight in zip(self.chain, self._weights, strict=True):
            for word, chance in stay.summary.votes.items():
                votes[word] += chance * weight
        return dict(votes)

    @cached_property
    def embedding(self) -> Array:
        """How it looks, over its stays."""
        return mean_direction(np.array(self._weights), [stay.summary.embedding for stay in self.chain])

    @cached_property
    def palette(self) -> Array:
        """Its colours, over its stays."""
        return mean_direction(np.array(self._weights), [stay.summary.palette for stay in self.chain])

    @cached_property
    def _weights(self) -> list[float]:
        """Recent stays count most, so that a wrong link in the past fades."""
        weights = [stay.summary.confidence * 0.6**age for age, stay in enumerate(reversed(self.chain))]
        return [weight / sum(weights) for weight in reversed(weights)]

    @cached_property
    def label(self) -> str:
        """The likeliest word."""
        return max(self.votes, key=self.votes.__getitem__)

    @cached_property
    def colour(self) -> str:
        """In words."""
        return colour_name(self.palette)

    @cached_property
    def name(self) -> str | None:
        """The one that was taught last, such as "Anna's keys"."""
        names = sorted((r for stay in self.chain for r in stay.remarks if r.kind == "name"), key=lambda r: r.stamp)
        return (names[-1].text or None) if names else None

    @property
    def called(self) -> str:
        """What sentences call it."""
        return self.name or self.label

    @property
    def state(self) -> Remark | None:
        """Open or closed, on or off, as last seen in its present place."""
        reading = state_of(self.latest)
        if reading and self.latest.gone is not None:
            return replace(reading, text="open", stamp=self.latest.gone, keyframe=None) if self.present else None
        return reading

    @cached_property
    def changes(self) -> list[Change]:
        """What happened to it, in order."""
        return changes_of(self.chain) if self.listed else []

    @cached_property
    def mobility(self) -> tuple[int, float]:
        """How often it has left a place, and in how many days of being known in one."""
        moves = sum(change.kind in ("moved", "disappeared") for change in self.changes)
        return moves, sum(likely_end(stay) - stay.first_seen for stay in self.chain) / DAY


def likely_end(stay: Stay) -> int:
    """Halfway between the last look at a thing and the first at its empty place; or the last look."""
    return (stay.last_seen + (stay.gone or stay.last_seen)) // 2


def source_of(stay: Stay) -> str | None:
    """Who reported that a thing is at a stay's place, or has left it."""
    deed = stay.taken or stay.report
    return deed.source if deed and not deed.refuted else None


def things_of(known: Iterable[Stay]) -> list[Thing]:
    """Stays that come oldest first, as their objects."""
    chains: dict[str, list[Stay]] = defaultdict(list)
    for stay in known:
        chains[stay.object_id].append(stay)
    return [Thing(chain) for chain in chains.values()]


def stays_as_of(db: Database, at: int) -> list[Stay]:
    """From what had been seen by a time. Taught names and reports are kept, whenever they were given."""
    past, revised, disturbed = dict[str, Stay](), evidence.revised_after(db, at), list[Stay]()
    for stay in stays.read(db):
        if stay.first_seen > at:
            disturbed.append(stay)
            continue
        if stay.last_seen > at:
            stay.last_seen = evidence.last_present(db, stay.id, at)
            stay.last_by = evidence.seen_by(db, stay.id, stay.last_seen)
        if stay.id in revised and (seen := evidence.sightings(db, stay.id, at)):
            stay.summary = summarise(seen, evidence.misses(db, stay.id, at))
        if stay.id in revised or (stay.gone or 0) > at:
            disturbed.append(stay)
        if (stay.gone or 0) > at:
            stay.gone = None
        stay.remarks = tuple(r for r in stay.remarks if r.stamp <= at or r.kind in ("name", "actor"))
        told = (deed for deed in stay.deeds if deed.stamp <= at)
        stay.deeds = tuple(replace(deed, refuted=None) if (deed.refuted or 0) > at else deed for deed in told)
        stay.track = stay.track if stay.track and stay.track.end <= at else None
        previous = past.get(stay.previous or "")
        # Until the old place was seen empty, the look-alike was an object of its own.
        linked = previous if previous and previous.gone is not None else None
        stay.previous, stay.object_id = (linked.id, linked.object_id) if linked else (None, stay.id)
        past[stay.id] = stay
    relate_anew([s for s in past.values() if s.gone is None and is_listed(s)], [s.summary for s in disturbed])
    return list(past.values())


def relate_anew(present: list[Stay], disturbed: list[Summary]) -> list[Stay]:
    """Give new relations to the stays that are near a change, and give those."""
    boxes = np.reshape([(stay.summary.low, stay.summary.high) for stay in present], (-1, 2, 3))

    def around(summary: Summary) -> list[int]:
        near = (boxes[:, 0] <= summary.high + REACH_M) & (boxes[:, 1] >= summary.low - REACH_M)
        return np.flatnonzero(near.all(axis=1)).tolist()

    chosen = [present[n] for n in sorted({n for summary in disturbed for n in around(summary)})]
    for stay in chosen:
        stay.relations = relate(stay, [present[other] for other in around(stay.summary)])
    return chosen
