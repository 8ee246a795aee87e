"""One file of a bag, in any storage format, plain or compressed with zstd."""

import shutil
import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast

import zstandard
from mcap.exceptions import McapError
from rosbags.rosbag1 import ReaderError

from memory_nodes.errors import InputError
from memory_nodes.sources.bags import mcap_file, ros1_file, sqlite_file
from memory_nodes.sources.bags.storage import CutError, Index, Record

MAGICS = {"MCAP": mcap_file.MAGIC, "sqlite3": sqlite_file.MAGIC, "ROS 1": ros1_file.MAGIC}
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
DAMAGE = (
    *(CutError, McapError, ReaderError, sqlite3.Error, zstandard.ZstdError, struct.error),
    *(OSError, EOFError, ValueError, TypeError, LookupError, RuntimeError, OverflowError, MemoryError),
)
"""What the parsers and decompressors raise on bytes that make no sense."""


class BagFile:
    """A file whose `storage` is one of MAGICS, or None if it is no bag."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as stream:
            self._packed = stream.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC
        start = b""
        with suppress(zstandard.ZstdError), self._open() as stream:
            start = stream.read(16)
        self.storage = next((name for name, magic in MAGICS.items() if start.startswith(magic)), None)

    def index(self) -> Index | None:
        """The file's topics, if they can be had without reading it all. Raises CutError."""
        if self.storage is None:
            raise CutError
        reader = {"MCAP": mcap_file.read_index, "sqlite3": sqlite_file.read_index, "ROS 1": ros1_file.read_index}
        try:
            return None if self._packed else reader[self.storage](self.path)
        except DAMAGE as error:
            raise CutError from error

    def records(self, topics: Collection[str] | None) -> Iterator[Record]:
        """The messages on these topics, or on all. Raises CutError after all that could be read."""
        try:
            if self.storage == "sqlite3":
                yield from (
                    self._unpacked_records(topics) if self._packed else sqlite_file.read_records(self.path, topics)
                )
            elif self.storage:
                with self._open() as stream:
                    yield from (mcap_file if self.storage == "MCAP" else ros1_file).read_records(stream, topics)
        except DAMAGE as error:
            raise CutError from error

    def _open(self) -> BinaryIO:
        stream = self.path.open("rb")
        if not self._packed:
            return stream
        return BufferedReader(cast(Any, zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)))

    def _unpacked_records(self, topics: Collection[str] | None) -> Iterator[Record]:
        with TemporaryDirectory(prefix="spatial-memory-") as folder:
            plain = Path(folder, "bag.db3")
            try:
                with self._open() as source, plain.open("wb") as target, suppress(zstandard.ZstdError):
                    shutil.copyfileobj(source, target)
            except OSError as error:
                raise InputError(
                    f"{self.path} cannot be unpacked: {error.strerror}. Set TMPDIR to a roomy disk."
                ) from None
            yield from sqlite_file.read_records(plain, topics)
