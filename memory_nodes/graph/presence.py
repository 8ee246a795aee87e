"""Is a known thing still there? Told from depth and colour, with no neural network.

Only a channel that showed the thing may call it gone: depth for what stood out from its support, colour for what
contrasted with it. Darkness, glare, blur, glass and missing depth abstain.
"""

from enum import Enum

import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.mapping.alignment import Placed
from memory_nodes.perception.outlines import depth_noise
from memory_nodes.records import AROUND, SOLID, UNRANGED, Frame, Imprint

_ALIKE = 0.6
_LEAST_CONTRAST = 30
_SHUTTER_S = 0.03
"""The time over which a turning camera smears its picture, and by which its depth may lag."""


class Verdict(Enum):
    """What one frame says about one thing."""

    THERE = "still there"
    GONE = "seen gone"
    HIDDEN = "hidden"
    ALTERED = "something is there, but it does not look the same"
    UNSURE = "cannot tell"


def check(imprint: Imprint, world_from_imprint: Array, frame: Frame, placed: Placed) -> Verdict:
    """Compare a frame with the samples that a sighting left."""
    lens, camera_from_imprint = frame.intrinsics, invert(placed.world_from_camera) @ world_from_imprint
    points = apply(camera_from_imprint, imprint.points)
    in_view, everything = lens.sees(points), imprint.kinds != AROUND
    share = in_view[everything].mean()
    if share < 0.3:
        return Verdict.UNSURE
    points, colours, kinds = points[in_view], imprint.colours[in_view].astype(np.float32), imprint.kinds[in_view]
    thing, (u, v), z = kinds != AROUND, np.rint(lens.project(points)).astype(np.int64), points[:, 2]
    distance, smear = float(np.median(z[thing])), placed.turn_rate * _SHUTTER_S
    slack_px = int(min(lens.fx * (placed.slack_m / distance + 0.008 + smear), 60))

    then, now = imprint.points[everything].mean(axis=0), points[thing].mean(axis=0)
    range_ratio = float(np.linalg.norm(now) / np.linalg.norm(then))
    cosine = (camera_from_imprint[:3, :3] @ then) @ now / (np.linalg.norm(then) * np.linalg.norm(now))
    similar_view = cosine > np.cos(np.radians(25)) and 0.5 < range_ratio < 1.4 and smear * lens.fx < 6

    # The surroundings give this frame's own error in depth, so that height is measured from the support.
    measured, nearest = _depths(frame.depth, u, v, slack_px)
    gaps = (measured - z)[~thing & (measured > 0)]
    gaps = gaps[np.abs(gaps) < placed.slack_m + 0.03 * distance]
    supported = len(gaps) > max(8, 0.4 * (~thing).sum())
    z = z + (np.median(gaps) if supported else 0)
    tolerance = 1.5 * depth_noise(z) + smear * z + (0 if supported else placed.slack_m)
    ranged = thing & (measured > 0)
    hidden = ranged & (measured < z - tolerance - 0.01 - (kinds == UNRANGED) * 0.05)
    through = ranged & (kinds == SOLID) & (nearest > z + tolerance)
    touching = ranged & (np.abs(measured - z) < tolerance + placed.slack_m / 2)
    solid = thing & (kinds == SOLID)

    seen = frame.colour[np.minimum(v, lens.height - 1), np.minimum(u, lens.width - 1)].astype(np.float32)
    likeness = _likeness(frame.colour, u, v, colours, slack_px) if cosine > 0.5 else 0.0
    telling, bare = _bare(colours, seen, thing, ~thing & (np.abs(measured - z) < tolerance))
    telling &= similar_view and supported
    bare &= telling & ~hidden & (measured > 0)

    if likeness > _ALIKE and hidden.sum() < 0.5 * thing.sum() and bare.sum() <= 0.5 * telling.sum():
        return Verdict.THERE
    if share > 0.6 and likeness <= _ALIKE:
        by_depth = _emptied(through, solid, hidden) and cosine > -0.2 and range_ratio < 2.5
        standing = (solid & (np.abs(measured - z) < tolerance / 2)).sum() > max(0.5 * solid.sum(), 0.3 * thing.sum())
        if by_depth or (_emptied(bare | (through & telling), telling, hidden) and not standing):
            return Verdict.GONE
    if hidden.sum() > 0.5 * thing.sum():
        return Verdict.HIDDEN
    if telling.sum() > 0.3 * thing.sum() and likeness <= _ALIKE:
        return Verdict.ALTERED
    if solid.sum() > 0.5 * thing.sum() and (touching & solid).sum() > 0.7 * solid.sum() and _is_tall(imprint):
        return Verdict.THERE
    return Verdict.UNSURE


