"""How true the rooms, trajectories and chances of one trial are."""

import numpy as np

from benchmarks.home.life import CARRY_S
from benchmarks.home.systems import is_at
from benchmarks.home.truth import Truth
from memory_nodes import Query, SpatialMemory
from memory_nodes.graph.summaries import is_listed
from memory_nodes.records import SECOND

_POSITION_BYTES, _TIME_BYTES = 12, 8


class Stories:
    """Each tally is a part and a whole."""

    def __init__(self, truth: Truth, memory: SpatialMemory) -> None:
        self._truth, self._memory, self._sightings = truth, memory, 0
        self._forecasts: list[tuple[float, bool]] = []

    def count_sightings(self, stamp: int) -> None:
        """Of the frame that was taken in last."""
        if pipeline := self._memory._pipeline:
            self._sightings += sum(stay.last_seen == stamp and is_listed(stay) for stay in pipeline.ledger.present)

    def forecast(self, ended: int, then: int) -> None:
        """After a round: the chance that the memory gives each portable thing of being in its place at a later time."""
        there = [s for s in self._truth.sights if s.rest.spot and s.rest.began <= ended < s.rest.ended]
        for found in (found for found in self._memory.objects() if found.status == "present" and max(found.size) < 0.6):
            sight = min(there, key=lambda sight: float(np.linalg.norm(sight.centre - found.position)))
            if is_at(found.position, sight.centre):
                chance = self._memory.ask(Query(object_id=found.id), then, thorough=False).matches[0].chance
                self._forecasts.append((chance, sight.rest.ended > then))

    def tallies(self) -> dict[str, tuple[float, float]]:
        """At the end."""
        memory, house, carries = self._memory, self._truth.simulation.house, self._truth.life.carries
        objects = memory.objects()
        spans = [span for found in objects for span in memory.history(found.id) if span.kind != "unobserved"]
        moving = [span for span in spans if span.kind == "moving"]
        size = sum((_POSITION_BYTES + _TIME_BYTES) * len(s.waypoints) + _TIME_BYTES * (not s.times) for s in spans)
        lifted, put = (round(seconds * SECOND) for seconds in CARRY_S)
        true = [
            [
                s.start < c.stopped + put and s.end > c.stopped + lifted and is_at(s.waypoints[0], c.origin.pose[:3, 3])
                for c in carries
            ]
            for s in moving
        ]
        told = np.reshape(true, (len(moving), len(carries)))
        names = {tuple(np.sign(room.corner[:2])): room.name for room in house.rooms}
        roomed = [found.room == names.get(tuple(np.sign(found.position[:2]))) for found in objects]
        chances, held = np.reshape(self._forecasts, (-1, 2)).T
        return {
            "Objects in the right room, rightly named": (sum(roomed), len(roomed)),
            "Carryings that were followed": (int(told.any(axis=0).sum()), len(carries)),
            "Moving spans that were carryings": (int(told.any(axis=1).sum()), len(moving)),
            "Bytes of a position per sighting, over those of the trajectories": (
                (_POSITION_BYTES + _TIME_BYTES) * self._sightings,
                size,
            ),
            "Mean chance given of being there at the next round": (float(chances.sum()), len(chances)),
            "Share that was there": (float(held.sum()), len(held)),
            "Brier score of those chances": (float(((chances - held) ** 2).sum()), len(held)),
        }
