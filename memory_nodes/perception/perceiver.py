"""One look: a pure function from a frame to the things in it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Detector, Encoder
from memory_nodes.perception import appearance
from memory_nodes.perception.naming import Namer
from memory_nodes.perception.outlines import Outline, outline
from memory_nodes.perception.vocabulary import Word
from memory_nodes.records import Frame, Sighting

_MOST_BOXES = 40
_NOT_OBJECTS = ("background", "part")


@dataclass(frozen=True, eq=False)
class Look:
    """What a frame holds."""

    sightings: list[Sighting]
    embedding: Array
    """Of the whole picture."""


class Eyes(Protocol):
    """Whatever turns frames into looks."""

    model: str
    """The name of the embeddings' vector space."""

    def look(self, frame: Frame) -> Look:
        """Find the things in an upright frame."""


class Perceiver:
    """The detector finds, depth or a segmenter outlines, and the encoder names."""

    def __init__(self, detector: Detector, encoder: Encoder, words: tuple[Word, ...], range_m: float) -> None:
        self.model = encoder.name
        self._detector, self._encoder, self._range_m = detector, encoder, range_m
        self._namer = Namer(words, encoder)
        self._is_object = np.array([word.role not in _NOT_OBJECTS for word in words])

    def look(self, frame: Frame) -> Look:
        """Find the things in an upright frame."""
        return Look(self.sightings(frame), self._encoder.embed_images([frame.colour])[0])

    def sightings(self, frame: Frame, word: int | None = None) -> list[Sighting]:
        """The things in a frame; or only the few boxes that fit one word best."""
        found = self._outlines(frame, word)
        embeddings = self._encoder.embed_images([appearance.crop(frame.colour, shape.box) for shape, _ in found])
        sightings = []
        for (shape, scores), embedding in zip(found, embeddings, strict=True):
            smaller = [other for other, _ in found if _area(other.box) < 0.5 * _area(shape.box)]
            sightings.append(self._sighting(frame, shape, shape.without(smaller), scores, embedding))
        return [sighting for sighting in sightings if sighting.role not in _NOT_OBJECTS]

    def _outlines(self, frame: Frame, word: int | None) -> list[tuple[Outline, Array]]:
        """The boxes that are worth the encoder's time, each with its word scores."""
        proposals = self._detector.detect(frame.colour)
        best = proposals.scores[:, self._is_object].max(axis=1) if word is None else proposals.scores[:, word]
        best = best / self._detector.sure
        boxes, chosen = np.rint(proposals.boxes).astype(int), []
        for i in np.argsort(-best, kind="stable"):
            large = (boxes[i, 2:] - boxes[i, :2]).min() >= 4 and _area(boxes[i]) >= 100
            if best[i] >= 0.2 and large and all(_overlap(boxes[i], boxes[j]) < 0.55 for j in chosen):
                chosen.append(int(i))
        chosen = chosen[: _MOST_BOXES if word is None else 3]
        masks = self._detector.segment(frame.colour, proposals.boxes[chosen]) if chosen else None
        found: list[tuple[Outline, Array]] = []
        for n, i in enumerate(chosen):
            shape = outline(frame, tuple(boxes[i].tolist()), self._range_m, None if masks is None else masks[n])
            if shape is None or shape.fill < 0.06 or any(_same_pixels(shape, other) for other, _ in found):
                continue
            if word is not None or best[i] * (1 + 2 * shape.isolation**4) >= 0.6:
                found.append((shape, proposals.scores[i]))
        return found

    def _sighting(self, frame: Frame, shape: Outline, own: Outline, scores: Array, embedding: Array) -> Sighting:
        left, top, right, bottom = shape.box
        lens, points = frame.intrinsics, appearance.points(frame, own)
        whole = min(left, top, lens.width - right, lens.height - bottom) > 3
        size_m = _longest_side(points)
        chances = self._namer.probabilities(scores, embedding, size_m, whole)
        likeliest = [i for i in np.argsort(-chances, kind="stable")[:8] if chances[i] > 0.005]
        words = self._namer.words
        score = float(scores[self._is_object].max()) / self._detector.sure * (1 + 2 * shape.isolation**4)
        return Sighting(
            box=shape.box,
            votes={words[i].name: round(float(chances[i]), 4) for i in likeliest},
            role=words[chances.argmax()].role,
            strength=score / (1 + score) * (1 if whole else 0.8),
            embedding=embedding,
            palette=appearance.palette(frame.colour[own.v[own.thing], own.u[own.thing]]),
            points=points,
            imprint=appearance.imprint(frame, own),
        )


def _longest_side(points: Array) -> float:
    centred = points - points.mean(axis=0)
    along = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
    return max(float(np.ptp(np.percentile(along, [2, 98]))) * 1.05, 0.01)


def _area(box: Array | tuple[int, ...]) -> float:
    return float(max(box[2] - box[0], 0) * max(box[3] - box[1], 0))


def _overlap(a: Array, b: Array) -> float:
    shared = _area((*np.maximum(a[:2], b[:2]), *np.minimum(a[2:], b[2:])))
    return shared / (_area(a) + _area(b) - shared)


def _same_pixels(a: Outline, b: Outline) -> bool:
    return all(y.covers(x.u[x.thing], x.v[x.thing]).mean() > 0.55 for x, y in ((a, b), (b, a)))
