import shutil
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

from memory_nodes import Planner, SpatialMemory, upkeep
from memory_nodes.errors import InputError
from memory_nodes.records import SECOND
from test.home import BACKPACK, BOOK, MUG, Home
from test.scenes import ROOM, Box, look_at

SIDE = look_at((0.9, -1.3, 1.5), (0.4, 0.1, 0.6))
AROUND_THE_BACKPACK = (0.85, -0.1, -0.1, 1.5, 0.6, 0.7)


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def jpegs(path):
    with closing(sqlite3.connect(path)) as db:
        return [jpeg for (jpeg,) in db.execute("SELECT colour FROM pictures")]


def pixels_of(box, jpeg):
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    return int((np.abs(picture.astype(int) - box.colour).max(axis=2) < 25).sum())


def shows(path, box):
    colours = [c for c in SpatialMemory(path).voxels().surface()[1] if np.abs(c.astype(int) - box.colour).max() < 25]
    return bool(colours) or any(pixels_of(box, jpeg) for jpeg in jpegs(path))


@pytest.fixture
def lived(home):
    home.visit([*ROOM, MUG, BOOK, BACKPACK])
    home.visit([*ROOM, MUG.shifted(0.25, -0.3, 0), BOOK, BACKPACK], [SIDE] * 16)
    home.reopen()
    assert home.present() == ["backpack", "book", "cabinet", "mug", "table"]
    return home


