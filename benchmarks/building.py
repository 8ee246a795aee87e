"""Recordings into memories by whole processes, beside the recording's length and a ConceptGraphs-like pipeline."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import plain
from benchmarks.figures import INTRINSICS, WALKS, Figure, at_least, at_most, noted, settings_for
from benchmarks.home.bag import write_bag
from benchmarks.home.baselines import ObjectMap
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import Simulation
from benchmarks.home.systems import TOLERANCE_M
from benchmarks.home.truth import Truth
from benchmarks.timing import Run, command, milliseconds
from memory_nodes import Settings
from memory_nodes.graph.identity import assign
from memory_nodes.models.loading import OWLVIT_WEIGHTS, load_detector, load_encoder
from memory_nodes.perception.appearance import crop
from memory_nodes.perception.perceiver import Perceiver
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.records import DAY, SECOND, Frame, Position
from memory_nodes.sources.opening import open_recording

_RATE_HZ, _STRIDE = 30, 10
_SAMPLED_RUNS, _RESIZED_FRAMES = 2, 150
_SIZES = (320, 240), (640, 480), (1280, 720)


class _Peer:
    """The same detector, SAM and the same encoder in plain transformers, on three frames a second."""

    def __init__(self) -> None:
        settings, words = Settings(), [word.name for word in vocabulary()]
        self.detector, self.encoder = load_detector(settings.models, words), load_encoder(settings.models)
        self.perceiver = Perceiver(self.detector, self.encoder, vocabulary(), settings.range_m)
        self.owl, self._sam = plain.Owl(OWLVIT_WEIGHTS, words), plain.Sam(settings.models.segmenter_weights, "cpu")
        self._siglip = plain.Siglip(settings.models.encoder_weights, "cpu")

    def seconds_a_run(self, frames: Sequence[Frame]) -> float:
        """The networks alone, on a few frames, and only for the boxes that we keep."""
        times = []
        for frame in (frames[(2 * n + 1) * len(frames) // (2 * _SAMPLED_RUNS)] for n in range(_SAMPLED_RUNS)):
            rgb, boxes = frame.colour, [s.box for s in self.perceiver.look(frame).sightings]
            times.append(milliseconds(self.owl.detect, rgb))
            if boxes:
                times[-1] += milliseconds(self._sam.segment, rgb, np.array(boxes))
                times[-1] += milliseconds(self._siglip.embed_images, [crop(rgb, box) for box in boxes])
        return mean(times) / 1000

    def positions(self, frames: Sequence[Frame]) -> list[Position]:
        """The objects of its map. For time's sake, these detections come from our own perception."""
        objects = ObjectMap(self.encoder)
        for frame in frames:
            objects.observe(frame, self.perceiver.look(frame))
        objects.end_patrol(frames[0].stamp, frames[-1].stamp)
        return list(objects.positions().values())


def run(data: Path, seed: int) -> list[Figure]:
    """Two patrols through a simulated room at 30 Hz; then each real walk, twice."""
    peer = _Peer()
    with TemporaryDirectory() as folder:
        figures = _simulated(Path(folder), peer, seed)
        for name in WALKS:
            frames = list(open_recording(data / name, settings_for(data / name).source).frames())
            lens = ["--intrinsics", ",".join(map(str, INTRINSICS[name]))] if name in INTRINSICS else []
            build = "build", data / name, "--memory", Path(folder, f"{name}.db"), "--json", *lens
            first, later = command(*build), command(*build, "--start", (frames[-1].stamp + DAY) // SECOND)
            figures += _figures(name, first, later, [(frames[-1].stamp - frames[0].stamp) / SECOND] * 2, peer, frames)
    ours, theirs = (
        median(milliseconds(detect, frame.colour) for frame in frames[:7])
        for detect in (peer.detector.detect, peer.owl.detect)
    )
    return [
        *figures,
        noted("detector, ms", ours),
        at_least("detector: times as fast as plain transformers", theirs / ours, 5),
    ]


def _simulated(folder: Path, peer: _Peer, seed: int) -> list[Figure]:
    recording = recorded(Simulation(seed, rooms=1, patrols=2, people=False, rate_hz=_RATE_HZ))
    patrols, stream, memory = recording.simulation.patrols, recording.frames(), folder / "home.db"
    frames = [frame for frame, _ in islice(stream, len(patrols[0].stamps))]
    write_bag(folder / "first", frames)
    write_bag(folder / "later", (frame for frame, _ in stream))
    figures = [_mapped(folder, frames[:_RESIZED_FRAMES], frames[: 3 * _RESIZED_FRAMES], size) for size in _SIZES]
    first = command("build", folder / "first", "--memory", memory, "--json")
    ours = [found["position"] for found in json.loads(command("objects", memory, "--json").output)]
    later = command("build", folder / "later", "--memory", memory, "--json")
    lengths = [len(patrol.stamps) / _RATE_HZ for patrol in patrols]
    things = [s.centre for s in Truth(recording).sights if s.rest.spot and np.isin(s.seen, patrols[0].stamps).any()]
    our_recall, their_recall = (
        len(assign(TOLERANCE_M - np.linalg.norm(np.array(things)[:, None] - found, axis=2))) / len(things)
        for found in (ours, peer.positions(frames[::_STRIDE]))
    )
    return [
        *figures,
        *_figures("simulated", first, later, lengths, peer, frames),
        at_least(f"simulated: share found of {len(things)} portable things", our_recall, round(their_recall, 3)),
    ]


def _figures(name: str, first: Run, later: Run, lengths: list[float], peer: _Peer, frames: list[Frame]) -> list[Figure]:
    runs, cost = round(lengths[0] * _RATE_HZ / _STRIDE), peer.seconds_a_run(frames)
    return [
        noted(f"{name}: length, s", lengths[0]),
        noted(f"{name}: first visit, s", first.seconds),
        noted(f"{name}: first visit, detector runs", json.loads(first.output)["detector_runs"]),
        at_least(f"{name}: first visit, times as fast as the recording", lengths[0] / first.seconds, 1.5),
        noted(f"{name}: the peer's runs", runs),
        noted(f"{name}: the peer's seconds a run", cost),
        at_least(f"{name}: first visit, times as fast as the peer", runs * cost / first.seconds, 30),
        noted(f"{name}: later visit, s", later.seconds),
        noted(f"{name}: later visit, detector runs", json.loads(later.output)["detector_runs"]),
        at_least(f"{name}: later visit, times as fast as the recording", lengths[1] / later.seconds, 5),
        at_most(f"{name}: peak memory, GB", max(first.gigabytes, later.gigabytes), 1.5),
    ]


def _mapped(folder: Path, few: list[Frame], more: list[Frame], size: tuple[int, int]) -> Figure:
    """Decoding, aligning, mapping and writing, by what further frames add to a build."""
    seconds = []
    for frames in (few, more):
        write_bag(bag := folder / f"{size[0]}-{len(frames)}", (_resized(frame, size) for frame in frames))
        seconds.append(command("build", bag, "--memory", f"{bag}.db", "--no-objects").seconds)
    each_ms = 1000 * (seconds[1] - seconds[0]) / (len(more) - len(few))
    return at_most(f"without objects at {size[0]}x{size[1]}: ms a frame", each_ms, round(1000 / _RATE_HZ))


def _resized(frame: Frame, size: tuple[int, int]) -> Frame:
    depth = cv2.resize(frame.depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(
        frame, colour=cv2.resize(frame.colour, size), depth=depth, intrinsics=frame.intrinsics.resized(*size)
    )
