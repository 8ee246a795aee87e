"""A memory for an agent that mostly reads, and should not keep others from writing."""

import os
from contextlib import closing

from memory_nodes.memory import SpatialMemory
from memory_nodes.settings import Settings
from memory_nodes.store.database import Database, Write


class Guest(SpatialMemory):
    """It is the file's writer only for the moment of each report, note or watch."""

    def __init__(self, path: str | os.PathLike[str], settings: Settings | None = None) -> None:
        super().__init__(path, settings)
        if self.db.is_copy:
            self.db.close()
            self._amend(lambda _: None)
            self.db = Database(self.path, writable=False)

    @property
    def is_writable(self) -> bool:
        """Whenever no other process is writing."""
        return True

    def check_watches(self, at_once: bool = False) -> None:
        """Only after its own reports. Whoever writes frames checks after those."""
        if at_once:
            super().check_watches(at_once)

    def _amend(self, write: Write) -> None:
        with closing(Database(self.path, writable=True)) as db:
            write(db)
            db.commit()
