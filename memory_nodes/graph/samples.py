"""An imprint's samples, as a later frame should show them if nothing has changed."""

import math
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.statistics import covariance, mean
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.mapping.alignment import Placed
from memory_nodes.records import AROUND, FLAT, SOLID, Frame, Imprint

_SHUTTER_S = 0.03
"""The time over which a turning camera smears its picture, and by which its depth may lag."""
_LEGIBLE_PX = 7


class Samples:
    """Those that fall in the picture. Each array has one entry per sample."""

    def __init__(self, imprint: Imprint, world_from_imprint: Array, frame: Frame, placed: Placed) -> None:
        camera_from_imprint = invert(placed.world_from_camera) @ world_from_imprint
        points, own = apply(camera_from_imprint, imprint.points), imprint.kinds != AROUND
        lens, in_view = frame.intrinsics, frame.intrinsics.sees(points)
        self.share = float(mean(in_view[own]))
        """Of the thing's own samples, how many are in the picture."""
        self.frame, self.slack_m, self.smear = frame, placed.slack_m, placed.turn_rate * _SHUTTER_S
        self.points, self.kinds = points[in_view], imprint.kinds[in_view]
        self.colours = imprint.colours[in_view].astype(np.float32)
        self.thing, self.solid = self.kinds != AROUND, self.kinds == SOLID
        u, v = np.rint(lens.project(self.points)).astype(np.int64)
        self.u, self.v = np.minimum(u, lens.width - 1), np.minimum(v, lens.height - 1)

        then, now = mean(imprint.points[own]), mean(points[own])
        self.range_m, then_m = math.hypot(*now.tolist()), math.hypot(*then.tolist())
        self.range_ratio = self.range_m / then_m
        self.cosine = float((camera_from_imprint[:3, :3] @ then) @ now / (then_m * self.range_m + 1e-9))
        """Of the angle between the two lines of sight."""
        self.slack_px = int(min(lens.fx * (self.slack_m / (self.range_m + 1e-3) + 0.008 + self.smear), 60))

    @cached_property
    def same_view(self) -> bool:
        """Whether the picture should be all but the same."""
        steady = self.smear * self.frame.intrinsics.fx < 2
        return bool(steady and self.cosine > math.cos(math.radians(4)) and 0.9 < self.range_ratio < 1.1)

    @property
    def is_legible(self) -> bool:
        """Whether the thing is near and wide enough to be told from an edge or a speck."""
        return self.range_ratio < 2 and self.width_m * self.frame.intrinsics.fx > _LEGIBLE_PX * self.range_m

    @cached_property
    def is_flat(self) -> bool:
        """Whether the thing was measured to be level with its support, so that it looks alike from all sides."""
        level = (self.kinds == FLAT) | (self.solid & (self.height_m < 0.02))
        return bool(level.sum() > 0.6 * self.thing.sum())

    @cached_property
    def is_tall(self) -> bool:
        """Whether the thing is large enough that depth alone tells it from its support."""
        raised = self.solid.sum() > 0.3 * self.thing.sum() and self.height_m > 0.04
        return bool(raised and np.ptp(self.points[self.solid], axis=0).min() > 0.1)

    @cached_property
    def height_m(self) -> float:
        """How far the thing stands off its surroundings; infinite if those are not one plane."""
        around = self.points[~self.thing]
        if len(around) < 10 or not self.solid.any():
            return np.inf
        heights = np.abs((self.points - mean(around)) @ np.linalg.eigh(covariance(around))[1][:, 0])
        return float(heights[self.solid].max()) if mean(heights[~self.thing]) < 0.005 else np.inf

    @cached_property
    def width_m(self) -> float:
        """Across the line of sight, the narrower side of the thing, taken as a rectangle."""
        spread = np.linalg.eigvalsh(covariance(self.points[self.thing, :2]))[0]
        return float(np.sqrt(12 * max(spread, 0)))
