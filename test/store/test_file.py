import lzma
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from memory_nodes import Planner, Settings, SpatialMemory, SpatialMemoryError, upkeep
from memory_nodes.errors import InputError, ModelError, StoreError
from memory_nodes.perception.perceiver import Perceiver
from test.home import BOOK, FRONT, MUG, PHONE, WORDS, Home
from test.scenes import ROOM, orbit

MAP_ONLY = Settings(objects=False)


@pytest.fixture
def saved(home):
    home.visit([*ROOM, MUG, PHONE])
    home.visit([*ROOM, MUG.shifted(0, -0.3, 0)])
    home.memory.close()
    return home.path


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_everything_survives_closing(home):
    home.visit([*ROOM, MUG, PHONE], orbit(30))
    home.visit([*ROOM, MUG, PHONE])
    home.visit([*ROOM, MUG.shifted(0, -0.3, 0)])
    objects, events, voxels = home.memory.objects(), home.memory.events(), home.memory.voxels()
    home.memory.close()
    with SpatialMemory(home.path) as memory:
        assert (memory.objects(), memory.events(), memory.check()) == (objects, events, [])
        assert sorted(map(tuple, memory.voxels().surface()[0])) == sorted(map(tuple, voxels.surface()[0]))
        assert len(memory.voxels().columns(-1, -9, 9)) == len(voxels.columns(-1, -9, 9))
        assert memory.voxels().last_seen(MUG.centre) == voxels.last_seen(MUG.centre)
    assert [path.name for path in home.path.parent.iterdir()] == ["home.db"]


def test_the_file_is_private_marked_and_erasable(home):
    home.visit([*ROOM, MUG])
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.path.parent.iterdir()} == {0o600}
    names = ("application_id", "user_version", "auto_vacuum", "journal_mode", "synchronous", "secure_delete")
    assert [home.memory.db.run(f"PRAGMA {name}")[0][0] for name in names] == [0x534D454D, 3, 2, "wal", 2, 1]


def test_confirmations_extend_one_interval(home):
    home.visit([*ROOM, MUG], [FRONT] * 100)
    rows = home.memory.db.run("SELECT until - since FROM evidence WHERE stay = ?", home.the("mug").id)
    assert rows == [(9_800_000_000,)]


def test_a_second_writer_is_refused_and_a_reader_is_not(home):
    home.visit([*ROOM, MUG])
    home.reopen()
    with pytest.raises(StoreError, match="being written"):
        SpatialMemory(home.path, write=True)
    with SpatialMemory(home.path) as reader:
        assert reader.objects() == home.memory.objects()
        with pytest.raises(StoreError, match="write=True"):
            reader.observe(next(home.frames(ROOM, [FRONT])))


def test_an_interruption_within_a_frame_goes_back_to_the_last_commit(home, monkeypatch):
    home.visit([*ROOM, MUG])
    home.reopen()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(home.networks, "detect", interrupt)
        with pytest.raises(KeyboardInterrupt):
            home.visit([*ROOM, MUG, PHONE])
    assert home.memory.check() == []
    assert "mug" in home.present()
    home.watch([*ROOM, MUG, PHONE])
    assert home.story() == [("appeared", "phone")]


def _foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE mine (x)")


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_bytes(b"Shopping: milk, eggs\n" * 50), "not a memory"),
        (lambda path: path.write_bytes(path.read_bytes()[:30_000]), "cut off"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "cut off"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer"),
        (_foreign, "not a memory"),
    ],
    ids=["text", "cut", "cut in the last page", "newer", "another database"],
)
def test_a_wrong_file_is_refused_and_left_as_it_is(saved, harm, cause, write):
    harm(saved)
    content = saved.read_bytes()
    with pytest.raises(StoreError, match=cause), SpatialMemory(saved, MAP_ONLY, write=write) as memory:
        memory.objects()
    assert saved.read_bytes() == content


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("DELETE FROM sightings", "no sighting"),
        ("DELETE FROM pictures", "no picture"),
        ("UPDATE pictures SET colour = x'00'", "cannot be decoded"),
        ("UPDATE blocks SET voxels = x'00'", "damaged"),
        ("UPDATE stays SET last_seen = 0", "out of order"),
    ],
)
def test_check_finds_damage(saved, statement, problem):
    sql(saved, statement)
    with SpatialMemory(saved) as memory:
        assert problem in " ".join(memory.check())


def test_a_failed_first_build_leaves_no_file(tmp_path):
    with pytest.raises(SpatialMemoryError), SpatialMemory(tmp_path / "m.db", write=True) as memory:
        memory.build(tmp_path / "missing")
    assert list(tmp_path.iterdir()) == []


def test_vectors_of_two_models_are_never_mixed(home, saved):
    home.networks.name = "another"
    eyes = Perceiver(home.networks, home.networks, WORDS, 5.0)
    with pytest.raises(ModelError, match="true-colours"), SpatialMemory(saved, write=True, eyes=eyes) as memory:
        memory.observe(next(home.frames(ROOM, [FRONT])))


