"""Bringing a later recording into the memory's world. One whose origin may be another is never merged blindly."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from memory_nodes.errors import LostError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert, separation
from memory_nodes.graph.origins import LEAST_AGREEING, Origin
from memory_nodes.graph.relocalisation import Relocaliser
from memory_nodes.history.clock import Clock, fingerprint
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.trust import Standing, standings
from memory_nodes.mapping.validation import checked
from memory_nodes.records import Frame
from memory_nodes.sources.recording import Recording
from memory_nodes.store.database import Database

log = logging.getLogger("memory_nodes")

_AMPLE = 8
_THOROUGH = 96
"""About how many frames from all through a recording are tried, if its sample settles nothing."""


def is_odometry(world_frame: str | None) -> bool:
    """Whether a frame starts anew with each run. That of a folder has no name, and may."""
    return world_frame is None or "odom" in world_frame.lower()


def moved(frame: Frame, transform: Array | None) -> Frame:
    """A frame with its pose in another world, or as it is."""
    if transform is None:
        return frame
    return replace(frame, world_from_camera=transform @ frame.world_from_camera, alignment=transform)


def throughout(recording: Recording) -> Iterator[Frame]:
    """Frames from all through a recording."""
    return map(checked, islice(recording.frames(), 0, None, (recording.length or 30 * _THOROUGH) // _THOROUGH + 1))


def find_alignment(
    db: Database, keyframes: Keyframes, recording: Recording, sample: Sequence[Frame], *, may_fit: bool, prefer: bool
) -> Array | None:
    """The transform from a recording's frame to that of the memory's first input; None if it fits as it is.

    It `may_fit` if its sample does not contradict the map. With `prefer`, a transform is taken even if it is slight.
    Raises LostError if the recording can be neither confirmed nor aligned.
    """
    world_from_source, origin = np.array(db.fact("world_from_source")), Origin(Relocaliser(db))
    cameras = [frame.world_from_camera for frame in sample]

    def is_confirmed() -> bool:
        return may_fit and origin.confirms(world_from_source, cameras)

    for frame in [*sample[::3], *sample[1::3], *sample[2::3]]:
        origin.consider(frame)
        if not prefer and origin.located >= LEAST_AGREEING and is_confirmed():
            return None
        if origin.located >= _AMPLE and origin.agreed() is not None:
            break
    if origin.agreed() is None:
        if is_confirmed() or (may_fit and not origin.located and _fits_by_shape(db, keyframes, sample)):
            return None
        for frame in throughout(recording):
            origin.consider(frame)
    found = origin.agreed()
    if is_confirmed() and (found is None or not prefer):
        return None
    if found is None:
        raise LostError(
            f"The robot is lost: this recording {'is not seen to fit' if may_fit else 'contradicts'} the map, and "
            f"cannot be aligned to it ({origin.tally}, and {LEAST_AGREEING} must agree), so none of it was used. "
            "Record some of a place that the memory knows, or build another memory."
            + " If its poses are in the memory's frame as they are, give --align never."
            * may_fit
        )
    shift_m, turn = separation(world_from_source, found)
    log.info(
        "Aligned to the memory by a shift of %.2f m and a turn of %.1f degrees: %s.",
        *(shift_m, np.degrees(turn), origin.tally),
    )
    return invert(world_from_source) @ found


def _fits_by_shape(db: Database, keyframes: Keyframes, sample: Sequence[Frame]) -> bool:
    """Where pictures tell nothing, most views' surfaces must agree; or those of a frame that was taken in before."""
    world_from_source = np.array(db.fact("world_from_source"))
    found = standings([moved(frame, world_from_source) for frame in sample], keyframes)
    agreeing = [frame for frame, standing in zip(sample, found, strict=True) if standing is Standing.AGREES]
    return len(agreeing) > len(sample) / 2 or any(
        Clock(db).admit(frame, fingerprint(frame)) == "already known" for frame in agreeing
    )
