"""The one front door. Heavy parts are imported where they are first used, so that reading a file starts fast."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memory_nodes.errors import InputError, StoreError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Event, events_of
from memory_nodes.history.listing import Object, listing
from memory_nodes.history.objects import things
from memory_nodes.records import Frame
from memory_nodes.settings import Settings
from memory_nodes.store import checking, keyframes, stays, visits
from memory_nodes.store.database import Database

if TYPE_CHECKING:
    from memory_nodes.building import BuildReport
    from memory_nodes.mapping.voxels import VoxelMap
    from memory_nodes.perception.perceiver import Eyes
    from memory_nodes.pipeline import Outcome, Pipeline
    from memory_nodes.query.answers import Answer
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
        self._db, self._eyes = Database(self.path, write), eyes
        self._pipeline: Pipeline | None = None
        self._search: Search | None = None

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
            return pipeline.observe(frame)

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
            report = play(self._db, pipeline, recordings, start, progress)
        report.objects = sum(found.status == "present" for found in self.objects())
        return report

    def objects(self, at: int | None = None) -> list[Object]:
        """Every object, as known at a time; by default the latest."""
        with self._db.snapshot():
            return listing(things(self._db, at))

    def object(self, object_id: str) -> Object:
        """One object. An id keeps resolving after its object was merged into another."""
        with self._db.snapshot():
            current = stays.object_of(self._db, object_id)
            for found in self.objects():
                if found.id == current:
                    return found
        raise InputError(f"The memory has no object {object_id!r}.")

    def events(self) -> list[Event]:
        """What appeared, moved and disappeared, in order."""
        with self._db.snapshot():
            events = [e for thing in things(self._db) if thing.listed for e in events_of(thing.chain, thing.label)]
        return sorted(events, key=lambda event: event.before)

    def ask(self, question: str, now: int | None = None, image: Array | None = None) -> "Answer":
        """Where is X? Answers from what had been seen by `now`. With an RGB `image`, X is the thing in it."""
        from memory_nodes.query.search import Search

        self._search = self._search or Search(self._db, self.settings)
        with self._db.snapshot():
            return self._search.ask(question, now, image)

    def picture(self, keyframe_id: str) -> Array:
        """A keyframe's upright RGB picture."""
        return keyframes.read_picture(self._db, keyframe_id)[0]

    def save_picture(self, keyframe_id: str, box: tuple[int, ...], out: str | os.PathLike[str]) -> None:
        """Write a keyframe as PNG or JPEG, with an object's or a match's box drawn on it."""
        from memory_nodes.export.files import write_file
        from memory_nodes.export.pictures import marked

        write_file(Path(out), marked(self.picture(keyframe_id), box, Path(out).suffix), self.path)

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
                self._pipeline = Pipeline(self._db, self.settings, self._eyes if self.settings.objects else None)
            yield self._pipeline
        except BaseException:
            self._pipeline = None
            self._db.roll_back()
            raise
