"""Playing recordings into a pipeline."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError, LostError
from memory_nodes.foresight import Foresight
from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.robots import camera_of
from memory_nodes.history.joining import find_alignment, is_odometry, moved
from memory_nodes.mapping.validation import checked
from memory_nodes.perception.cluster import Workers
from memory_nodes.perception.perceiver import Eyes
from memory_nodes.pipeline import Pipeline
from memory_nodes.records import SECOND, Frame
from memory_nodes.settings import Align, Settings, SourceSettings
from memory_nodes.sources.gravity import find_up, level
from memory_nodes.sources.opening import open_recording
from memory_nodes.sources.recording import Recording
from memory_nodes.store.database import Database

log = logging.getLogger("memory_nodes")

_SAMPLE = 24
_READ_AHEAD = 8
_AHEAD_PER_WORKER, _MOST_BYTES_AHEAD = 60, 1 << 30
"""Frames that are held so that looks can be started early."""
_REMEDIES = " To find where they fit, give --align always; if the two frames are one, --align never."


@dataclass
class BuildReport:
    """What a build has done so far."""

    expected: int | None
    """About how many frames the recordings hold."""
    frames: int = 0
    """Those taken in."""
    dropped: Counter[str] = field(default_factory=Counter)
    detector_runs: int = 0
    objects: int = 0
    """Present in the memory at the end."""
    seconds: float = 0.0


def open_all(paths: Sequence[Path], settings: SourceSettings) -> list[Recording]:
    """Open every recording before any is played, and say what was chosen for each."""
    if not paths:
        raise InputError("Name at least one recording.")
    recordings = [open_recording(path, settings) for path in paths]
    for recording in recordings:
        for line in recording.description:
            log.info("%s", line)
        for warning in recording.warnings:
            log.warning("%s", warning)
    return recordings


def play(
    db: Database,
    pipeline: Pipeline,
    eyes: Eyes | None,
    recordings: Sequence[Recording],
    start: int | None,
    progress: Callable[[BuildReport], None],
    settings: Settings,
) -> BuildReport:
    """Take in recordings, the earliest first. With `start`, all are shifted alike so that the first begins then."""
    lengths = [recording.length or 0 for recording in recordings]
    report, began = BuildReport(sum(lengths) if all(lengths) else None), time.monotonic()
    recordings = sorted(recordings, key=lambda recording: recording.start)
    shift = 0 if start is None else start - recordings[0].start
    for recording in recordings:
        warned, clock_offset = len(recording.warnings), 0
        sample = [_ready(frame, settings.source) for frame in recording.sample(_SAMPLE)]
        transform = _join(db, pipeline, recording, sample, settings.source.align)
        with ThreadPoolExecutor(1) as reader:
            ready = (moved(_ready(frame, settings.source, shift), transform) for frame in recording.frames())
            frames = _Ahead(reader, ready, _reach(eyes, sample))
            seer = Foresight(eyes, pipeline, frames.coming, settings.range_m) if isinstance(eyes, Workers) else eyes
            for frame in frames:
                outcome = pipeline.observe(frame, seer)
                if outcome.dropped:
                    report.dropped[outcome.dropped] += 1
                elif outcome.clock_offset not in (clock_offset, 0):
                    clock_offset = outcome.clock_offset
                    log.warning(
                        "These stamps are older than the memory's latest. They count as a later visit, %.0f s on.",
                        clock_offset / SECOND,
                    )
                report.frames += outcome.dropped is None
                report.detector_runs += outcome.looked is not None
                report.seconds = time.monotonic() - began
                progress(report)
        pipeline.commit(finished=True)
        report.dropped += recording.dropped
        for warning in recording.warnings[warned:]:
            log.warning("%s", warning)
    if report.dropped["lost"]:
        log.warning(
            "The robot was lost in %d frames: they contradict the map, and were left out.", report.dropped["lost"]
        )
    return report


def settle_world(db: Database, world_frame: str | None, up: Callable[[], Array], remedies: str = "") -> None:
    """The first input fixes the memory's world frame and up direction."""
    if db.fact("world_from_source") is None:
        db.settle("world_from_source", level(found := up()).tolist())
        if not np.allclose(found, (0, 0, 1)):
            log.info("Up is (%.2f, %.2f, %.2f) in the input; positions are turned so that z is up.", *found + 0.0)
    if world_frame and (known := db.settle("world_frame", world_frame)) != world_frame:
        raise InputError(
            f"The memory is in the frame {known!r}, but these poses are in {world_frame!r}. "
            f"Give --world-frame {known}, or build another memory.{remedies}"
        )


def _ready(frame: Frame, settings: SourceSettings, shift: int = 0) -> Frame:
    return checked(replace(frame, stamp=frame.stamp + shift, camera=camera_of(settings.robot_name, frame.camera)))


def _join(db: Database, pipeline: Pipeline, recording: Recording, sample: list[Frame], align: Align) -> Array | None:
    """Check that a recording belongs in the memory's world, and give the transform that its poses need, if any."""
    name, keyframes = recording.world_frame, pipeline.album.index
    renamed = name is not None and db.fact("world_frame") not in (None, name)
    aligns = bool(keyframes.all) and (align == "always" or (align == "auto" and is_odometry(name)))
    settle_world(db, None if aligns or (renamed and align == "never") else name, lambda: find_up(sample), _REMEDIES)
    fits, transform = pipeline.vouch_for(sample), None
    if aligns:
        pipeline.commit()  # Frames are located among the keyframes that are in the file.
        transform = find_alignment(db, keyframes, recording, sample, may_fit=fits, prefer=renamed or align == "always")
        if transform is not None:
            fits = pipeline.vouch_for([moved(frame, transform) for frame in sample])
        elif name:
            db.settle("world_frame", name)
    if not fits:
        remedy = "" if aligns else "give --align always to find where it fits, "
        raise LostError(
            "The robot is lost: this recording's walls and furniture contradict the map, so none of it was used. "
            f"Localise against the same map as before, {remedy}or build another memory."
        )
    return transform


def _reach(eyes: Eyes | None, sample: list[Frame]) -> int:
    """How many frames to read ahead."""
    size = max((frame.colour.nbytes + frame.depth.nbytes for frame in sample), default=1)
    wanted = _AHEAD_PER_WORKER * eyes.count if isinstance(eyes, Workers) else 0
    return max(_READ_AHEAD, min(wanted, _MOST_BYTES_AHEAD // size))


class _Ahead:
    """Decodes frames on another thread while this one works."""

    def __init__(self, reader: ThreadPoolExecutor, frames: Iterator[Frame], count: int) -> None:
        self._read = lambda: reader.submit(next, frames, None)
        self._pending = deque(self._read() for _ in range(count))

    def __iter__(self) -> Iterator[Frame]:
        while (frame := self._pending.popleft().result()) is not None:
            self._pending.append(self._read())
            yield frame

    def coming(self) -> Iterator[Frame]:
        """Those after the one given last. A failure waits for its turn."""
        for pending in self._pending:
            if pending.exception() or (frame := pending.result()) is None:
                return
            yield frame
