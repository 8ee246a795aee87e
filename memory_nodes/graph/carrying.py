"""Following a thing from frame to frame while it is carried, by its colours and its size, with no neural network."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.paths import waypoints
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.hulls import Seen
from memory_nodes.mapping.movers import Mover
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import AROUND, SECOND, Frame, Stay, Track

TOLERANCE_M = 0.045
"""Of the waypoints. With their rounding, they keep within 5 cm of every position that was seen."""
_SPEED, _LEAST_REACH_M, _MOST_REACH_M = 1.6, 0.1, 0.8
_HIDDEN_FOR, _LOST_FOR, _RESTS_FOR = 10 * SECOND, 1.3 * SECOND, 2 * SECOND
_LEAST_FIXES, _LEAST_WAY_M = 3, 0.15
_SHADES = 1.03 ** np.arange(-17, 14)[:, None, None]
_BIN = 12


def may_be_lifted(stay: Stay, stamp: int, movers: Iterable[Mover]) -> bool:
    """Whether a thing that this frame does not show was in sight just now, and something moves beside it."""
    return 0 < stamp - stay.last_seen < _HIDDEN_FOR and any(
        np.linalg.norm(mover.points - stay.summary.centre, axis=1).min() < _MOST_REACH_M for mover in movers
    )


class Chase:
    """One thing's way from its place. Where a hand or clothes hide it or look like it, there is no position."""

    def __init__(self, stay: Stay, seen: Seen, stamp: int) -> None:
        self.stay, self._seen_at, self._began = stay, stay.last_seen, stamp
        self.stamps: list[int] = []
        self.points: list[Array] = []
        self.shot: Frame | None = None
        self.shown = np.zeros((2, 3))
        """A frame that shows it on its way, and a box round it then."""
        imprint, (left, top, right, bottom) = seen[1].imprint, seen[1].box
        known = np.zeros((256 // _BIN + 1,) * 3, bool)
        known[tuple((np.minimum(imprint.colours[imprint.kinds != AROUND] * _SHADES, 255) // _BIN).astype(int).T)] = True
        self._colours = known
        self._area_m2 = (
            0.6 * (right - left) * (bottom - top) * (seen[1].points[:, 2].mean() / seen[0].intrinsics.fx) ** 2
        )
        self._entered = np.zeros(0, np.int64)  # Voxels that were empty until something moved into them.

    def step(self, frame: Frame, view: View, voxels: VoxelMap) -> bool:
        """Look for the thing in a frame that is not in the map yet. False once it rests, is lost, or never left."""
        if self.stay.last_seen > self._seen_at:
            self.stamps, self.points = [], []
            return False
        since = frame.stamp - (self.stamps[-1] if self.stamps else self._seen_at)
        last = self.points[-1] if self.points else self.stay.summary.centre
        reach_m = min(_LEAST_REACH_M + _SPEED * since / SECOND, _MOST_REACH_M)
        found = self._locate(frame.world_from_camera, view, voxels, last, reach_m)
        if found is None:
            return frame.stamp - max([self._began, *self.stamps[-1:]]) < _LOST_FOR
        self.stamps.append(frame.stamp)
        self.points.append(found)
        if self.shot is None and len(self.stamps) >= _LEAST_FIXES and self._way_m > _LEAST_WAY_M:
            self.shot, self.shown = frame, found + 0.7 * self.stay.summary.length * np.array([[-1], [1]])
        return frame.stamp - self.stamps[self._arrival] < _RESTS_FOR

    def track(self, keyframe: str) -> Track:
        """The way, up to where it came to rest. There is one only if there is a `shot`."""
        stamps, points = np.array(self.stamps[: self._arrival + 1]), np.array(self.points[: self._arrival + 1])
        if stamps[0] - self._seen_at < _LOST_FOR:
            stamps, points = np.append(self._seen_at, stamps), np.vstack([self.stay.summary.centre, points])
        kept = waypoints(stamps, points, TOLERANCE_M)
        return Track(keyframe + self.stay.id, self.stay.summary.label, stamps[kept], points[kept], keyframe)

    @property
    def has_moved(self) -> bool:
        """Whether a motion was seen, and not merely something like the thing that stands near its place."""
        return bool(self.shot and self.stamps)

    @property
    def _way_m(self) -> float:
        return math.dist(self.points[0], self.points[-1])

    @property
    def _arrival(self) -> int:
        """The first of the last positions that are all in one place."""
        away = np.flatnonzero(np.linalg.norm(np.array(self.points) - self.points[-1], axis=1) > TOLERANCE_M)
        return int(away[-1]) + 1 if len(away) else 0

    def _locate(self, pose: Array, view: View, voxels: VoxelMap, last: Array, reach_m: float) -> Array | None:
        length, lens = self.stay.summary.length, view.lens
        centre, radius_m = apply(invert(pose), last), reach_m + 1.5 * length
        (u0, v0), half = lens.project(centre), radius_m * lens.fx / max(float(centre[2]), 0.3)
        rows, columns = (slice(int(max(at - half, 0)), int(max(at + half, 0))) for at in (float(v0), float(u0)))
        depth = view.depth[rows, columns]
        alike = self._colours[tuple((view.colour[rows, columns] // _BIN).transpose(2, 0, 1))]
        v, u = np.nonzero(alike & (depth > 0) & (np.abs(depth - centre[2]) < radius_m))
        points = apply(pose, lens.lift(u + columns.start, v + rows.start, depth[v, u]))
        keys = np.floor(points / voxels.voxel_m).astype(np.int64) @ (1 << 40, 1 << 20, 1)
        self._entered = np.union1d(self._entered, keys[voxels.occupancy(points) < 0])
        moving = np.isin(keys, self._entered)
        if not moving.any():
            return None
        v, u, points = v[moving], u[moving], points[moving]
        mask = np.zeros(depth.shape, np.uint8)
        mask[v, u] = 1
        labels = cv2.connectedComponents(cv2.dilate(mask, np.ones((3, 3), np.uint8)))[1][v, u]
        shares = np.bincount(labels, depth[v, u] ** 2) / (lens.fx * lens.fy * self._area_m2)
        best, found = 0.0, None
        for label in np.flatnonzero((shares > 0.2) & (shares < 4)):
            low, high = np.percentile(points[labels == label], [4, 96], axis=0)
            way_m = math.dist((low + high) / 2, last)
            score = min(shares[label], 1 / shares[label]) * (1 - 0.5 * way_m / reach_m)
            if way_m < reach_m and (high - low).max() < 1.3 * length + 0.04 and score > best:
                best, found = score, (low + high) / 2
        return found
