"""The product with one part of its trajectories left out, asked in words."""

from dataclasses import replace

import numpy as np

from benchmarks.home.systems import Reply, reply_of
from memory_nodes import SpatialMemory
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import support
from memory_nodes.models.interfaces import Encoder
from memory_nodes.records import END_OF_TIME, Stay, Track
from memory_nodes.store import stays

WHOLE = "whole"
ABLATIONS = (WHOLE, "no sentences", "no waypoints", "no pictures")


class Ablated(Catalogue):
    """Keyframes are not searched by any of these, so that they differ in one thing only."""

    def __init__(self, memory: SpatialMemory, encoder: Encoder, name: str) -> None:
        self._memory, self._encoder, self._name = memory, encoder, name
        super().__init__(memory.db)

    def ask(self, words: str, picture: Array | None, now: int) -> Reply:
        """A question in English."""
        self.refresh()
        return reply_of(self._memory.search.ask(self, words, now, picture, thorough=False))

    def rooms_at(self, points: Array) -> Array:
        """Sentences name the rooms."""
        return np.full(len(points), -1) if self._name == "no sentences" else super().rooms_at(points)

    def passers(self, start: int = 0, end: int = END_OF_TIME, most: int = -1) -> list[Track]:
        """And the actors."""
        return [] if self._name == "no sentences" else super().passers(start, end, most)

    def _add(self, fresh: list[Thing]) -> None:
        super()._add([Thing([self._without(stay) for stay in thing.chain]) for thing in fresh])

    def _without(self, stay: Stay) -> Stay:
        summary = stay.summary
        if self._name == "no sentences":
            return replace(stay, relations=())
        if self._name == "no pictures":
            word = self._encoder.embed_texts([summary.label], remember=True)[0]
            grey = np.full_like(summary.palette, len(summary.palette) ** -0.5)
            return replace(stay, summary=replace(summary, embedding=word, palette=grey))
        if self._name == "no waypoints":
            # A sentence alone puts a thing in the middle of its support, or else of its room.
            relation, room = support(stay), self.rooms_at(summary.centre[None])[0]
            bases = stays.read(self._db, [stays.object_of(self._db, relation.other) or ""]) if relation else []
            middles = [base.summary.centre for base in bases if relation and base.id == relation.other]
            middle = middles[0] if middles else np.array(self._areas[room].centre) if room >= 0 else summary.centre
            shift = (middle - summary.centre) * (1, 1, 0) * summary.is_portable
            return replace(
                stay, summary=replace(summary, low=summary.low + shift, high=summary.high + shift), track=None
            )
        return stay
