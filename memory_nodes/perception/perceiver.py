"""One look: a pure function from a frame to the things in it."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.shapes import area, longest_side, overlap, shared_area
from memory_nodes.models.interfaces import Detector, Encoder
from memory_nodes.perception import appearance
from memory_nodes.perception.naming import Namer
from memory_nodes.perception.outlines import Outline, outline
from memory_nodes.perception.pieces import is_floor, wholes
from memory_nodes.perception.vocabulary import Word, word_for
from memory_nodes.records import Detection, Frame, Sighting

_MOST_BOXES = 32
_LEAST_SCORE = 1.8
"""In units of the detector's `sure`."""
_ISOLATION_WEIGHT = 4
"""A thing that stands alone on a plain surface counts up to five times."""
_GIVEN_SCORE = 15
"""So that one box of the user's with a score above 0.3 is enough for an object."""
_NOT_OBJECTS = ("background", "part")


@dataclass(frozen=True, eq=False)
class Look:
    """What a frame holds."""

    sightings: list[Sighting]
    embedding: Array
    """Of the whole picture."""


@dataclass(frozen=True, eq=False)
class _Candidate:
    shape: Outline
    scores: Array
    score: float
    word: Word | None = None
    """The name that the user's own detector gave."""


class Eyes(Protocol):
    """Whatever turns frames into looks."""

    model: str
    """The name of the embeddings' vector space."""

    def look(self, frame: Frame) -> Look:
        """Find the things in an upright frame."""


