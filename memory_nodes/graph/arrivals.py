"""Did a thing arrive, or was it merely not noticed before? The earlier keyframes tell."""

from itertools import groupby, islice

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, are_within, invert
from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.presence import Verdict, check
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.edges import refitted
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import SECOND, TILES, Anchor, Keyframe

_NEWEST, _VISITS, _PER_VISIT = 4, 4, 2
_APPROACH = 10 * SECOND
_HERE = (0.1, np.radians(5))


def last_vacant(keyframes: Keyframes, seen: Seen, before: int, slack_m: float) -> int | None:
    """When a thing's place was last seen without it, before a time; None if it may always have been there."""
    anchor, sighting = seen
    points, range_m = apply(anchor.world_from_camera, sighting.points), float(np.median(sighting.points[:, 2]))
    ways = {
        keyframe: float(np.linalg.norm(keyframe.anchor.world_from_camera[:3, 3] - anchor.world_from_camera[:3, 3]))
        for keyframe in keyframes.showing(points.mean(axis=0), 2.5 * range_m)
        if keyframe.anchor.stamp < before
    }
    # A keyframe from the way here may be blurred, or too far off to show the thing.
    ways = {k: way for k, way in ways.items() if before - k.anchor.stamp > _APPROACH or _is_from_here(k, anchor)}
    without, empty = list[Keyframe](), 0
    for keyframe in _telling(ways):
        verdict = check_keyframe(keyframes, keyframe, seen, slack_m)
        if verdict is Verdict.THERE or (verdict is Verdict.LIKELY and not empty):
            if empty:
                break
            without = []
        # Something else in its place counts too, once an older picture has shown that the thing did arrive.
        if verdict in (Verdict.GONE, Verdict.ALTERED):
            without.append(keyframe)
        if verdict is Verdict.GONE:
            # One picture is enough from a like viewpoint; from elsewhere, it takes two.
            empty += 2 if ways[keyframe] < 0.2 * range_m else 1
    if empty < 2:
        return None
    return max(_empty_until(keyframe, points, before) for keyframe in without)


def _empty_until(keyframe: Keyframe, points: Array, before: int) -> int:
    """A small thing slips past the comparison while the robot draws near, so a brief one just before says nothing."""
    held, began = held_until(keyframe, points), keyframe.compared[0]
    if keyframe.held_on_last_pass is not None and (held >= before or before - _APPROACH < began <= held):
        held = int(keyframe.held_on_last_pass[_tiles(keyframe, points)].min())
    return held if held < before else keyframe.anchor.stamp


def _is_from_here(keyframe: Keyframe, anchor: Anchor) -> bool:
    return are_within(keyframe.anchor.world_from_camera, anchor.world_from_camera, _HERE)


def _telling(ways: dict[Keyframe, float]) -> list[Keyframe]:
    """Of keyframes that come newest first: the first few, and from each of the last visits those taken nearest."""
    chosen = set(list(ways)[:_NEWEST])
    for _, visit in islice(groupby(ways, key=lambda keyframe: keyframe.anchor.visit), _VISITS):
        chosen.update(sorted(visit, key=ways.__getitem__)[:_PER_VISIT])
    return [keyframe for keyframe in ways if keyframe in chosen]


def check_keyframe(keyframes: Keyframes, keyframe: Keyframe, seen: Seen, slack_m: float) -> Verdict:
    """What a keyframe says about the thing of a sighting."""
    frame = keyframes.frame(keyframe)
    (anchor, sighting), placed = seen, Placed(frame.world_from_camera, slack_m, 0)
    verdict = check(sighting.imprint, anchor.world_from_camera, frame, placed)
    if verdict is Verdict.GONE and (own := keyframes.by_id.get(anchor.id)):
        pose = refitted(keyframes.view(own), anchor.world_from_camera, keyframes.reference(keyframe))
        return verdict if pose is None else check(sighting.imprint, pose, frame, placed)
    return verdict


def held_until(keyframe: Keyframe, points: Array) -> int:
    """Until when the keyframe's picture of these points was seen to hold."""
    return int(keyframe.held[_tiles(keyframe, points)].min())


def _tiles(keyframe: Keyframe, points: Array) -> tuple[Array, Array]:
    lens = keyframe.anchor.intrinsics
    u, v = lens.project(apply(invert(keyframe.anchor.world_from_camera), points))
    rows, columns = np.clip([v * TILES // lens.height, u * TILES // lens.width], 0, TILES - 1).astype(int)
    return rows, columns
