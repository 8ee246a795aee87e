"""The space that a thing's sightings agree on.

A box from one viewpoint takes in some of what lies before and behind the thing. From another viewpoint those
points fall outside the thing's box, so voting among the sightings carves them away.
"""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.records import Anchor, Sighting

Seen = tuple[Anchor, Sighting]


def agreement(points: Array, sightings: Sequence[Seen], slack_m: float) -> Array:
    """Per world point, the share of the sightings that put it inside the thing; NaN if none had it in view."""
    inside, in_view = np.zeros(len(points)), np.zeros(len(points))
    for anchor, sighting in sightings:
        local, lens = apply(invert(anchor.world_from_camera), points), anchor.intrinsics
        (u, v), z, (left, top, right, bottom) = lens.project(local), local[:, 2], sighting.box
        near, far = sighting.points[:, 2].min(), sighting.points[:, 2].max()
        margin, deep = slack_m * lens.fx / near, 0.6 * max(right - left, bottom - top) * near / lens.fx
        within = (u > left - margin) & (u < right + margin) & (v > top - margin) & (v < bottom + margin)
        # What lies behind the thing may be more of it, so the sighting has no say there.
        behind = within & (z > max(far, near + deep) + 2 * slack_m)
        within &= z > near - 2 * slack_m - 0.15 * deep
        seen = (lens.sees(local) & ~behind) * sighting.strength**2
        inside += seen * within
        in_view += seen
    return np.divide(inside, in_view, out=np.full(len(points), np.nan), where=in_view > 0)


def containment(points: Array, sightings: Sequence[Seen], slack_m: float) -> float:
    """The share of the points that lie in a thing, among those that its sightings had in view."""
    shares = agreement(points, sightings, slack_m)
    return float((shares >= 0.5).sum() / max(np.isfinite(shares).sum(), 0.25 * len(points)))
