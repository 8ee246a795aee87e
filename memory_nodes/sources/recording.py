"""A recording of any format, as a stream of frames."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import SECOND, Frame
from memory_nodes.sources.drops import FrameError, attempt, first_usable

SAMPLE_SPAN = 120 * SECOND
FRAMES_CHECKED = 3
NEAREST_SCENE_M, FURTHEST_SCENE_M = 0.1, 20.0


@dataclass(frozen=True)
class Capture:
    """A paired and posed image that is not decoded yet. `decode` may raise FrameError."""

    stamp: int
    world_from_camera: Array
    decode: Callable[[], Frame]
    camera: str = "camera"


Captures = Callable[[], Iterable[Capture | FrameError]]
"""Starts a pass over a recording, which gives a capture or the reason for a drop for each depth image."""


class Recording:
    """Posed RGB-D frames in the recording's own world frame. Making one checks that its first frames can be used."""

    def __init__(
        self,
        path: Path,
        captures: Captures,
        *,
        description: list[str],
        warnings: list[str],
        length: int | None,
        depth_scale: float,
        world_frame: str | None = None,
    ) -> None:
        self.description = description
        """Short lines that say what was chosen."""
        self.warnings = warnings
        """What the user should know. A pass over the frames may add to it."""
        self.length = length
        """The expected number of frames."""
        self.world_frame = world_frame
        """The tf frame of the poses; None for a folder."""
        self.dropped: Counter[str] = Counter()
        """Why frames were left out of the latest pass of `frames`."""
        self.advice: dict[str, str] = {}
        """The remedy for each of those reasons."""
        self._captures = captures
        self.start = first_usable(path, decoded(captures()), 1)[0].stamp
        """The stamp of the first frame."""
        check_depth_scale(path, decoded(captures()), depth_scale)

    def frames(self) -> Iterator[Frame]:
        """Every usable frame, in the order recorded."""
        self.dropped.clear()
        for result in decoded(self._captures()):
            if isinstance(result, Frame):
                yield result
            else:
                self.dropped[result.reason] += 1
                self.advice[result.reason] = str(result)

    def sample(self, count: int) -> list[Frame]:
        """Up to `count` frames, spread evenly over the first two minutes. No others are decoded."""
        # The number of frames is not known ahead, so every other one held is let go whenever there are too many.
        held: list[Capture] = []
        stride = 1
        for index, capture in enumerate(item for item in self._captures() if isinstance(item, Capture)):
            if abs(capture.stamp - self.start) > SAMPLE_SPAN and held:
                break
            if index % stride == 0:
                held.append(capture)
            if len(held) > 3 * max(count, 1):
                held, stride = held[::2], stride * 2
        chosen = np.linspace(0, len(held) - 1, min(count, len(held))).round().astype(int)
        return [frame for frame in decoded(held[i] for i in chosen) if isinstance(frame, Frame)]


def decoded(captures: Iterable[Capture | FrameError]) -> Iterator[Frame | FrameError]:
    """The frames of those captures that can be decoded, and the reasons for the rest."""
    return attempt(lambda capture: capture.decode(), captures)


def _measured_depths(frame: Frame) -> Array:
    depths = frame.depth[(frame.depth > 0) & np.isfinite(frame.depth)]
    if not depths.size:
        raise FrameError("no depth measured", "The depth images are blank, or show nothing that the colour ones do.")
    return depths[::16]


def check_depth_scale(source: object, frames: Iterable[Frame | FrameError], scale: float) -> None:
    """Refuse frames that are blank, or in which the scene is centimetres or kilometres away."""
    depths = np.concatenate(first_usable(source, attempt(_measured_depths, frames), FRAMES_CHECKED))
    near, middle, far = np.percentile(depths, [10, 50, 90])
    if far < NEAREST_SCENE_M or near > FURTHEST_SCENE_M:
        raise InputError(
            f"With a depth scale of {scale:g} units a metre, the scene in {source} is {middle:.3g} m from the camera. "
            "Give the right scale with --depth-scale, such as 1000 for millimetres or 1 for metres."
        )
