"""Did a thing arrive, or was it merely not noticed before? The earlier keyframes tell."""

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.presence import Verdict, check
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import TILES, Anchor, Frame, Keyframe, Sighting

_MOST_KEYFRAMES = 6


def last_vacant(keyframes: Keyframes, anchor: Anchor, sighting: Sighting, slack_m: float) -> int | None:
    """The last time that the thing's place was seen without it, or None if it may always have been there."""
    points = apply(anchor.world_from_camera, sighting.points)
    within_m = 2.5 * float(np.median(sighting.points[:, 2]))
    earlier = [k for k in keyframes.showing(points.mean(axis=0), within_m) if k.anchor.stamp < anchor.stamp]
    latest = None
    for keyframe in earlier[:_MOST_KEYFRAMES]:
        frame = as_frame(keyframes, keyframe)
        verdict = check(sighting.imprint, anchor.world_from_camera, frame, Placed(frame.world_from_camera, slack_m, 0))
        # Something else in its place counts too, once an older picture has shown that the thing did arrive.
        if verdict in (Verdict.GONE, Verdict.ALTERED):
            latest = latest or keyframe
        if latest and verdict is Verdict.GONE:
            return _held(latest, points, anchor.stamp)
    return None


def _held(keyframe: Keyframe, points: Array, now: int) -> int:
    """Until when the keyframe's picture of these points was seen to hold."""
    lens = keyframe.anchor.intrinsics
    u, v = lens.project(apply(invert(keyframe.anchor.world_from_camera), points))
    rows, columns = np.clip([v * TILES // lens.height, u * TILES // lens.width], 0, TILES - 1).astype(int)
    held = int(keyframe.held[rows, columns].min())
    # If the tiles still count as unchanged, the arrival slipped past the comparison.
    return held if held < now else keyframe.anchor.stamp


def as_frame(keyframes: Keyframes, keyframe: Keyframe) -> Frame:
    """A keyframe with its depth at the picture's size again."""
    view, anchor = keyframes.view(keyframe), keyframe.anchor
    depth = cv2.resize(view.depth, view.picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Frame(anchor.stamp, view.picture, depth, anchor.intrinsics, anchor.world_from_camera, anchor.camera)
