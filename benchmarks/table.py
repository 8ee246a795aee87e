"""The rearranged table: its memory, and its authors' truth."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures import settings_for
from memory_nodes import SpatialMemory
from memory_nodes.history.events import Position
from memory_nodes.records import SECOND

RIGHT_WITHIN_M = 0.1


@dataclass(frozen=True)
class Visit:
    """Where each thing was during one visit, which is over by `ended`."""

    started: int
    ended: int
    things: dict[str, Position]


def visits(data: Path) -> list[Visit]:
    """The truth."""
    listed = json.loads((data / "rearranged_table" / "truth.json").read_text(encoding="utf-8"))["visits"]
    return [Visit(round(v["time"]) * SECOND, round(v["time"] + 2) * SECOND, v["things"]) for v in listed]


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
