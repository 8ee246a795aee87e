"""Opening the memory file, and its transactions."""

import json
import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote
from weakref import WeakValueDictionary

from memory_nodes.errors import StoreError
from memory_nodes.store.locks import using

APPLICATION_ID = int.from_bytes(b"SMEM", "big")
FORMAT_VERSION = 3
_LEAST_FREE = 1 << 16
"""Bytes that a reader needs for the index of the write-ahead log."""
_REMEDIES = {
    ("is full", "No space", "quota"): " Free some space; all that was committed is kept.",
    ("I/O error",): " The disk is full or failing; all that was committed is kept.",
    ("readonly", "Read-only", "Permission", "unable to open"): " It and its folder must be yours, and writable.",
}


class Database:
    """One connection. A writer is always inside a transaction, which `commit` makes durable and renews."""

    def __init__(self, path: Path, writable: bool, upgrades: bool = True) -> None:
        self.path, self.writable, self._upgrades = path, writable, upgrades
        self.cache = WeakValueDictionary[int, Any]()
        """Decoded rows by their revision, while they are in use."""
        self.rollbacks = 0
        """After one, revisions are given out again."""
        self.is_copy = False
        """Whether it reads an upgraded copy of an older file, which does not follow later writes."""
        self._frozen_at: int | None = None
        """The time of a file that is read without locks, because SQLite can make no files beside it."""
        self._must_begin = False
        self._held = ExitStack()
        self._connection: sqlite3.Connection | None = None
        is_new = not os.path.lexists(path)
        try:
            with self.errors():
                self._open()
        except BaseException:
            is_stillborn = is_new and writable and self._connection is not None
            self.close()
            for ending in ("", "-wal", "-shm") if is_stillborn else ():
                Path(f"{path}{ending}").unlink(missing_ok=True)
            raise

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Turn what SQLite and the file system raise into one clear error."""
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or error)
            remedy = next((text for signs, text in _REMEDIES.items() if any(sign in cause for sign in signs)), "")
            raise StoreError(f"Cannot use the memory {self.path}: {cause}.{remedy}") from error
        except (sqlite3.DatabaseError, zlib.error, UnicodeDecodeError) as error:
            raise StoreError(f"{self.path} is not a memory, or is damaged or cut off: {error}.") from error

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """To be held while rows become records. SQLite does not notice damage within a value."""
        try:
            with self.errors():
                yield
        except (ValueError, TypeError, LookupError) as error:
            raise self._damaged(f"a row cannot be read ({error})") from error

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
        with self.decoding():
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
        self._begin()

    def roll_back(self) -> None:
        """Drop all that was written since the last commit."""
        self.cache.clear()
        self.rollbacks += 1
        with self.errors():
            self._connected.rollback()
        self._begin()

    def scrub(self) -> None:
        """Commit, and leave no trace of what was deleted, in the file or its log. If cut short, a writer resumes it."""
        self.revise("unscrubbed", True)
        self.renew()
        self.run("COMMIT")
        try:
            self._scrub()
        finally:
            self._begin()

    def shrink(self) -> None:
        """Commit, and give free pages back to the disk."""
        self.renew()
        self.run("COMMIT")
        try:
            with self.errors():
                self._connected.executescript("PRAGMA incremental_vacuum")
            self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self._begin()

    @property
    def size(self) -> int:
        """The bytes of the pages that are in use."""
        pages, free, each = (self.run(f"PRAGMA {name}")[0][0] for name in ("page_count", "freelist_count", "page_size"))
        return int((pages - free) * each)

    def _scrub(self) -> None:
        """Even with secure_delete, a page keeps copies of rows that have since moved to another."""
        self.run("VACUUM")
        if self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise StoreError(
                f"A reader keeps what was erased alive in {self.path}. It goes when the file is next opened to write."
            )
        self.run("DELETE FROM facts WHERE name = 'unscrubbed'")

    def verify(self) -> None:
        """Raise an error unless every page is in its place. It reads the whole file."""
        if (found := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self._damaged(found.splitlines()[-1])

    def copy_to(self, path: Path) -> None:
        """Fill an empty file with one state of a reader's memory, and make that durable."""
        with closing(sqlite3.connect(path)) as target:
            self._connected.backup(target)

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
        if self._frozen_at is not None and self._frozen_at != self.path.stat().st_mtime_ns:
            raise StoreError(f"{self.path} could not be written when it was opened, and has changed. Open it again.")
        if self._must_begin:
            self._connection.execute("BEGIN IMMEDIATE")
            self._must_begin = False
        return self._connection

    def _begin(self) -> None:
        """If this fails, it is tried again before the next statement, so that none is committed on its own."""
        self._must_begin = True
        self.run("SELECT 1")

    def _damaged(self, cause: str) -> StoreError:
        return StoreError(f"{self.path} is damaged: {cause}. Restore a backup.")

    def _open(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise StoreError(f"{self.path} is a {'folder' if self.path.is_dir() else 'device'}, not a memory file.")
        if not (self.writable or self.path.exists()):
            raise StoreError(f"There is no memory at {self.path}. Make one with `spatial-memory build`.")
        self._held.enter_context(using(self.path, self.writable))
        real = self.path.resolve()
        log = Path(f"{real}-wal")
        if not (self.writable or log.exists() or _can_log(real)):
            self._frozen_at = real.stat().st_mtime_ns
        # Other readers open it read-write too, so that the last one out removes the write-ahead log.
        address = f"file:{quote(bytes(real))}?{'mode=rw' if self._frozen_at is None else 'immutable=1'}"
        self._connection = sqlite3.connect(address, isolation_level=None, check_same_thread=False, uri=True)
        marks = self.run("PRAGMA application_id")[0][0], self.run("SELECT count(*) FROM sqlite_master")[0][0]
        size, page = real.stat().st_size, self.run("PRAGMA page_size")[0][0]
        # A creation that was cut short leaves no page, or one.
        if marks == (0, 0) and size in (0, page):
            if not self.writable:
                raise StoreError(f"{self.path} is empty.")
            self.path.chmod(0o600)
            self.run("PRAGMA auto_vacuum = INCREMENTAL")
            self._upgrade(0)
        elif marks[0] != APPLICATION_ID:
            raise StoreError(f"{self.path} is not a memory file.")
        # A full disk can leave half a page, whose whole is then still in the log.
        if size % page and not (log.exists() and log.stat().st_size):
            raise StoreError(f"{self.path} is cut off: its last page is not whole.")
        if (version := self.run("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise StoreError(f"{self.path} has format {version}, which is newer than this release. Upgrade to read it.")
        if version < 1:
            raise self._damaged(f"it has format {version}")
        if self.writable:
            self.verify()
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"):
                self.run(f"PRAGMA {pragma}")
        if version < FORMAT_VERSION and self._upgrades:
            self._upgrade(version)
        if self.writable and self.fact("unscrubbed"):
            with suppress(StoreError):
                self._scrub()
        self.run("BEGIN IMMEDIATE" if self.writable else "PRAGMA query_only = ON")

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


def _can_log(path: Path) -> bool:
    """Whether SQLite could make its files beside a memory, and remove them again."""
    may_write = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    return may_write and shutil.disk_usage(path).free >= _LEAST_FREE


Write = Callable[[Database], None]
