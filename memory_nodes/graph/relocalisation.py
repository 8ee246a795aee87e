"""Where in the memory one RGB-D frame was taken. A wrong pose is far worse than none, so any doubt is a refusal."""

from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.mapping.candidates import Candidate, Candidates
from memory_nodes.mapping.places import Places
from memory_nodes.mapping.registration import twisted
from memory_nodes.mapping.validation import checked
from memory_nodes.mapping.views import View
from memory_nodes.records import Frame
from memory_nodes.store.database import Database

_LEAST_SURFELS = 50
_LEAST_PATCHES = 20
_LEAST_AGREEING, _MOST_AGAINST = 0.4, 0.2
"""The share of the view's surfaces that the keyframes must have too, and how much they may contradict for each."""
_MOST_DIFFERING, _MOST_DIFFERING_IN_DETAIL = 0.3, 0.08
"""For each firm patch that matches. Outlines match wherever the shape does, as on the far side of a cabinet."""
_STEPS = np.outer((-1, 1), np.arange(0.4, 1.0, 0.04)).ravel()
"""In metres or radians, along what depth leaves open. A bare corridor fits at each, and a tiled floor at some."""
_DIFFERS = "The most similar place in the memory differs too much: this is another one, or it has changed."


@dataclass(frozen=True, eq=False)
class Location:
    """Where a frame was taken, or why that cannot be said."""

    world_from_camera: Array | None
    """4x4: the optical frame of the frame as it was given, in the memory's z-up world. None is a refusal."""
    keyframe_id: str | None
    """The keyframe that shows most of the same."""
    confidence: float
    """From 0, for a refusal, to 1. It ranks poses by their evidence, and is no calibrated chance."""
    text: str


class Relocaliser:
    """Locates frames among the committed keyframes of a file, and follows what is written to it."""

    def __init__(self, db: Database) -> None:
        self._db, self._places = db, Places(db)

    def locate(self, colour: Array, depth: Array, intrinsics: Pinhole) -> Location:
        """The pose of an RGB picture with its registered depth in metres, whichever way up the camera is."""
        view = View.of(checked(Frame(0, colour, depth, intrinsics, np.eye(4))))
        with self._db.snapshot():
            self._places.catch_up()
            found = self._search(view)
        if isinstance(found, str):
            return Location(None, None, 0.0, found)
        keyframe_id, (x, y, z) = found.keyframes[0].anchor.id, found.pose[:3, 3].round(2) + 0.0
        confidence = found.support / (found.support + found.resemblance.differing.sum() + _LEAST_PATCHES / 2)
        text = f"The camera is at ({x:.2f}, {y:.2f}, {z:.2f}), and shows the same as keyframe {keyframe_id}."
        return Location(found.pose, keyframe_id, round(float(confidence), 3), text)

    def _search(self, view: View) -> Candidate | str:
        if not self._places.index.all:
            return "The memory has no keyframes yet."
        if view.is_dark:
            return "The picture is too dark to recognise a place by."
        if len(view.surfels) < _LEAST_SURFELS:
            return "The frame has too little depth to recognise a place by."
        candidates = Candidates(view, self._places)
        ranked = candidates.ranked()
        if not ranked:
            return "No keyframe shows this place, or the view is too bare to recognise it by."
        best = ranked[0]
        if doubt := _doubt(best):
            return doubt
        in_detail = best.resemblance.differing & candidates.compare(best.pose, best.keyframes, fine=True).differing
        if _exceeds(best, in_detail, _MOST_DIFFERING_IN_DETAIL):
            return _DIFFERS
        if any(_is_rival(other, best) for other in ranked[1:]):
            return "The view fits more than one place in the memory."
        if best.loose.shape[1] >= 3:
            return "The view shows one flat surface, whose pattern may repeat elsewhere."
        beside = (twisted(best.pose, step * twist) for twist in best.loose.T for step in _STEPS)
        here = candidates.compare(best.pose, best.keyframes[:1])
        if any(here.recurs_in(candidates.compare(pose, best.keyframes[:1])) for pose in beside):
            return "The view fits as well a step to one side."
        return best


def _doubt(candidate: Candidate) -> str | None:
    """Why the evidence for a pose falls short, if it does."""
    fit = candidate.fit
    if candidate.support < _LEAST_PATCHES or fit.agreeing < _LEAST_AGREEING:
        return "No keyframe shows enough of this place, or the view is too bare to recognise it by."
    by_depth = fit.intruding + fit.missing > _MOST_AGAINST * fit.agreeing
    return _DIFFERS if by_depth or _exceeds(candidate, candidate.resemblance.differing, _MOST_DIFFERING) else None


def _exceeds(candidate: Candidate, patches: Array, share: float) -> bool:
    return bool(patches.sum() > share * (candidate.resemblance.matching & candidate.resemblance.firm).sum())


def _is_rival(other: Candidate, best: Candidate) -> bool:
    """One that is plausible by itself is a rival even if it is beaten: of two like rooms, the better seen one wins."""
    return not other.is_beside(best) and not (best.resemblance.beats(other.resemblance) and _doubt(other))
