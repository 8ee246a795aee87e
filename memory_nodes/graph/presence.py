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
from memory_nodes.perception.outlines import SMALL_M
from memory_nodes.perception.surroundings import contrast_with, depth_noise
from memory_nodes.records import AROUND, SOLID, UNRANGED, Frame, Imprint

_ALIKE, _IDENTICAL = 0.6, 0.85
"""The correlation that shows a thing to be there: from another viewpoint, and from the same one."""
_LEAST_CONTRAST = 20
_SHADE = 0.8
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
    steady = smear * lens.fx < 6
    similar_view = steady and cosine > np.cos(np.radians(25)) and 0.5 < range_ratio < 1.4
    same_view = smear * lens.fx < 2 and cosine > np.cos(np.radians(4)) and 0.9 < range_ratio < 1.1

    # The surroundings give this frame's own error in depth, so that height is measured from the support.
    u, v = np.minimum(u, lens.width - 1), np.minimum(v, lens.height - 1)
    measured = np.nan_to_num(frame.depth[v, u], posinf=1e3, neginf=0)
    gaps = (measured - z)[~thing & (measured > 0)]
    gaps = gaps[np.abs(gaps) < placed.slack_m + 0.03 * distance]
    supported = len(gaps) > max(8, 0.3 * (~thing).sum())
    z = z + (np.median(gaps) if supported else 0)
    tolerance = 1.5 * depth_noise(z) + smear * z + (0 if supported else placed.slack_m)
    ranged, solid = thing & (measured > 0), kinds == SOLID
    hidden = ranged & (measured < z - tolerance - 0.01 - (kinds == UNRANGED) * 0.05)
    level = ranged & (np.abs(measured - z) < tolerance)
    clear = _clearances(frame.depth, lens.vector, u, v, z, slack_px) > placed.slack_m + smear * z + depth_noise(z) / 2
    through = ranged & solid & (measured > z + tolerance) & clear

    likeness, du, dv = _likeness(frame.colour, u, v, colours, slack_px) if cosine > 0.5 else (0.0, 0, 0)
    alike = likeness > (_IDENTICAL if same_view else _ALIKE)
    if alike and same_view:
        matched = frame.colour[np.clip(v + dv, 0, lens.height - 1), np.clip(u + du, 0, lens.width - 1)]
        alike = _same_hue(colours, matched, thing)
    support = ~thing & (np.abs(measured - z) < tolerance)
    telling, bare = _bare(colours, frame.colour[v, u].astype(np.float32), thing, support)
    telling &= similar_view and supported
    bare &= telling & ~hidden & (ranged | (kinds == UNRANGED))

    if alike and hidden.sum() < 0.5 * thing.sum():
        return Verdict.THERE
    if share > 0.6 and not alike:
        # From the very same viewpoint, a good part of the place seen empty is enough: something else may cover the rest.
        most = 0.5 if same_view else 0.7
        by_depth = _emptied(through, solid, hidden, most) and cosine > -0.2 and range_ratio < 2.5
        standing = (solid & level).sum() > max(0.5 * solid.sum(), 0.3 * thing.sum()) and _is_tall(imprint)
        # Parallax moves the pixels of a large, open thing such as a chair too far for colour to be trusted.
        comparable = same_view or np.ptp(points[thing], axis=0).max() < SMALL_M or solid.sum() < 0.1 * thing.sum()
        if by_depth or (_emptied(bare | (through & telling), telling, hidden, most) and comparable and not standing):
            return Verdict.GONE
    if hidden.sum() > 0.5 * thing.sum():
        return Verdict.HIDDEN
    if telling.sum() > 0.3 * thing.sum() and not alike:
        return Verdict.ALTERED
    if solid.sum() > 0.5 * thing.sum() and (level & solid).sum() > 0.7 * solid.sum() and _is_tall(imprint):
        return Verdict.THERE
    return Verdict.UNSURE


def _emptied(empty: Array, able: Array, hidden: Array, most: float) -> bool:
    """Whether enough of the samples that could show an empty place are in sight, and most of those do."""
    return bool(empty.sum() >= max(10, 0.3 * able.sum(), most * (able & ~hidden).sum()))


def _same_hue(then: Array, now: Array, thing: Array) -> bool:
    """Correlation goes by light and dark, and would take a green can for a red one. The light's own tint cancels."""
    ratios = np.log((now + 30.0) / (then + 30.0))
    shift = np.median(ratios[thing], axis=0) - (np.median(ratios[~thing], axis=0) if not thing.all() else 0)
    return bool(np.ptp(shift) < 0.35)


