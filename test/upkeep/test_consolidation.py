import shutil
from dataclasses import replace

import pytest

from memory_nodes import Planner, SpatialMemory, upkeep
from memory_nodes.records import DAY
from memory_nodes.upkeep.retracing import retrace
from test.home import BACKPACK, BOOK, FRONT, MUG, Home
from test.scenes import ROOM
from test.upkeep.test_corrections import MOVED, state


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("week") / "home.db")
    for day in range(8):
        home.seconds += DAY / 1e9
        home.visit([*ROOM, (MUG, MOVED)[day % 2], BOOK.shifted(0, -0.4 * (day % 2), 0), *[BACKPACK] * (day < 2)])
        Planner(home.memory).note("Watered the plants", "episode")
    home.memory.close()
    return home


@pytest.fixture
def aged(week, tmp_path):
    shutil.copy(week.path, tmp_path / "home.db")
    home = Home(tmp_path / "home.db")
    home.seconds = week.seconds
    yield home
    home.memory.close()


def test_the_routine_keeps_every_place_time_and_event(aged):
    memory, then = aged.memory, aged.memory.events()[3].before + DAY // 2
    before, past = state(memory), [(o.id, o.status, o.position) for o in memory.objects(then)]
    report = upkeep.tidy(memory)
    assert report.fits
    assert report.after_mb < report.before_mb
    assert report.keyframes > 0
    assert "The mug was on the table 8 times." in report.habits
    assert state(memory) == before
    assert [(o.id, o.status, o.position) for o in memory.objects(then)] == past
    assert [note.text.partition(" since")[0] for note in Planner(memory).notes() if note.kind == "fact"] == [
        f"Often ({report.episodes_folded} times"
    ]
    memory.rewrite(retrace)
    assert (state(memory), memory.check()) == (before, [])
    assert upkeep.tidy(memory) is None
    assert upkeep.consolidate(memory).text.startswith("Found nothing to tidy")


def test_a_budget_costs_neither_a_last_place_nor_what_is_pinned(aged):
    memory, before, book = aged.memory, state(aged.memory), aged.the("book")
    upkeep.pin(memory, book.id)
    pictures = {key: memory.keyframe(key).jpeg for span in memory.history(book.id) for key in span.keyframe_ids}
    report = upkeep.consolidate(memory, 0.01)
    assert not report.fits
    assert "may not be given up" in report.text
    assert {key: memory.keyframe(key).jpeg for key in pictures} == pictures
    upkeep.undo(memory)
    assert upkeep.consolidate(memory, budget := 0.9 * report.after_mb).fits
    assert aged.path.stat().st_size <= budget * 1e6
    assert (state(memory), memory.check()) == (before, [])
    assert all(memory.picture(thing.keyframe_id).any() for thing in memory.objects())
    aged.visit([*ROOM, MUG, BOOK.shifted(0, -0.4, 0)])
    assert aged.story()[len(before[1]) :] == [("moved", "mug")]


def test_old_frames_are_still_known_once_their_rows_are_thinned(aged):
    rows = aged.memory.db.run("SELECT count(*) FROM frames")[0][0]
    upkeep.consolidate(aged.memory)
    assert aged.memory.db.run("SELECT count(*) FROM frames")[0][0] < 0.6 * rows
    aged.seconds = DAY / 1e9
    assert {outcome.dropped for outcome in aged.visit([*ROOM, MUG, BOOK, BACKPACK])} == {"already known"}


def test_duplicates_are_merged_and_a_glimpse_is_dropped(home):
    home.visit([*ROOM, MUG])
    pipeline = home.memory._pipeline
    (mug,) = (stay for stay in pipeline.ledger.present if stay.label == "mug")
    anchor, sighting = pipeline.ledger.sightings(mug)[0]
    frame = replace(next(home.frames([*ROOM, MUG], [FRONT])), stamp=anchor.stamp + 10**9)
    pipeline.album.snap(
        later := pipeline.album.anchor(frame, 1, anchor.visit), pipeline.album.index.view(pipeline.album.index.all[0])
    )
    twin = pipeline.ledger.begin(later, sighting)
    pipeline.ledger.confirm(twin, later.stamp + 3 * 10**8, "camera")
    glint = replace(sighting, box=(1, 1, 30, 30), points=sighting.points + 3, strength=0.2, votes={"pen": 0.3})
    pipeline.ledger.begin(later, glint)
    home.reopen()
    assert home.present() == ["cabinet", "mug", "mug", "table"]
    home.seconds += 2 * DAY / 1e9
    home.visit([*ROOM], [FRONT @ [[-1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]]] * 1)
    Planner(home.memory).tell(f"opened {home.the('table').id}", at=home.memory.latest_time() + 2 * DAY)
    report = upkeep.consolidate(home.memory)
    assert (report.duplicates, report.false_detections) == (1, 1)
    assert (home.present(), home.memory.check()) == (["cabinet", "mug", "table"], [])
    with SpatialMemory(home.path) as reader:
        assert reader.object(twin.id).id == mug.id