def test_the_voxel_size_stays_the_first(home, saved):
    with (
        pytest.raises(InputError, match=r"0\.05 m"),
        SpatialMemory(saved, Settings(objects=False, voxel_m=0.02), write=True) as memory,
    ):
        memory.observe(next(home.frames(ROOM, [FRONT])))


def test_objects_are_found_later_in_a_memory_that_began_as_a_map(home):
    home.memory.close()
    with SpatialMemory(home.path, MAP_ONLY, write=True) as memory:
        for frame in home.frames([*ROOM, MUG], [FRONT] * 5):
            memory.observe(frame)
        assert (memory.objects(), memory.ask("where is the mug?").status) == ([], "unknown")
    home.reopen()
    home.visit([*ROOM, MUG])
    assert np.allclose(home.the("mug").position, MUG.centre, atol=0.03)
    assert home.story() == []


@pytest.fixture
def first_format(tmp_path):
    """Written by release 0.1.0: a phone goes, a mug is moved, and a book comes."""
    path = tmp_path / "first.db"
    path.write_bytes(lzma.decompress(Path(__file__).with_name("format-1.db.xz").read_bytes()))
    return path


@pytest.mark.parametrize("write", [False, True])
def test_a_file_of_the_first_format_opens_whole(first_format, write):
    before = first_format.read_bytes()
    with SpatialMemory(first_format, write=write) as memory:
        assert memory.check() == []
        assert [(o.id, o.label, o.status) for o in memory.objects()] == [
            ("e55d9a377099", "phone", "absent"),
            ("0085c100670c", "mug", "present"),
            ("78d738dc86fe", "table", "present"),
            ("bfcea61872e8", "cabinet", "present"),
            ("28f715990c7c", "book", "present"),
        ]
        assert (memory.object("0085c100670c").position, memory.object("0085c100670c").colour) == (
            (0.3436, -0.2072, 0.785),
            "red",
        )
        assert [(e.kind, e.label) for e in memory.events()] == [
            ("disappeared", "phone"),
            ("moved", "mug"),
            ("appeared", "book"),
        ]
        assert len(memory.voxels().surface()[0]) == 2890
    assert (first_format.read_bytes() == before) is not write


@pytest.mark.parametrize("write", [False, True])
def test_a_file_of_the_second_format_opens_whole(tmp_path, write):
    (path := tmp_path / "second.db").write_bytes(
        lzma.decompress(Path(__file__).with_name("format-2.db.xz").read_bytes())
    )
    with SpatialMemory(path, write=write) as memory:
        assert memory.check() == []
        assert [(o.name or o.label, o.status) for o in memory.objects() if o.room == "study"] == [
            ("phone", "absent"),
            ("Anna's mug", "present"),
            *((label, "present") for label in ("table", "cabinet", "book")),
        ]
        assert [(e.kind, e.actor) for e in memory.events()] == [
            ("disappeared", None),
            ("moved", "Anna"),
            ("appeared", None),
        ]
        assert (len(memory.voxels().surface()[0]), Planner(memory).notes(), Planner(memory).alerts()) == (2890, [], [])


@pytest.mark.parametrize("write", [False, True])
def test_a_file_of_the_third_format_opens_whole(tmp_path, write):
    (path := tmp_path / "third.db").write_bytes(
        lzma.decompress(Path(__file__).with_name("format-3.db.xz").read_bytes())
    )
    with SpatialMemory(path, write=write) as memory:
        planner = Planner(memory, "cook")
        assert (memory.check(), len(memory.voxels().surface()[0])) == ([], 2864)
        assert [(e.kind, e.label, e.source) for e in memory.events()] == [
            ("moved", "vase", None),
            ("moved", "book", "robot"),
        ]
        assert ([note.text for note in planner.notes("wash")], len(planner.alerts())) == (["Hand wash only"], 2)
        assert (upkeep.corrections(memory)[0].source, upkeep.zones(memory)[0].name) == ("Anna", "corner")


def test_a_file_of_the_first_format_can_be_extended(first_format):
    home = Home(first_format)
    home.seconds = 700
    home.visit([*ROOM, BOOK])
    home.memory.teach("my book", "28f715990c7c")
    home.reopen()
    assert home.story()[-1] == ("disappeared", "mug")
    assert (home.the("book").name, len(home.memory.rooms())) == ("my book", 1)
    home.memory.close()


def test_a_reader_that_keeps_up_has_what_a_fresh_one_has(home):
    with SpatialMemory(home.path) as follower:
        for boxes in ([MUG, BOOK], [MUG.shifted(0.1, -0.35, 0)], [BOOK], [BOOK, MUG]):
            home.seconds += 600
            for _ in range(4):
                home.watch([*ROOM, *boxes], [FRONT] * 4)
                home.memory.teach("cupboard", home.the("cabinet").id)
                with SpatialMemory(home.path) as fresh:
                    assert (follower.objects(), follower.events()) == (fresh.objects(), fresh.events())