def _is_tall(imprint: Imprint) -> bool:
    """Whether the thing is large enough that depth alone tells it from its support."""
    return bool(np.ptp(imprint.points[imprint.kinds == SOLID], axis=0).min() > 0.1)


def _bare(then: Array, now: Array, thing: Array, around: Array) -> tuple[Array, Array]:
    """The samples whose colour told the thing from its support, and those that now look like the support."""
    nothing = np.zeros(len(thing), bool)
    if around.sum() < 10:
        return nothing, nothing.copy()
    support_then, support_now = np.median(then[around], axis=0), np.median(now[around], axis=0)
    gains = (support_now + 20) / (support_then + 20)
    if (
        not 0.5 < gains.mean() < 2
        or gains.max() > 1.3 * gains.min()
        or support_now.min() > 245
        or support_now.max() < 25
    ):
        return nothing, nothing.copy()  # Darkness, glare, or a cover of another colour.
    stood_out = contrast_with(then, support_then, _SHADE)
    telling = thing & (stood_out > max(_LEAST_CONTRAST, 2 * np.percentile(stood_out[around], 75)))
    # Glare washes out contrast by clipping, so what could show at this brightness is all that is asked for.
    expected = contrast_with(np.minimum(then * gains, 255), np.minimum(support_then * gains, 255), _SHADE)
    telling &= (expected > _LEAST_CONTRAST / 2) & (now.min(axis=1) < 250)
    if telling.sum() < 0.2 * thing.sum():
        return nothing, nothing.copy()
    return telling, contrast_with(now, support_now, _SHADE) < 0.35 * expected


@njit(cache=True, nogil=True)
def _clearances(depth: Array, lens: Array, u: Array, v: Array, z: Array, reach: int) -> Array:
    """How far the nearest measured point within reach lies from each sample; 0 where much of the window has none."""
    height, width = depth.shape
    clearances = np.zeros(len(u))
    for i in range(len(u)):
        least, holes = np.inf, 0
        for dv in range(-3, 4):
            for du in range(-3, 4):
                across, down = du * reach // 3, dv * reach // 3
                d = depth[min(max(v[i] + down, 0), height - 1), min(max(u[i] + across, 0), width - 1)]
                if d > 0:
                    least = min(least, (d - z[i]) ** 2 + (across * z[i] / lens[0]) ** 2 + (down * z[i] / lens[1]) ** 2)
                else:
                    holes += 1
        clearances[i] = np.sqrt(least) if holes < 20 else 0
    return clearances


@njit(cache=True, nogil=True)
def _likeness(picture: Array, u: Array, v: Array, colours: Array, reach: int) -> tuple[float, int, int]:
    """The best correlation of the samples' colours with the picture, and its shift, of up to `reach` pixels."""
    template = colours - colours.sum(axis=0) / len(u)
    template /= np.sqrt((template * template).sum() + 1)
    best, across, down, step = -1.0, 0, 0, 2 + reach // 24
    for ring in range(0, reach + 1, step):
        for dv in range(-ring, ring + 1, step):
            for du in range(-ring, ring + 1, step if abs(dv) == ring else 2 * ring):
                likeness = _correlation(picture, u, v, du, dv, template)
                if likeness > best:
                    best, across, down = likeness, du, dv
        if best > _IDENTICAL:
            return best, across, down
    for beside in range(9):
        best = max(best, _correlation(picture, u, v, across + beside % 3 - 1, down + beside // 3 - 1, template))
    return best, across, down


@njit(cache=True, nogil=True, fastmath=True)
def _correlation(picture: Array, u: Array, v: Array, du: int, dv: int, template: Array) -> float:
    product = squares = red = green = blue = 0.0
    for i in range(len(u)):
        row, column = min(max(v[i] + dv, 0), picture.shape[0] - 1), min(max(u[i] + du, 0), picture.shape[1] - 1)
        r, g, b = float(picture[row, column, 0]), float(picture[row, column, 1]), float(picture[row, column, 2])
        product += r * template[i, 0] + g * template[i, 1] + b * template[i, 2]
        squares, red, green, blue = squares + r * r + g * g + b * b, red + r, green + g, blue + b
    # The added noise floor keeps a blank picture from matching by chance.
    return product / np.sqrt(squares - (red * red + green * green + blue * blue) / len(u) + 16 * len(u))
