import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType, Writer

from benchmarks.messages import STORE
from memory_nodes.errors import InputError
from memory_nodes.records import SECOND
from test.scenes import START
from test.sources.messages import robot_entries
from test.sources.samples import assert_same, clean, opened, read, refusal, restamped
from test.sources.writers import write_bag, write_entries, write_tum

STORAGES = ["mcap", "sqlite3", "ros1"]
FORMS = [
    *[(storage, None) for storage in STORAGES],
    *[(storage, mode) for storage in ("mcap", "sqlite3") for mode in ("file", "message")],
    ("mcap", "storage"),
    ("ros1", "lz4"),
    ("ros1", "bz2"),
]


def data_file(bag):
    return bag if bag.is_file() else next(path for path in bag.iterdir() if path.name != "metadata.yaml")


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_every_form_of_bag_gives_the_same_frames(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "salle à manger", clean(), storage, compression)
    for path in {bag, data_file(bag)}:
        recording = opened(path)
        assert_same(recording.frames(), clean())
        assert (recording.start, recording.world_frame) == (START, "map")
        assert recording.length == (None if compression == "file" else 12)
        assert not recording.dropped
        assert not recording.warnings


@pytest.mark.parametrize("compression", [CompressionType.LZ4, CompressionType.ZSTD, None])
def test_mcap_from_the_reference_writer(tmp_path, compression):
    with (tmp_path / "run.mcap").open("wb") as stream:
        writer = Writer(stream, compression=compression or CompressionType.NONE, use_chunking=bool(compression))
        writer.start("ros2")
        channels = {"/lidar": writer.register_channel("/lidar", "json", 0)}
        writer.add_message(channels["/lidar"], START, b"{}", START)
        for entry in robot_entries(clean()):
            kind = entry.message.__msgtype__
            if entry.topic not in channels:
                channels[entry.topic] = writer.register_channel(
                    entry.topic, "cdr", writer.register_schema(kind, "", b"")
                )
            writer.add_message(channels[entry.topic], entry.time, bytes(STORE.serialize_cdr(entry.message, kind)), 0)
        writer.finish()
    assert_same(read(tmp_path / "run.mcap"), clean())


def test_a_humble_bag_without_definitions_or_metadata(tmp_path):
    bag = write_bag(tmp_path / "run", clean(), "sqlite3")
    (bag / "metadata.yaml").unlink()
    with closing(sqlite3.connect(data_file(bag))) as database:
        database.executescript("DROP TABLE message_definitions; DROP TABLE metadata; DROP TABLE schema")
    assert_same(read(bag), clean())
    assert [path.name for path in bag.iterdir()] == ["run.db3"]


@pytest.mark.parametrize(("storage", "suffix"), [("mcap", "mcap"), ("sqlite3", "db3"), ("ros1", "bag")])
def test_a_split_bag_with_tf_static_in_its_first_file(tmp_path, storage, suffix):
    entries, bag = robot_entries(clean()), tmp_path / "run"
    bag.mkdir()
    for part, first in enumerate(range(0, len(entries), 4)):
        written = write_entries(tmp_path / str(part), entries[first : first + 4], storage)
        shutil.move(data_file(written), bag / f"run_{part}.{suffix}")
    (bag / f"run_16.{suffix}").touch()
    recording = opened(bag)
    assert_same(recording.frames(), clean())
    assert [f"run_16.{suffix} is cut off" in warning for warning in recording.warnings] == [True]


def test_a_missing_part_of_a_split_bag_is_reported(tmp_path):
    bag = write_bag(tmp_path / "run_0", clean())
    (bag / "metadata.yaml").write_text("relative_file_paths:\n  - run_0.mcap\n  - run_1.mcap\n")
    assert ["files: 1." in warning for warning in opened(bag).warnings] == [True]


@pytest.mark.parametrize(
    ("storage", "compression", "least"),
    [
        *[(storage, None, 23) for storage in STORAGES],
        ("mcap", "file", 15),
        ("mcap", "storage", 15),
        ("ros1", "lz4", 15),
    ],
)
def test_all_before_a_cut_is_used_and_the_cut_is_reported(tmp_path, storage, compression, least):
    path = data_file(write_bag(tmp_path / "run", clean(40), storage, compression))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.61)])
    recording = opened(path)
    frames = list(recording.frames())
    assert len(frames) >= least
    assert_same(frames, clean(40)[: len(frames)])
    assert ["cut off" in warning for warning in recording.warnings] == [True]


