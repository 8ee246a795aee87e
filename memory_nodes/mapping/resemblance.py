"""How alike a view's picture and the keyframes' are under a pose, patch by patch and whatever the light."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert
from memory_nodes.mapping.registration import look_up
from memory_nodes.mapping.views import View

_PATCH_PX = 16
_NOISE = 0.01
"""Differences of this share of the brightness mean nothing."""
_MOST_TINT, _MOST_FADING = 0.1, 0.4
"""How far a patch's colour may change beyond the whole picture's: outright, and as a share of its saturation."""
_MOST_DEPTH_RATIO = 1.12
_NEIGHBOURS = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Texture:
    """A view made ready for comparing. Tones are logarithms, in which a change of light is an offset."""

    tones: Array
    """(height, width, 3), smoothed."""
    shade: Array
    detail: Array
    """The shade without its slow changes, which come of gloss and shadows as much as of the surface."""
    depth: Array
    """With the gaps along outlines filled."""
    firm: Array
    """Per patch, whether it has one depth. At an outline or a grazing angle, a slight error shifts the pattern."""
    lens: Array

    @classmethod
    def of(cls, view: View) -> "Texture":
        """Prepare one."""
        tones = np.log(cv2.GaussianBlur(view.colour.astype(np.float32), (0, 0), 1.2) + 20)
        shade = cv2.transform(tones, np.full((1, 3), 1 / 3))
        depth = np.where(view.depth > 0, view.depth, cv2.dilate(view.depth, _NEIGHBOURS))
        rows, columns = (side // _PATCH_PX for side in depth.shape)
        patches = depth[: rows * _PATCH_PX, : columns * _PATCH_PX].reshape(rows, _PATCH_PX, columns, _PATCH_PX)
        firm = patches.max(axis=(1, 3)) < _MOST_DEPTH_RATIO * patches.min(axis=(1, 3))
        return cls(tones, shade, shade - cv2.GaussianBlur(shade, (0, 0), 3), depth, firm, view.lens.vector)


@dataclass(frozen=True, eq=False)
class Resemblance:
    """Each array has one value for each patch of the view, from the keyframe that is most like it there."""

    unlikeness: Array
    """0 for the same pattern, 1 for unrelated ones, and NaN where no keyframe shows the place."""
    matching: Array
    """Whether both show the same pattern. Bare patches neither match nor differ."""
    firm: Array
    """Whether a keyframe shows all of it, so plainly that a difference would count."""
    in_view: Array
    """Whether a keyframe has depth where the patch would lie, be that the same surface or not."""

    @classmethod
    def of(
        cls, ours: Texture, pose: Array, references: list[tuple[Texture, Array]], fine: bool = False
    ) -> "Resemblance":
        """Compare the shades, or if `fine` the details, with those of keyframes at their world_from_camera."""
        sums = np.full((len(references), *ours.firm.shape, 10), np.nan)
        for out, (theirs, world_from_other) in zip(sums, references, strict=True):
            first, second = ((t.detail if fine else t.shade, t.tones, t.depth, t.lens) for t in (ours, theirs))
            _compare(*first, *second, invert(world_from_other) @ pose, out)
        tinted = np.reshape([_tinted(each[..., 2:8].reshape(-1, 6)) for each in sums], sums.shape[:3])
        unlikeness = np.fmin.reduce(np.where(tinted, np.maximum(sums[..., 0], 1), sums[..., 0]))
        tests = (sums[..., 1] > 0.6) & ~tinted, sums[..., 8] > 0.9, sums[..., 9] > 0.9
        matching, in_view, whole = np.logical_or.reduce(tests, axis=1)
        return cls(unlikeness, matching, ours.firm & whole, in_view)

    @property
    def differing(self) -> Array:
        """Whether the patterns or the colours are plainly not the same."""
        return self.firm & (self.unlikeness > 0.5)

    @property
    def closeness(self) -> float:
        """The matching patches, each by how well it matches."""
        return float((1 - self.unlikeness[self.matching]).sum())

    def beats(self, other: "Resemblance") -> bool:
        """Whether more firm patches fit clearly better under our pose than under another: a sign test at 5%."""
        lead = (other.unlikeness - self.unlikeness)[self.firm & other.firm]
        won, lost = (lead > 0.3).sum(), (lead < -0.3).sum()
        return bool(won - lost > 1.645 * np.sqrt(won + lost))

    def recurs_in(self, other: "Resemblance") -> bool:
        """Whether most of what matches is still in view under another pose, and nearly as much matches there."""
        ours, theirs = (self.matching & other.in_view).sum(), (other.matching & self.in_view).sum()
        return bool(ours > self.matching.sum() / 2 and theirs > 0.85 * ours - 2)


@njit(cache=True, nogil=True, error_model="numpy")
def _tinted(tones: Array) -> Array:
    """Which patches (n, 6) have another colour, from both mean tones. Strong colours change most with the exposure."""
    hues, tinted = tones.copy(), np.zeros(len(tones), np.bool_)
    for i in range(len(tones)):
        hues[i, :3] -= tones[i, :3].mean()
        hues[i, 3:] -= tones[i, 3:].mean()
    for channel in range(3):
        change = hues[:, 3 + channel] - hues[:, channel]
        change -= np.nanmedian(change)
        for i, (r, g, b, x, y, z) in enumerate(hues):
            saturation = min(max(abs(r), abs(g), abs(b)), max(abs(x), abs(y), abs(z)))
            tinted[i] |= abs(change[i]) > _MOST_TINT + _MOST_FADING * saturation
    return tinted


@njit(cache=True, nogil=True, error_model="numpy")
def _compare(
    shade: Array,
    tones: Array,
    depth: Array,
    lens: Array,
    their_shade: Array,
    their_tones: Array,
    their_depth: Array,
    their_lens: Array,
    m: Array,
    out: Array,
) -> None:
    """Compare each patch with the other view.

    `out` gets unlikeness, correlation and both mean tones, if the other shows that surface; then the share of the
    patch that it has in view, and the share that it shows.
    """
    most, (height, width) = (_PATCH_PX // 2) ** 2, their_depth.shape
    ours, us, vs, totals = np.empty(most), np.empty(most, np.int64), np.empty(most, np.int64), np.empty(6)
    for row, column in np.ndindex(out.shape[:2]):
        n, measures, totals[:] = 0, 0, 0
        for v in range(row * _PATCH_PX, (row + 1) * _PATCH_PX, 2):
            for u in range(column * _PATCH_PX, (column + 1) * _PATCH_PX, 2):
                d = depth[v, u]
                x, y = (u - lens[2]) / lens[0] * d, (v - lens[3]) / lens[1] * d
                i, j, along, measured = look_up(x, y, d, m, their_depth, their_lens)
                measures += measured > 0 or d <= 0
                if d > 0 and abs(measured - along) < 0.04 + 0.03 * along and 2 <= i < width - 2 and 2 <= j < height - 2:
                    ours[n], us[n], vs[n] = shade[v, u], i, j
                    n += 1
                    for channel in range(3):
                        totals[channel] += tones[v, u, channel]
                        totals[3 + channel] += their_tones[j, i, channel]
        out[row, column, 8], out[row, column, 9] = measures / most, n / most
        if n >= most // 2:
            out[row, column, 0], out[row, column, 1] = _correlate(ours[:n] - ours[:n].mean(), their_shade, us, vs)
            out[row, column, 2:8] = totals / n


@njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def _correlate(ours: Array, their_shade: Array, us: Array, vs: Array) -> tuple[float, float]:
    """Unlikeness and correlation at the best shift of up to two pixels, since no pose is exact."""
    n, variance, least, correlation = len(ours), (ours**2).mean(), np.inf, 0.0
    for down in (-2, 0, 2):
        for across in (-2, 0, 2):
            total = squares = products = 0.0
            for i in range(n):
                tone = np.float64(their_shade[vs[i] + down, us[i] + across])
                total, squares, products = total + tone, squares + tone * tone, products + tone * ours[i]
            both, shared = variance + squares / n - (total / n) ** 2, 2 * products / n
            scale = both + 2 * _NOISE**2
            if both - shared < least * scale:
                least, correlation = (both - shared) / scale, shared / scale
    return least, correlation
