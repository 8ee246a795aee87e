"""A place where nothing changes, seen with poses that drift until a loop is closed."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from benchmarks.figures import Figure, at_most, noted, settings_for
from benchmarks.home.eyes import TrueEyes
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import Simulation
from benchmarks.home.trial import REPORTING_SEEDS
from memory_nodes import SpatialMemory
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.trajectories import rows_of
from memory_nodes.history.listing import Object
from memory_nodes.models.loading import load_encoder
from memory_nodes.perception.loading import load_perceiver
from memory_nodes.perception.perceiver import Eyes, Look
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.records import SECOND, Frame
from memory_nodes.settings import Settings
from memory_nodes.sources.gravity import find_up, level
from memory_nodes.sources.opening import open_recording
from memory_nodes.upkeep.poses import correct_poses, is_news, path_of

DRIFTS = ((0.1, 2.0), (0.4, 8.0))
"""Metres and degrees at the closure. The first has a target."""
_CLOSES_AT = 0.9
_CELL_M = 0.05


@dataclass(frozen=True, eq=False)
class Walk:
    """Frames with their true poses, in a level world."""

    name: str
    frames: Callable[[], Iterator[Frame]]
    stamps: Array
    poses: Array
    eyes: Eyes


class _Remembering:
    """Looks at each frame once, however often the walk is made."""

    def __init__(self, eyes: Eyes) -> None:
        self.model, self._eyes, self._looks = eyes.model, eyes, dict[int, Look]()

    def look(self, frame: Frame) -> Look:
        if frame.stamp not in self._looks:
            self._looks[frame.stamp] = self._eyes.look(frame)
        return self._looks[frame.stamp]


def run(data: Path, seed: int) -> list[Figure]:
    """Two simulated homes with true detections, and the real lounge with the real models."""
    walks = [*map(home, REPORTING_SEEDS), lounge(data)]
    return [figure for walk in walks for figure in measure(walk, np.random.default_rng(seed))]


def home(seed: int) -> Walk:
    """The first patrol; and then back along it, since a patrol alone does not come to where it began."""
    recording = recorded(Simulation(seed))
    patrol = recording.simulation.patrols[0]
    eyes = TrueEyes(recording.simulation.life.things, load_encoder(Settings().models))
    shots = [shot for _, shot in zip(patrol.stamps, recording.frames(), strict=False)]
    order = [*range(len(shots)), *range(len(shots) - 2, -1, -1)]
    stamps = patrol.stamps[0] + np.arange(len(order)) * (patrol.stamps[1] - patrol.stamps[0])

    def frames() -> Iterator[Frame]:
        for stamp, n in zip(stamps.tolist(), order, strict=True):
            frame, eyes.owners = shots[n]
            yield replace(frame, stamp=stamp, world_from_camera=patrol.poses[n])

    return Walk(f"home {seed}", frames, stamps, patrol.poses[order], _Remembering(eyes))


def lounge(data: Path) -> Walk:
    """As it was walked. Its own poses are taken to be true."""
    folder = data / "hololens_lounge"
    source, settings = open_recording(folder, settings_for(folder).source), Settings()
    upright = level(find_up(source.sample(24)))
    frames = [replace(frame, world_from_camera=upright @ frame.world_from_camera) for frame in source.frames()]
    stamps, poses = np.array([f.stamp for f in frames]), np.array([f.world_from_camera for f in frames])
    eyes = load_perceiver(settings.models, vocabulary(), settings.range_m)
    return Walk(folder.name, lambda: iter(frames), stamps, poses, _Remembering(eyes))


def measure(walk: Walk, random: np.random.Generator) -> list[Figure]:
    """Against a memory of the same frames with their true poses. The path has one true pose a second."""
    every = round(SECOND / (walk.stamps[1] - walk.stamps[0]))
    path = path_of(walk.stamps[::every], rows_of(walk.poses[::every]))
    with TemporaryDirectory() as folder:
        with _built(Path(folder, "true.db"), walk, walk.poses) as memory:
            things, surface = memory.objects(), memory.voxels().surface()[0]
            figures = [
                noted(f"{walk.name}, true poses: objects", len(things)),
                noted(f"{walk.name}, true poses: events", len(memory.events())),
                noted(f"{walk.name}, true poses: wall thickness, cm", 100 * _thickness(surface, surface)),
            ]
        for metres, degrees in DRIFTS:
            name, file = f"{walk.name}, {metres * 100:.0f} cm and {degrees:.0f} degrees", Path(folder, f"{metres}.db")
            with _built(file, walk, _drifted(walk.poses, metres, degrees, random)) as memory:
                figures += _scores(f"{name}, no path", memory, things, surface, False)
                began = time.perf_counter()
                correct_poses(memory, path)
                corrected = time.perf_counter()
                is_news(memory, path)
                figures += [
                    noted(f"{name}, path: seconds", corrected - began),
                    noted(f"{name}, path: seconds to find it unchanged", time.perf_counter() - corrected),
                    *_scores(f"{name}, path", memory, things, surface, (metres, degrees) == DRIFTS[0]),
                ]
    return figures


def _drifted(poses: Array, metres: float, degrees: float, random: np.random.Generator) -> Array:
    """The camera's error grows steadily, and is gone at once when the loop is closed."""
    heading, sign, closure = random.uniform(0, 2 * np.pi), random.choice([-1, 1]), round(_CLOSES_AT * len(poses))
    shares, drifted = np.linspace(0, 1, closure)[:, None], poses.copy()
    turns = Rotation.from_rotvec(shares * (0, 0, sign * np.radians(degrees))).as_matrix()
    drifted[:closure, :3, :3] = turns @ poses[:closure, :3, :3]
    drifted[:closure, :2, 3] += shares * metres * (np.cos(heading), np.sin(heading))
    return drifted


