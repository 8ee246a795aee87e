"""The rearranged table: its memory, and its authors' truth."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.figures import settings_for
from memory_nodes import SpatialMemory
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.records import SECOND, Frame, Position
from memory_nodes.sources.opening import open_recording

RIGHT_WITHIN_M = 0.1


@dataclass(frozen=True)
class Visit:
    """Where each thing was during one visit, which is over by `ended`."""

    started: int
    ended: int
    things: dict[str, Position]
    several: dict[str, list[Position]]
    """Names that the authors' mask gives to several things, with the place of each. `things` has only their mean."""


def visits(data: Path) -> list[Visit]:
    """The truth."""
    folder = data / "rearranged_table"
    truth = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    starts = {round(visit["time"]) * SECOND: visit for visit in truth["visits"]}
    found = []
    for frame in open_recording(folder, settings_for(folder).source).frames():
        if visit := starts.get(frame.stamp):
            labels = cv2.imread(str(folder / "labels" / visit["image"]), cv2.IMREAD_UNCHANGED)
            places = {name: _pieces(frame, labels == int(number)) for number, name in truth["labels"].items()}
            several = {name: pieces for name, pieces in places.items() if len(pieces) > 1}
            found.append(Visit(frame.stamp, frame.stamp + 2 * SECOND, visit["things"], several))
    return found


def _pieces(frame: Frame, mask: Array) -> list[Position]:
    count, pieces = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), np.ones((9, 9), np.uint8)))
    points = apply(frame.world_from_camera, frame.intrinsics.lift_image(frame.depth))
    measured = (points[(pieces == n) & (frame.depth > 0)] for n in range(1, count))
    return [tuple(np.median(piece, axis=0).tolist()) for piece in measured if len(piece)]


@contextmanager
def built(recording: Path) -> Iterator[SpatialMemory]:
    """A fresh memory of a recording."""
    with (
        TemporaryDirectory() as folder,
        SpatialMemory(Path(folder, "memory.db"), settings_for(recording), write=True) as memory,
    ):
        memory.build(recording)
        yield memory


def is_right(found: Position | None, true: Position) -> bool:
    """Whether two places are the same."""
    return found is not None and bool(np.linalg.norm(np.subtract(found, true)) <= RIGHT_WITHIN_M)
