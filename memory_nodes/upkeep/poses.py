"""Taking in the poses that a SLAM system has corrected, as after a loop closure."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.trajectories import Trajectory, apart
from memory_nodes.memory import SpatialMemory
from memory_nodes.records import LATEST_STAMP, SECOND
from memory_nodes.settings import Settings
from memory_nodes.sources.folders.tum import read_poses
from memory_nodes.store.database import Database
from memory_nodes.upkeep.drift import Proposal, proposals
from memory_nodes.upkeep.mending import Mender
from memory_nodes.upkeep.moving import Warp, move_along
from memory_nodes.upkeep.reanchoring import pictured, reanchored
from memory_nodes.upkeep.remapping import reach, remap

LEAST_CHANGE_M = 0.03
MOST_POSES = 1_000_000
_DENSE = 0.15 * SECOND
_FARTHEST_M = 1e8


@dataclass(frozen=True)
class PoseReport:
    """What a correction did."""

    covered: int = 0
    """The anchors that the poses speak of."""
    moved: int = 0
    largest_m: float = 0.0
    """The furthest that an anchor has put a thing 2 m before it."""
    merged: int = 0
    """Duplicates."""
    withdrawn: int = 0
    """Further comings and goings that did not happen."""
    blocks: int = 0
    """Those of the map that were drawn again."""

    def __str__(self) -> str:
        if not self.moved:
            return f"The poses agree with the {self.covered} keyframes that they cover. Nothing was moved."
        return (
            f"Moved {self.moved} keyframes by up to {self.largest_m:.2f} m, and drew {self.blocks} blocks again. "
            f"Duplicates merged: {self.merged}. Other false changes withdrawn: {self.withdrawn}."
        )


def path_of(stamps: Sequence[int] | Array, poses: Sequence[Sequence[float]] | Array) -> Trajectory:
    """From the camera's stamps, in any order, and rows of x, y, z, qx, qy, qz, qw. Of two at a time, the last holds."""
    times, rows = np.asarray(stamps), np.asarray(poses, np.float64)
    if not 0 < len(times) <= MOST_POSES or rows.shape != (len(times), 7):
        raise InputError(f"Give 1 to {MOST_POSES:,} stamps, each with x, y, z, qx, qy, qz and qw.")
    if times.dtype.kind != "i" or not 0 <= times.min() <= times.max() <= LATEST_STAMP:
        raise InputError("The poses' stamps must be whole nanoseconds between 1970 and 2200.")
    with np.errstate(over="ignore"):
        valid = (np.abs(rows) < _FARTHEST_M).all(axis=1) & (np.abs(np.linalg.norm(rows[:, 3:], axis=1) - 1) < 0.05)
    if not valid.all():
        raise InputError(
            f"The pose at {times[~valid][0] / SECOND:.3f} s is not a finite position with a quaternion of unit length."
        )
    times, last = np.unique(times[::-1].astype(np.int64), return_index=True)
    return Trajectory(times, rows[::-1][last], np.diff(times, prepend=times[0]) <= _DENSE)


def read_path(file: str | os.PathLike[str], offset: int = 0) -> Trajectory:
    """A pose file in TUM format. The offset is added to its stamps."""
    stamps, poses = zip(*read_poses(Path(file)), strict=True)
    return path_of([stamp + offset for stamp in stamps], poses)


def is_news(memory: SpatialMemory, path: Trajectory) -> bool:
    """Whether a path would change anything. It only reads, and only what lies in the path's time."""
    with memory.snapshot():
        return _asks_for_change(proposals(memory.db, path))


def correct_poses(memory: SpatialMemory, path: Trajectory) -> PoseReport:
    """Move what was seen to where a path of the camera's or the base's poses puts it. One that agrees writes nothing.

    Raises InputError, with nothing changed, if the path is not of the robot's way through this memory.
    """
    with memory.snapshot():
        found = proposals(memory.db, path)
    if not found:
        first, last = path.stamps[[0, -1]] / SECOND
        raise InputError(
            f"The poses run from {first:.3f} to {last:.3f} s, and meet no keyframe's time. "
            "They must be on the camera's clock."
        )
    if not _asks_for_change(found):
        return PoseReport(len(found))
    return memory.rewrite(lambda db: _correct(db, memory.settings, path))


def _asks_for_change(found: dict[str, Proposal]) -> bool:
    return any(proposal.change_m > LEAST_CHANGE_M for proposal in found.values())


def _correct(db: Database, settings: Settings, path: Trajectory) -> PoseReport:
    found = proposals(db, path)
    anchors, poses = reanchored(db, found)
    warp = Warp(anchors, poses)
    if not warp.moved:
        return PoseReport(len(found))
    before = [anchor for anchor in anchors if anchor.id in warp.moved]
    after = [replace(anchor, world_from_camera=warp.moved[anchor.id]) for anchor in before]
    move_along(db, warp)
    keyframes = pictured(db)
    mender = Mender(db, warp, keyframes, settings.range_m)
    mender.mend()
    blocks = remap(db, settings, np.array([reach(db, settings, a) for a in (*before, *after)]), keep_times=True)
    largest_m = float(apart(poses, np.array([anchor.world_from_camera for anchor in anchors])).max())
    return PoseReport(len(found), len(after), round(largest_m, 3), mender.merged, mender.withdrawn, blocks)
