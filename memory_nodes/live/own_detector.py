"""Pairing the boxes of the user's own detector with the frames that they were found in."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from memory_nodes.geometry.transforms import separation
from memory_nodes.pipeline import CHECK_EVERY, Glance
from memory_nodes.records import SECOND, Detection

_MOST_FRAMES = 60
_KEPT = 2 * SECOND
_AT_REST = 0.1 * SECOND


class OwnDetector:
    """For one camera. Boxes may come before their frame has its pose, or up to two seconds after it."""

    def __init__(self, max_skew_s: float) -> None:
        self._skew = max_skew_s * SECOND
        self._glances: deque[Glance] = deque(maxlen=_MOST_FRAMES)
        self._found: deque[tuple[int, list[Detection]]] = deque(maxlen=_MOST_FRAMES)
        self._offered = 0

    def saw(self, glance: Glance) -> None:
        """A frame is in the map."""
        self._glances.append(glance)
        while glance.frame.stamp - self._glances[0].frame.stamp > _KEPT or self._glances[0].visit is not glance.visit:
            self._glances.popleft()

    def found(self, stamp: int, detections: list[Detection]) -> None:
        """Boxes for the image with this stamp. Their rays are in the optical frame."""
        self._found.append((stamp, detections))

    def pairs(self) -> Iterator[tuple[Glance, list[Detection]] | str]:
        """Up to five frames a second with their boxes, whose rays are now in the world frame; or why boxes were not."""
        while self._found and self._glances:
            stamp = self._found[0][0] + self._glances[-1].visit.clock_offset
            if 0 < stamp - self._glances[-1].frame.stamp < _KEPT:
                return
            detections = self._found.popleft()[1]
            glance = min(self._glances, key=lambda glance: abs(glance.frame.stamp - stamp))
            gap = abs(glance.frame.stamp - stamp)
            rests = max(separation(glance.reported, self._glances[-1].reported)) < 0.005
            if gap > _KEPT / 2:
                yield "no image of the last two seconds has their stamp"
            elif gap <= max(self._skew, rests * _AT_REST) and abs(glance.frame.stamp - self._offered) >= CHECK_EVERY:
                self._offered = glance.frame.stamp
                turn = glance.frame.world_from_camera[:3, :3] @ glance.upright_from_given
                yield glance, [replace(found, rays=found.rays @ turn.T) for found in detections]
