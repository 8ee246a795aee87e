"""Which sightings count. From afar, a few pixels and a degree of pose error say little, so a closer view overrules."""

import math
from typing import TYPE_CHECKING

import numpy as np

from memory_nodes.geometry.shapes import area
from memory_nodes.geometry.transforms import apply
from memory_nodes.graph.hulls import Seen

if TYPE_CHECKING:  # Reading a memory must not wait for Numba.
    from memory_nodes.mapping.keyframes import Keyframes

_FAR_M, _SMALL_ANGLE = 2.8, 0.15
MUCH_CLOSER = 0.5
_PIECE = 0.55


def range_of(seen: Seen) -> float:
    """Metres along the optical axis."""
    return float(seen[1].points[:, 2].mean())


def is_distant(seen: Seen) -> bool:
    """Whether the thing is far off, and small in the picture."""
    left, top, right, bottom = seen[1].box
    return max(right - left, bottom - top) < _SMALL_ANGLE * seen[0].intrinsics.fx and range_of(seen) > _FAR_M


def telling(sightings: list[Seen]) -> list[Seen]:
    """Without the distant ones, if another is much closer; nor those of a piece, if the strongest shows more."""
    if len(sightings) == 1:
        return sightings
    closest = min(map(range_of, sightings))
    near = [seen for seen in sightings if not is_distant(seen) or MUCH_CLOSER * range_of(seen) < closest]
    whole_m = _span(max(near, key=lambda seen: seen[1].strength))
    return [seen for seen in near if _span(seen) > _PIECE * whole_m or not seen[0].intrinsics.frames(seen[1].box)]


def _span(seen: Seen) -> float:
    return math.sqrt(area(seen[1].box)) * range_of(seen) / seen[0].intrinsics.fx


def can_wait(seen: Seen, keyframes: "Keyframes") -> bool:
    """Whether a sighting is distant, and of a place that the robot passes much closer to."""
    if not is_distant(seen):
        return False
    place = apply(seen[0].world_from_camera, np.median(seen[1].points, axis=0))
    return any(
        keyframes.exposes(keyframe, place) for keyframe in keyframes.showing(place, MUCH_CLOSER * range_of(seen))[:3]
    )