def test_neither_name_nor_picture_is_left_and_no_merge_brings_them_back(lived, tmp_path):
    memory, mug, book = lived.memory, lived.the("mug"), lived.the("book")
    memory.teach("Zebulon's chalice", mug.id)
    planner = Planner(memory)
    planner.note("It has a quixotic crack", about=mug.id)
    planner.note("The MUGS go in the dishwasher")
    kept = planner.note("Return it by Friday", about=book.id)
    upkeep.backup(memory, copy := tmp_path / "old.db")
    pictures = [jpeg for jpeg in jpegs(lived.path) if pixels_of(MUG, jpeg)]
    secrets = [b"zebulon", b"chalice", b"quixot", b"mug", b"dishwash", mug.id.encode()]
    assert all(secret in on_disk(lived.path).lower() for secret in secrets)

    assert upkeep.forget(memory, object_id=mug.id, preview=True).object_ids == (mug.id,)
    assert memory.object(mug.id)
    assert upkeep.forget(memory, object_id=mug.id).pictures >= 2
    for _ in range(2):
        with closing(sqlite3.connect(lived.path)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            assert "mug" not in "".join(line for line in db.iterdump() if "X'" not in line).lower()
        content = on_disk(lived.path)
        assert [secret for secret in secrets if len(secret) > 3 and secret in content.lower()] == []
        assert b'"mug"' not in content
        assert not any(jpeg[n : n + 2000] in content for jpeg in pictures for n in (len(jpeg) // 2,))
        assert not shows(lived.path, MUG)
        assert (lived.present(), lived.story(), planner.notes()) == (
            ["backpack", "book", "cabinet", "table"],
            [],
            [kept],
        )
        assert shows(lived.path, BOOK)
        assert memory.check() == []
        upkeep.merge(memory, copy)
    with SpatialMemory(copy, write=True) as other:
        upkeep.merge(other, memory)
        assert sorted(thing.label for thing in other.objects()) == ["backpack", "book", "cabinet", "table"]
    assert b"chalice" not in on_disk(copy)
    assert not shows(copy, MUG)


def test_another_robots_sight_of_it_is_forgotten_too(lived, tmp_path):
    other = Home(tmp_path / "other.db")
    other.seconds = 30
    other.visit([*ROOM, MUG, BOOK, BACKPACK], [SIDE] * 16)
    other.memory.close()
    upkeep.forget(lived.memory, object_id=lived.the("backpack").id)
    upkeep.merge(lived.memory, other.path)
    assert "backpack" not in lived.present()
    assert not shows(lived.path, BACKPACK)


def test_a_class_goes_and_what_is_left_goes_on(lived):
    assert len(upkeep.forget(lived.memory, kind="Books").object_ids) == 1
    assert not shows(lived.path, BOOK)
    lived.visit([*ROOM, MUG.shifted(0.25, -0.3, 0), BACKPACK])
    assert (lived.present(), lived.story()) == (["backpack", "cabinet", "mug", "table"], [("moved", "mug")])


def test_a_period_goes_with_all_that_only_it_showed(home):
    home.visit([*ROOM, MUG])
    start = home.memory.latest_time() + SECOND
    home.visit([*ROOM, BACKPACK])
    end = home.memory.latest_time()
    home.visit([*ROOM, MUG])
    upkeep.forget(home.memory, period=(start, end))
    assert ([thing.label for thing in home.memory.objects()].count("mug"), home.story()) == (1, [])
    assert b"backpack" not in on_disk(home.path)
    assert not shows(home.path, BACKPACK)
    assert home.memory.check() == []


def test_a_keep_out_zone_is_never_stored(lived):
    zone, gone = upkeep.keep_out(lived.memory, AROUND_THE_BACKPACK, "corner")
    assert len(gone.object_ids) == 1
    lived.seconds += 7200
    lived.visit([*ROOM, MUG, BOOK, BACKPACK])
    inside = lived.visit([*ROOM, BACKPACK], [look_at((1.0, 0, 0.6), (0, 0, 0.6))] * 16)
    lived.reopen()
    assert {outcome.dropped for outcome in inside} <= {"in a keep-out zone", "pose not yet confirmed"}
    assert lived.present() == ["book", "cabinet", "mug", "table"]
    assert not shows(lived.path, BACKPACK)
    assert lived.memory.voxels().occupancy(BACKPACK.centre[None] + [(0, 0, 0.15), (0, -0.2, 0.1)]).tolist() == [0, 0]
    assert upkeep.lift(lived.memory, "Corner") == zone
    lived.visit([*ROOM, MUG, BOOK, BACKPACK])
    assert "backpack" in lived.present()


def test_an_erasure_that_a_reader_holds_up_is_finished_by_the_next_writer(lived, tmp_path):
    lived.memory.teach("Zebulon's chalice", lived.the("mug").id)
    lived.memory.db.run("PRAGMA busy_timeout = 50")
    with SpatialMemory(lived.path) as reader:
        with reader.snapshot():
            reader.objects()
            with pytest.raises(Exception, match="A reader keeps what was erased alive"):
                upkeep.forget(lived.memory, kind="mug")
        assert "mug" not in [thing.label for thing in reader.objects()]
        lived.reopen()
        shutil.copy(lived.path, tmp_path / "stolen")
        assert b"chalice" not in on_disk(lived.path)


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        ({}, "Give one of"),
        ({"kind": "mug", "object_id": "x"}, "Give one of"),
        ({"object_id": "nothing"}, "no object"),
        ({"kind": " "}, "Give the class"),
        ({"region": "attic"}, "No rooms are called"),
        ({"region": (0, 0, 0, 1, 1)}, "XMIN"),
        ({"region": (0, 0, 0, 1, 1, float("nan"))}, "XMIN"),
        ({"region": (0, 0, 0, 1, 1, 0)}, "no volume"),
        ({"period": (5, 1)}, "no later than"),
    ],
)
def test_a_bad_request_is_refused(home, scope, cause):
    with pytest.raises(InputError, match=cause):
        upkeep.forget(home.memory, **scope)


def test_people_are_blurred_and_things_are_not(home):
    person = Box("person", (-0.6, 0.5, 0), (-0.2, 0.75, 1.25), (250, 180, 150))
    eye = Box("eye", (-0.42, 0.49, 0.95), (-0.39, 0.5, 0.98), (10, 10, 250))
    home.visit([*ROOM, MUG, person, eye])
    home.reopen()
    assert not any(pixels_of(eye, jpeg) for jpeg in jpegs(home.path))
    assert all(pixels_of(MUG, jpeg) > 150 for jpeg in jpegs(home.path))
    seen = next(home.frames([*ROOM, MUG, person, eye], [look_at((0.0, -1.15, 1.55), (0.15, 0.1, 0.65))]))
    assert (seen.colour == eye.colour).all(axis=2).sum() > 20
