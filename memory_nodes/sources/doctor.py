"""What an input holds, what would be used, and what is missing."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from memory_nodes.errors import InputError
from memory_nodes.records import SECOND
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.bags.bag import Bag, bag_paths
from memory_nodes.sources.bags.bag_file import BagFile
from memory_nodes.sources.opening import open_recording
from memory_nodes.sources.ros.image_messages import is_compressed
from memory_nodes.sources.ros.messages import CAMERA_INFO, IMAGES, USED, Message, frame_of
from memory_nodes.sources.ros.survey import Survey

_MOST_DROPPED = 0.5


@dataclass(frozen=True)
class Topic:
    """One topic of a type that could be used."""

    name: str
    type: str
    rate_hz: float
    content: str
    frame: str


@dataclass
class Diagnosis:
    """Each problem names its remedy."""

    ok: bool = False
    topics: list[Topic] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    chosen: list[str] = field(default_factory=list)
    usable: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def conclude(self, census: "Census", advice: dict[str, str]) -> "Diagnosis":
        """Add what was counted, and the verdict. `advice` is the remedy for each reason of a drop."""
        self.topics = census.topics()
        self.frames = census.survey.frame_names()
        for reason, count in self.dropped.most_common(1):
            if not self.problems and self.dropped.total() > _MOST_DROPPED * (self.usable + self.dropped.total()):
                self.problems.append(f"Most frames are left out; {count} for: {reason}. {advice.get(reason, '')}")
        self.ok = not self.problems
        return self


class Census:
    """Counts messages."""

    def __init__(self) -> None:
        self.survey = Survey()
        self._times: dict[str, tuple[int, float, float]] = {}  # count, first, last

    def count(self, topic: str, seconds: float) -> None:
        """A message came at this time."""
        count, first, _ = self._times.get(topic, (0, seconds, seconds))
        self._times[topic] = count + 1, first, seconds

    def topics(self) -> list[Topic]:
        """Those of a type that could be used, heard or not."""
        found = []
        for name, kind in sorted(self.survey.types.items()):
            if kind in USED:
                count, first, last = self._times.get(name, (0, 0, 0))
                rate = round((count - 1) / (last - first), 1) if last > first else 0.0
                message = self.survey.first.get(name)
                frame = frame_of(message) if hasattr(message, "header") else ""
                found.append(Topic(name, kind, rate, _content(kind, message), frame))
        return found


def examine(path: Path, settings: SourceSettings, seconds: float) -> Diagnosis:
    """The first seconds of a bag or a folder."""
    diagnosis, census, advice = Diagnosis(), Census(), {}
    try:
        _count(path, census, seconds)
        recording = open_recording(path, settings)
        for frame in recording.frames():
            diagnosis.usable += 1
            if abs(frame.stamp - recording.start) > seconds * SECOND:
                break
        diagnosis.chosen, diagnosis.warnings = recording.description, recording.warnings
        diagnosis.dropped, advice = recording.dropped, recording.advice
    except InputError as error:
        diagnosis.problems.append(str(error))
    return diagnosis.conclude(census, advice)


def _count(path: Path, census: Census, seconds: float) -> None:
    path = path.parent if path.name == "metadata.yaml" else path
    try:
        files = [BagFile(each) for each in (bag_paths(path) if path.is_dir() else [path] * path.is_file())]
    except OSError:
        return  # Opening the recording says why.
    if not any(file.storage for file in files):
        return
    bag, survey, first = Bag(files), census.survey, dict[str, int]()
    survey.types |= {topic: kind for topic, (kind, _) in bag.index.items()}
    awaited = {topic for topic, (kind, count) in bag.index.items() if count and kind in USED}
    for record in (record for record in bag.records() if record.kind in USED):
        if record.time - first.setdefault(record.topic, record.time) > seconds * SECOND:
            if awaited <= first.keys():
                return
            continue
        census.count(record.topic, record.time / SECOND)
        if survey.wants(record.topic) and (message := bag.parse(record)) is not None:
            survey.add(record.topic, record.kind, message)


def _content(kind: str, message: Message | None) -> str:
    if message is None:
        return "not heard"
    if kind in IMAGES:
        return message.format if is_compressed(message) else f"{message.width}x{message.height} {message.encoding}"
    return f"{message.width}x{message.height} {message.distortion_model}" if kind == CAMERA_INFO else ""
