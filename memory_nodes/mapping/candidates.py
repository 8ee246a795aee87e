"""The poses that a view may have been taken from, each with the evidence for and against it."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import are_within
from memory_nodes.mapping.corners import consensus
from memory_nodes.mapping.edges import slid
from memory_nodes.mapping.places import Places, corners_of
from memory_nodes.mapping.planes import Planes
from memory_nodes.mapping.registration import NEARBY, WIDE, Fit, register, twisted
from memory_nodes.mapping.resemblance import Resemblance, Texture
from memory_nodes.mapping.views import View
from memory_nodes.records import Keyframe

_FROM_A_GUESS = WIDE[4:]
_SAME_FIT = (0.04, np.radians(2))
_SAME_PLACE = (0.2, np.radians(10))
_PLACES, _TRIES = 6, 3
_SCORE = attrgetter("score")
_NUDGES = sorted(0.03 * np.arange(-4, 5), key=abs)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A pose, compared with the keyframes that show most of the view from there."""

    fit: Fit
    loose: Array
    """(6, n): the twists that the surfaces alone leave open."""
    keyframes: list[Keyframe]
    resemblance: Resemblance

    @property
    def pose(self) -> Array:
        """world_from_camera."""
        return self.fit.world_from_camera

    @property
    def support(self) -> int:
        """How many patches match."""
        return int(self.resemblance.matching.sum())

    @property
    def score(self) -> float:
        """The patches for it, less those that are against it by their pattern or their depth."""
        differing = self.resemblance.differing
        return float(self.support - differing.sum() - differing.size * (self.fit.intruding + self.fit.missing))

    def is_beside(self, other: "Candidate") -> bool:
        """Whether the two are fits of one place, and no rivals."""
        return are_within(self.pose, other.pose, _SAME_PLACE)


class Candidates:
    """The search for one view's pose."""

    def __init__(self, view: View, places: Places) -> None:
        self._view, self._places, self._index = view, places, places.index
        self._texture, self._textures = Texture.of(view), dict[Keyframe, Texture]()

    def ranked(self) -> list[Candidate]:
        """The best fit, and then that of each other place which contends with it."""
        groups = self._groups()[:_PLACES]
        most = max((group[0].support for group in groups), default=0)
        fits = [max(map(self._refined, group), key=_SCORE) for group in groups if group[0].support > most / 5]
        fits.sort(key=_SCORE, reverse=True)
        contenders: list[Candidate] = []
        for fit in fits:
            # A look-alike may have been seen only in part.
            if fit.support >= fits[0].support / 3 and not any(map(fit.is_beside, contenders)):
                contenders.append(fit)
        return sorted(map(self._polished, contenders), key=_SCORE, reverse=True)

    def compare(self, pose: Array, keyframes: list[Keyframe], fine: bool = False) -> Resemblance:
        """The view's picture at a pose, beside those of keyframes."""
        self._textures |= {k: Texture.of(self._index.view(k)) for k in keyframes if k not in self._textures}
        references = [(self._textures[keyframe], keyframe.anchor.world_from_camera) for keyframe in keyframes]
        return Resemblance.of(self._texture, pose, references, fine)

    def _groups(self) -> list[list[Candidate]]:
        """The best few rough fits of each place, the likeliest place first."""
        rough: list[Candidate] = []
        for guess, keyframe in self._guesses():
            fit = register(self._view, guess, [self._index.reference(keyframe)], _FROM_A_GUESS)
            if fit.agreeing > max(0.15, 2 * (fit.intruding + fit.missing)):
                rough.append(Candidate(fit, fit.loose, [keyframe], self.compare(fit.world_from_camera, [keyframe])))
        groups: list[list[Candidate]] = []
        for candidate in sorted(rough, key=lambda candidate: -candidate.support - candidate.score):
            group = next((group for group in groups[:_PLACES] if candidate.is_beside(group[0])), None)
            if group is None:
                groups.append([candidate])
            elif len(group) < _TRIES and not any(are_within(candidate.pose, o.pose, _SAME_FIT) for o in group):
                group.append(candidate)
        return groups

    def _guesses(self) -> list[tuple[Array, Keyframe]]:
        corners, planes, guesses = corners_of(self._view), Planes.of(self._view), []
        for keyframe in self._places.like(self._view, corners):
            other, world_from_other = self._index.reference(keyframe)
            poses = consensus(*corners.paired(corners_of(other))) + planes.laid_on(Planes.of(other))
            guesses += [(world_from_other @ pose, keyframe) for pose in poses]
        return guesses

    def _refined(self, rough: Candidate) -> Candidate:
        keyframes = self._index.guides(self._view, rough.pose) or rough.keyframes
        references = [self._index.reference(keyframe) for keyframe in keyframes]
        by_depth = register(self._view, rough.pose, references, NEARBY)
        fit = slid(self._view, by_depth, references)
        return Candidate(fit, by_depth.loose, keyframes, self.compare(fit.world_from_camera, keyframes))

    def _polished(self, candidate: Candidate) -> Candidate:
        """Moved along each loose twist to where the pictures match best."""
        pose, keyframes = candidate.pose, candidate.keyframes
        for twist in candidate.loose.T if candidate.loose.shape[1] < 3 else ():
            poses = [twisted(pose, step * twist) for step in _NUDGES]
            pose = max(poses, key=lambda each: self.compare(each, keyframes).closeness)
        fit = register(self._view, pose, [self._index.reference(keyframe) for keyframe in keyframes], ())
        return Candidate(fit, candidate.loose, keyframes, self.compare(pose, keyframes))
