"""A memory that a running robot feeds and questions at the same time."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from memory_nodes.building import settle_world
from memory_nodes.errors import InputError, ModelError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.graph.relocalisation import Location
from memory_nodes.graph.robots import camera_of
from memory_nodes.history.captions import Sitting
from memory_nodes.live.arrival import Arrival
from memory_nodes.live.captions import Captions
from memory_nodes.live.fleet import Fleet
from memory_nodes.live.looker import Looker
from memory_nodes.live.reader import Reader
from memory_nodes.live.status import Status
from memory_nodes.live.writer import Writer
from memory_nodes.mapping.grid import Grid, occupancy_grid
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.memory import SpatialMemory
from memory_nodes.perception.loading import enrol, load_perceiver
from memory_nodes.perception.perceiver import Eyes
from memory_nodes.perception.vocabulary import Word
from memory_nodes.planning.choice import choose_object
from memory_nodes.planning.goals import Approach, Goal, rank_goals
from memory_nodes.planning.grasp import Grasp
from memory_nodes.planning.ways import legs_of
from memory_nodes.query.answers import Answer
from memory_nodes.query.typed import Query
from memory_nodes.records import Detection, Frame
from memory_nodes.settings import Settings, SourceSettings
from memory_nodes.sources.gravity import find_up
from memory_nodes.sources.ros.feed import Feed
from memory_nodes.store import keyframes

RemoteEyes: TypeAlias = Callable[[str, tuple[Word, ...]], Eyes]
"""From the encoder's name and the words to a stand-in for perception that runs elsewhere."""

_UPRIGHT = math.cos(math.radians(25))
"""A robot's world has z up (REP 103). Only a view that says something quite different overrules that."""
_IDLE_S = 1.5
_GRID_KEPT_S = 1.0
_DWELL_S = 1.5


