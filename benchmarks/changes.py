"""Changes that happened are told, and those that did not are not."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.figures import WALKS, Figure, at_least, at_most, noted, settings_for
from benchmarks.table import Visit, built, is_right, visits
from memory_nodes import SpatialMemory
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object
from memory_nodes.records import SECOND, Frame
from memory_nodes.sources.gravity import find_up, level
from memory_nodes.sources.opening import open_recording

_DAY = 86_400 * SECOND


def run(data: Path, seed: int) -> list[Figure]:
    """The rearranged table, then later visits to places where nothing moves."""
    with built(data / "rearranged_table") as memory:
        figures = score_table(memory.events(), visits(data))
    for name in WALKS:
        figures += _replay(data / name) + _offset_visit(data / name, np.random.default_rng(seed))
    return figures


def score_table(events: list[Event], truth: list[Visit]) -> list[Figure]:
    """Against the truth as it is given; then without the names that it gives to several things at once."""
    return _score("table", events, truth, single=False) + _score("table, single things", events, truth, single=True)


def _score(title: str, events: list[Event], truth: list[Visit], single: bool) -> list[Figure]:
    """A thing has moved if it lies more than 10 cm from before. A move told as a leaving and a coming is two errors."""
    count: Counter[str] = Counter()
    for before, now in pairwise(truth):
        told = [event for event in events if before.ended < event.before <= now.ended]
        unscored = {*before.several, *now.several} if single else set()
        for name in unscored:
            were, are = (v.several.get(name, [v.things[name]] if name in v.things else []) for v in (before, now))
            told = [
                e
                for e in told
                if not any(is_right(e.origin, p) for p in were) and not any(is_right(e.destination, p) for p in are)
            ]
        count["told"] += sum(event.kind != "moved" for event in told)
        count["moves told"] += sum(event.kind == "moved" for event in told)
        for name in sorted({*before.things, *now.things} - unscored):
            old, new = before.things.get(name), now.things.get(name)
            kind = "appeared" if not old else "disappeared" if not new else "moved"
            fits = [
                e
                for e in told
                if e.kind == kind and (not old or is_right(e.origin, old)) and (not new or is_right(e.destination, new))
            ]
            group = "came or left" if kind != "moved" else "shifts" if new and is_right(old, new) else "moves"
            count[group] += 1
            if fits:
                told.remove(fits[0])
                count[f"{group} right"] += 1
    return [
        at_least(f"{title}: came or left, precision", count["came or left right"] / max(count["told"], 1), 0.85),
        at_least(f"{title}: came or left, recall", count["came or left right"] / count["came or left"], 0.8),
        at_least(f"{title}: moves told as one move", count["moves right"] / count["moves"], 0.75),
        noted(
            f"{title}: told moves that are right",
            (count["moves right"] + count["shifts right"]) / max(count["moves told"], 1),
        ),
    ]


def _replay(recording: Path) -> list[Figure]:
    with (
        TemporaryDirectory() as folder,
        SpatialMemory(Path(folder, "m.db"), settings_for(recording), write=True) as memory,
    ):
        first = memory.build(recording)
        known = memory.objects()
        again = memory.build(recording, start=max(thing.last_seen for thing in known) + _DAY)
        return [
            noted(f"{recording.name}: objects", first.objects),
            noted(f"{recording.name}: detector runs", first.detector_runs),
            at_most(
                f"{recording.name}, again: share of the detector runs", again.detector_runs / first.detector_runs, 0.2
            ),
            *unchanged(f"{recording.name}, again", memory, known),
        ]


def _offset_visit(recording: Path, random: np.random.Generator) -> list[Figure]:
    """The even frames; then the odd ones a day later, in a world that is 10 cm and 3 degrees off."""
    frames, error = levelled(recording), pose_error(random)
    with TemporaryDirectory() as folder, SpatialMemory(Path(folder, "m.db"), write=True) as memory:
        for frame in frames[::2]:
            memory.observe(frame)
        known = memory.objects()
        later = (replace(f, stamp=f.stamp + _DAY, world_from_camera=error @ f.world_from_camera) for f in frames[1::2])
        lost = sum(memory.observe(frame).dropped is not None for frame in later)
        name = f"{recording.name}, other frames and poses off"
        return [noted(f"{name}: frames left out", lost), *unchanged(name, memory, known)]


def levelled(recording: Path) -> list[Frame]:
    """Its frames, in a world with z up."""
    source = open_recording(recording, settings_for(recording).source)
    upright = level(find_up(source.sample(24)))
    return [replace(frame, world_from_camera=upright @ frame.world_from_camera) for frame in source.frames()]


def pose_error(random: np.random.Generator) -> Array:
    """10 cm and 3 degrees."""
    heading, error = random.uniform(0, 2 * np.pi), np.eye(4)
    error[:3, :3] = Rotation.from_euler("z", random.choice([-3, 3]), degrees=True).as_matrix()
    error[:2, 3] = 0.1 * np.cos(heading), 0.1 * np.sin(heading)
    return error


def unchanged(name: str, memory: SpatialMemory, known: list[Object]) -> list[Figure]:
    """A duplicate has its centre in an older object of the same name, or within 25 cm of that one's centre."""
    added = [thing for thing in memory.objects() if thing.id not in {old.id for old in known}]
    duplicates = sum(
        any(
            new.label == old.label
            and (np.abs(np.subtract(new.position, old.position)) < np.maximum(np.divide(old.size, 2), 0.25)).all()
            for old in memory.objects()
            if old.id in {thing.id for thing in known}
        )
        for new in added
    )
    return [
        noted(f"{name}: objects added", len(added)),
        at_most(f"{name}: duplicates added", duplicates, 0),
        at_most(f"{name}: false events", len(memory.events()), 0),
    ]
