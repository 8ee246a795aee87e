"""Telling whole things from their pieces, and from the floor, since a detector boxes them all."""

import numpy as np

from memory_nodes.geometry.shapes import area, shared_area
from memory_nodes.perception.naming import kinship
from memory_nodes.perception.outlines import Outline
from memory_nodes.records import Frame, Sighting

_WIDEST_M = 1.2


def wholes(found: list[tuple[Sighting, Outline]]) -> list[Sighting]:
    """Of boxes within each other that have one name, the surest alone; and no cap or handle of another thing."""
    kept: list[tuple[Sighting, Outline]] = []
    for sighting, shape in sorted(found, key=lambda pair: -_odds(pair[0]) * area(pair[0].box) ** 0.25):
        # A leg does not give way to its shoe, or nothing would say that the shoe is worn.
        rivals = (other for other, _ in kept if sighting.role != "animate" or other.role == "animate")
        if not any(is_nested(sighting, other) and kinship(sighting.votes, other.votes) > 0.6 for other in rivals):
            kept.append((sighting, shape))
    return [sighting for sighting, shape in kept if not any(_is_part(sighting, shape, *whole) for whole in kept)]


def is_floor(sighting: Sighting, frame: Frame) -> bool:
    """Whether a table or desk is mostly the lowest surface in view, and wider each way than such furniture is."""
    if sighting.role != "furniture":
        return False
    depth = np.nan_to_num(frame.depth[::16, ::16], posinf=0)
    v, u = np.nonzero(depth > 0)
    heights = frame.intrinsics.lift(16 * u, 16 * v, depth[v, u]) @ frame.world_from_camera[2, :3]
    points = sighting.points @ frame.world_from_camera[:3, :3].T
    low = points[points[:, 2] < np.percentile(heights, 5) + 0.12, :2] if len(heights) else points[:0]
    return len(low) > max(0.6 * len(points), 2) and bool(12 * np.linalg.eigvalsh(np.cov(low.T))[0] > _WIDEST_M**2)


def is_nested(a: Sighting, b: Sighting) -> bool:
    """Whether one of two sightings in a frame lies within the other, in the picture and in depth."""
    small, large = sorted((a, b), key=lambda sighting: area(sighting.box))
    depth, depths = np.median(small.points[:, 2]), large.points[:, 2]
    return bool(shared_area(a.box, b.box) > 0.7 * area(small.box) and depths.min() - 0.02 < depth < depths.max() + 0.02)


def _is_part(a: Sighting, shape: Outline, whole: Sighting, whole_shape: Outline) -> bool:
    """Whether a box lies on a larger portable thing, and is too doubtful to be a second thing resting there."""
    smaller = area(a.box) < 0.8 * area(whole.box)
    if whole.role != "thing" or not smaller or _odds(a) * max(a.votes.values()) > 0.45 * _odds(whole):
        return False
    touching = np.linalg.norm(a.points[::4, None] - whole.points, axis=2).min() < 0.03
    return bool(shape.share_in(whole_shape) > 0.55 or (touching and shared_area(a.box, whole.box) > 0.8 * area(a.box)))


def _odds(sighting: Sighting) -> float:
    return sighting.strength / (1 - sighting.strength)
