"""Did a thing arrive, or was it merely not noticed before? The earlier keyframes tell."""

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.presence import Verdict, check
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import TILES, Anchor, Keyframe, Sighting

_MOST_KEYFRAMES = 6


def last_vacant(keyframes: Keyframes, anchor: Anchor, sighting: Sighting, slack_m: float) -> int | None:
    """The last time that the thing's place was seen without it, or None if it may always have been there."""
    points = apply(anchor.world_from_camera, sighting.points)
    range_m = float(np.median(sighting.points[:, 2]))
    earlier = [k for k in keyframes.showing(points.mean(axis=0), 2.5 * range_m) if k.anchor.stamp < anchor.stamp]
    latest, empty = None, 0
    for keyframe in earlier[:_MOST_KEYFRAMES]:
        verdict = check_keyframe(keyframes, keyframe, (anchor, sighting), slack_m)
        if verdict is Verdict.THERE and empty:
            return None
        # Something else in its place counts too, once an older picture has shown that the thing did arrive.
        if verdict in (Verdict.GONE, Verdict.ALTERED):
            latest = latest or keyframe
        if verdict is Verdict.GONE:
            # One picture is enough from a like viewpoint; from elsewhere, it takes two.
            way_m = np.linalg.norm(keyframe.anchor.world_from_camera[:3, 3] - anchor.world_from_camera[:3, 3])
            empty += 2 if way_m < 0.2 * range_m else 1
        if latest and empty >= 2:
            # If the tiles still count as unchanged, the arrival slipped past the comparison.
            held = held_until(latest, points)
            return held if held < anchor.stamp else latest.anchor.stamp
    return None


def check_keyframe(keyframes: Keyframes, keyframe: Keyframe, seen: Seen, slack_m: float) -> Verdict:
    """What a keyframe says about the thing of a sighting."""
    frame = keyframes.frame(keyframe)
    return check(seen[1].imprint, seen[0].world_from_camera, frame, Placed(frame.world_from_camera, slack_m, 0))


def held_until(keyframe: Keyframe, points: Array) -> int:
    """Until when the keyframe's picture of these points was seen to hold."""
    lens = keyframe.anchor.intrinsics
    u, v = lens.project(apply(invert(keyframe.anchor.world_from_camera), points))
    rows, columns = np.clip([v * TILES // lens.height, u * TILES // lens.width], 0, TILES - 1).astype(int)
    return int(keyframe.held[rows, columns].min())
