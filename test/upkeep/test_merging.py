import lzma
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_nodes import Planner, Settings, SpatialMemory, SpatialMemoryError
from memory_nodes.perception import loading
from memory_nodes.records import SECOND
from memory_nodes.store import uniting
from memory_nodes.upkeep.merging import merge
from test.frontends.command import error, result
from test.home import BACKPACK, BOOK, FRONT, MUG, PHONE, Home, TrueNetworks
from test.scenes import ROOM, START, Box, look_at, render

MOVED = MUG.shifted(0.1, -0.35, 0)
BLUE_MUG = replace(MUG, colour=(30, 30, 210))
BEHIND = look_at((0.3, 1.2, 1.55), (0.0, 0.0, 0.65))
ASIDE = look_at((0.8, -0.9, 1.5), (0.15, 0.1, 0.65))
AT_CABINET = look_at((0.9, 0.2, 1.5), (1.9, 1.6, 1.0))
_names = count()


def robot(folder, name, *visits, start=None, error=None, then=lambda memory: None):
    """A file from visits of a minute, the things in the room, and perhaps a pose. It goes on from `start`."""
    path = folder / f"{name}-{next(_names)}.db"
    if start:
        shutil.copy(start, path)
    home, error = Home(path), np.eye(4) if error is None else error
    for minute, things, *pose in visits:
        home.seconds = 60 * minute
        home.watch(
            [*ROOM, *things],
            (pose or [FRONT]) * 10,
            lambda f: replace(f, camera=f"{name}:camera", world_from_camera=error @ f.world_from_camera),
        )
    then(home.memory)
    home.memory.close()
    return path


def merged(*paths, into=None):
    out = paths[0].with_name(f"merged-{next(_names)}.db")
    if into:
        shutil.copy(into, out)
    with SpatialMemory(out, write=True) as memory:
        merge(memory, *paths)
        assert memory.check() == []
    return out


def content(path):
    with SpatialMemory(path) as memory:
        objects, planner = memory.objects(), Planner(memory)
        return {
            "objects": objects,
            "earlier": memory.objects(START + 15 * 60 * SECOND),
            "ids": memory.db.run("SELECT * FROM aliases"),
            "histories": [memory.history(found.id) for found in objects],
            "events": memory.events(),
            "map": memory.db.run("SELECT * FROM blocks JOIN block_visits USING (x, y, z) ORDER BY 1, 2, 3"),
            "rooms": memory.rooms(),
            "notes": planner.notes(),
            "watches": planner.watches(),
            "reports": [planner.reports(found.id) for found in objects],
        }


def story(path, label):
    with SpatialMemory(path) as memory:
        statuses = [found.status for found in memory.objects() if found.label == label]
        return statuses, [(event.kind, event.seen_by) for event in memory.events() if event.label == label]


def the(memory, label):
    (found,) = [found for found in memory.objects() if found.label == label]
    return found


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "load_encoder", lambda settings: TrueNetworks())
        yield tmp_path_factory.mktemp("fleet")


@pytest.fixture(scope="module")
def first(folder):
    def tell(memory):
        memory.teach("Anna's mug", the(memory, "mug").id)
        Planner(memory).note("The table wobbles.", about=the(memory, "table").id)
        Planner(memory).watch("tell me when the mug moves")

    return robot(folder, "a", (0, [MUG, PHONE]), then=tell)


@pytest.fixture(scope="module")
def fleet(folder, first):
    def tell(memory):
        memory.teach("study", memory.rooms()[0].id)
        Planner(memory).note("Guests come on Friday.", about=memory.rooms()[0].id)
        Planner(memory).tell(f"I put {the(memory, 'book').id} on {the(memory, 'cabinet').id}")

    return [
        first,
        robot(folder, "a", (30, [MUG, BOOK]), start=first),
        robot(folder, "b", (10, [MOVED, PHONE]), (20, [MOVED, PHONE, BOOK]), then=tell),
        robot(folder, "c", (5, [MUG, PHONE]), (40, [BACKPACK])),
    ]


@pytest.fixture(scope="module")
def whole(fleet):
    return merged(*fleet)


@settings(max_examples=3)
@given(order=st.permutations(range(4)), split=st.integers(1, 3), again=st.integers(0, 3))
def test_order_grouping_and_repeats_do_not_matter(fleet, whole, order, split, again):
    files = [fleet[n] for n in order]
    left, right = files[:split], [*files[split:], fleet[again]]
    left = merged(*left[1:], into=left[0]) if split > 1 else left[0]
    assert content(merged(merged(*right), into=left)) == content(whole)


