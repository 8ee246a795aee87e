"""A whole bag: its files in order, and their messages."""

import heapq
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import zstandard

from memory_nodes.errors import InputError
from memory_nodes.sources.bags.bag_file import ZSTD_MAGIC, BagFile
from memory_nodes.sources.bags.storage import CutError, Index, Record, tally
from memory_nodes.sources.ros.messages import Message
from memory_nodes.sources.ros.parsing import parse
from memory_nodes.sources.ros.survey import listed

FILE_NAME = re.compile(r"(?P<stem>[^.].*?)(_(?P<part>\d+))?\.(mcap|db3|bag)(\.zstd|\.active)?")


def bag_paths(folder: Path) -> list[Path]:
    """The files of the bag in a folder, in order. A file that is there both plain and compressed is taken once."""
    parts: dict[tuple[int, str], Path] = {}
    for path in sorted(folder.iterdir()):
        if (name := FILE_NAME.fullmatch(path.name)) and path.is_file():
            parts.setdefault((int(name["part"] or -1), name["stem"]), path)
    paths = [parts[key] for key in sorted(parts)]
    numbers = {number for number, _ in parts if number >= 0}
    if len(parts) > max(1, len(numbers)):
        raise InputError(f"{folder} holds several bags: {listed([path.name for path in paths])}. Give each by name.")
    return paths


class Bag:
    """The files of one recording."""

    def __init__(self, files: list[BagFile]) -> None:
        self.storage = next(file.storage for file in files if file.storage)
        self.warnings: list[str] = []
        self.by_topic = False
        """Set if the topics were written one after another, so that they have to be merged by time."""
        self._files = files
        indexes = [self._index(file) for file in files]
        self.index = tally((t, _kind(kind), n) for index in indexes for t, (kind, n) in (index or {}).items())
        """The topics of those files that have an index."""
        self.indexed = None not in indexes

    def records(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        """The messages on these topics, or on all, in the order in which they were published."""
        if self.by_topic and topics:
            return heapq.merge(*(self._records({topic}) for topic in sorted(topics)), key=lambda record: record.time)
        return self._records(topics)

    def parse(self, record: Record) -> Message | None:
        """A record's message, or None if it is damaged."""
        data = record.data
        if self.storage != "ROS 1" and data[:4] == ZSTD_MAGIC:
            try:
                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            except zstandard.ZstdError:
                return None
        return parse(data, record.kind, ros1=self.storage == "ROS 1")

    def warn(self, warning: str) -> None:
        """Add a warning, once."""
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _records(self, topics: Collection[str] | None) -> Iterator[Record]:
        for file in self._files:
            try:
                for record in file.records(topics):
                    yield record._replace(kind=_kind(record.kind))
            except CutError:
                self._warn_of_cut(file)

    def _index(self, file: BagFile) -> Index | None:
        try:
            return file.index()
        except CutError:
            self._warn_of_cut(file)
            return None

    def _warn_of_cut(self, file: BagFile) -> None:
        self.warn(f"{file.path} is cut off or damaged, as after a power loss. All that can be read of it is used.")


def _kind(name: str) -> str:
    """A type's name as ROS 2 spells it."""
    return name if "/msg/" in name else name.replace("/", "/msg/")
