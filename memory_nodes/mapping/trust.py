"""Does a reported pose belong to the stored map? Judged against the keyframes of earlier visits."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import are_within
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.registration import MOST_DRIFT, WIDE, Fit, Reference, register, search
from memory_nodes.mapping.views import View
from memory_nodes.records import END_OF_TIME, Frame

_FAMILIAR_VIEWPOINT = (0.5, np.radians(20))


class Standing(Enum):
    """What one view says about its pose."""

    AGREES = "agrees"
    CONTRADICTS = "contradicts"
    UNTESTED = "shows nothing that would tell"


def standing(fit: Fit, references: list[Reference]) -> Standing:
    """A floor agrees under most wrong poses, so it counts only from a viewpoint that is known too."""
    against = fit.intruding + fit.missing
    familiar = any(are_within(fit.world_from_camera, pose, _FAMILIAR_VIEWPOINT) for _, pose in references)
    if fit.upright > max(0.08, against) or (familiar and fit.agreeing > max(0.6, 4 * against)):
        return Standing.AGREES
    return Standing.CONTRADICTS if against > max(0.12, 2.5 * fit.upright) else Standing.UNTESTED


def is_known_elsewhere(view: View, pose: Array, keyframes: Keyframes, taken_by: int) -> bool:
    """Whether this very view is stored with quite another pose: a wrong origin, even where the maps do not meet."""
    twin = keyframes.twin(view, taken_by)
    if twin is None or are_within(twin.anchor.world_from_camera, pose, np.multiply(MOST_DRIFT, (1.5, 4))):
        return False
    fit = register(view, twin.anchor.world_from_camera, [keyframes.reference(twin)], WIDE)
    return fit.agreeing > 0.7 and fit.upright > 0.08 and fit.intruding + fit.missing < 0.03


def standings(frames: Sequence[Frame], keyframes: Keyframes) -> list[Standing]:
    """What each frame says about its pose, once the drift is taken out."""
    found = [Standing.UNTESTED] * len(frames)
    for i, frame in enumerate(frames):
        view, pose = View.of(frame), frame.world_from_camera
        if references := [keyframes.reference(k) for k in keyframes.guides(view, pose)]:
            found[i] = standing(search(view, [pose], references, register(view, pose, references, ())), references)
    return found


def is_elsewhere(frames: Sequence[Frame], keyframes: Keyframes) -> bool:
    """Whether frames from all over a recording contradict the keyframes, as when it was made with another origin."""
    if not keyframes.all:
        return False
    found = standings(frames, keyframes)
    against = found.count(Standing.CONTRADICTS)
    bar = max(found.count(Standing.AGREES), 0.1 * len(frames))
    if against <= bar < len(frames) / 2:
        against += sum(is_known_elsewhere(View.of(f), f.world_from_camera, keyframes, END_OF_TIME) for f in frames)
    return against > bar
