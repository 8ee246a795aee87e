"""True detections, and the sharing of one look among all systems."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.home.catalogue import Kind
from benchmarks.home.simulation import PERSON, portrait
from benchmarks.home.truth import LEAST_PIXELS
from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Encoder, Proposals
from memory_nodes.perception.perceiver import Eyes, Look, Perceiver
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.records import Frame
from memory_nodes.settings import Settings


class TrueEyes:
    """The true box, mask and name of whatever shows enough pixels, with the vector of a clean picture of it.

    Points, colours and samples come from the noisy frame, as they do with the real models.
    """

    sure = 0.1

    def __init__(self, things: Sequence[Kind], encoder: Encoder) -> None:
        self.model, self.owners = encoder.name, np.zeros((0, 0), np.uint8)
        self._kinds: dict[int, Kind | None] = {**dict(enumerate(things)), PERSON: None}
        self._encoder, self._names = encoder, [word.name for word in vocabulary()]
        self._vector = cache(lambda kind: encoder.embed_images([portrait(kind).colour])[0])
        self._perceiver = Perceiver(self, _Blind(encoder), vocabulary(), Settings().range_m)
        self._boxes: dict[tuple[int, ...], int] = {}

    def look(self, frame: Frame) -> Look:
        """`owners` has to be that of the frame."""
        sightings = []
        for sighting in self._perceiver.look(frame).sightings:
            kind = self._kinds[self._boxes[sighting.box]]
            sightings.append(
                replace(sighting, votes={kind.label: 1.0}, embedding=self._vector(kind)) if kind else sighting
            )
        return Look(sightings, self._encoder.embed_images([frame.colour])[0])

    def detect(self, rgb: Array) -> Proposals:
        """The true boxes and names."""
        self._boxes = {}
        for owner in np.flatnonzero(np.bincount(self.owners.ravel()) >= LEAST_PIXELS).tolist():
            if owner in self._kinds:
                rows, columns = np.nonzero(self.owners == owner)
                self._boxes[int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1] = owner
        scores = np.full((len(self._boxes), len(self._names)), 1e-9, np.float32)
        for row, owner in zip(scores, self._boxes.values(), strict=True):
            row[self._names.index(kind.label if (kind := self._kinds[owner]) else "person")] = 0.8
        return Proposals(np.array(list(self._boxes), np.float32).reshape(-1, 4), scores)

    def segment(self, rgb: Array, boxes: Array) -> Array:
        """The true masks."""
        return np.array([self.owners == self._boxes[tuple(box)] for box in boxes.astype(int).tolist()])


class _Blind:
    """An encoder with no opinion, so that the true name stands."""

    def __init__(self, encoder: Encoder) -> None:
        self.name, self._size = encoder.name, len(encoder.embed_texts(["thing"])[0])

    def embed_images(self, images: Sequence[Array]) -> Array:
        return np.full((len(images), self._size), self._size**-0.5, np.float32)

    def embed_texts(self, texts: Sequence[str], remember: bool = False) -> Array:
        return np.zeros((len(texts), self._size), np.float32)

    def logits(self, cosines: Array) -> Array:
        return cosines


class SharedEyes:
    """Looks at each frame once, however many systems ask."""

    def __init__(self, eyes: Eyes) -> None:
        self.model, self._eyes = eyes.model, eyes
        self._latest: tuple[int, Look] | None = None

    def look(self, frame: Frame) -> Look:
        """Sightings are in the camera frame, so they serve under any pose."""
        if self._latest is None or self._latest[0] != frame.stamp:
            self._latest = frame.stamp, self._eyes.look(frame)
        return self._latest[1]
