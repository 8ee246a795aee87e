"""Trust the pose, or wait: correct pose errors against what is stored, and notice being lost."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, are_within, invert, separation
from memory_nodes.mapping.edges import matching_edges, slid
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.registration import (
    MOST_DRIFT,
    NEARBY,
    Fit,
    Reference,
    match_features,
    register,
    search,
    twisted,
)
from memory_nodes.mapping.trust import Standing, is_known_elsewhere, standing
from memory_nodes.mapping.views import View
from memory_nodes.records import END_OF_TIME, SECOND, Frame

_SETTLED_AGE = 5 * SECOND
"""Fresher keyframes are no reference, or the pose would drift with a visual odometry, or follow someone who passes."""
_LATEST = END_OF_TIME - 1
"""A camera in doubt writes nothing, so all keyframes can test it, also those that another robot has just taken."""
_TAKE_UP_M, _LET_GO_M = 0.06, 0.025
"""Reported poses are written as they are until they put the scene this far off, and again once they are back.

Against an earlier visit the lower figure holds both ways, so that the keyframes of all visits agree.
"""
_NEGLIGIBLE_M = 0.008
_FIT_EVERY = 0.09 * SECOND
"""A pose's error changes little within this, so the frames of a fast camera can share a fit."""
_SEARCH_EVERY = 0.15 * SECOND
_PATIENCE, _PATIENCE_AFTER_JUMP = 30 * SECOND, 2 * SECOND
"""How long nothing is written while no view can test the pose. After that the robot is taken to be somewhere new."""
_KIDNAP = (MOST_DRIFT[0], np.radians(30))
_MOST_DISCORD = 5 * SECOND
"""One corner can fit another by chance, so a lost robot whose pose has not jumped must agree for up to this long."""
_SLACK_M = 0.02
_TURN_FADES_M = 1.0


@dataclass(frozen=True, eq=False)
class Placed:
    """Where a frame fits the keyframes best, with what is known about the error that is left."""

    world_from_camera: Array
    slack_m: float
    """How far a stored point may lie from where this pose puts it."""
    turn_rate: float
    """Radians a second."""


