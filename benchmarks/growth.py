"""The time that a frame takes, once a memory has ten times the floor and objects, or ten times the history."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures import Figure, at_most, noted
from benchmarks.home.eyes import TrueEyes
from benchmarks.home.recording import Recording, recorded
from benchmarks.home.simulation import HOUR, Simulation
from benchmarks.timing import milliseconds
from memory_nodes import Settings, SpatialMemory
from memory_nodes.models.loading import load_encoder
from memory_nodes.perception.perceiver import Look
from memory_nodes.records import Frame

_TIMES, _PITCH_M = 10, 15


class _Replay:
    """Two patrols with true detections, which can be played anywhere and at any time. Looks are not timed."""

    def __init__(self, recording: Recording) -> None:
        stream, simulation = recording.frames(), recording.simulation
        self._patrols = [list(islice(stream, len(patrol.stamps))) for patrol in simulation.patrols[:2]]
        self._true = TrueEyes(simulation.life.things, load_encoder(Settings().models))
        self.model, self._looks, self._looking_ms = self._true.model, dict[int, Look](), 0.0
        self._now = self._taken = self._patrols[0][0][0].stamp

    def look(self, frame: Frame) -> Look:
        if self._taken not in self._looks:
            self._looking_ms += milliseconds(lambda: self._looks.setdefault(self._taken, self._true.look(frame)))
        return self._looks[self._taken]

    def play(self, memory: SpatialMemory, patrol: int, copy: int = 0) -> float:
        """Mean milliseconds a frame. The copies of a home lie side by side."""
        self._now, self._looking_ms, spent = self._now + 8 * HOUR, 0, 0.0
        away, shots = np.eye(4), self._patrols[patrol]
        away[:2, 3] = np.multiply(divmod(copy, 4), _PITCH_M)
        if memory._pipeline:
            memory._pipeline.vouch_for(
                []
            )  # A copy would otherwise be taken for the first home, and the robot for lost.
        for frame, self._true.owners in shots:
            self._taken, stamp = frame.stamp, frame.stamp - shots[0][0].stamp + self._now
            spent += milliseconds(
                memory.observe, replace(frame, stamp=stamp, world_from_camera=away @ frame.world_from_camera)
            )
        return (spent - self._looking_ms) / len(shots)


def run(data: Path, seed: int) -> list[Figure]:
    """Each figure is of the same frames and changes: the home's second patrol, after its first."""
    replay = _Replay(recorded(Simulation(seed)))
    with _memory(replay) as memory:
        history = [(replay.play(memory, 0), replay.play(memory, 1))[1] for _ in range(_TIMES)]
    with _memory(replay) as memory:
        for copy in range(_TIMES):
            replay.play(memory, 0, copy)
        wide_ms, count = replay.play(memory, 1, _TIMES - 1), len(memory.objects())
    with _memory(replay) as memory:
        replay.play(memory, 0)
        usual_ms = replay.play(memory, 1)
    return [
        noted("a frame of a second patrol, ms", usual_ms),
        at_most(f"with ten times the floor and {count} objects: times as long", wide_ms / usual_ms, 1.2),
        at_most("with ten times the history: times as long", history[-1] / usual_ms, 1.2),
    ]


@contextmanager
def _memory(eyes: _Replay) -> Iterator[SpatialMemory]:
    with TemporaryDirectory() as folder, SpatialMemory(Path(folder, "m.db"), write=True, eyes=eyes) as memory:
        yield memory
