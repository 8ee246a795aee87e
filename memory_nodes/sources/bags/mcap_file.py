"""MCAP. The mcap package gives up on a chunk that is cut off, so records are framed here and parsed by it."""

import struct
import zlib
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Schema

from memory_nodes.sources.bags.storage import LONGEST_RECORD, CutError, Index, Record, read_exactly, tally

MAGIC = b"\x89MCAP0\r\n"
PREFIX, MESSAGE = struct.Struct("<BQ"), struct.Struct("<HIQQ")


def read_index(path: Path) -> Index | None:
    """The file's own count of its messages, if it has one."""
    with path.open("rb") as stream:
        stream.seek(-len(MAGIC), 2)
        if stream.read() != MAGIC:
            raise CutError
        stream.seek(0)
        summary = SeekingReader(stream).get_summary()
    if summary is None or summary.statistics is None:
        return None
    counts, kinds = summary.statistics.channel_message_counts, {id_: s.name for id_, s in summary.schemas.items()}
    return tally((c.topic, kinds.get(c.schema_id, ""), counts.get(c.id, 0)) for c in summary.channels.values())


def read_records(stream: IO[bytes], topics: Collection[str] | None) -> Iterator[Record]:
    """The messages on these topics, or on all, in the order written."""
    kinds: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    read_exactly(stream, len(MAGIC))
    for opcode, body in _unchunked(stream):
        if opcode == Opcode.SCHEMA:
            schema = Schema.read(ReadDataStream(BytesIO(body)))
            kinds[schema.id] = schema.name
        elif opcode == Opcode.CHANNEL:
            channel = Channel.read(ReadDataStream(BytesIO(body)))
            channels[channel.id] = channel
        elif opcode == Opcode.MESSAGE:
            number, _, time, _ = MESSAGE.unpack_from(body)
            if (known := channels.get(number)) and (topics is None or known.topic in topics):
                yield Record(known.topic, kinds.get(known.schema_id, ""), time, memoryview(body)[MESSAGE.size :])


def _unchunked(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The opcode and body of each record. A damaged chunk is passed over, and reported at the end."""
    damaged = False
    while True:
        opcode, length = PREFIX.unpack(read_exactly(stream, PREFIX.size))
        if opcode in (Opcode.DATA_END, Opcode.FOOTER) and not damaged:
            return
        if opcode in (0, Opcode.DATA_END, Opcode.FOOTER) or length >= LONGEST_RECORD:
            raise CutError
        if opcode != Opcode.CHUNK:
            yield opcode, read_exactly(stream, length)
            continue
        reader = ReadDataStream(stream)
        chunk = Chunk.read(reader)
        stream.read(max(0, length - reader.count))
        try:
            yield from _chunk_records(chunk, whole=reader.count >= length)
        except (CutError, zstandard.ZstdError, RuntimeError):
            damaged = True


def _chunk_records(chunk: Chunk, whole: bool) -> Iterator[tuple[int, bytes]]:
    data = chunk.data
    if chunk.compression == "zstd":
        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
    elif chunk.compression == "lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data)
    if whole and chunk.uncompressed_crc and chunk.uncompressed_crc != zlib.crc32(data):
        raise CutError
    records = BytesIO(data)
    while records.tell() < chunk.uncompressed_size:
        opcode, length = PREFIX.unpack(read_exactly(records, PREFIX.size))
        if opcode == 0:
            raise CutError
        yield opcode, read_exactly(records, length)
