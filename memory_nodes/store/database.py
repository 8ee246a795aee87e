"""Opening the memory file, and its transactions."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from memory_nodes.errors import StoreError
from memory_nodes.store.locks import using

APPLICATION_ID = int.from_bytes(b"SMEM", "big")
FORMAT_VERSION = 3


class Database:
    """One connection. A writer is always inside a transaction, which `commit` makes durable and renews."""

    def __init__(self, path: Path, writable: bool) -> None:
        self.path, self.writable = path, writable
        self.cache = WeakValueDictionary[int, Any]()
        """Decoded rows by their revision, while they are in use."""
        self.rollbacks = 0
        """After one, revisions are given out again."""
        self.is_copy = False
        """Whether it reads an upgraded copy of an older file, which does not follow later writes."""
        self._held = ExitStack()
        self._connection: sqlite3.Connection | None = None
        try:
            with self.errors():
                self._open()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn what SQLite and the file system raise into one clear error."""
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"Cannot use the memory {self.path}: {cause}.") from error
        except (sqlite3.DatabaseError, zlib.error) as error:
            raise StoreError(f"{self.path} is not a memory, or is damaged or cut off: {error}.") from error

    def run(self, sql: str, *values: Any) -> list[Any]:
        """Run one statement and give its rows."""
        with self.errors():
            return self._connected.execute(sql, values).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one statement for each row."""
        with self.errors():
            self._connected.executemany(sql, rows)

    def fact(self, name: str) -> Any:
        """A property of the whole memory, or None."""
        rows = self.run("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def settle(self, name: str, value: Any) -> Any:
        """Record a property unless the memory has it already, and give the one that holds."""
        self.run("INSERT OR IGNORE INTO facts VALUES (?, ?)", name, json.dumps(value))
        return self.fact(name)

    def revise(self, name: str, value: Any) -> None:
        """Record a property anew."""
        self.run("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    @property
    def version(self) -> int:
        """Changes whenever another connection commits."""
        return int(self.run("PRAGMA data_version")[0][0])

    @property
    def edition(self) -> tuple[int, int]:
        """While this stays the same, evidence is only added to. When it changes, nothing that was read still holds."""
        return self.rollbacks, self.fact("edition") or 0

    def renew(self) -> None:
        """Begin a new edition."""
        self.revise("edition", self.edition[1] + 1)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads within this see one state of the file, whatever another process commits meanwhile."""
        if self._connected.in_transaction:
            yield
            return
        self.run("BEGIN")
        try:
            yield
        finally:
            self._connected.rollback()

    def commit(self) -> None:
        """Make all that was written durable."""
        self.run("COMMIT")
        self.run("BEGIN IMMEDIATE")

    def roll_back(self) -> None:
        """Drop all that was written since the last commit."""
        self.cache.clear()
        self.rollbacks += 1
        self._connected.rollback()
        self.run("BEGIN IMMEDIATE")

    def close(self) -> None:
        """Drop what was not committed, and let go of the file."""
        if self._connection:
            self._connection.close()
            self._connection = None
        self._held.close()

    @property
    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            raise StoreError(f"The memory {self.path} is closed.")
        return self._connection

    def _open(self) -> None:
        if self.path.is_dir():
            raise StoreError(f"{self.path} is a folder, not a memory file.")
        if not (self.writable or self.path.exists()):
            raise StoreError(f"There is no memory at {self.path}. Make one with `spatial-memory build`.")
        self._held.enter_context(using(self.path, self.writable))
        # Readers open it read-write too, so that the last one out removes the write-ahead log.
        self._connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        if self.writable and self.path.stat().st_size == 0:
            self._create()
        if self.run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise StoreError(f"{self.path} is {'not a memory file' if self.path.stat().st_size else 'empty'}.")
        if self.path.stat().st_size % self.run("PRAGMA page_size")[0][0]:
            raise StoreError(f"{self.path} is cut off: its last page is not whole.")
        if (version := self.run("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise StoreError(f"{self.path} has format {version}, which is newer than this release. Upgrade to read it.")
        if self.writable:
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"):
                self.run(f"PRAGMA {pragma}")
        if version < FORMAT_VERSION:
            self._upgrade(version)
        self.run("BEGIN IMMEDIATE" if self.writable else "PRAGMA query_only = ON")

    def _create(self) -> None:
        self.path.chmod(0o600)
        self.run("PRAGMA auto_vacuum = INCREMENTAL")
        self._upgrade(0)

    def _upgrade(self, version: int) -> None:
        """In one transaction. A reader leaves the file as it is, and upgrades a copy that vanishes on closing."""
        if not self.writable:
            with closing(self._connected) as original:
                self._connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
                original.backup(self._connection)
            self.is_copy = True
        formats = files("memory_nodes.store").joinpath("formats")
        steps = [formats.joinpath(f"{n + 1}.sql").read_text(encoding="utf-8") for n in range(version, FORMAT_VERSION)]
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        self._connected.executescript(f"BEGIN; {''.join(steps)} {marks} COMMIT;")


Write = Callable[[Database], None]
