"""Full, read-only and damaged disks, and backups."""

import lzma
import resource
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from memory_nodes import SpatialMemory, pipeline
from memory_nodes.errors import InputError, StoreError
from memory_nodes.upkeep.backups import backup
from test.frontends import command
from test.store.test_crashes import FRAMES, MAP_ONLY

IN_A_NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]
ON_A_SMALL_DISK = """
import contextlib, pathlib, shutil, subprocess, sys
from memory_nodes import SpatialMemory, SpatialMemoryError

source, disk = map(pathlib.Path, sys.argv[1:])

def use():
    with SpatialMemory(disk / source.name) as memory:
        print(len(memory.objects()))
    for name in (source.name, "new.db"):
        try:
            SpatialMemory(disk / name, write=True).close()
        except SpatialMemoryError as error:
            print(error)

subprocess.check_call(["mount", "-t", "tmpfs", "-o", "size=2m", "small", disk])
shutil.copy(source, disk)
with contextlib.suppress(OSError):
    (disk / "filler").write_bytes(bytes(2 << 20))
use()
(disk / "filler").unlink()
subprocess.check_call(["mount", "-o", "remount,bind,ro", disk])
use()
print((disk / source.name).read_bytes() == source.read_bytes(), (disk / "new.db").exists())
"""


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "m.db").write_bytes(lzma.decompress(Path(__file__).with_name("format-2.db.xz").read_bytes()))
    return path


@pytest.fixture
def saved(old):
    SpatialMemory(old, write=True).close()
    return old


@contextmanager
def files_up_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_or_read_only_disk_can_be_read_and_is_left_as_it_is(saved, tmp_path):
    if subprocess.run([*IN_A_NAMESPACE, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    (disk := tmp_path / "disk").mkdir()
    said = subprocess.check_output([*IN_A_NAMESPACE, sys.executable, "-c", ON_A_SMALL_DISK, saved, disk], text=True)
    expected = ["5", "full", "full", "5", "Read-only", "Read-only", "True False"]
    assert [part in line for part, line in zip(expected, said.splitlines(), strict=True)] == [True] * 7, said


def test_writing_goes_on_when_there_is_space_again(tmp_path):
    with SpatialMemory(tmp_path / "m.db", MAP_ONLY, write=True) as memory:
        memory.observe(FRAMES[0])
        memory.rewrite(lambda db: None)
        with pytest.raises(StoreError, match="full"), files_up_to(Path(f"{memory.path}-wal").stat().st_size + 100):
            memory.rewrite(lambda db: db.run("DELETE FROM blocks"))
        assert memory.observe(FRAMES[0]).dropped == "already known"
        assert memory.observe(FRAMES[1]).dropped is None
        assert (len(memory.voxels().surface()[0]) > 500, memory.check()) == (True, [])


def test_a_commit_that_fails_in_a_silence_is_told_at_the_next_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "COMMIT_EVERY_S", 1000)
    with SpatialMemory(tmp_path / "m.db", MAP_ONLY, write=True) as memory:
        memory.observe(FRAMES[0])
        memory._saving.cancel()
        with files_up_to(1):
            memory._saving._expire()
        with pytest.raises(StoreError, match="full"):
            memory.observe(FRAMES[1])
        assert memory.observe(FRAMES[0]).dropped is None


def test_half_a_page_from_a_full_disk_is_no_damage(saved):
    with SpatialMemory(saved, write=True) as memory:
        memory.rewrite(lambda db: db.revise("long", "x" * 100_000))
        with files_up_to(saved.stat().st_size + 100):
            memory.close()
    assert saved.stat().st_size % 4096
    with SpatialMemory(saved) as memory:
        assert (len(memory.db.fact("long")), memory.check()) == (100_000, [])


def test_a_damaged_file_is_neither_written_nor_backed_up(saved):
    with closing(sqlite3.connect(saved)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'blocks'").fetchone()
    content = bytearray(saved.read_bytes())
    content[(page - 1) * 4096 : page * 4096] = bytes(4096)
    saved.write_bytes(content)
    with pytest.raises(StoreError, match="damaged"):
        SpatialMemory(saved, write=True)
    with SpatialMemory(saved) as memory, pytest.raises(StoreError, match="damaged"):
        backup(memory, saved.with_name("copy.db"))
    assert (list(saved.parent.iterdir()), saved.read_bytes()) == ([saved], content)


def test_damage_within_a_value_is_one_clear_error(saved):
    with closing(sqlite3.connect(saved, isolation_level=None)) as connection:
        connection.execute("UPDATE summaries SET votes = '{\"mu'")
    with SpatialMemory(saved) as memory, pytest.raises(StoreError, match="damaged"):
        memory.objects()


def test_a_backup_holds_all_that_a_running_writer_has_taken_in(tmp_path):
    with SpatialMemory(tmp_path / "m.db", MAP_ONLY, write=True) as memory:
        for frame in FRAMES:
            memory.observe(frame)
        backup(memory, tmp_path / "own.db")
        memory.db.run("DELETE FROM frames")
        assert command.result("backup", memory.path, tmp_path / "other.db") == {"written": str(tmp_path / "other.db")}
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
        assert modes == dict.fromkeys(["m.db", "m.db-wal", "m.db-shm", "own.db", "other.db"], 0o600)
    for name in ("own.db", "other.db"):
        with SpatialMemory(tmp_path / name, write=True) as copy:
            assert (copy.db.run("SELECT count(*) FROM frames"), copy.check()) == ([(len(FRAMES),)], [])


def test_a_backup_keeps_the_format_and_never_harms_a_file(old):
    out, content = old.with_name("copy.db"), old.read_bytes()
    with SpatialMemory(old) as memory:
        backup(memory, out)
        old.with_name("link.db").symlink_to(old)
        for name, cause in {"link.db": "itself", "m.db-wal": "SQLite's own", "no/copy.db": "No such"}.items():
            with pytest.raises(InputError, match=cause):
                backup(memory, old.parent / name, replace=True)
        with pytest.raises(InputError, match="--replace"):
            backup(memory, out)
        with pytest.raises(StoreError, match=r"copy\.db"), files_up_to(50_000):
            backup(memory, out, replace=True)
        with closing(sqlite3.connect(out)) as copy:
            assert copy.execute("SELECT user_version, count(*) FROM pragma_user_version, stays").fetchone() == (2, 6)
            with pytest.raises(InputError, match="in use"):
                backup(memory, out, replace=True)
    assert sorted(path.name for path in old.parent.iterdir()) == ["copy.db", "link.db", "m.db"]
    assert old.read_bytes() == content
