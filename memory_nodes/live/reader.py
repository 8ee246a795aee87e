"""The side of a live memory that questions and planners use."""

import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from memory_nodes.history.catalogue import Catalogue
from memory_nodes.live.status import Status
from memory_nodes.live.writer import Writer
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.memory import SpatialMemory, T
from memory_nodes.records import SECOND
from memory_nodes.settings import LanguageSettings, Settings
from memory_nodes.store import visits
from memory_nodes.store.database import Database, Write

_IN_STEP = 5 * SECOND


class Reader(SpatialMemory):
    """It reads the last commit through a connection of its own, and hands its writes to the writer's thread."""

    def __init__(
        self, path: Path, settings: Settings, writer: Writer, status: Status, clock: Callable[[], int]
    ) -> None:
        super().__init__(path, settings.model_copy(update={"language": LanguageSettings()}))
        self._writer, self._status, self._clock = writer, status, clock

    @property
    def is_writable(self) -> bool:
        """Through the writer."""
        return True

    def present(self, known: Catalogue, now: int | None = None) -> int:
        """It runs on from the last frame. Until there has been one, it is the robot's clock."""
        if now is not None:
            return now
        if not math.isfinite(quiet_s := self._status.quiet_s):
            return max(known.time, self._clock())
        return max(known.time, (visits.latest_time(self.db) or 0) + round(quiet_s * SECOND))

    def report_time(self, known: Catalogue) -> int:
        """A report that is dated after the next frames could not be overruled by them, as when a simulator pauses."""
        present, clock = self.present(known), self._clock() + self._status.clock_offset
        in_step = math.isfinite(self._status.quiet_s) and abs(present - clock) < _IN_STEP
        return max(super().report_time(known), min(present, clock) if in_step else 0)

    def voxels(self) -> VoxelMap:
        """A copy of the writer's. Frames and questions do not wait while its far parts are read from the file."""
        completed = self._writer.run(lambda: self._writer.pipeline.voxels.begin_copy()).result()
        with closing(Database(self.path, writable=False)) as db, db.snapshot():
            return completed(db)

    def rewrite(self, job: Callable[[Database], T]) -> T:
        """On the writer's thread."""
        return self._writer.rewrite(job)

    @property
    def _is_settling(self) -> bool:
        return self._writer.is_settling

    def _amend(self, write: Write) -> None:
        self._writer.amend(write)
