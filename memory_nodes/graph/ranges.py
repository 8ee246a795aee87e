"""Small things seen from afar. A few pixels and a degree of pose error say little, so a closer view overrules them."""

import numpy as np

from memory_nodes.geometry.transforms import apply
from memory_nodes.graph.hulls import Seen
from memory_nodes.mapping.keyframes import Keyframes

_FAR_M, _SMALL_ANGLE = 2.8, 0.15
MUCH_CLOSER = 0.5


def range_of(seen: Seen) -> float:
    """Metres along the optical axis."""
    return float(seen[1].points[:, 2].mean())


def is_distant(seen: Seen) -> bool:
    """Whether the thing is far off, and small in the picture."""
    left, top, right, bottom = seen[1].box
    return max(right - left, bottom - top) < _SMALL_ANGLE * seen[0].intrinsics.fx and range_of(seen) > _FAR_M


def not_outranged(sightings: list[Seen]) -> list[Seen]:
    """Without the distant ones, if another is much closer."""
    distant = [seen for seen in sightings if is_distant(seen)]
    closest = min(map(range_of, sightings)) if distant else 0
    return [seen for seen in sightings if seen not in distant or MUCH_CLOSER * range_of(seen) < closest]


def can_wait(seen: Seen, keyframes: Keyframes) -> bool:
    """Whether a sighting is distant, and of a place that the robot passes much closer to."""
    if not is_distant(seen):
        return False
    place = apply(seen[0].world_from_camera, np.median(seen[1].points, axis=0))
    return any(
        keyframes.exposes(keyframe, place) for keyframe in keyframes.showing(place, MUCH_CLOSER * range_of(seen))[:3]
    )