class Tracker:
    """Follows the error of one camera's reported poses through a visit."""

    def __init__(self, keyframes: Keyframes, started: int, trusted: bool) -> None:
        self._keyframes, self._started = keyframes, started
        self._doubted = None if trusted else started  # Since when the pose has been waiting for agreement.
        self._waits_until = started + _PATIENCE
        self._lost = self._settled = self._jumped = False
        self._discord = 0  # For how much longer the views have contradicted the pose than agreed with it.
        self._correction: Array | None = None
        self._last: tuple[int, Array, Array] | None = None  # stamp, reported pose, corrected pose
        self._motion = np.eye(4)
        self._searched = started - SECOND
        self._fitted: tuple[int, Array, float] | None = None  # stamp, placed_from_reported, slack

    def place(self, frame: Frame, view: View, afresh: bool = True) -> tuple[Array, Placed] | str:
        """The pose to write the frame at and the one to compare it at; or the reason to leave it out."""
        reported = frame.world_from_camera
        guesses, turn_rate = self._predict(frame)
        steady = len(guesses) == 1 and self._doubted is None and not self._jumped
        if steady and not afresh and self._fitted and frame.stamp - self._fitted[0] < _FIT_EVERY:
            self._last = frame.stamp, reported, self._fitted[1] @ reported
            return guesses[0], Placed(self._last[2], self._fitted[2], turn_rate)
        settled_by = frame.stamp - (_SETTLED_AGE if len(guesses) == 1 else 0)
        taken_by = settled_by if self._doubted is None else _LATEST
        nearest = self._keyframes.guides(view, guesses[-1], taken_by, self._started if steady else END_OF_TIME)
        references = [self._keyframes.reference(keyframe) for keyframe in nearest]
        fit = self._fit(frame, view, guesses, references) if references else None
        verdict = standing(fit, references) if fit else Standing.UNTESTED
        pose = fit.world_from_camera if fit and fit.agreeing > 0.1 else self._unguided(guesses[0], reported)
        if refusal := self._refusal(frame, view, verdict):
            self._last = frame.stamp, reported, guesses[0]
            return refusal

        points = view.surfels[::16, :3] if len(view.surfels) else np.array([[0, 0, 1.0]])
        error_m = float(np.median(np.linalg.norm(apply(pose, points) - apply(reported, points), axis=1)))
        revisiting = bool(nearest) and nearest[0].anchor.stamp < self._started
        corrected = error_m > (_LET_GO_M if revisiting or self._correction is not None else _TAKE_UP_M)
        self._correction = pose @ invert(reported) if corrected else None
        self._jumped = corrected and (self._jumped or len(guesses) > 1)
        self._last = frame.stamp, reported, pose
        firm = bool(fit and fit.firm and verdict is Standing.AGREES)
        self._settled |= firm
        slack_m = _SLACK_M + (min(error_m, 0.04) if not (firm and corrected) else 0)
        placed = Placed(pose if error_m > _NEGLIGIBLE_M else reported, slack_m, turn_rate)
        self._fitted = frame.stamp, placed.world_from_camera @ invert(reported), slack_m
        return pose if corrected else reported, placed

    def _predict(self, frame: Frame) -> tuple[list[Array], float]:
        """Where the camera may be, and its turn rate. After a jump, it may also have simply gone on as before."""
        reported = frame.world_from_camera
        guess = reported if self._correction is None else self._correction @ reported
        if self._last is None:
            return [guess], 0.0
        stamp, was_reported, was_corrected = self._last
        seconds, motion = max(frame.stamp - stamp, 1) / SECOND, invert(was_reported) @ reported
        metres, radians = separation(self._motion, motion)
        if metres > 0.05 + 1.5 * seconds or radians > 0.05 + 3 * seconds:
            self._settled, self._discord = False, 0
            if self._doubted is None and np.greater((metres, radians), _KIDNAP).any():
                self._doubted, self._waits_until = frame.stamp, frame.stamp + _PATIENCE_AFTER_JUMP
            guesses, self._motion = [guess, was_corrected @ self._motion], motion
            return guesses, 0.0
        self._motion = motion
        return [guess], separation(np.eye(4), motion)[1] / seconds

    def _unguided(self, guess: Array, reported: Array) -> Array:
        """With nothing to fit to, a correction's turn fades as the robot goes on, or it would lead ever further off.

        One that undoes a jump is kept whole: there the map frame itself has moved.
        """
        if self._correction is None or self._jumped:
            return guess
        turn = Rotation.from_matrix(guess[:3, :3].T @ reported[:3, :3]).as_rotvec()
        share = min(float(np.linalg.norm(self._motion[:3, 3])) / _TURN_FADES_M, 1)
        return twisted(guess, np.array([*(share * turn), 0, 0, 0]))

    def _fit(self, frame: Frame, view: View, guesses: list[Array], references: list[Reference]) -> Fit:
        reported, fit = frame.world_from_camera, slid(view, register(view, guesses[0], references, NEARBY), references)
        doubtful = not self._settled or fit.intruding + fit.missing > 0.1 or fit.agreeing < 0.3
        if len(guesses) > 1 or (doubtful and frame.stamp - self._searched > _SEARCH_EVERY):
            self._searched = frame.stamp
            if (far := search(view, [*guesses, reported], references, fit)) is not fit:
                # Someone who fills the view can draw a far fit away, but then the picture's edges no longer match.
                far = slid(view, far, references)
                ours, theirs = (matching_edges(view, each.world_from_camera, references) for each in (fit, far))
                fit = far if theirs >= 0.9 * ours else fit
            if not self._settled and not fit.firm:
                matched = match_features(view, fit.world_from_camera, references[0])
                fit = fit if matched is None else register(view, matched, references, NEARBY)
                self._settled = fit.agreeing > 0.7 and not view.is_dark
        if not are_within(fit.world_from_camera, reported, MOST_DRIFT):
            return register(view, reported, references, ())
        return fit

    def _refusal(self, frame: Frame, view: View, verdict: Standing) -> str | None:
        if self._doubted is not None and self._last and verdict is not Standing.UNTESTED:
            elapsed = (frame.stamp - self._last[0]) * (1 if verdict is Standing.CONTRADICTS else -1)
            self._discord = min(max(self._discord + elapsed, 0), _MOST_DISCORD)
        if self._doubted is None or (verdict is Standing.AGREES and not self._discord):
            self._doubted, self._lost = None, False
            return None
        waiting = frame.stamp < self._waits_until
        self._lost = self._lost or verdict is Standing.CONTRADICTS
        if waiting and not self._lost:
            self._lost = is_known_elsewhere(view, frame.world_from_camera, self._keyframes, _LATEST)
        return "lost" if self._lost else "pose not yet confirmed" if waiting else None
