"""ROS 1 bags, format 2.0. The rosbags reader needs the index, which a bag that was cut off lacks."""

import bz2
import struct
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1.reader import Header, RecordType, read_uint32

from memory_nodes.sources.bags.storage import LONGEST_RECORD, CutError, Index, Record, read_exactly, tally

MAGIC = b"#ROSBAG V2.0\n"
OPEN_CHUNK_BYTES = 2**26


def read_index(path: Path) -> Index:
    """The number of messages on each topic."""
    connections: dict[int, tuple[str, str]] = {}
    counts: list[tuple[int, int]] = []
    with path.open("rb") as stream:
        stream.seek(len(MAGIC))
        start = Header.read(stream, RecordType.BAGHEADER)
        if not start.get_uint64("index_pos"):
            raise CutError
        stream.seek(start.get_uint64("index_pos"))
        for _ in range(start.get_uint32("conn_count") + start.get_uint32("chunk_count")):
            header, data = Header.read(stream), read_exactly(stream, read_uint32(stream))
            if header.get_uint8("op") == RecordType.CONNECTION:
                connections[header.get_uint32("conn")] = _connection(header, data)
            else:
                counts += struct.iter_unpack("<II", data)
    return tally((*connections[number], count) for number, count in counts)


def read_records(stream: BinaryIO, topics: Collection[str] | None) -> Iterator[Record]:
    """The messages on these topics, or on all, in the order written."""
    connections: dict[int, tuple[str, str]] = {}
    read_exactly(stream, len(MAGIC))
    for header, data in _unchunked(stream):
        if header.get_uint8("op") == RecordType.CONNECTION:
            connections[header.get_uint32("conn")] = _connection(header, data)
        elif header.get_uint8("op") == RecordType.MSGDATA:
            topic, kind = connections[header.get_uint32("conn")]
            if topics is None or topic in topics:
                yield Record(topic, kind, header.get_time("time"), data)


def _unchunked(stream: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    while size := stream.read(4):
        header, length = _fields(read_exactly(stream, struct.unpack("<I", size)[0])), read_uint32(stream)
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, read_exactly(stream, length)
            continue
        # The length of the chunk that was being written is still 0.
        data = stream.read(min(length, LONGEST_RECORD) or OPEN_CHUNK_BYTES)
        if header.get_string("compression") == "bz2":
            data = bz2.BZ2Decompressor().decompress(data)
        elif header.get_string("compression") == "lz4":
            data = lz4.frame.LZ4FrameDecompressor().decompress(data)
        yield from _unchunked(BytesIO(data))


def _fields(data: bytes) -> Header:
    return Header.read(BytesIO(struct.pack("<I", len(data)) + data))


def _connection(header: Header, data: bytes) -> tuple[str, str]:
    return header.get_string("topic"), _fields(data).get_string("type")