class Perceiver:
    """The detector finds, depth or a segmenter outlines, and the encoder names.

    Without `remember`, the words are not cached on disk: that is for the words of a question.
    """

    def __init__(
        self,
        detector: Detector | None,
        encoder: Encoder,
        words: tuple[Word, ...],
        range_m: float,
        remember: bool = True,
    ) -> None:
        self.model = encoder.name
        self._detector, self._encoder, self._range_m = detector, encoder, range_m
        self._words, self._namer = words, Namer(words, encoder, remember)
        self._is_object = np.array([word.role not in _NOT_OBJECTS for word in words])

    def look(self, frame: Frame) -> Look:
        """Find the things in an upright frame."""
        found = self._candidates(frame, self._is_object, _LEAST_SCORE, _MOST_BOXES)
        named = zip(self._sightings(frame, found), (candidate.shape for candidate in found), strict=True)
        things = wholes([(s, shape) for s, shape in named if s.role not in _NOT_OBJECTS and not is_floor(s, frame)])
        return Look(things, self._encoder.embed_images([frame.colour])[0])

    def adopt(self, frame: Frame, detections: Sequence[Detection]) -> Look:
        """Outline and describe what the user's own detector found. Rays are in the world frame."""
        found, lens = [], frame.intrinsics
        for detection in sorted(detections, key=lambda detection: -detection.score)[:_MOST_BOXES]:
            u, v = lens.project(detection.rays @ frame.world_from_camera[:3, :3])
            corners = np.clip([u.min(), v.min(), u.max(), v.max()], 0, [lens.width, lens.height] * 2)
            box = tuple(np.rint(corners).astype(int).tolist())
            if _is_large(box) and (shape := outline(frame, box, self._range_m)):
                word = word_for(detection.label, self._words)
                found.append(_Candidate(shape, np.ones(len(self._words)), _GIVEN_SCORE * detection.score, word))
        things = [sighting for sighting in self._sightings(frame, found) if sighting.role not in _NOT_OBJECTS]
        return Look(things, self._encoder.embed_images([frame.colour])[0])

    def find(self, frame: Frame, names: Container[str]) -> list[Sighting]:
        """The two boxes that fit some words best."""
        return self._sightings(frame, self._candidates(frame, np.array([w.name in names for w in self._words]), 0.2, 2))

    def _candidates(self, frame: Frame, wanted: Array, least: float, most: int) -> list[_Candidate]:
        """The boxes that are worth the encoder's time, which is most of a look's."""
        assert self._detector
        proposals = self._detector.detect(frame.colour)
        best = proposals.scores[:, wanted].max(axis=1) / self._detector.sure
        boxes, chosen = np.rint(proposals.boxes).astype(int).tolist(), list[int]()
        for i in np.argsort(-best, kind="stable"):
            if (
                best[i] >= least / 3.5
                and _is_large(boxes[i])
                and all(overlap(boxes[i], boxes[j]) < 0.65 for j in chosen)
            ):
                chosen.append(int(i))
        chosen = chosen[: 2 * most]
        masks = self._detector.segment(frame.colour, proposals.boxes[chosen]) if chosen else None
        outlined = []
        for n, i in enumerate(chosen):
            needed = math.sqrt(max(least / best[i] - 1, 0) / _ISOLATION_WEIGHT)
            shape = outline(frame, tuple(boxes[i]), self._range_m, None if masks is None else masks[n], needed)
            if shape and shape.fill > 0.06:
                score = float(best[i]) * (1 + _ISOLATION_WEIGHT * shape.isolation**2)
                outlined.append(_Candidate(shape, proposals.scores[i], score))
        found: list[_Candidate] = []
        # A box that holds all of a thing stands freer than one that cuts it, and so goes first.
        for candidate in sorted(outlined, key=lambda candidate: -candidate.score):
            if candidate.score >= least and not any(_repeats(candidate, other) for other in found):
                found.append(candidate)
        return found[:most]

    def _sightings(self, frame: Frame, found: list[_Candidate]) -> list[Sighting]:
        picture = appearance.balanced(frame.colour)
        embeddings = self._encoder.embed_images([appearance.crop(picture, c.shape.box) for c in found])
        sightings = []
        for candidate, embedding in zip(found, embeddings, strict=True):
            box = candidate.shape.box
            own = candidate.shape.without([other.shape for other in found if other is not candidate])
            whole, points = frame.intrinsics.frames(box), appearance.points(frame, own)
            chances = self._namer.probabilities(candidate.scores, embedding, longest_side(points), whole, own.isolation)
            likeliest = [i for i in np.argsort(-chances, kind="stable")[:8] if chances[i] > 0.001]
            role = (candidate.word or self._words[likeliest[0]]).role
            votes = {self._words[i].name: round(float(chances[i]), 4) for i in likeliest}
            pictured = own.printed and role not in ("fixture", "restless")
            score = (
                candidate.score * (1 if whole or area(box) > 0.5 * frame.depth.size else 0.6) * (0.3 if pictured else 1)
            )
            sightings.append(
                Sighting(
                    box=box,
                    votes={candidate.word.name: 1.0} if candidate.word else votes,
                    role=role,
                    strength=score / (1 + score),
                    embedding=embedding,
                    palette=appearance.palette(frame, own),
                    points=points,
                    imprint=appearance.imprint(frame, own),
                    mask=own.mask,
                )
            )
        return sightings


def _is_large(box: Sequence[int]) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) >= 4 and area(box) >= 100


def _repeats(a: _Candidate, b: _Candidate) -> bool:
    """Whether two boxes hold the same pixels, or one holds a piece of the other that the detector calls the same."""
    if not shared_area(a.shape.box, b.shape.box):
        return False
    less, more = sorted((a.shape.share_in(b.shape), b.shape.share_in(a.shape)))
    alike = a.scores @ b.scores > 0.8 * np.linalg.norm(a.scores) * np.linalg.norm(b.scores)
    small, large = sorted((a.shape, b.shape), key=lambda shape: area(shape.box))
    stands_on = small.isolation > 0.7 > large.isolation and area(small.box) < 0.4 * area(large.box)
    same_box = overlap(small.box, large.box) >= 0.5
    return bool(same_box or less > 0.5 or (more > 0.7 and alike and not stands_on))
