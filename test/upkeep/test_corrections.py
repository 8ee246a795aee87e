import numpy as np
import pytest

from memory_nodes import upkeep
from memory_nodes.errors import InputError
from memory_nodes.records import SECOND
from memory_nodes.upkeep.retracing import retrace
from test.home import BACKPACK, BOOK, MUG
from test.scenes import ROOM, Box

MOVED = MUG.shifted(0.25, -0.3, 0)


def state(memory):
    objects = [(o.id, o.label, o.status, o.position, o.first_seen, o.last_seen, o.relations) for o in memory.objects()]
    return objects, [(e.kind, e.object_id, e.after, e.before, e.text) for e in memory.events()]


@pytest.fixture
def moved(home):
    home.visit([*ROOM, MUG, BOOK])
    home.visit([*ROOM, MOVED, BOOK])
    home.reopen()
    assert home.story() == [("moved", "mug")]
    return home


def test_the_evidence_alone_gives_the_graph(moved):
    moved.visit([*ROOM, MUG, BACKPACK])
    moved.reopen()
    before = state(moved.memory)
    moved.memory.rewrite(retrace)
    assert state(moved.memory) == before
    assert len(before[1]) == 4


def test_a_new_label_reaches_sentences_and_relations_and_goes_along(moved):
    mug, table = moved.the("mug"), moved.the("table")
    upkeep.rename(moved.memory, mug.id, " Vases ", "Anna")
    last = upkeep.rename(moved.memory, table.id, "work bench")
    moved.visit([*ROOM, MUG.shifted(-0.3, -0.35, 0), BOOK])
    assert moved.the("vase").id == mug.id
    assert moved.story() == [("moved", "vase")] * 2
    texts = " ".join([*(e.text for e in moved.memory.events()), *(s.text for s in moved.memory.history(mug.id))])
    assert "work bench" in texts
    assert "mug" not in texts
    assert "table" not in texts
    assert [(c.source, c.object_ids) for c in upkeep.corrections(moved.memory)] == [
        ("Anna", (mug.id,)),
        ("user", (table.id,)),
    ]
    assert upkeep.undo(moved.memory).id == last.id
    assert "bench" not in " ".join(span.text for span in moved.memory.history(mug.id))
    assert moved.present() == ["book", "cabinet", "table", "vase"]
    with pytest.raises(InputError, match="no correction"):
        upkeep.undo(moved.memory, last.id)


def test_a_split_stays_split_until_the_two_are_joined(moved):
    before, mug = state(moved.memory), moved.the("mug")
    cut = upkeep.split(moved.memory, mug.id)
    moved.visit([*ROOM, MOVED])
    assert sorted(moved.story()) == [("appeared", "mug"), ("disappeared", "book"), ("disappeared", "mug")]
    assert len(cut.object_ids) == 2
    upkeep.join(moved.memory, *cut.object_ids)
    assert moved.the("mug").id == mug.id
    assert state(moved.memory)[1][0] == before[1][0]
    with pytest.raises(InputError, match="well apart"):
        upkeep.join(moved.memory, mug.id, moved.the("book").id)
    with pytest.raises(InputError, match="has not moved"):
        upkeep.split(moved.memory, moved.the("book").id)


def test_two_in_one_place_become_one_and_two_again(home):
    lid = Box("cup", (0.31, 0.1, 0.72), (0.4, 0.19, 0.83), (30, 200, 200))
    home.visit([*ROOM, MUG, lid])
    home.reopen()
    before, ids = state(home.memory), (home.the("mug").id, home.the("cup").id)
    upkeep.join(home.memory, *ids)
    assert len(home.memory.objects()) == len(before[0]) - 1
    assert home.memory.object(ids[0]) == home.memory.object(ids[1])
    upkeep.split(home.memory, ids[0])
    assert sorted(state(home.memory)[0]) == sorted(before[0])
    assert home.memory.check() == []


def test_a_rejected_detection_does_not_come_back(moved):
    book = moved.the("book")
    upkeep.reject(moved.memory, book.id)
    moved.seconds += 7200
    runs = moved.networks.runs
    moved.visit([*ROOM, MOVED, BOOK, BACKPACK])
    assert moved.networks.runs > runs
    assert moved.present() == ["backpack", "cabinet", "mug", "table"]
    assert "book" not in moved.the("mug").place
    assert moved.memory.check() == []
    upkeep.undo(moved.memory)
    assert moved.the("book").id == book.id


def test_a_retracted_period_counts_for_nothing_until_that_is_undone(home):
    home.visit([*ROOM, MUG, BOOK])
    start = home.memory.latest_time() + SECOND
    home.visit([*ROOM, MOVED, BACKPACK])
    end = home.memory.latest_time()
    home.reopen()
    before, top = state(home.memory), np.array([[1.15, 0.12, 0.43]])
    upkeep.retract(home.memory, start, end + 10**6 * SECOND)
    assert (home.present(), home.story()) == (["book", "cabinet", "mug", "table"], [])
    assert home.the("mug").last_seen < start
    assert home.memory.voxels().occupancy(top)[0] < 1
    assert home.memory.check() == []
    upkeep.undo(home.memory)
    assert state(home.memory) == before
    assert home.memory.voxels().occupancy(top)[0] == 1

    home.visit([*ROOM, MUG, BOOK])
    upkeep.retract(home.memory, start, end)
    assert (home.present(), home.story()) == (["book", "cabinet", "mug", "table"], [])
    with pytest.raises(InputError, match="no later than its end"):
        upkeep.retract(home.memory, end, start)
