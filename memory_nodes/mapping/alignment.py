"""Trust the pose, or wait: correct small pose errors against what is stored, and notice being lost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert, separation
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.registration import NEARBY, WIDE, Fit, Reference, match_features, register
from memory_nodes.mapping.views import View
from memory_nodes.records import SECOND, Frame

_REFERENCES = 3
_SETTLED_AGE = 5 * SECOND
"""Fresher keyframes are no reference, or good poses would be replaced by a drifting visual odometry."""
_NOISE = (0.03, np.radians(1))
"""A correction below this serves its own frame only, and one below a quarter of it is left out."""
_MOST = (0.8, np.radians(10))
"""The largest error that counts as drift."""


@dataclass(frozen=True, eq=False)
class Placed:
    """A corrected pose, with what is known about its error."""

    world_from_camera: Array
    slack_m: float
    """How far a stored point may lie from where this pose puts it, at the camera."""
    turn_rate: float
    """Radians a second."""


class Tracker:
    """Follows the error of one camera's reported poses through a visit."""

    def __init__(self, keyframes: Keyframes, trusted: bool) -> None:
        self._keyframes = keyframes
        self._trusted, self._lost, self._settled = trusted, False, False
        self._correction = np.eye(4)
        self._last: tuple[int, Array, Array] | None = None  # stamp, reported pose, corrected pose
        self._motion = np.eye(4)
        self._searched = -SECOND

    def place(self, frame: Frame, view: View) -> Placed | None:
        """The frame's corrected pose, or None while the robot is lost."""
        reported = frame.world_from_camera
        guesses, turn_rate, jumped = [self._correction @ reported], 0.0, False
        if self._last:
            stamp, was_reported, was_corrected = self._last
            seconds, motion = max(frame.stamp - stamp, 1) / SECOND, invert(was_reported) @ reported
            metres, radians = separation(self._motion, motion)
            jumped = metres > 0.04 + 1.5 * seconds or radians > 0.03 + 3 * seconds
            if jumped:
                guesses.append(was_corrected @ self._motion)
                self._trusted = self._settled = False
            else:
                self._motion, turn_rate = motion, separation(np.eye(4), motion)[1] / seconds
        fit = self._fit(frame, view, guesses, 0 if jumped or not self._trusted else _SETTLED_AGE)
        pose = fit.world_from_camera if fit else guesses[0]
        if fit and not self._trusted:
            self._trusted = _confirms(fit)
            self._lost = not self._trusted and (self._lost or _contradicts(fit))
        if self._lost:
            self._last = frame.stamp, reported, guesses[0]
            return None
        error = separation(pose, reported)
        pose = reported if np.less(error, np.divide(_NOISE, 4)).all() else pose
        self._last = frame.stamp, reported, pose
        self._correction = np.eye(4) if np.less(error, _NOISE).all() else pose @ invert(reported)
        if fit and fit.firm and _confirms(fit):
            self._settled = True
            return Placed(pose, 0.02, turn_rate)
        return Placed(pose, 0.02 + min(error[0], 0.08), turn_rate)

    def _fit(self, frame: Frame, view: View, guesses: list[Array], least_age: int) -> Fit | None:
        references = _references(self._keyframes, view, guesses[-1], frame.stamp - least_age)
        if not references:
            return None
        fit = register(view, guesses[0], references, NEARBY)
        doubtful = not self._settled or fit.intruding + fit.missing > 0.1 or fit.agreeing < 0.3
        if len(guesses) > 1 or (doubtful and frame.stamp - self._searched > 0.15 * SECOND):
            self._searched = frame.stamp
            fit = _search(view, [*guesses, frame.world_from_camera], references, fit)
            if not self._settled and not fit.firm:
                matched = match_features(view, fit.world_from_camera, references[0])
                fit = fit if matched is None else register(view, matched, references, NEARBY)
                self._settled = _confirms(fit) and view.grey.mean() > 30 and fit.agreeing > 0.7
        if np.greater(separation(fit.world_from_camera, frame.world_from_camera), _MOST).any():
            return register(view, frame.world_from_camera, references, ())
        return fit if fit.agreeing > 0.1 else register(view, guesses[0], references, ())


def is_elsewhere(frames: Sequence[Frame], keyframes: Keyframes) -> bool:
    """Whether frames from all over a recording contradict the keyframes, as when it was made with another origin."""
    fits = []
    for frame in frames:
        view, pose = View.of(frame), frame.world_from_camera
        if references := _references(keyframes, view, pose, np.iinfo(np.int64).max):
            fits.append(_search(view, [pose], references, register(view, pose, references, ())))
    return sum(map(_contradicts, fits)) > max(sum(map(_confirms, fits)), 0.1 * len(frames))


def _references(keyframes: Keyframes, view: View, pose: Array, taken_by: int) -> list[Reference]:
    chosen = [k for k in keyframes.like(view, pose) if k.anchor.stamp <= taken_by][:_REFERENCES]
    return [(keyframes.view(k), k.anchor.world_from_camera) for k in chosen]


def _search(view: View, guesses: list[Array], references: list[Reference], best: Fit) -> Fit:
    """Fit from further off. A far fit has to be clearly better than the one at hand."""
    for i, guess in enumerate(guesses):
        if not any(np.allclose(guess, tried) for tried in guesses[:i]):
            fit = register(view, guess, references, WIDE)
            if fit.quality > best.quality + 0.03 and np.less(separation(fit.world_from_camera, guess), _MOST).all():
                best = fit
    return best


def _confirms(fit: Fit) -> bool:
    against = fit.intruding + fit.missing
    return (fit.upright > 0.1 and fit.upright > against) or (fit.agreeing > 0.6 and against < 0.25 * fit.agreeing)


def _contradicts(fit: Fit) -> bool:
    against = fit.intruding + fit.missing
    return against > 0.12 and fit.upright < 0.4 * against and not _confirms(fit)
