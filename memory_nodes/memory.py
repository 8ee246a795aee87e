"""The one front door. Heavy parts are imported where they are first used, so that reading a file starts fast."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memory_nodes.errors import InputError, StoreError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Event, events_of
from memory_nodes.history.listing import Object, listing
from memory_nodes.history.objects import Thing, things
from memory_nodes.history.spans import Span, spans_of
from memory_nodes.records import Frame, Snapshot
from memory_nodes.settings import ModelSettings, Settings
from memory_nodes.store import checking, keyframes, stays, visits
from memory_nodes.store.database import Database

if TYPE_CHECKING:
    from memory_nodes.building import BuildReport
    from memory_nodes.mapping.voxels import VoxelMap
    from memory_nodes.perception.perceiver import Eyes
    from memory_nodes.perception.vocabulary import Word
    from memory_nodes.pipeline import Outcome, Pipeline
    from memory_nodes.query.answers import Answer
    from memory_nodes.query.finding import Found, Region
    from memory_nodes.query.search import Search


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
        self.path, self.settings = Path(path), settings or Settings()
        self._created = write and not self.path.exists()
        self._db, self._eyes = Database(self.path, write), eyes if self.settings.objects else None
        self._pipeline: Pipeline | None = None

    def __enter__(self) -> "SpatialMemory":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        stillborn = failure and self._created and visits.latest_time(self._db) is None
        self.close()
        if stillborn:
            self.path.unlink()

    def close(self) -> None:
        """Save what is left, and let go of the file."""
        try:
            if self._pipeline:
                self._pipeline.commit(finished=True)
        finally:
            self._pipeline = None
            self._db.close()

    def observe(self, frame: Frame) -> "Outcome":
        """Take in one frame. What it changes is durable within half a second of further frames, or on `close`."""
        from memory_nodes.mapping.validation import checked

        frame = checked(frame)
        with self._writing() as pipeline:
            return pipeline.observe(frame, self._eyes)

    def build(
        self,
        *inputs: str | os.PathLike[str],
        start: int | None = None,
        progress: "Callable[[BuildReport], None]" = lambda report: None,
    ) -> "BuildReport":
        """Take in bags or data-set folders. `start` shifts them to begin at that time."""
        from memory_nodes.building import open_all, play

        recordings = open_all([Path(path) for path in inputs], self.settings.source)
        with self._writing() as pipeline:
            report = play(self._db, pipeline, self._eyes, recordings, start, progress)
        report.objects = sum(found.status == "present" for found in self.objects())
        return report

    def objects(self, at: int | None = None) -> list[Object]:
        """Every object, as known at a time; by default the latest."""
        with self._db.snapshot():
            return listing(things(self._db, at))

    def object(self, object_id: str) -> Object:
        """One object. An id keeps resolving after its object was merged into another."""
        with self._db.snapshot():
            current = self._thing(object_id).latest.object_id
            return next(found for found in self.objects() if found.id == current)

    def points(self, object_id: str) -> Array:
        """Up to 400 points (n, 3) on the sides of an object that were seen."""
        return self._thing(object_id).latest.summary.points

    def history(self, object_id: str) -> list[Span]:
        """An object's trajectory, oldest span first."""
        with self._db.snapshot():
            return spans_of(self._thing(object_id), visits.latest_time(self._db) or 0)

    def events(self, since: int | None = None) -> list[Event]:
        """What appeared, moved and disappeared, in order; with `since`, what was noticed after that time."""
        with self._db.snapshot():
            events = [e for thing in things(self._db) if thing.listed for e in events_of(thing.chain, thing.label)]
        return sorted((e for e in events if since is None or e.noticed > since), key=lambda event: event.before)

    def ask(self, question: str, now: int | None = None, image: Array | None = None, thorough: bool = True) -> "Answer":
        """Where is X? Answers from what had been seen by `now`. With an RGB `image`, X is the thing in it.

        If `thorough`, the detector searches the keyframes for an X that is no known object, which takes seconds.
        """
        with self._db.snapshot():
            return self._search.ask(question, now, image, thorough)

    def find(
        self, text: str = "", image: Array | None = None, region: "Region | None" = None, at: int | None = None
    ) -> "list[Found]":
        """The objects that fit all that is given, best first: a name, an RGB picture, a box, and a time."""
        from memory_nodes.query.finding import find

        with self._db.snapshot():
            return find(things(self._db, at), self._search, text, image, region)

    def snapshot(self) -> AbstractContextManager[None]:
        """Within this, all answers are of one state of the file, whatever another process writes meanwhile."""
        return self._db.snapshot()

    def prepare(self, models: ModelSettings, words: "tuple[Word, ...]") -> None:
        """Load what questions need, without reading the file, so that another thread may go on using it."""
        self._search.prepare(models, words)

    def keyframe(self, keyframe_id: str) -> Snapshot:
        """A keyframe's pose, and its picture and depth as they are stored."""
        return keyframes.read_snapshot(self._db, keyframe_id)

    def picture(self, keyframe_id: str) -> Array:
        """A keyframe's upright RGB picture."""
        return keyframes.read_picture(self._db, keyframe_id)[0]

    def save_picture(self, keyframe_id: str, box: tuple[int, ...], out: str | os.PathLike[str]) -> None:
        """Write a keyframe as PNG or JPEG, with an object's or a match's box drawn on it."""
        from memory_nodes.export.files import write_file
        from memory_nodes.export.pictures import encoded, outlined

        write_file(Path(out), encoded(outlined(self.picture(keyframe_id), box), Path(out).suffix), self.path)

    def voxels(self) -> "VoxelMap":
        """The voxel map."""
        from memory_nodes.mapping.voxels import VoxelMap

        return self._pipeline.voxels if self._pipeline else VoxelMap.read(self._db, self.settings)

    def export(self, out: str | os.PathLike[str]) -> None:
        """Write a `.ply` cloud, a Nav2 `.yaml` map, a `.json` or `.graphml` scene graph, or a `.md` report."""
        from memory_nodes.export.files import export

        with self._db.snapshot():
            export(Path(out), self._db, self.voxels, self.objects(), self.events())

    def check(self) -> list[str]:
        """The file's problems; none if it is whole."""
        with self._db.snapshot():
            return checking.problems(self._db)

    @cached_property
    def _search(self) -> "Search":
        from memory_nodes.query.search import Search

        return Search(self._db, self.settings)

    def _thing(self, object_id: str) -> Thing:
        with self._db.snapshot():
            current = stays.object_of(self._db, object_id)
            thing = Thing(stays.read_chain(self._db, current or ""))
        if not (thing.chain and thing.listed):
            raise InputError(f"The memory has no object {object_id!r}.")
        return thing

    @contextmanager
    def _writing(self) -> "Iterator[Pipeline]":
        """After any failure or Ctrl-C, file and pipeline go back to the last commit together."""
        from memory_nodes.perception.loading import load_eyes
        from memory_nodes.pipeline import Pipeline

        if not self._db.writable:
            raise StoreError(f"{self.path} is open for reading. Open it with write=True to add to it.")
        try:
            if self._pipeline is None:
                if self.settings.objects:
                    self._eyes = load_eyes(self._db, self.settings, self._eyes)
                self._pipeline = Pipeline(self._db, self.settings)
            yield self._pipeline
        except BaseException:
            self._pipeline = None
            self._db.roll_back()
            raise