class LiveMemory:
    """Frames go to one thread and looks to another. Questions read the last commit, and wait for neither."""

    def __init__(
        self, path: Path, settings: Settings, remote: RemoteEyes | None = None, clock: Callable[[], int] = time.time_ns
    ) -> None:
        self.path, self.settings, self.status = path, settings, Status()
        self.writer = Writer(path, settings, self.status)
        try:
            self._model, self._words = self.writer.run(self._enrol).result()
            self._reader = Reader(path, settings, self.writer, self.status, clock)
            self._locator = SpatialMemory(path, settings)
        except BaseException:
            self.writer.close()
            raise
        self._fleet = Fleet(self.status, self.writer.add)
        self._surveying, self._knows_words = threading.Lock(), not settings.objects
        self._grid: tuple[float, tuple[int, int], VoxelMap, Grid] | None = None
        self._looker = Looker(self.writer, self.status, partial(self._load, remote)) if settings.objects else None
        self._workers: list[Looker | Captions] = [self._looker] if self._looker else []
        if settings.objects and settings.language.captioner != "none":
            self._workers.append(Captions(self.writer, self.status, settings, self._sitting))

    def feed(self, source: SourceSettings | None = None) -> Feed:
        """A new way in for a robot's messages. It keeps to the memory's world frame."""
        source = source or self.settings.source
        # Each robot's odometry starts somewhere else, whatever its frame is called.
        world = source.world_frame or self.world_frame or ("map" if self.settings.node.robots else None)
        if robot := source.robot_name:
            self.status.enlist(robot)
        return Feed(
            source.model_copy(update={"world_frame": world}),
            lambda *begun: self.writer.run(partial(self._begin, *begun)).result(),
            partial(self._fleet.add, robot) if robot else self.writer.add,
        )

    def detected(self, robot: str, camera: str, stamp: int, detections: list[Detection]) -> None:
        """Take boxes of a robot's own detector."""
        self.writer.detected(camera_of(robot, camera), stamp + self._fleet.shifts[robot], detections)

    def tick(self) -> None:
        """Call this a few times a second, so that the last frames before a silence are saved."""
        if self.status.quiet_s > _IDLE_S:
            self.writer.run(partial(self.writer.settle, idle=True))

    def pause(self, paused: bool) -> None:
        """Stop or resume the detector and the captioner."""
        for worker in self._workers:
            worker.paused = paused

    def close(self) -> None:
        """Save all, and let go of the file."""
        for worker in self._workers:
            worker.close()
        for reader in (self._reader, self._locator):
            reader.close()
        self.writer.close()

    @property
    def frame(self) -> str:
        """The name of the frame that positions are in: the robot's world, or a level copy if that is not z-up."""
        world = self.world_frame or self.settings.source.world_frame or "map"
        return world if np.allclose(self.world_from_source, np.eye(4)) else f"{world}_level"

    @contextmanager
    def reading(self, words: bool = False) -> Iterator[SpatialMemory]:
        """The memory as of one commit. `words` says that the encoder will be needed."""
        with self.memory(words).snapshot():
            yield self._reader

    def memory(self, words: bool = False) -> Reader:
        """The memory, for any thread. Each call of it reads the last commit."""
        if words and not self._knows_words:
            raise ModelError(f"Names and pictures cannot be searched yet. {self.status.perception or ''}".strip())
        return self._reader

    def check_watches(self) -> None:
        """Call this from one thread, a few times a second."""
        if self._knows_words:
            self._reader.check_watches()

    def ask(
        self,
        question: str | Query,
        now: int | None = None,
        image: Array | None = None,
        thorough: bool = False,
        agent: str = "",
    ) -> Answer:
        """An answer about the present says so if the camera has gone quiet. A slow one holds up no other."""
        with self.memory(words=True).reading() as known:
            present, answer = self._reader.present(known), self._reader.ask(question, now, image, False, agent)
        unread = answer.unused and self.settings.language.language_url
        if unread or (thorough and not any(match.object_id for match in answer.matches)):
            with self._surveying, SpatialMemory(self.path, self.settings) as memory:
                at = max(present, memory.latest_time() or 0) if now is None else now
                answer = memory.ask(question, at, image, thorough, agent)
        stale = now is None and answer.status != "unclear"
        return replace(answer, text=f"{answer.text} {self.status.caveat}".strip()) if stale else answer

    def voxels(self) -> VoxelMap:
        """A copy of the voxel map."""
        return self._reader.voxels()

    def grid(self) -> tuple[VoxelMap, Grid]:
        """The map, and the map from above, at most a second old."""
        kept, used = self._grid, (self.writer.rewrites, self.status.used)
        if kept is None or kept[1][0] != used[0] or (kept[1] != used and time.monotonic() - kept[0] > _GRID_KEPT_S):
            voxels = self.voxels()
            kept = self._grid = time.monotonic(), used, voxels, occupancy_grid(voxels)
        return kept[2:]

    def robot(self, feed: Feed) -> Array:
        """The x and y of the robot's base, and the height of its camera."""
        if self.status.lost:
            raise InputError("The robot is lost. Localise it again.")
        if not self.status.confirmed:
            raise InputError("No view has confirmed yet that the robot's poses fit the memory.")
        base, camera = (self.world_from_source @ pose for pose in feed.robot())
        return np.append(base[:2, 3], camera[2, 3])

    def pan(self, feed: Feed) -> float:
        """How far the camera is turned to the left of the base, in radians; 0 if no base is known."""
        base, camera = (self.world_from_source @ pose for pose in feed.robot())
        ahead, looks = base[:2, 0], camera[:2, 0 if feed.cameras[0].x_forward else 2]
        return 0.0 if np.allclose(base, camera) else float(np.angle(complex(*looks) / complex(*ahead)))

    def relocalise(self, colour: Array, depth: Array, intrinsics: Pinhole) -> Location:
        """It has a connection of its own, so that it holds up no question."""
        return self._locator.relocalise(colour, depth, intrinsics)

    def goals(self, object_id: str, robot: Array, approach: Approach) -> list[Goal]:
        """Where the robot should stand to see and reach an object, best first."""
        with self.reading() as memory:
            if (choice := choose_object(memory.object(object_id))).refusal:
                raise InputError(choice.text)
            points, legs = memory.points(object_id), legs_of(keyframes.read(memory.db), float(robot[2]))
        voxels, grid = self.grid()
        grid = grid.covering(robot[:2] + np.array([[-1.0], [1.0]]), grid.resolution_m)
        return rank_goals(voxels, grid, points, robot[:2], float(robot[2]), approach, legs)

    def take_in(self, cancelled: Callable[[], bool]) -> None:
        """Wait until the view that the camera now has is checked, and its looks have come back."""
        began, used = time.monotonic(), self.status.first.used
        while not cancelled() and (waited := time.monotonic() - began) < self.settings.node.look_timeout_s:
            self.writer.run(self.writer.stir).result()
            if waited > _DWELL_S and self.status.first.used > used + 3 and not self.writer.backlog:
                return
            time.sleep(0.1)
        if self.status.first.used <= used + 3 and not cancelled():
            raise InputError("The camera shows nothing, so the robot cannot look.")

    def inspect(self, object_id: str, cancelled: Callable[[], bool]) -> Grasp | Literal["gone", "not seen"]:
        """Look at an object in frames from now on."""
        detects = self.settings.node.perception != "detections" and self.status.perception is None
        arrival = Arrival(self.writer, self._looker if detects else None, object_id, self.settings.range_m)
        return arrival.inspect(self.settings.node.look_timeout_s, cancelled)

    def _sitting(self) -> Sitting | None:
        with self.reading() as memory:
            return memory.uncaptioned()

    def _enrol(self) -> tuple[str, tuple[Word, ...]]:
        db, words = self.writer.db, tuple[Word, ...]()
        if self.settings.objects:
            self._networks, words = enrol(db, self.settings)
        self._note_world()
        return db.fact("encoder"), words

    def _begin(self, world_frame: str, sample: list[Frame]) -> None:
        settle_world(self.writer.db, world_frame, lambda: up if (up := find_up(sample))[2] < _UPRIGHT else np.eye(3)[2])
        self._note_world()

    def _note_world(self) -> None:
        db = self.writer.db
        self.writer.pipeline.commit()
        self.world_frame: str | None = db.fact("world_frame")
        self.world_from_source: Array = np.array(db.fact("world_from_source") or np.eye(4))

    def _load(self, remote: RemoteEyes | None) -> Eyes:
        self._reader.prepare(self._networks, self._words)
        self._knows_words = True
        if remote:
            return remote(self._model, self._words)
        detects = self.settings.node.perception == "local"
        return load_perceiver(self._networks, self._words, self.settings.range_m, detects)
