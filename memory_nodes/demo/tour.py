"""Builds a memory of the bundled recording, asks it questions and draws what changed."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from memory_nodes.building import BuildReport
from memory_nodes.errors import InputError
from memory_nodes.export.files import write_file
from memory_nodes.export.overview import overview
from memory_nodes.export.pictures import encoded, picture_format
from memory_nodes.history.events import Event
from memory_nodes.memory import SpatialMemory
from memory_nodes.query.answers import Answer
from memory_nodes.records import SECOND
from memory_nodes.settings import Settings

RECORDING = Path(__file__).with_name("home.mcap")
_BETWEEN_PATROLS = 1_772_445_600 * SECOND
_QUESTIONS: tuple[tuple[str, int | None], ...] = (
    ("Where is the blue mug?", None),
    ("Where is the blue mug?", _BETWEEN_PATROLS),
    ("Have you seen my wine bottle?", None),
    ("Where is the teddy bear?", None),
    ("Where is the violin?", None),
)


@dataclass(frozen=True)
class Asked:
    """A question, the time as of which it was asked if that is not the latest, and its answer."""

    question: str
    now: int | None
    answer: Answer


@dataclass(frozen=True)
class Tour:
    """What the demo found."""

    build: BuildReport
    events: list[Event]
    questions: list[Asked]
    picture: str


def tour(settings: Settings, picture: Path, keep: Path | None, progress: Callable[[BuildReport], None]) -> Tour:
    """Run the demo. The memory is made anew each time, and is kept only if it is given a name."""
    suffix = picture_format(picture.suffix)
    if not picture.parent.is_dir():
        raise InputError(f"Cannot write {picture}: its folder does not exist.")
    if keep and os.path.lexists(keep):
        raise InputError(f"{keep} exists. The demo makes a new memory, so name another file.")
    with TemporaryDirectory() as folder, SpatialMemory(keep or Path(folder, "demo.db"), settings, write=True) as memory:
        report = memory.build(RECORDING, progress=progress)
        asked = [Asked(question, now, memory.ask(question, now)) for question, now in _QUESTIONS]
        events = memory.events()
        write_file(
            picture, encoded(overview(memory.voxels(), memory.objects, events, memory.picture), suffix), memory.path
        )
    return Tour(report, events, asked, str(picture))
