"""Whether memories can be merged."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from memory_nodes.errors import InputError, LostError
from memory_nodes.geometry.transforms import are_within
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.trust import is_elsewhere
from memory_nodes.records import END_OF_TIME, Keyframe
from memory_nodes.store import keyframes
from memory_nodes.store.database import Database

_SAMPLE = 16
_ALIKE = (0.05, np.radians(2))
_MUST_AGREE = {
    "encoder": "{} holds vectors of {}, and {} of {}. Build both with one encoder.",
    "voxel_m": "{} has voxels of {} m, and {} of {} m. Build both with one --voxel-m.",
    "world_frame": "{} is in the frame {!r}, and {} in {!r}. Localise all robots against one map.",
}


def require_fit(sources: Sequence[Database]) -> None:
    """Raise an error that names the two files and the cause, unless all are of one kind and in one world."""
    for a, b in combinations(sources, 2):
        for name, text in _MUST_AGREE.items():
            if None not in (values := (a.fact(name), b.fact(name))) and values[0] != values[1]:
                raise InputError(f"Cannot merge: {text.format(a.path, values[0], b.path, values[1])}")
        _require_one_world(a, b)
    homes: dict[Keyframe, Database] = {}

    def index(chosen: list[Keyframe]) -> Keyframes:
        return Keyframes(lambda keyframe: keyframes.read_picture(homes[keyframe], keyframe.anchor.id), chosen)

    for source in sources:
        earlier, own = index(list(homes)), pictured(source)
        names = " or ".join(str(each.path) for each in dict.fromkeys(homes.values()))
        homes |= dict.fromkeys(own, source)
        if _contradicts(later := index(own), earlier) or _contradicts(earlier, later):
            raise LostError(
                f"Cannot merge: the walls and furniture in {source.path} contradict those in {names}, so their world "
                "frames differ. Localise all robots against one map, or realign one memory."
            )


def pictured(db: Database) -> list[Keyframe]:
    """The keyframes that still have their pictures, oldest first."""
    return [keyframe for keyframe in keyframes.read(db) if keyframes.has_picture(db, keyframe.anchor.id)]


def _require_one_world(a: Database, b: Database) -> None:
    turns = [np.array(turn) for source in (a, b) if (turn := source.fact("world_from_source"))]
    if len(turns) == 2 and not are_within(turns[0], turns[1], _ALIKE):
        raise InputError(f"Cannot merge: {a.path} and {b.path} differ in their origin, or in which way is up.")
    poses = {anchor.id: anchor.world_from_camera for anchor in keyframes.between(a, 0, END_OF_TIME)}
    for anchor in keyframes.between(b, 0, END_OF_TIME):
        if anchor.id in poses and not are_within(poses[anchor.id], anchor.world_from_camera, _ALIKE):
            raise InputError(
                f"Cannot merge: {a.path} and {b.path} put the same picture in different places, as when the poses of "
                "only one were corrected. Correct the other too, or merge the robots' latest files into a new one."
            )


def _contradicts(ours: Keyframes, theirs: Keyframes) -> bool:
    """By a sample of the views that only one has, from where the other has been or from anywhere."""
    own = [keyframe for keyframe in ours.all if keyframe.anchor.id not in theirs.by_id] if theirs.all else []
    near = [k for k in own if len(theirs.showing((k.anchor.world_from_camera @ (0, 0, 1.5, 1))[:3], 4))] or own
    return bool(own) and is_elsewhere([ours.frame(k) for k in near[:: len(near) // _SAMPLE + 1]], theirs)
