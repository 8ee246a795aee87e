"""A tree of timed transforms, as tf keeps it. Stamps are nanoseconds; poses are x, y, z, qx, qy, qz, qw."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from memory_nodes.geometry import poses
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert, separation

NEAR_NS = 20_000_000
"""A pose this near in time stands for the moment itself when there is none on its other side."""
GAP_NS = 1_500_000_000
"""Poses further apart are interpolated only if they all but agree."""
AGREE_M, AGREE_RAD = 0.05, math.radians(2)
FEWEST_KEPT = 200
"""Poses that stay whatever their age, for images that still wait when the clock leaps."""


class TransformError(LookupError):
    """A transform is not known at the time asked. The message is a short reason."""

    link: str | None = None
    """The link at fault, as "parent -> child"."""


class TransformPendingError(TransformError):
    """A transform is not known yet, but later messages may bring it."""


@dataclass
class _Link:
    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    poses: list[Sequence[float]] = field(default_factory=list)

    def at(self, stamp: int | None, final: bool) -> Array:
        if self.static or stamp is None:
            return self._matrix(-1)
        after = bisect_left(self.stamps, stamp)
        if after == len(self.stamps):
            if final and stamp - self.stamps[-1] <= NEAR_NS:
                return self._matrix(-1)
            raise TransformPendingError("no pose after the image")
        until = self.stamps[after] - stamp
        if until == 0 or (after == 0 and until <= NEAR_NS):
            return self._matrix(after)
        if after == 0:
            raise TransformError("no pose before the image")
        since = stamp - self.stamps[after - 1]
        metres, radians = separation(self._matrix(after - 1), self._matrix(after))
        if since + until > GAP_NS and min(since, until) > NEAR_NS and (metres > AGREE_M or radians > AGREE_RAD):
            raise TransformError("gap in the poses")
        return poses.to_matrix(poses.interpolate(self.poses[after - 1], self.poses[after], since / (since + until)))

    def _matrix(self, index: int) -> Array:
        if not poses.is_valid(self.poses[index]):
            raise TransformError("invalid pose")
        return poses.to_matrix(self.poses[index])


class TransformBuffer:
    """Transforms between named frames. Each moving link keeps its last `keep_ns` of poses, or all if that is None."""

    def __init__(self, keep_ns: int | None = None) -> None:
        self._keep_ns = keep_ns
        self._links: dict[str, _Link] = {}

    def add(self, parent: str, child: str, stamp: int | None, pose: Sequence[float]) -> None:
        """Record parent_from_child, in any order of time. A transform with no stamp is static."""
        link = self._links.get(child)
        if link is None or link.parent != parent or link.static or stamp is None:
            if child in self.ancestry(parent):
                return
            link = self._links[child] = _Link(parent, static=stamp is None)
        stamp = stamp or 0
        index = bisect_left(link.stamps, stamp)
        repeated = link.stamps[index : index + 1] == [stamp]
        link.stamps[index : index + repeated], link.poses[index : index + repeated] = [stamp], [pose]
        if self._keep_ns is not None:
            stale = max(0, min(bisect_left(link.stamps, stamp - self._keep_ns) - 1, len(link.stamps) - FEWEST_KEPT))
            del link.stamps[:stale], link.poses[:stale]

    def lookup(self, target: str, source: str, stamp: int | None, final: bool = True) -> Array:
        """target_from_source at a stamp, or the latest. Unless `final`, a later pose is waited for, however near."""
        ups, downs = self.ancestry(source), self.ancestry(target)
        if ups[-1] != downs[-1]:
            raise TransformPendingError(f"no transform from {source} to {target}")
        shared = len(set(ups) & set(downs))
        return invert(self._chain(downs[:-shared], stamp, final)) @ self._chain(ups[:-shared], stamp, final)

    def ancestry(self, frame: str) -> list[str]:
        """A frame, its parent, and so on to the root of its tree."""
        frames = [frame]
        while frames[-1] in self._links:
            frames.append(self._links[frames[-1]].parent)
        return frames

    def connects(self, first: str, second: str) -> bool:
        """Whether two frames are in one tree."""
        return self.ancestry(first)[-1] == self.ancestry(second)[-1]

    def moves(self, frame: str) -> bool:
        """Whether a frame has a parent, and a link to it that is not static."""
        return frame in self._links and not self._links[frame].static

    @property
    def frames(self) -> set[str]:
        """Every frame that is known."""
        return {*self._links, *(link.parent for link in self._links.values())}

    def restarted(self) -> "TransformBuffer":
        """A buffer with the static transforms alone, for when the clock has gone back."""
        buffer = TransformBuffer(self._keep_ns)
        buffer._links = {child: link for child, link in self._links.items() if link.static}
        return buffer

    def _chain(self, frames: list[str], stamp: int | None, final: bool) -> Array:
        top_from_first = np.eye(4)
        for frame in frames:
            try:
                top_from_first = self._links[frame].at(stamp, final) @ top_from_first
            except TransformError as error:
                error.link = f"{self._links[frame].parent} -> {frame}"
                raise
        return top_from_first
