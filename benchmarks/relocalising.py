"""Frames that were not used to build are located, and those of other buildings are refused."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures import WALKS, Figure, at_least, at_most, noted, settings_for
from memory_nodes import Settings, SpatialMemory
from memory_nodes.geometry.transforms import are_within
from memory_nodes.graph.relocalisation import Location, Relocaliser
from memory_nodes.perception.upright import turned
from memory_nodes.records import SECOND, Frame
from memory_nodes.sources.gravity import find_up, level
from memory_nodes.sources.opening import open_recording
from memory_nodes.store.database import Database

_RIGHT = (0.10, np.radians(5))
_WRONG = (0.25, np.radians(10))
_STRETCH = 2 * SECOND
_TABLE, _FRAMES_OF_A_PHOTOGRAPH = "rearranged_table", 20
_STRANGERS = 60


def run(data: Path, seed: int) -> list[Figure]:
    """Each walk is split in two ways: frame by frame, and into stretches of two seconds. The seed picks the half."""
    recordings = {name: _levelled(data / name) for name in (*WALKS, _TABLE)}
    recordings[_TABLE] = recordings[_TABLE][::_FRAMES_OF_A_PHOTOGRAPH]
    random, figures = np.random.default_rng(seed), []
    for name, frames in recordings.items():
        strangers = [
            f for other, some in recordings.items() if other != name for f in some[:: len(some) // _STRANGERS + 1]
        ]
        with _built(frames) as relocaliser:
            accepted = sum(_locate(relocaliser, frame).world_from_camera is not None for frame in strangers)
        figures.append(at_most(f"{name}: poses accepted for {len(strangers)} frames of other buildings", accepted, 0))
        if name in WALKS:
            stretches = [(frame.stamp - frames[0].stamp) // _STRETCH for frame in frames]
            for title, parts in (("every other frame", range(len(frames))), ("every other 2 s", stretches)):
                figures += _held_out(f"{name}, {title}", frames, [(part + seed) % 2 == 0 for part in parts], random)
    return figures


def _held_out(title: str, frames: list[Frame], held: list[bool], random: np.random.Generator) -> list[Figure]:
    """Every frame that is held out is asked for, whether or not the rest show its place, and a random way up."""
    asked = [turned(frame, int(random.integers(4))) for frame, out in zip(frames, held, strict=True) if out]
    with _built([frame for frame, out in zip(frames, held, strict=True) if not out]) as relocaliser:
        _locate(relocaliser, asked[0])
        began = time.perf_counter()
        poses = [_locate(relocaliser, frame).world_from_camera for frame in asked]
        seconds = (time.perf_counter() - began) / len(asked)
    accepted = [(pose, frame.world_from_camera) for pose, frame in zip(poses, asked, strict=True) if pose is not None]
    right, near = (sum(are_within(*pair, limits) for pair in accepted) for limits in (_RIGHT, _WRONG))
    return [
        at_least(f"{title}: share of {len(asked)} within 10 cm and 5 degrees", right / len(asked), 0.9),
        noted(f"{title}: share refused", 1 - len(accepted) / len(asked)),
        at_most(f"{title}: accepted over 25 cm or 10 degrees off", len(accepted) - near, 0),
        noted(f"{title}: seconds a frame", seconds),
    ]


def _locate(relocaliser: Relocaliser, frame: Frame) -> Location:
    return relocaliser.locate(frame.colour, frame.depth, frame.intrinsics)


def _levelled(path: Path) -> list[Frame]:
    source = open_recording(path, settings_for(path).source)
    upright = level(find_up(source.sample(24)))
    return [replace(frame, world_from_camera=upright @ frame.world_from_camera) for frame in source.frames()]


@contextmanager
def _built(frames: Sequence[Frame]) -> Iterator[Relocaliser]:
    with TemporaryDirectory() as folder:
        with SpatialMemory(Path(folder, "m.db"), Settings(objects=False), write=True) as memory:
            for frame in frames:
                memory.observe(frame)
        with closing(Database(memory.path, writable=False)) as db:
            yield Relocaliser(db)
