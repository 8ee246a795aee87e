"""Moving the whole memory into the frame of a new map."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from memory_nodes.building import open_all
from memory_nodes.errors import InputError, LostError
from memory_nodes.geometry.trajectories import apart
from memory_nodes.geometry.transforms import invert, separation
from memory_nodes.graph.origins import LEAST_AGREEING, Origin
from memory_nodes.graph.relocalisation import Relocaliser
from memory_nodes.history.joining import moved, throughout
from memory_nodes.mapping.trust import is_elsewhere
from memory_nodes.mapping.validation import checked
from memory_nodes.memory import SpatialMemory
from memory_nodes.records import END_OF_TIME
from memory_nodes.sources.gravity import find_up, level
from memory_nodes.sources.recording import Recording
from memory_nodes.store import places, trails
from memory_nodes.store.database import Database
from memory_nodes.upkeep.moving import Warp, move_along
from memory_nodes.upkeep.poses import LEAST_CHANGE_M
from memory_nodes.upkeep.reanchoring import pictured
from memory_nodes.upkeep.resampling import move_map

_SAMPLE = 24


@dataclass(frozen=True)
class Realignment:
    """How the memory was moved."""

    world_frame: str | None
    shift_m: float
    turn_degrees: float
    new_from_old: list[list[float]]
    """4x4, for positions that were kept elsewhere."""
    evidence: str

    def __str__(self) -> str:
        if not self.shift_m and not self.turn_degrees:
            return f"The memory is in this frame already: {self.evidence}."
        return f"Moved the memory by {self.shift_m:.2f} m and {self.turn_degrees:.1f} degrees: {self.evidence}."


def realign(memory: SpatialMemory, recording: str | os.PathLike[str]) -> Realignment:
    """Move all that is stored into the world frame of a recording, which is not itself taken in.

    Raises LostError, with nothing changed, if too little of the recording is recognised.
    """
    (opened,) = open_all([Path(recording)], memory.settings.source)
    return memory.rewrite(lambda db: _realign(db, memory, opened))


def _realign(db: Database, memory: SpatialMemory, recording: Recording) -> Realignment:
    if not (keyframes := pictured(db)).all:
        raise InputError(f"{db.path} has no keyframes to recognise the place by.")
    sample, origin = [checked(frame) for frame in recording.sample(_SAMPLE)], Origin(Relocaliser(db))
    for frames in (sample, throughout(recording)):
        for frame in frames:
            origin.consider(frame)
        if (old_from_source := origin.agreed()) is not None:
            break
    if old_from_source is None or is_elsewhere([moved(frame, old_from_source) for frame in sample], keyframes):
        cause = f"{origin.tally}, and {LEAST_AGREEING} must agree" if old_from_source is None else "it contradicts it"
        raise LostError(
            f"This recording cannot be placed in the memory ({cause}), so nothing was changed. "
            "Record a drive through places that the memory knows, localised in the new map."
        )
    new_from_source = level(find_up(sample))
    new_from_old = new_from_source @ invert(old_from_source)
    anchors = [placing.anchor for placing in trails.placings(db, 0, END_OF_TIME)]
    poses = np.array([anchor.world_from_camera for anchor in anchors])
    if np.median(apart(new_from_old @ poses, poses)) > LEAST_CHANGE_M:
        places.move_origins(db, new_from_old)
        places.move_regions(db, new_from_old)
        move_along(db, Warp(anchors, new_from_old @ poses))
        move_map(db, memory.settings, new_from_old)
    else:
        new_from_old = np.eye(4)
    db.revise("world_from_source", new_from_source.tolist())
    if recording.world_frame:
        db.revise("world_frame", recording.world_frame)
    shift_m, turn = separation(np.eye(4), new_from_old)
    sizes = round(shift_m, 3), round(float(np.degrees(turn)), 2)
    return Realignment(db.fact("world_frame"), *sizes, new_from_old.tolist(), origin.tally)
