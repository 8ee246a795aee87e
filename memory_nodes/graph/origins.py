"""Where a recording's origin lies in the memory, from the frames of it that can be located."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, are_within, invert
from memory_nodes.graph.relocalisation import Relocaliser
from memory_nodes.mapping.corners import rigid
from memory_nodes.mapping.registration import MOST_DRIFT
from memory_nodes.records import Frame
from memory_nodes.sources.gravity import level

LEAST_AGREEING = 3
_SAME_VIEWPOINT = (0.15, np.radians(8))
_AGREEMENT = (0.25, np.radians(5))
_LEVEL = np.cos(np.radians(1))
_AHEAD = np.array([[0, 0, 0], [1, 0, 2], [-1, 0, 2], [0, 1, 2], [0, -1, 2]])
"""Points that stand for a camera and what it sees."""


@dataclass(frozen=True, eq=False)
class _Fix:
    """One camera's pose, as the recording has it and as it was located."""

    reported: Array
    located: Array

    @property
    def world_from_recording(self) -> Array:
        return self.located @ invert(self.reported)

    def fits(self, world_from_recording: Array, limits: tuple[float, float]) -> bool:
        return are_within(world_from_recording @ self.reported, self.located, limits)


class Origin:
    """Gathers the evidence on one recording."""

    def __init__(self, relocaliser: Relocaliser) -> None:
        self._relocaliser = relocaliser
        self._tried: list[Array] = []
        self._fixes: list[_Fix] = []

    def consider(self, frame: Frame) -> None:
        """Locate a frame, unless one from its viewpoint was tried: that would be the same evidence again."""
        if any(are_within(frame.world_from_camera, pose, _SAME_VIEWPOINT) for pose in self._tried):
            return
        self._tried.append(frame.world_from_camera)
        located = self._relocaliser.locate(frame.colour, frame.depth, frame.intrinsics).world_from_camera
        if located is not None:
            self._fixes.append(_Fix(frame.world_from_camera, located))

    @property
    def located(self) -> int:
        """How many viewpoints were located."""
        return len(self._fixes)

    @property
    def tally(self) -> str:
        """That number in words."""
        return f"{self.located} of {len(self._tried)} views were recognised"

    def confirms(self, world_from_recording: Array, cameras: Iterable[Array]) -> bool:
        """Whether most located frames put all these cameras where a transform does, to within what is corrected."""
        poses = list(cameras)
        return self._is_most(
            sum(
                all(are_within(fix.world_from_recording @ p, world_from_recording @ p, MOST_DRIFT) for p in poses)
                for fix in self._fixes
            )
        )

    def agreed(self) -> Array | None:
        """The transform world_from_recording that several viewpoints agree on closely, and few contradict."""
        groups = ([f for f in self._fixes if f.fits(seed.world_from_recording, _AGREEMENT)] for seed in self._fixes)
        group = max(groups, key=len, default=[])
        if len(group) < LEAST_AGREEING:
            return None
        source = np.concatenate([apply(fix.reported, _AHEAD) for fix in group])
        target = np.concatenate([apply(fix.located, _AHEAD) for fix in group])
        found = rigid(source, target)
        # Odometry knows gravity better than a few views do, and a slight tilt would lift a far wing off the floor.
        up = found[:3, np.abs(found[2, :3]).argmax()]
        if abs(up[2]) > _LEVEL:
            found = level(up * np.sign(up[2])) @ found
            found[:3, 3] += (target - apply(found, source)).mean(axis=0)
        return found if self._is_most(sum(fix.fits(found, MOST_DRIFT) for fix in self._fixes)) else None

    def _is_most(self, count: int) -> bool:
        return count > 0 and 3 * count >= 2 * self.located
