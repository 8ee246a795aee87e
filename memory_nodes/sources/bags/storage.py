"""What the three storage formats have in common."""

from collections.abc import Iterable
from typing import IO, NamedTuple

LONGEST_RECORD = 2**31


class Record(NamedTuple):
    """One serialised message, with the time at which it was recorded."""

    topic: str
    kind: str
    time: int
    data: bytes | memoryview


Index = dict[str, tuple[str, int]]
"""Each topic's type and number of messages."""


class CutError(Exception):
    """A file ends early, or part of it is damaged."""


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    """That many bytes. Raises CutError if there are fewer."""
    data = stream.read(size) if size < LONGEST_RECORD else b""
    if len(data) != size:
        raise CutError
    return data


def tally(counts: Iterable[tuple[str, str, int]]) -> Index:
    """The index of topics, types and counts. A topic may come several times."""
    index: Index = {}
    for topic, kind, count in counts:
        index[topic] = kind, index.get(topic, (kind, 0))[1] + count
    return index
