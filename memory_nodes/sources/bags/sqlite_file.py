"""rosbag2's sqlite3 storage. The file is only ever opened for reading."""

import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from memory_nodes.errors import InputError
from memory_nodes.sources.bags.storage import CutError, Index, Record, tally

MAGIC = b"SQLite format 3\x00"


def read_index(path: Path) -> Index:
    """The number of messages on each topic."""
    with closing(_connect(path)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'topics'").fetchone():
            raise InputError(f"{path} is an SQLite database, but not a ROS bag. Give the recording in its place.")
        _check_length(path)
        counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        return tally((name, kind, counts.get(id_, 0)) for id_, (name, kind) in _topics(database).items())


def read_records(path: Path, topics: Collection[str] | None) -> Iterator[Record]:
    """The messages on these topics, or on all, in the order written."""
    with closing(_connect(path)) as database:
        wanted = {id_: topic for id_, topic in _topics(database).items() if topics is None or topic[0] in topics}
        marks = ",".join("?" * len(wanted))
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE +topic_id IN ({marks}) ORDER BY id"
        for id_, time, data in database.execute(query, list(wanted)):
            yield Record(*wanted[id_], int(time), memoryview(data))
    _check_length(path)


def _connect(path: Path) -> sqlite3.Connection:
    # A power loss can leave the last messages in the write-ahead log, which an immutable database ignores.
    mode = "mode=ro" if _has_log(path) else "immutable=1"
    database = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False)
    # This makes SQLite read a file that is shorter than its header says.
    database.execute("PRAGMA writable_schema = ON")
    return database


def _topics(database: sqlite3.Connection) -> dict[int, tuple[str, str]]:
    return {id_: (str(name), str(kind)) for id_, name, kind in database.execute("SELECT id, name, type FROM topics")}


def _has_log(path: Path) -> bool:
    log = path.with_name(f"{path.name}-wal")
    return log.is_file() and log.stat().st_size > 0


def _check_length(path: Path) -> None:
    with path.open("rb") as stream:
        page_size, pages = struct.unpack(">16xH10xI", stream.read(32))
    if _has_log(path) or path.stat().st_size < pages * (65536 if page_size == 1 else page_size):
        raise CutError