def _built(file: Path, walk: Walk, poses: Array) -> SpatialMemory:
    with SpatialMemory(file, write=True, eyes=walk.eyes) as memory:
        for frame, pose in zip(walk.frames(), poses, strict=True):
            memory.observe(replace(frame, world_from_camera=pose))
    return SpatialMemory(file, write=True)


def _scores(name: str, memory: SpatialMemory, things: list[Object], surface: Array, aimed: bool) -> list[Figure]:
    events, points = Counter(event.kind for event in memory.events()), memory.voxels().surface()[0]
    duplicates, missing, error_m = _compared(memory.objects(), things)
    counted = (lambda name, count: at_most(name, count, 0)) if aimed else noted
    return [
        counted(f"{name}: moved events", events["moved"]),
        counted(f"{name}: duplicates", duplicates),
        noted(f"{name}: other events", events.total() - events["moved"]),
        noted(f"{name}: objects missing", missing),
        noted(f"{name}: objects off by, cm", 100 * error_m),
        noted(f"{name}: wall thickness, cm", 100 * _thickness(points, surface)),
        noted(f"{name}: share of voxels astray", np.mean(cKDTree(surface).query(points)[0] > 1.5 * _CELL_M)),
        noted(f"{name}: share of the surface kept", np.mean(cKDTree(points).query(surface)[0] < 1.5 * _CELL_M)),
    ]


def _compared(found: list[Object], things: list[Object]) -> tuple[int, int, float]:
    """Each object is taken for the nearest true one of its name within a metre. A second one is a duplicate."""
    ways: dict[str, list[float]] = {}
    for each in found:
        alike = {
            t.id: float(np.linalg.norm(np.subtract(t.position, each.position))) for t in things if t.label == each.label
        }
        if alike and alike[nearest := min(alike, key=alike.__getitem__)] < 1:
            ways.setdefault(nearest, []).append(alike[nearest])
    duplicates = sum(len(each) - 1 for each in ways.values())
    return duplicates, len(things) - len(ways), float(np.median([min(each) for each in ways.values()]))


def _thickness(points: Array, surface: Array) -> float:
    """The mean span of the occupied voxels within 30 cm of the true map's walls, along lines through those."""
    tree, high = cKDTree(surface), surface[:, 2] > np.percentile(surface[:, 2], 2) + 0.9
    spots = surface[high][:: high.sum() // 3000 + 1]
    around = surface[tree.query(spots, 60)[1]]
    around -= around.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
    is_wall = (spreads[:, 0] < 0.15 * spreads[:, 1]) & (np.abs(axes[:, 2, 0]) < 0.2)
    steps = np.arange(-6, 7) * _CELL_M
    lines = spots[is_wall, None] + steps[:, None] * axes[is_wall, None, :, 0]
    hits = cKDTree(points).query(lines, p=np.inf)[0] <= _CELL_M / 2
    hits = hits[hits.any(axis=1)]
    return float(np.mean(len(steps) - hits[:, ::-1].argmax(axis=1) - hits.argmax(axis=1)) * _CELL_M)