def _emptied(empty: Array, able: Array, hidden: Array) -> bool:
    """Whether enough of the samples that could show an empty place are in sight, and most of those do."""
    in_sight = (able & ~hidden).sum()
    return bool(empty.sum() >= max(10, 0.35 * able.sum(), 0.7 * in_sight))


def _is_tall(imprint: Imprint) -> bool:
    """Whether the thing is large enough that depth alone tells it from its support."""
    return bool(np.ptp(imprint.points[imprint.kinds == SOLID], axis=0).min() > 0.1)


def _bare(then: Array, now: Array, thing: Array, around: Array) -> tuple[Array, Array]:
    """The samples whose colour told the thing from its support, and those that now look like the support."""
    nothing = np.zeros(len(thing), bool)
    if around.sum() < 10:
        return nothing, nothing.copy()
    support_then, support_now = np.median(then[around], axis=0), np.median(now[around], axis=0)
    gain = (support_now.sum() + 10) / (support_then.sum() + 10)
    if not 0.5 < gain < 2 or support_now.min() > 245 or support_now.max() < 25:
        return nothing, nothing.copy()
    stood_out = np.linalg.norm(then - support_then, axis=1)
    telling = thing & (stood_out > max(_LEAST_CONTRAST, 2 * np.percentile(stood_out[around], 75)))
    # Glare washes out contrast by clipping, so what could show at this brightness is all that is asked for.
    expected = np.linalg.norm(np.minimum(then * gain, 255) - np.minimum(support_then * gain, 255), axis=1)
    telling &= (expected > _LEAST_CONTRAST / 2) & (now.min(axis=1) < 250)
    if telling.sum() < 0.2 * thing.sum():
        return nothing, nothing.copy()
    return telling, np.linalg.norm(now - support_now, axis=1) < 0.35 * expected


@njit(cache=True, nogil=True)
def _depths(depth: Array, u: Array, v: Array, reach: int) -> tuple[Array, Array]:
    """The depth at each pixel, and the nearest within reach of it. That is 0 where much of the window has none."""
    height, width = depth.shape
    measured, nearest = np.zeros(len(u), np.float32), np.zeros(len(u), np.float32)
    for i in range(len(u)):
        measured[i] = depth[min(v[i], height - 1), min(u[i], width - 1)]
        least, holes = np.float32(np.inf), 0
        for dv in range(-2, 3):
            for du in range(-2, 3):
                row, column = v[i] + dv * reach // 2, u[i] + du * reach // 2
                d = depth[min(max(row, 0), height - 1), min(max(column, 0), width - 1)]
                if d > 0:
                    least = min(least, d)
                else:
                    holes += 1
        nearest[i] = least if holes < 8 else 0
    return measured, nearest


@njit(cache=True, nogil=True, fastmath=True)
def _likeness(picture: Array, u: Array, v: Array, colours: Array, reach: int) -> float:
    """The best normalised correlation of the samples' colours with the picture, over shifts up to `reach`."""
    height, width = picture.shape[:2]
    template = colours - colours.sum(axis=0) / len(u)
    energy, best, step = (template * template).sum(), -1.0, 2 + reach // 24
    for ring in range(0, reach + 1, step):
        for dv in range(-ring, ring + 1, step):
            for du in range(-ring, ring + 1, step if abs(dv) == ring else 2 * ring):
                product = squares = red = green = blue = 0.0
                for i in range(len(u)):
                    row, column = min(max(v[i] + dv, 0), height - 1), min(max(u[i] + du, 0), width - 1)
                    r, g, b = (
                        float(picture[row, column, 0]),
                        float(picture[row, column, 1]),
                        float(picture[row, column, 2]),
                    )
                    product += r * template[i, 0] + g * template[i, 1] + b * template[i, 2]
                    squares, red, green, blue = squares + r * r + g * g + b * b, red + r, green + g, blue + b
                spread = squares - (red * red + green * green + blue * blue) / len(u)
                # The added noise floor keeps a blank picture from matching by chance.
                best = max(best, product / np.sqrt((energy + 1) * (spread + 25 * len(u))))
        if best > 0.8:
            break
    return best
