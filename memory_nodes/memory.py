"""The one front door. Heavy parts are imported where they are first used, so that reading a file starts fast."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memory_nodes.errors import StoreError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.history.atlas import Room
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.events import Event, event_of
from memory_nodes.history.listing import Object, Passer, object_of, passer_of
from memory_nodes.history.spans import Span, spans_of
from memory_nodes.query.texts import agent_name
from memory_nodes.records import SECOND, Frame, Remark, Snapshot
from memory_nodes.settings import ModelSettings, Settings
from memory_nodes.store import checking, deeds, keyframes, stays, visits, watches
from memory_nodes.store.database import Database, Write
from memory_nodes.store.deadline import Deadline

if TYPE_CHECKING:
    from memory_nodes.building import BuildReport
    from memory_nodes.graph.relocalisation import Location, Relocaliser
    from memory_nodes.history.captions import Sitting
    from memory_nodes.mapping.voxels import VoxelMap
    from memory_nodes.perception.perceiver import Eyes
    from memory_nodes.perception.vocabulary import Word
    from memory_nodes.pipeline import Outcome, Pipeline
    from memory_nodes.planning.sentry import Sentry
    from memory_nodes.query.answers import Answer
    from memory_nodes.query.finding import Found, Region
    from memory_nodes.query.search import Search
    from memory_nodes.query.typed import Query

T = TypeVar("T")


class SpatialMemory:
    """A memory file. Times are integer nanoseconds, and positions are metres in the world frame with z up.

    With `write`, the file is created if it is missing, and no other process can write it. `eyes` replaces the
    built-in perception. Use an instance from one thread at a time, and close it, as `with` does.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        settings: Settings | None = None,
        *,
        write: bool = False,
        eyes: "Eyes | None" = None,
    ) -> None:
        self.path = Path(path)
        if settings:
            self.settings = settings
        self._created = write and not self.path.exists()
        self.db, self._eyes = Database(self.path, write), eyes if eyes and self.settings.objects else None
        self._given_eyes = self._eyes
        self._pipeline: Pipeline | None = None
        self._lock, self._watched = threading.RLock(), 0
        self._saving = Deadline(self._save)
        self._voxels: tuple[int, VoxelMap] | None = None
        self._relocaliser: tuple[tuple[int, int], Relocaliser] | None = None
        self._present: Catalogue | None = None
        self._past: tuple[tuple[int, int], Catalogue] | None = None

    @cached_property
    def settings(self) -> Settings:
        """The given ones, or the defaults."""
        return Settings()

    def __enter__(self) -> "SpatialMemory":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        stillborn = failure and self._created and visits.latest_time(self.db) is None
        self.close()
        if stillborn:
            self.path.unlink()

    def close(self) -> None:
        """Save what is left, and let go of the file."""
        with self._lock:
            try:
                self._saving.cancel()
                self._saving.check()
                if self._pipeline:
                    self._pipeline.commit(finished=True)
                    self.check_watches()
            finally:
                self._pipeline = None
                self.db.close()

    def observe(self, frame: Frame) -> "Outcome":
        """Take in one frame. What it changes is durable within about half a second."""
        from memory_nodes.mapping.validation import checked
        from memory_nodes.pipeline import COMMIT_EVERY_S

        frame = checked(frame)
        with self._writing() as pipeline:
            outcome = pipeline.observe(frame, self._eyes)
            self._saving.set(COMMIT_EVERY_S) if pipeline.is_unsaved else self._saving.cancel()
        if abs(frame.stamp - self._watched) >= SECOND:
            self._watched = frame.stamp
            self.check_watches()
        return outcome

    def build(
        self,
        *inputs: str | os.PathLike[str],
        start: int | None = None,
        progress: "Callable[[BuildReport], None]" = lambda report: None,
        cluster: str | None = None,
    ) -> "BuildReport":
        """Take in bags or data-set folders. `start` shifts them to begin at that time.

        With the HOST:PORT of a Ray `cluster`, its workers take the looks. The memory is the same.
        """
        from memory_nodes.building import open_all, play
        from memory_nodes.perception.cluster import cluster_eyes

        recordings = open_all([Path(path) for path in inputs], self.settings.source)
        with self._writing(loads_eyes=cluster is None) as pipeline, ExitStack() as stack:
            eyes = self._eyes
            if cluster is not None and self.settings.objects:
                eyes = stack.enter_context(cluster_eyes(cluster, self.db, self.settings, self._given_eyes))
            report = play(self.db, pipeline, eyes, recordings, start, progress, self.settings)
        self.check_watches()
        report.objects = sum(found.status == "present" for found in self.objects())
        return report

    def objects(self, at: int | None = None) -> list[Object]:
        """Every object, as known at a time; by default the latest."""
        with self.reading(at) as known:
            return [object_of(known, thing) for thing in known.listing()]

    def object(self, object_id: str) -> Object:
        """One object. An id keeps resolving after its object was merged into another."""
        with self.reading() as known:
            return object_of(known, known.thing(object_id))

    def points(self, object_id: str) -> Array:
        """Up to 400 points (n, 3) on the sides of an object that were seen."""
        with self.reading() as known:
            return known.thing(object_id).latest.summary.points

    def history(self, object_id: str, at: int | None = None) -> list[Span]:
        """An object's trajectory, oldest span first."""
        with self.reading(at) as known:
            return spans_of(known, known.thing(object_id))

    def events(self, since: int | None = None, at: int | None = None, object_id: str | None = None) -> list[Event]:
        """What appeared, moved, disappeared and changed, in order; with `since`, what was noticed after that time."""
        with self.reading(at) as known:
            things = known.listing() if object_id is None else [known.thing(object_id)]
            changes = [(t, c) for t in things for c in t.changes if since is None or c.noticed > since]
            return sorted((event_of(known, *change) for change in changes), key=lambda event: event.before)

    def rooms(self, at: int | None = None) -> list[Room]:
        """The rooms that had been seen by a time, with their doors and frontiers."""
        with self.reading(at) as known:
            return known.atlas.current

    def passers(self, since: int = 0, at: int | None = None) -> list[Passer]:
        """Each sight of a person or an animal, oldest first."""
        with self.reading(at) as known:
            return [passer_of(known, track) for track in known.passers(since)]

    def ask(
        self,
        question: "str | Query",
        now: int | None = None,
        image: Array | None = None,
        thorough: bool = True,
        agent: str = "",
    ) -> "Answer":
        """Answer a question in English, or a typed one, from what had been seen by `now`.

        With an RGB `image`, it is about the thing in that. If `thorough`, the detector searches the keyframes for a
        thing that is no known object, which takes seconds. Shared notes are searched too, and the `agent`'s own.
        """
        with self.reading(now) as known:
            return self.search.ask(known, question, self.present(known, now), image, thorough, agent_name(agent))

    def find(
        self, text: str = "", image: Array | None = None, region: "Region | None" = None, at: int | None = None
    ) -> "list[Found]":
        """The objects that fit all that is given, best first: a name, an RGB picture, a box, and a time."""
        from memory_nodes.query.finding import find

        with self.reading(at) as known:
            return find(known, self.search, text, image, region)

    def identify(self, name: str, at: int | None = None) -> str:
        """The id of the one object that an id or a name stands for."""
        from memory_nodes.query.reference import the_one, things_called

        with self.reading(at) as known:
            return the_one(known, things_called(known, self.search, name, doubtful=True), name).id

    def teach(self, name: str, target_id: str | None = None, image: Array | None = None) -> str | None:
        """Name an object or a room by its id, or a thing by an RGB picture: "my mug", "Anna's keys", "study".

        Gives the id; or None if the thing has not been seen, and the picture is kept to know it by.
        """
        from memory_nodes.query.teaching import lesson

        with self.amending() as (known, write):
            target_id, lesson_ = lesson(known, self.search, name, target_id, image)
            write(lesson_)
        return target_id

    def report(self, object_id: str, actor: str, at: int | None = None) -> None:
        """Say who made an object's last change, or the one at a time."""
        from memory_nodes.query.teaching import report

        with self.amending() as (known, write):
            write(report(known, object_id, actor, at))

    def relocalise(self, colour: Array, depth: Array, intrinsics: Pinhole) -> "Location":
        """The pose in the memory of the camera that took an RGB-D image, or a refusal."""
        from memory_nodes.graph.relocalisation import Relocaliser

        with self.snapshot():
            if self._pipeline:
                self._amend(lambda db: None)
            if self._relocaliser is None or self._relocaliser[0] != self.db.edition:
                self._relocaliser = self.db.edition, Relocaliser(self.db)
            return self._relocaliser[1].locate(colour, depth, intrinsics)

    def check_watches(self, at_once: bool = False) -> None:
        """Record what the watches have met. Whatever writes the memory does this by itself."""
        with self.snapshot():
            if not (self.is_writable and watches.read(self.db)):
                return
        with self.reading() as known:
            found = self._sentry.findings(known, self.search, self._is_settling and not at_once)
        for findings in found:
            self._amend(findings.judged().write)

    def uncaptioned(self) -> "Sitting | None":
        """The next picture that wants a caption."""
        from memory_nodes.history.captions import next_sitting

        with self.reading() as known:
            return next_sitting(self.db, known)

    def caption(self) -> "Iterator[Remark]":
        """Caption each picture that has none, with the captioner of the settings. Each is saved as it is given."""
        from memory_nodes.models.captioners import load_captioner

        captioner = None
        while sitting := self.uncaptioned():
            self._require_writable()
            remark = sitting.caption(captioner := captioner or load_captioner(self.settings))
            self._amend(partial(stays.add_remark, stay_id=sitting.stay_id, remark=remark))
            yield remark

    def latest_time(self) -> int | None:
        """The time of the newest frame or report."""
        return deeds.latest_time(self.db)

    def present(self, known: Catalogue, now: int | None = None) -> int:
        """The time that a question is asked at, unless it gives its own."""
        return known.time if now is None else now

    def report_time(self, known: Catalogue) -> int:
        """The time of a report that gives none: just after all that the memory holds."""
        return known.time + SECOND // 1000

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Within this, all answers are of one state of the file, whatever another process writes meanwhile."""
        with self._lock, self.db.snapshot():
            yield

    def prepare(self, models: ModelSettings, words: "tuple[Word, ...]") -> None:
        """Load what questions need, without reading the file, so that another thread may go on using it."""
        self.search.prepare(models, words)

    def keyframe(self, keyframe_id: str) -> Snapshot:
        """A keyframe's pose, and its picture and depth as they are stored."""
        return keyframes.read_snapshot(self.db, keyframe_id)

    def picture(self, keyframe_id: str) -> Array:
        """A keyframe's upright RGB picture."""
        return keyframes.read_picture(self.db, keyframe_id)[0]

    def save_picture(self, keyframe_id: str, box: tuple[int, ...], out: str | os.PathLike[str]) -> None:
        """Write a keyframe as PNG or JPEG, with an object's or a match's box drawn on it."""
        from memory_nodes.export.files import write_file

        write_file(Path(out), self.outlined(keyframe_id, box, Path(out).suffix), self.path)

    def outlined(self, keyframe_id: str, box: tuple[int, ...], suffix: str = ".jpg") -> bytes:
        """The content of such a file."""
        from memory_nodes.export.pictures import encoded, outlined

        with self.snapshot():
            return encoded(outlined(self.picture(keyframe_id), box), suffix)

    def voxels(self) -> "VoxelMap":
        """The voxel map."""
        from memory_nodes.mapping.voxels import VoxelMap

        if self._pipeline:
            with self._lock:
                return self._pipeline.voxels.whole()
        with self.snapshot():
            if self._voxels is None or self._voxels[0] != self.db.version:
                self._voxels = self.db.version, VoxelMap.read(self.db, self.settings)
            return self._voxels[1]

    def export(self, out: str | os.PathLike[str], at: int | None = None) -> None:
        """Write the map (`.ply`, `mesh.ply`, Nav2's `.yaml`, a `.png` plan) or the graph, by the name's ending.

        The graph's forms (`.json`, `.graphml`, `.md`, and `.csv` for the events) can be as of a time.
        """
        from memory_nodes.export.files import export

        with self.snapshot():
            voxels = self.voxels if at is None else None
            export(Path(out), self.db, voxels, self.objects(at), self.events(at=at), self.rooms(at))

    def check(self) -> list[str]:
        """The file's problems; none if it is whole."""
        with self.snapshot():
            return checking.problems(self.db)

    @cached_property
    def search(self) -> "Search":
        """Reads and answers questions. It keeps the encoder."""
        from memory_nodes.query.search import Search

        return Search(self.db, self.settings)

    @cached_property
    def _sentry(self) -> "Sentry":
        from memory_nodes.planning.sentry import Sentry

        return Sentry(self.db)

    @property
    def _is_settling(self) -> bool:
        return bool(self._pipeline and self._pipeline.scene.is_settling)

    @property
    def is_writable(self) -> bool:
        """Whether anything can be added."""
        return self.db.writable

    @contextmanager
    def amending(self) -> Iterator[tuple[Catalogue, Callable[[Write], None]]]:
        """The present graph, and a way to ask for writes. They are made, and made durable, on leaving."""
        self._require_writable()
        writes: list[Write] = []
        with self._lock:
            with self.reading() as known:
                yield known, writes.append
            for write in writes:
                self._amend(write)

    def rewrite(self, job: Callable[[Database], T]) -> T:
        """Let a job change or remove what is stored, in one transaction. All that use the file then read it anew."""
        with self._lock, self._undoing():
            if self._pipeline:
                self._pipeline.commit(finished=True)
            self._pipeline = self._voxels = None
            result = job(self.db)
            self.db.renew()
            self.db.commit()
            return result

    def _amend(self, write: Write) -> None:
        """Write something that no frame showed, and make it durable together with whatever frames are unsaved."""
        with self._undoing():
            write(self.db)
            self._pipeline.commit() if self._pipeline else self.db.commit()

    def _save(self) -> None:
        """The last frames before a silence."""
        with self._lock:
            if self._pipeline and self._pipeline.is_unsaved:
                self._amend(lambda db: None)

    def _require_writable(self) -> None:
        if not self.is_writable:
            raise StoreError(f"{self.path} is open for reading. Open it with write=True to add to it.")

    @contextmanager
    def reading(self, at: int | None = None) -> Iterator[Catalogue]:
        """The graph as of a time. The present one is kept and caught up; so is the last that was asked of the past."""
        with self.snapshot():
            with self.db.decoding():
                if self._present is None or self._present.is_void:
                    self._present, self._past = Catalogue(self.db), None
                    vars(self).pop("_sentry", None)
                self._present.refresh()
            if at is None or at >= self._present.time:
                yield self._present
                return
            if self._past is None or self._past[0] != (at, self._present.revision):
                self._past = (at, self._present.revision), Catalogue(self.db, at)
            self._past[1].refresh()
            yield self._past[1]

    @contextmanager
    def _writing(self, loads_eyes: bool = True) -> "Iterator[Pipeline]":
        from memory_nodes.perception.loading import load_eyes
        from memory_nodes.pipeline import Pipeline

        with self._undoing():
            if loads_eyes and self.settings.objects and not (self._pipeline and self._eyes):
                self._eyes = load_eyes(self.db, self.settings, self._eyes)
            if self._pipeline is None:
                self._pipeline, self._voxels = Pipeline(self.db, self.settings), None
            yield self._pipeline

    @contextmanager
    def _undoing(self) -> Iterator[None]:
        """After any failure or Ctrl-C, file and pipeline go back to the last commit together."""
        self._require_writable()
        with self._lock:
            self._saving.check()
            try:
                yield
            except BaseException:
                self._pipeline = None
                self.db.roll_back()
                raise
