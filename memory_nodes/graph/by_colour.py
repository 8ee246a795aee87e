"""What a frame's picture says about an imprint's samples."""

import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.statistics import mean, median
from memory_nodes.graph.samples import Samples
from memory_nodes.perception.surroundings import contrast_with
from memory_nodes.records import SMALL_M

_ALIKE, _RECOGNISED, _IDENTICAL = 0.6, 0.75, 0.85
"""The correlations that hint at a thing and that show it from another viewpoint; and both, from the same one."""
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32).T
"""From logarithms of RGB to brightness, red against green, and yellow against blue."""
_QUANTILES = (np.arange(24) + 0.5) / 24
_LEAST_CONTRAST = 20
_SHADE = 0.8
_LAMP_TINT = 1.55
"""Between daylight and a warm lamp, red changes this much against blue."""


class ByColour:
    """The thing's pattern, sought within the pose's error of where it should be, and its colours there."""

    def __init__(self, s: Samples) -> None:
        picture, self._same_view = s.frame.colour, s.same_view
        comparable = s.cosine >= 0.5 or s.is_flat
        self._likeness: float
        self._likeness, du, dv = _likeness(picture, s.u, s.v, s.colours, s.slack_px) if comparable else (0.0, 0, 0)
        matched = picture[(s.v + dv).clip(0, picture.shape[0] - 1), (s.u + du).clip(0, picture.shape[1] - 1)]
        then, now = _opponents(s.colours), _opponents(matched)
        # The surroundings tell how the light has changed.
        around = ~s.thing if (~s.thing).sum() >= 8 else s.thing
        now -= median((now - then)[around])
        self._mismatch = _mismatch(then[s.thing], now[s.thing])
        self._contrast = 1 if s.thing.all() else float(mean(np.abs(then[s.thing] - median(then[around]))).max())

    def is_recognised(self, shaped: bool) -> bool:
        """Whether this very thing is there. Where depth finds its shape, the pattern need not match."""
        pattern = self._likeness > (_IDENTICAL if self._same_view else _RECOGNISED)
        if pattern:
            return self._mismatch < min(0.35, 0.6 * self._contrast)
        return shaped and self._mismatch < 0.15

    @property
    def is_similar(self) -> bool:
        """Correlation goes by light and dark, and would take a green can for a red one, or an edge for a thing."""
        return self._likeness > (_IDENTICAL if self._same_view else _ALIKE) and self._mismatch < min(
            0.5, 0.8 * self._contrast
        )


def bare_samples(s: Samples, support: Array) -> tuple[Array, Array]:
    """The samples whose colour can tell the thing from its support here, and those that now look like the support."""
    nothing = np.zeros(len(s.thing), bool)
    kept = (s.width_m + 0.004) / (s.width_m + 0.004 + s.smear * s.range_m)  # The contrast that blur leaves.
    if support.sum() < 10 or kept < 0.45 or not _is_comparable(s):
        return nothing, nothing
    then, now = s.colours, s.frame.colour[s.v, s.u].astype(np.float32)
    support_then, support_now = median(then[support]), median(now[support])
    gains = (support_now + 20) / (support_then + 20)
    lit = 0.5 < gains.mean() < 2 and support_now.min() <= 245 and support_now.max() >= 25
    if not lit or gains.max() > _LAMP_TINT * gains.min():  # Darkness, glare, or a cover of another colour.
        return nothing, nothing
    if kept > 0.8 and _has_blended_in(then, now, s.thing & (now.min(axis=1) < 250), support):
        return s.thing, s.thing
    stood_out = contrast_with(then, support_then, _SHADE)
    telling = s.thing & (stood_out > max(_LEAST_CONTRAST, 2 * np.percentile(stood_out[support], 75)))
    # Glare washes out contrast by clipping, so what could show at this brightness is all that is asked for.
    expected = kept * contrast_with(np.minimum(then * gains, 255), np.minimum(support_then * gains, 255), _SHADE)
    telling &= (expected > _LEAST_CONTRAST / 2) & (now.min(axis=1) < 250)
    if telling.sum() < 0.2 * s.thing.sum():
        return nothing, nothing
    return telling, telling & (contrast_with(now, support_now, _SHADE) < 0.35 * expected)


def _has_blended_in(then: Array, now: Array, thing: Array, support: Array) -> bool:
    """On a patterned support no one sample tells, but all do: their colours are now spread as the support's."""
    if thing.sum() < 40 or support.sum() < 30:
        return False
    before, after = (_mismatch(colours[thing], colours[support]) for colours in (_opponents(then), _opponents(now)))
    return before > 0.3 and after < 0.3 * before


def _opponents(colours: Array) -> Array:
    return np.log(colours + np.float32(30)) @ _OPPONENTS


def _mismatch(a: Array, b: Array) -> float:
    """The earth mover's distance between two sets of colours, in the channel where it is greatest."""
    ours, theirs = (np.sort(colours, axis=0)[(_QUANTILES * len(colours)).astype(int)] for colours in (a, b))
    return float(mean(np.abs(ours - theirs)).max())


def _is_comparable(s: Samples) -> bool:
    """Parallax moves the pixels of a raised thing, and those of a large, open one such as a chair most of all."""
    if s.same_view:
        return True
    if not 0.5 < s.range_ratio < 1.4:
        return False
    if s.is_flat and s.width_m * s.frame.intrinsics.fx > 5 * s.range_m:
        return True
    return bool(s.cosine > np.cos(np.radians(25)) and np.ptp(s.points[s.thing], axis=0).max() < SMALL_M)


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