def test_a_ros1_bag_whose_recorder_was_killed(tmp_path):
    path = write_bag(tmp_path / "run.bag.active", clean()[:6], "ros1")
    data = bytearray(path.read_bytes())
    field = data.index(b"index_pos=") + len(b"index_pos=")
    (index_at,) = struct.unpack_from("<Q", data, field)
    struct.pack_into("<Q", data, field, 0)
    chunk_at = 13 + 4096
    struct.pack_into("<I", data, chunk_at + 4 + struct.unpack_from("<I", data, chunk_at)[0], 0)
    path.write_bytes(data[: index_at - 20_000])
    recording = opened(path)
    assert "cut off" in recording.warnings[0]
    assert_same(recording.frames(), clean()[:5])


def test_messages_left_in_the_write_ahead_log_are_used(tmp_path):
    whole = data_file(write_bag(tmp_path / "whole", clean(), "sqlite3"))
    with closing(sqlite3.connect(data_file(write_bag(tmp_path / "run", clean()[:2], "sqlite3")))) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("ATTACH ? AS whole", [str(whole)])
        with database:
            database.execute("INSERT OR IGNORE INTO messages SELECT * FROM whole.messages")
        shutil.copytree(tmp_path / "run", tmp_path / "after")
    assert_same(read(tmp_path / "after"), clean())


@pytest.mark.parametrize("storage", STORAGES)
def test_a_bag_written_one_topic_after_another(tmp_path, storage):
    frames = restamped(clean() * 10, START)
    entries = sorted(robot_entries(frames), key=lambda entry: entry.topic)
    assert_same(read(write_entries(tmp_path / "run", entries, storage)), frames)


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_damage_anywhere_gives_frames_or_an_input_error(tmp_path, storage, compression):
    path = data_file(write_bag(tmp_path / "run", clean()[:2], storage, compression))
    whole = path.read_bytes()
    places = st.integers(0, len(whole) - 1)

    @given(
        st.one_of(places, places.map(lambda n: n % 9000), places.map(lambda n: -1 - n % 2000)), st.binary(max_size=8)
    )
    def check(place, noise):
        path.write_bytes(whole[:place] + (noise + whole[place:][len(noise) :] if noise else b""))
        try:
            frames = read(path)
        except InputError:
            return
        assert 1 <= len(frames) <= 2

    check()


def test_what_is_no_recording_is_told_apart(tmp_path):
    assert "does not exist" in refusal(tmp_path / "gone.mcap")
    assert "is empty" in refusal(tmp_path)
    (tmp_path / "a.mcap").touch()
    assert "is empty" in refusal(tmp_path / "a.mcap")
    assert "is empty" in refusal(tmp_path)
    (tmp_path / "b.bag").write_text("shopping list")
    assert "is not a recording" in refusal(tmp_path / "b.bag")
    assert "several bags: a.mcap, b.bag" in refusal(tmp_path)
    with closing(sqlite3.connect(tmp_path / "memory.db")) as database:
        database.execute("CREATE TABLE objects (id)")
    assert "not a ROS bag" in refusal(tmp_path / "memory.db")


def test_a_folder_and_its_bag_give_the_same_even_sample_of_two_minutes(tmp_path):
    frames = restamped(clean() * 13, START, SECOND)
    samples = [opened(write(tmp_path / write.__name__, frames)).sample(10) for write in (write_tum, write_bag)]
    assert_same(*samples)
    seconds = [(frame.stamp - START) / SECOND for frame in samples[0]]
    assert seconds == pytest.approx([120 * i / 9 for i in range(10)], abs=4)


@pytest.mark.parametrize("storage", [*STORAGES, "folder"])
def test_memory_use_does_not_grow_with_length(tmp_path, storage):
    def peak(repeats):
        frames, path = restamped(clean() * repeats, START), tmp_path / str(repeats)
        path = write_tum(path, frames) if storage == "folder" else write_bag(path, frames, storage)
        opened(path)
        tracemalloc.start()
        try:
            recording = opened(path)
            assert len(recording.sample(4)) == 4
            assert sum(1 for _ in recording.frames()) == len(frames)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # 200 more frames are 19 MB of pixels.
    assert peak(20) < peak(3) + 1_000_000


@pytest.mark.parametrize("name", ["hololens_lounge", "tum_cabinet"])
@pytest.mark.parametrize("storage", STORAGES)
def test_a_real_folder_and_its_bag_agree(shared_data, tmp_path, name, storage):
    frames = list(islice(opened(shared_data / name).frames(), 4))
    assert_same(read(write_bag(tmp_path / "run", frames, storage)), frames)
