"""What a frame's depth says about an imprint's samples."""

from functools import cached_property

import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.statistics import median
from memory_nodes.graph.samples import Samples
from memory_nodes.perception.surroundings import depth_noise
from memory_nodes.records import UNRANGED


class ByDepth:
    """Masks over the samples. The surroundings give this frame's own error, so height is measured from the support."""

    def __init__(self, samples: Samples) -> None:
        s = self._samples = samples
        measured, z = np.minimum(s.frame.depth[s.v, s.u], 1e3), s.points[:, 2]
        self.ranged = measured > 0
        gaps = (measured - z)[~s.thing & self.ranged]
        gaps = gaps[np.abs(gaps) < s.slack_m + 0.03 * s.range_m]
        self.supported = bool(len(gaps) > max(8, 0.3 * (~s.thing).sum()))
        self._z = z + (median(gaps) if self.supported else 0)
        self._beyond = np.where(self.ranged, measured - self._z, 0)
        self._tolerance = 1.5 * depth_noise(z) + s.smear * z + (0 if self.supported else s.slack_m)
        self.level = self.ranged & (np.abs(self._beyond) < self._tolerance)
        """Where it was."""
        self.hidden = s.thing & (self._beyond < -self._tolerance - 0.01 - 0.05 * (s.kinds == UNRANGED))

    @cached_property
    def standing(self) -> float:
        """The share of the thing's raised samples that are in place; 0 if depth cannot tell it from its support."""
        s, in_place = self._samples, self.level
        if not s.is_tall:
            telling = self.supported and depth_noise(s.range_m) < s.height_m < np.inf
            in_place = in_place & (np.abs(self._beyond) < s.height_m / 2) & telling
        return float((s.solid & in_place).sum() / max(s.solid.sum(), 1))

    @cached_property
    def through(self) -> Array:
        """Where the thing stood out and is now seen through, by more than an error of the pose explains."""
        s, noise = self._samples, depth_noise(self._z)
        clearance = _clearances(s.frame.depth, s.frame.intrinsics.vector, s.u, s.v, self._z, s.slack_px)
        through = (self._beyond > self._tolerance) & (clearance > s.slack_m + (s.smear * self._z + noise) / 2)
        if self.supported and not s.is_tall and s.width_m > 3 * s.slack_m and s.cosine > 0.9:
            # A low, wide thing such as a book: a small error cannot move most samples off it.
            through |= self._beyond > noise + s.smear * self._z
        return through & s.solid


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