def test_merging_again_changes_nothing_and_no_input(fleet, whole):
    before = [path.read_bytes() for path in fleet]
    again = merged(*fleet, whole, into=whole)
    assert content(again) == content(whole)
    assert [path.read_bytes() for path in fleet] == before
    with closing(sqlite3.connect(again)) as ours, closing(sqlite3.connect(whole)) as theirs:
        for table in (*uniting.PLAIN, *uniting.RULES):
            assert [*ours.execute(f"SELECT * FROM {table}")] == [*theirs.execute(f"SELECT * FROM {table}")], table


def test_the_fleet_tells_one_story(fleet, whole):
    assert story(whole, "mug") == (
        ["absent"],
        [("moved", "b:camera"), ("moved", "a:camera"), ("disappeared", "c:camera")],
    )
    assert story(whole, "phone") == (["absent"], [("disappeared", "a:camera")])
    assert story(whole, "backpack") == (["present"], [("appeared", "c:camera")])
    with SpatialMemory(whole) as memory:
        assert sorted(o.label for o in memory.objects()) == ["backpack", "book", "cabinet", "mug", "phone", "table"]
        for path in fleet:
            with SpatialMemory(path) as one:
                assert all(memory.object(found.id).label == found.label for found in one.objects())
        planner, (room,) = Planner(memory), memory.rooms()
        assert (the(memory, "mug").name, room.name, the(memory, "table").seen_by) == ("Anna's mug", "study", "c:camera")
        assert [(note.text, note.about) for note in reversed(planner.notes())] == [
            ("The table wobbles.", the(memory, "table").id),
            ("Guests come on Friday.", room.id),
        ]
        assert (len(planner.watches()), len(planner.reports(the(memory, "book").id))) == (1, 1)
        earlier = memory.objects(START + 25 * 60 * SECOND)
        assert [found.seen_by for found in earlier if found.label == "table"] == ["b:camera"]


def test_one_file_comes_through_as_it_is(fleet):
    ours, theirs = content(merged(fleet[2])), content(fleet[2])
    for kind in ("objects", "earlier"):
        ours[kind], theirs[kind] = ({(o.id, o.position, o.status, o.place) for o in c[kind]} for c in (ours, theirs))
    del ours["histories"], theirs["histories"]
    assert ours == theirs


@pytest.mark.parametrize(
    ("things", "pose", "off_m", "expected"),
    [
        ([MUG], BEHIND, 0, (["present"], [])),
        ([MUG], FRONT, 0.1, (["present"], [])),
        ([], AT_CABINET, 0, (["present"], [])),
        ([], ASIDE, 0, (["absent"], [("disappeared", "b:camera")])),
        ([Box("screen", (0, -0.3, 0.72), (0.5, -0.28, 1.3), (90, 9, 90))], FRONT, 0, (["present"], [])),
        ([BLUE_MUG], FRONT, 0, (["absent", "present"], [("disappeared", "b:camera"), ("appeared", "b:camera")])),
    ],
    ids=["other side", "pose error", "not in view", "gone", "hidden", "swapped"],
)
def test_what_a_second_robot_sees_later(folder, first, things, pose, off_m, expected):
    wrong = np.eye(4) + off_m * np.eye(4, k=3)
    assert story(merged(first, robot(folder, "b", (10, things, pose), error=wrong)), "mug") == expected


def test_a_view_that_stayed_the_same_shows_a_thing_gone(folder, first):
    around = robot(folder, "b", (-10, []), (10, []))
    assert story(merged(first, around), "mug") == (["absent"], [("appeared", "a:camera"), ("disappeared", "b:camera")])


def test_copies_that_went_on_double_nothing(folder, first):
    def tidy(memory):
        planner = Planner(memory)
        planner.remove_note(planner.notes()[0].id)
        planner.unwatch(planner.watches()[0].id)

    one = robot(folder, "a", (10, [MOVED, PHONE, BOOK]), start=first, then=tidy)
    other = robot(folder, "b", (20, [MOVED, PHONE, BOOK]), start=first)
    ours, theirs = content(merged(other, first, into=one)), content(one)
    assert sorted((o.id, o.status) for o in ours["objects"]) == sorted((o.id, o.status) for o in theirs["objects"])
    assert (ours["events"], ours["notes"], ours["watches"]) == (theirs["events"], [], [])


