"""What a frame's picture says about an imprint's samples."""

import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.samples import Samples
from memory_nodes.perception.outlines import SMALL_M
from memory_nodes.perception.surroundings import contrast_with

_ALIKE, _IDENTICAL = 0.6, 0.85
"""The correlation that shows a thing to be there: from another viewpoint, and from the same one."""
_LEAST_CONTRAST = 20
_SHADE = 0.8


def looks_alike(s: Samples) -> bool:
    """Whether the thing's pattern is in the picture, within the pose's error of where it should be."""
    if s.cosine < 0.5 and not s.is_flat:
        return False
    picture = s.frame.colour
    likeness, du, dv = _likeness(picture, s.u, s.v, s.colours, s.slack_px)
    if not s.same_view:
        return bool(likeness > _ALIKE)
    matched = picture[np.clip(s.v + dv, 0, picture.shape[0] - 1), np.clip(s.u + du, 0, picture.shape[1] - 1)]
    return bool(likeness > _IDENTICAL) and _same_hue(s.colours, matched, s.thing)


def bare_samples(s: Samples, support: Array) -> tuple[Array, Array]:
    """The samples whose colour can tell the thing from its support here, and those that now look like the support."""
    nothing = np.zeros(len(s.thing), bool)
    kept = (s.width_m + 0.004) / (s.width_m + 0.004 + s.smear * s.range_m)  # The contrast that blur leaves.
    if support.sum() < 10 or kept < 0.45 or not _is_comparable(s):
        return nothing, nothing
    then, now = s.colours, s.frame.colour[s.v, s.u].astype(np.float32)
    support_then, support_now = np.median(then[support], axis=0), np.median(now[support], axis=0)
    gains = (support_now + 20) / (support_then + 20)
    lit = 0.5 < gains.mean() < 2 and support_now.min() <= 245 and support_now.max() >= 25
    if not lit or gains.max() > 1.3 * gains.min():  # Darkness, glare, or a cover of another colour.
        return nothing, nothing
    stood_out = contrast_with(then, support_then, _SHADE)
    telling = s.thing & (stood_out > max(_LEAST_CONTRAST, 2 * np.percentile(stood_out[support], 75)))
    # Glare washes out contrast by clipping, so what could show at this brightness is all that is asked for.
    expected = kept * contrast_with(np.minimum(then * gains, 255), np.minimum(support_then * gains, 255), _SHADE)
    telling &= (expected > _LEAST_CONTRAST / 2) & (now.min(axis=1) < 250)
    if telling.sum() < 0.2 * s.thing.sum():
        return nothing, nothing
    return telling, telling & (contrast_with(now, support_now, _SHADE) < 0.35 * expected)


def _is_comparable(s: Samples) -> bool:
    """Parallax moves the pixels of a raised thing, and those of a large, open one such as a chair most of all."""
    if s.same_view:
        return True
    if not 0.5 < s.range_ratio < 1.4:
        return False
    if s.is_flat and s.width_m * s.frame.intrinsics.fx > 5 * s.range_m:
        return True
    return bool(s.cosine > np.cos(np.radians(25)) and np.ptp(s.points[s.thing], axis=0).max() < SMALL_M)


def _same_hue(then: Array, now: Array, thing: Array) -> bool:
    """Correlation goes by light and dark, and would take a green can for a red one. The light's own tint cancels."""
    ratios = np.log((now + 30.0) / (then + 30.0))
    shift = np.median(ratios[thing], axis=0) - (np.median(ratios[~thing], axis=0) if not thing.all() else 0)
    return bool(np.ptp(shift) < 0.35)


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
