"""The one thread that changes a live memory."""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import numba

from memory_nodes.errors import InputError, SpatialMemoryError
from memory_nodes.live.backlog import Backlog, Job
from memory_nodes.live.own_detector import OwnDetector
from memory_nodes.live.status import AT_REST, Status
from memory_nodes.live.stillness import Stillness
from memory_nodes.live.warm_up import warm_up
from memory_nodes.mapping.validation import checked
from memory_nodes.perception.loading import learn_words
from memory_nodes.perception.perceiver import Look
from memory_nodes.pipeline import COMMIT_EVERY_S, Glance, Pipeline
from memory_nodes.records import SECOND, Detection
from memory_nodes.settings import Settings
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.recording import Capture
from memory_nodes.store.database import Database
from memory_nodes.store.deadline import Deadline

log = logging.getLogger("memory_nodes")
T = TypeVar("T")

MOST_QUEUED = 100
_BEHIND, _HURRIED_GAP = 10, 0.15 * SECOND
"""With this many frames queued, only one in each such time is used, so that a slow computer stays up to date."""
_COMMIT_AT_REST_S = 5.0
"""Only while nothing changes, so that all that waits is that things are still there."""


class Writer:
    """`add`, `detected`, `run`, `amend`, `rewrite` and `close` are for any thread; all else is for jobs of `run`."""

    def __init__(self, path: Path, settings: Settings, status: Status) -> None:
        self._settings, self._status = settings, status
        self._takes_boxes = settings.objects and settings.node.perception == "detections"
        self._queue: deque[Capture] = deque()
        self._stillness: dict[str, Stillness] = defaultdict(Stillness)
        self.glances: dict[str, Glance] = {}
        """The latest checked frame of each camera of the robot that goals are for."""
        self._revised, self._taken = 0, dict[str, int]()
        self.revision = 0
        """Grows with each commit that changed an object."""
        self.rewrites = 0
        self.is_settling = False
        """Whether a coming and a going in the last commit may yet turn out to be one move."""
        self.changed, self.has_work = threading.Event(), threading.Event()
        self.db = Database(path, writable=True)
        self._saving = Deadline(lambda: self.run(self._save))
        self._thread = ThreadPoolExecutor(1, "memory", numba.set_num_threads, (1,))
        try:
            self._thread.submit(warm_up).result()
            self._load()
            self.pipeline.commit()
        except BaseException:
            self._thread.shutdown()
            self.db.close()
            raise

    def add(self, item: Capture | FrameError) -> None:
        """Queue a frame, or count one that was dropped on the way here."""
        self._status.received += 1
        if isinstance(item, FrameError):
            self._status.drop(item.reason, str(item))
        elif len(self._queue) >= MOST_QUEUED:
            self._status.drop("queue full")
        else:
            self._queue.append(item)
            self.run(partial(self._step, item)).add_done_callback(lambda _: self._queue.popleft())

    def detected(self, camera: str, stamp: int, detections: list[Detection]) -> None:
        """Take boxes of the user's own detector."""
        self._detectors[camera].found(stamp, detections)

    def run(self, job: Callable[[], T]) -> "Future[T]":
        """Do a job on the writer's thread."""
        return self._thread.submit(self._guarded, job)

    def amend(self, write: Callable[[Database], None]) -> None:
        """Write something that no frame showed, and wait until it is durable."""

        def job() -> None:
            write(self.db)
            self.pipeline.commit()
            self.revision += 1
            self.changed.set()

        self.run(job).result()

    def rewrite(self, job: Callable[[Database], T]) -> T:
        """Let a job change or remove what is stored, and wait until that is durable."""

        def whole() -> T:
            self.pipeline.commit(finished=True)
            self._whole = False  # A job may refuse its input half way.
            result = job(self.db)
            self.db.renew()
            self.db.commit()
            self._load()
            self.revision, self.rewrites = self.revision + 1, self.rewrites + 1
            self.changed.set()
            return result

        return self.run(whole).result()

    def close(self) -> None:
        """Use the frames that are queued, save all, and let go of the file."""
        saved = self.run(lambda: self.pipeline.commit(finished=True))
        self._thread.shutdown()
        self._saving.cancel()
        self.db.close()
        if failure := saved.exception():
            log.error("The last frames were not saved. %s", failure)

    @property
    def is_at_rest(self) -> bool:
        """Whether no camera shows anything new, and no look is waiting."""
        asleep = all(stillness.asleep for stillness in list(self._stillness.values()))
        return (asleep or self._status.quiet_s > _COMMIT_AT_REST_S) and not self._status.looks_waiting

    def stir(self) -> None:
        """Take frames for a while, even if nothing moves."""
        for stillness in self._stillness.values():
            stillness.stir()

    def revise(self, job: Job, look: Look | None) -> None:
        """Take in a look that has come back; None gives it up."""
        if not self.backlog.done(job):
            return
        if look is None:
            self._status.looks_given_up += 1
        else:
            if job.detections is not None:
                learn_words(self.db, (word for sighting in look.sightings for word in sighting.votes))
            self.pipeline.revise(job.request, look)
            self._status.looks += 1
        if not self.backlog:
            self.pipeline.scene.catch_up()
        self.stir()
        self._dirty = True
        self.settle()

    def settle(self, idle: bool = False) -> None:
        """Commit at once if an object changed, and otherwise when it is time. When `idle`, no frames are coming."""
        if not self._dirty:
            return
        self.pipeline.settle(now=idle and not self.backlog)
        revision = self.pipeline.ledger.revision + self.pipeline.surveyor.revision
        changed = revision != self._revised
        self.is_settling |= changed  # Before readers can see the change.
        asleep = all(stillness.asleep for stillness in self._stillness.values())
        if self.pipeline.commit(after_s=0 if changed or idle else _COMMIT_AT_REST_S if asleep else COMMIT_EVERY_S):
            self._saving.cancel()
            self._revised, self._dirty, self._status.failure = revision, not idle, None
            self.revision += changed
            self.changed.set()
        elif not asleep:
            self._saving.set(COMMIT_EVERY_S)
        self._status.looks_waiting = len(self.backlog)
        self.is_settling = self.pipeline.scene.is_settling or bool(self.backlog)

    def _save(self) -> None:
        """The last frames before a silence, or before frames that cannot be used."""
        self.pipeline.commit()
        self.changed.set()

    def _step(self, capture: Capture) -> None:
        status = self._status.of(capture.camera)
        if len(self._queue) > _BEHIND and 0 < capture.stamp - self._taken.get(capture.camera, 0) < _HURRIED_GAP:
            status.drop("catching up")
            return
        self._taken[capture.camera] = capture.stamp
        try:
            frame = self._stillness[capture.camera].sift(capture)
            glance = self.pipeline.take(checked(frame)) if frame else AT_REST
        except InputError as error:
            status.drop(error.reason if isinstance(error, FrameError) else "bad frame", str(error))
            return
        except Exception:
            self._status.drop("memory not writable")
            raise
        if isinstance(glance, str):
            status.drop(glance)
            return
        status.use()
        self._status.clock_offset, self._dirty = glance.visit.clock_offset, True
        if glance.checked and status is self._status.first:
            self.glances[capture.camera] = glance
        if self._takes_boxes:
            self._detectors[capture.camera].saw(glance)
            for pair in self._detectors[capture.camera].pairs():
                self._status.perception = f"Detections are dropped: {pair}." if isinstance(pair, str) else None
                if not isinstance(pair, str):
                    self._attend(*pair)
        elif glance.checked:
            self._attend(glance, None)
        self.settle()

    def _attend(self, glance: Glance, detections: list[Detection] | None) -> None:
        if (request := self.pipeline.attend(glance)) and self._settings.objects:
            self._status.looks_given_up += not self.backlog.add(Job(request, detections))
            self.has_work.set()

    def _load(self) -> None:
        self.pipeline = Pipeline(self.db, self._settings, live=True)
        self.backlog = Backlog(self.pipeline, resumes=self._settings.objects and not self._takes_boxes)
        self._detectors: dict[str, OwnDetector] = defaultdict(lambda: OwnDetector(self._settings.source.max_skew_s))
        self._revised, self._dirty, self._whole = 0, False, True
        self._status.looks_waiting = len(self.backlog)

    def _guarded(self, job: Callable[[], T]) -> T:
        """After a failure, such as a full disk, file and pipeline go back to the last commit together."""
        try:
            if not self._whole:
                self.db.roll_back()
                self._load()
            return job()
        except InputError:
            raise
        except Exception as error:
            if self._status.failure is None and not isinstance(error, SpatialMemoryError):
                log.exception("Unexpected failure.")
            self._status.failure, self._whole = str(error) or type(error).__name__, False
            raise
