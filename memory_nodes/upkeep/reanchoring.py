"""Choosing each anchor's new pose, oldest first, so that it fits the keyframes before it as a new frame would."""

from dataclasses import replace

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.trajectories import apart
from memory_nodes.geometry.transforms import invert
from memory_nodes.mapping.edges import matching_edges, refitted
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.trust import is_elsewhere
from memory_nodes.records import END_OF_TIME, SECOND, Anchor, Keyframe
from memory_nodes.store import keyframes, trails
from memory_nodes.store.database import Database
from memory_nodes.upkeep.drift import Proposal

NEGLIGIBLE_M = 0.01
_NEIGHBOUR_M = 3.0
_SETTLED_AGE = 5 * SECOND
_SAMPLE = 24


def reanchored(db: Database, proposals: dict[str, Proposal]) -> tuple[list[Anchor], Array]:
    """Every anchor as it is stored, and its new pose. What the path gave for each is recorded.

    An anchor that the path does not cover was aligned to those before it, and goes along with the nearest.
    """
    anchors = [placing.anchor for placing in trails.placings(db, 0, END_OF_TIME)]
    old = np.array([anchor.world_from_camera for anchor in anchors])
    start = min(p.anchor.stamp for p in proposals.values() if apart(p.poses[0], p.told) > NEGLIGIBLE_M)
    stored = pictured(db)
    index = Keyframes(stored.read, [keyframe for keyframe in stored.all if keyframe.anchor.stamp < start])
    _require_same_world(index, proposals, stored.by_id)
    new, began = old.copy(), dict[int, int]()
    for n, anchor in enumerate(anchors):
        began.setdefault(anchor.visit, anchor.stamp)
        if anchor.stamp < start:
            continue
        proposal, keyframe = proposals.get(anchor.id), stored.by_id.get(anchor.id)
        carried = _carried(old[:n], new[:n], old[n])
        if proposal and max(apart(proposal.poses[0], proposal.told), apart(old[n], proposal.told)) > NEGLIGIBLE_M:
            poses = np.array([*proposal.poses, carried])
        else:
            poses = carried[None] if proposal is None and apart(carried, old[n]) > NEGLIGIBLE_M else old[:0]
        if len(poses):
            pose = _fitted(index, keyframe, poses, began[anchor.visit]) if keyframe else poses[0]
            new[n] = pose if apart(pose, old[n]) > NEGLIGIBLE_M else old[n]
            if proposal:
                trails.tell(db, anchor.id, proposal.poses[apart(proposal.poses, pose).argmin()])
        if keyframe:
            index.add(replace(keyframe, anchor=replace(anchor, world_from_camera=new[n])))
    return anchors, new


def pictured(db: Database) -> Keyframes:
    """The keyframes that have their pictures."""
    chosen = [keyframe for keyframe in keyframes.read(db) if keyframes.has_picture(db, keyframe.anchor.id)]
    return Keyframes(lambda keyframe: keyframes.read_picture(db, keyframe.anchor.id), chosen)


def _carried(old: Array, new: Array, pose: Array) -> Array:
    ways = apart(old, pose)
    if not len(ways) or ways.min() > _NEIGHBOUR_M:
        return pose
    return new[ways.argmin()] @ invert(old[ways.argmin()]) @ pose


def _fitted(index: Keyframes, keyframe: Keyframe, poses: Array, began: int) -> Array:
    """The first pose, unless the picture plainly fits the earlier ones better at another."""
    view, stamp, pose = index.view(keyframe), keyframe.anchor.stamp, poses[0]
    if (apart(poses, pose) > NEGLIGIBLE_M).any():
        references = [index.reference(guide) for guide in index.guides(view, pose, stamp)]
        matches = np.array([matching_edges(view, each, references) for each in poses])
        pose = poses[matches.argmax()] if matches.max() > 1.3 * matches[0] + 8 else pose
    for guide in index.guides(view, pose, stamp - _SETTLED_AGE, began)[:1]:
        if (better := refitted(view, pose, index.reference(guide))) is not None:
            return better
    return pose


def _require_same_world(earlier: Keyframes, proposals: dict[str, Proposal], by_id: dict[str, Keyframe]) -> None:
    """A path that begins in another origin would tear its visit from those that it does not cover."""
    others = Keyframes(earlier.read, [k for k in earlier.all if k.anchor.id not in proposals])
    moving = [p for key, p in proposals.items() if key in by_id and p.change_m > NEGLIGIBLE_M]
    sample = moving[:: len(moving) // _SAMPLE + 1] if others.all else []
    frames = [replace(others.frame(by_id[p.anchor.id]), world_from_camera=p.poses[0]) for p in sample]
    if frames and is_elsewhere(frames, others):
        raise InputError(
            "With these poses, the walls and furniture contradict what the memory saw before, so nothing was changed. "
            "Give the poses of the earlier visits too; or, for a map with a new origin, use `spatial-memory realign`."
        )