def test_a_robot_goes_on_from_a_merged_file(folder, first):
    second = robot(folder, "b", (10, [MOVED, PHONE]))
    later = robot(folder, "a", (20, [PHONE]), start=merged(first, second))
    expected = ["absent"], [("moved", "b:camera"), ("disappeared", "a:camera")]
    assert story(later, "mug") == story(merged(second, first, later), "mug") == expected


def test_what_a_picture_showed_stands_without_it(folder, first):
    out = merged(first, robot(folder, "b", (10, [PHONE])))
    with SpatialMemory(out, write=True) as memory:
        ids = "SELECT id FROM anchors WHERE camera = 'b:camera'"
        memory.rewrite(
            lambda db: [db.run(f"DELETE FROM {t} WHERE anchor IN ({ids})") for t in ("keyframes", "pictures")]
        )
        merge(memory, first)
        assert [found.label for found in memory.objects() if found.status == "present"].count("table") == 1
    assert story(out, "mug") == (["absent"], [("disappeared", "b:camera")])


def test_the_newer_sight_wins_and_the_unseen_is_kept(folder):
    old, new = robot(folder, "a", (0, [BACKPACK])), robot(folder, "b", (10, []))
    with SpatialMemory(merged(new, old)) as memory, SpatialMemory(old) as before, SpatialMemory(new) as after:
        points = before.voxels().surface()[0]
        now = after.voxels().occupancy(points)
        assert ((now == -1).any(), (now == 0).any()) == (True, True)
        assert (memory.voxels().occupancy(points) == np.where(now == 0, 1, now)).all()


@pytest.mark.parametrize(
    "cause", ["vectors of", "voxels of", "in the frame", "contradict", "different places", "not a m"]
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, first, cause):
    ours, theirs = Path(shutil.copy(first, tmp_path / "ours.db")), Path(shutil.copy(first, tmp_path / "theirs.db"))
    if cause == "contradict":
        turned = np.array([[0, -1, 0, 0.9], [1, 0, 0, -0.3], [0, 0, 1, 0], [0, 0, 0, 1.0]])
        theirs = robot(tmp_path, "b", (10, [MUG, PHONE]), error=turned)
    elif cause == "voxels of":
        with SpatialMemory(theirs := tmp_path / "fine.db", Settings(voxel_m=0.04, objects=False), write=True) as memory:
            memory.observe(render(ROOM, FRONT))
    elif cause == "not a m":
        theirs.write_text("notes")
    else:
        with SpatialMemory(theirs, write=True) as memory:
            change = {
                "vectors of": lambda db: db.revise("encoder", "another"),
                "in the frame": lambda db: db.revise("world_frame", "site"),
                "different places": lambda db: db.run("UPDATE anchors SET world_from_camera = ?", BEHIND.tobytes()),
            }
            memory.rewrite(change[cause])
    with SpatialMemory(ours, write=True) as memory:
        memory.rewrite(lambda db: db.revise("world_frame", "map"))
    before = ours.read_bytes()
    with SpatialMemory(ours, write=True) as memory, pytest.raises(SpatialMemoryError, match=cause) as refusal:
        merge(memory, theirs)
    assert theirs.name in str(refusal.value)
    assert ours.read_bytes() == before


def test_the_command_takes_older_formats(tmp_path):
    paths, out = [tmp_path / f"format-{n}.db" for n in (1, 2)], tmp_path / "out.db"
    for path in paths:
        path.write_bytes(lzma.decompress((Path(__file__).parents[1] / "store" / f"{path.name}.xz").read_bytes()))
    before = [path.read_bytes() for path in paths]
    assert "no memory at" in error("merge", paths[0], tmp_path / "typo.db", "--memory", out)
    assert not out.exists()
    assert result("merge", *paths, "--memory", out) == {"objects": 4, "events": 3, "rooms": 1, "cameras": ["camera"]}
    assert [path.read_bytes() for path in paths] == before
    with SpatialMemory(out) as memory:
        assert (memory.check(), the(memory, "mug").name, memory.rooms()[0].name) == ([], "Anna's mug", "study")


def test_merge_knows_every_table(first):
    with SpatialMemory(first) as memory:
        tables = {name for (name,) in memory.db.run("SELECT name FROM sqlite_master WHERE type = 'table'")}
    own = {name for name in tables if not name.startswith(("sqlite_", "note_words_"))}
    assert sorted(own) == sorted([*uniting.PLAIN, *uniting.RULES, *uniting.DERIVED, *uniting.OTHERWISE])
