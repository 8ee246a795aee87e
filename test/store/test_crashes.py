"""Kills, silences and interruptions."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.crashes import FAULTS, disturb
from memory_nodes import Settings, SpatialMemory, pipeline
from memory_nodes.errors import StoreError
from memory_nodes.live.status import Status
from memory_nodes.live.writer import Writer
from memory_nodes.sources.recording import Capture
from test.home import FRONT, MUG
from test.scenes import CAMERA, ROOM, render

MAP_ONLY = Settings(objects=False)
FRAMES = [render(ROOM, FRONT, n / 10, CAMERA.resized(80, 60)) for n in range(4)]


def test_kills_and_failing_writes_leave_a_state_that_was_committed():
    counts = disturb(seed=1, kills=5, every=100)
    assert [fault for fault in FAULTS if counts[fault]] == []
    assert len(counts) == 7


def becomes_durable(path, stamp):
    with SpatialMemory(path) as reader:
        for _ in range(3000):
            if reader.latest_time() == stamp:
                return True
            time.sleep(0.01)
    return False


def test_the_last_frames_before_a_silence_are_committed(tmp_path):
    with SpatialMemory(tmp_path / "m.db", MAP_ONLY, write=True) as memory:
        for frame in FRAMES:
            memory.observe(frame)
        assert becomes_durable(memory.path, FRAMES[-1].stamp)


def test_the_last_live_frames_before_a_silence_are_committed(tmp_path):
    with closing(Writer(tmp_path / "m.db", MAP_ONLY, Status())) as writer:
        for frame in FRAMES:
            writer.add(Capture(frame.stamp, frame.world_from_camera, lambda frame=frame: frame))
        assert becomes_durable(writer.db.path, FRAMES[-1].stamp)


def test_a_move_that_was_cut_off_is_finished_in_the_same_visit(home, monkeypatch):
    monkeypatch.setattr(pipeline, "COMMIT_EVERY_S", 0)
    frames = list(home.frames([*ROOM, MUG], [FRONT] * 4))
    home.seconds += 10
    frames += [*home.frames([*ROOM, MUG], [FRONT] * 4), *home.frames([*ROOM, MUG.shifted(0, -0.3, 0)], [FRONT] * 12)]
    for frame in frames:
        home.memory.observe(frame)
        if ("disappeared", "mug") in home.story():
            break
    home.memory._pipeline = None  # As a kill does.
    home.reopen()
    dropped = [home.memory.observe(frame).dropped for frame in frames]
    assert set(dropped) == {"already known", None}
    assert (home.story(), home.memory.db.run("SELECT count(*) FROM visits")) == ([("moved", "mug")], [(1,)])


def test_frames_that_were_left_out_do_not_come_back_as_a_later_visit(tmp_path):
    late = replace(FRAMES[1], stamp=FRAMES[1].stamp + 1)
    for expected in ({None, "out of order"}, {"already known"}):
        with SpatialMemory(tmp_path / "m.db", MAP_ONLY, write=True) as memory:
            assert {memory.observe(frame).dropped for frame in (*FRAMES[:3], late, FRAMES[3])} == expected
            assert memory.latest_time() == FRAMES[3].stamp


def test_a_snapshot_does_not_see_later_commits(tmp_path):
    with SpatialMemory(tmp_path / "m.db", MAP_ONLY, write=True) as memory, SpatialMemory(memory.path) as reader:
        with reader.snapshot():
            assert reader.latest_time() is None
            memory.observe(FRAMES[0])
            memory.rewrite(lambda db: None)
            assert (reader.latest_time(), len(reader.voxels().surface()[0])) == (None, 0)
        assert np.array_equal(*(np.sort(each.voxels().surface()[0], axis=0) for each in (reader, memory)))


def test_closing_one_connection_keeps_the_locks_of_the_others(tmp_path):
    """Another process can leave WAL mode only if no connection holds the file."""

    def is_held():
        code = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('PRAGMA journal_mode = DELETE')"
        return b"locked" in subprocess.run([sys.executable, "-c", code, path], capture_output=True).stderr

    with SpatialMemory(path := tmp_path / "m.db", write=True) as writer, SpatialMemory(path) as reader:
        for _ in range(2):
            with pytest.raises(StoreError, match="being written"):
                SpatialMemory(path, write=True)
        writer.close()
        assert (reader.latest_time(), is_held()) == (None, True)
        SpatialMemory(path, write=True).close()
        assert is_held()
    assert not is_held()


def test_nothing_is_committed_on_its_own_after_a_transaction_could_not_begin(tmp_path):
    with SpatialMemory(tmp_path / "m.db", write=True) as memory, closing(sqlite3.connect(memory.path)) as other:
        memory.db.run("PRAGMA busy_timeout = 0")
        memory.db.run("COMMIT")
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            memory.db.roll_back()
        other.rollback()
        memory.db.revise("half", "done")
        assert other.execute("SELECT count(*) FROM facts WHERE name = 'half'").fetchall() == [(0,)]
