"""Open or closed, on or off: read from a sighting's shape and brightness, for the kinds of thing that show it."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.graph.hulls import Seen
from memory_nodes.records import AROUND, Remark, Stay

_SHOWN = ("open", "on")
"""A piece of a thing, or its back, can look closed or off. It cannot look open or on."""
_LAMPS = ("desk lamp", "floor lamp", "ceiling light", "wall light")


def state_of(stay: Stay) -> Remark | None:
    """The last reading of a stay's state."""
    return next((remark for remark in reversed(stay.remarks) if remark.kind in ("state", "switched")), None)


def new_states(stay: Stay, seen: Seen, alike: list[Seen], looks_same: bool) -> list[Remark]:
    """What a sighting adds to what is known of a stay's state. `alike` are its sightings from about that viewpoint.

    Only such a viewpoint can show that the state has changed.
    """
    label, last, earlier = stay.summary.label, state_of(stay), list[Remark]()
    if seen[1].votes.get(label, 0) < 0.4 or (last and last.stamp >= seen[0].stamp):
        return []
    if label in _LAMPS:
        state = _lamp(seen, alike)
        if state and last is None and (was := _lamp(alike[-1], [*alike, seen])):
            earlier = [last := _remark("state", was, alike[-1])]
    else:
        state = _READERS[label](seen) if label in _READERS else None
    if state is None:
        return []
    if last and last.text != state and alike and not (looks_same and state in ("open", "closed")):
        return [*earlier, _remark("switched", state, seen)]
    return [_remark("state", state, seen)] if last is None or last.text == state or state in _SHOWN else []


def _remark(kind: Literal["state", "switched"], state: str, seen: Seen) -> Remark:
    return Remark(kind, state, seen[0].stamp, seen[0].camera, seen[0].id)


def _laptop(seen: Seen) -> str | None:
    height_m = np.ptp(np.percentile(apply(seen[0].world_from_camera, seen[1].points)[:, 2], [3, 97]))
    return (
        "open" if height_m > 0.11 else "closed" if height_m < 0.045 and seen[0].intrinsics.frames(seen[1].box) else None
    )


def _door(seen: Seen) -> str | None:
    """A closed door is level with the wall on both of its sides. Beside an open one, the view goes on."""
    pose, imprint = seen[0].world_from_camera, seen[1].imprint
    leaf, around = (apply(pose, points)[:, :2] for points in (seen[1].points, imprint.points[imprint.kinds == AROUND]))
    middle = leaf.mean(axis=0)
    normal, along = np.linalg.eigh(np.cov(leaf.T))[1].T
    normal = normal * np.sign((middle - pose[:2, 3]) @ normal)
    low, high = np.percentile((leaf - middle) @ along, [2, 98])
    if np.percentile(np.abs((leaf - middle) @ normal), 80) > 0.06 or high - low < 0.5:
        return None
    # Sides are told by bearing, since what lies behind the door is seen past its edge.
    bearings, own = (_bearings(points - pose[:2, 3], middle - pose[:2, 3]) for points in (around, leaf))
    sides = [((around - middle) @ normal)[side] for side in (bearings < own.min(), bearings > own.max())]
    behind = [float(np.median(side)) for side in sides if len(side) >= 4]
    if behind and max(behind) > 0.4:
        return "open"
    return "closed" if len(behind) == 2 and np.abs(behind).max() < 0.12 else None


def _bearings(rays: Array, ahead: Array) -> Array:
    return np.arctan2(rays @ (-ahead[1], ahead[0]), rays @ ahead)


def _screen(seen: Seen) -> str | None:
    own, around = _colours(seen)
    bright, vivid = own.max(axis=1), np.median(np.ptp(own, axis=1))
    if np.median(bright) > 90 and (bright.std() > 35 or vivid > 70):
        return "on"
    return "off" if np.percentile(bright, 90) < 65 and around > 60 else None


def _lamp(seen: Seen, alike: list[Seen]) -> str | None:
    """A white shade in daylight looks lit, so a lamp tells its state only once it has been seen both ways."""
    samples = [_colours(each) for each in (seen, *alike)]
    tops = np.array([np.percentile(own.max(axis=1), 75) for own, _ in samples])
    glows = np.log((tops + 10) / [around + 10 for _, around in samples])
    if np.ptp(glows) < np.log(1.7) or tops[glows.argmax()] < 245 or tops[glows.argmin()] > 170:
        return None
    return "on" if tops[0] >= 245 and glows[0] > glows.max() - 0.3 else "off" if tops[0] <= 170 else None


def _colours(seen: Seen) -> tuple[Array, float]:
    """The thing's own, and the brightness of what is round it."""
    imprint = seen[1].imprint
    around = imprint.colours[imprint.kinds == AROUND].max(axis=1)
    return imprint.colours[imprint.kinds != AROUND], float(np.median(around)) if len(around) else 128


_READERS: dict[str, Callable[[Seen], str | None]] = {
    "laptop": _laptop,
    "door": _door,
    **dict.fromkeys(("television", "computer monitor"), _screen),
}
