from datetime import datetime

import pytest

from memory_nodes import Place, Query
from memory_nodes.errors import InputError
from memory_nodes.planning.choice import choose
from memory_nodes.records import SECOND
from test.home import BOOK, MUG, PHONE
from test.query.conftest import BLUE_MUG, HOUR, UP_HIGH
from test.scenes import START


def ask(memory, question, **options):
    return memory.ask(question, thorough=False, **options)


def clock(hours):
    return f"{datetime.fromtimestamp(START // SECOND + hours * HOUR):%H:%M on %Y-%m-%d}"


def the(memory, name):
    return memory.object(memory.identify(name))


@pytest.mark.parametrize(
    ("question", "status", "box"),
    [
        ("where is the red mug", "answered", UP_HIGH),
        ("where is the blue coffee mug", "answered", BLUE_MUG),
        ("where is the mug on the table", "answered", BLUE_MUG),
        ("where is the mug next to the book", "answered", BLUE_MUG),
        ("which mug is nearest to the cabinet", "answered", UP_HIGH),
        ("the mug that went from the table to the cupboard", "answered", UP_HIGH),
        ("the mug that was on the cabinet", "answered", UP_HIGH),
        ("where is the cellphone", "absent", PHONE),
        ("where did you last see the phone", "absent", PHONE),
        (f"where was the red mug at {clock(1)}", "answered", MUG),
        (f"where was the red mug at {clock(3.5)}", "answered", UP_HIGH),
        (f"where was the phone at {clock(2)}", "answered", PHONE),
        ("where was the red mug before it moved", "answered", MUG),
        ("where is the red mug usually", "answered", UP_HIGH),
        ("what is on the cabinet", "answered", UP_HIGH),
        ("what is the red thing on the cabinet", "answered", UP_HIGH),
        ("which mug is on the table nearest to the backpack", "answered", BLUE_MUG),
        ("where was the mug before it moved", "answered", MUG),
        ("what is new", "answered", BOOK),
        ("what is missing", "answered", PHONE),
        ("what disappeared after the red mug moved", "answered", PHONE),
    ],
)
def test_the_first_match_is_the_thing_in_its_place(memory, question, status, box):
    answer = ask(memory, question)
    assert answer.status == status, answer.text
    assert answer.matches[0].position == pytest.approx(box.centre, abs=0.06), answer.text


@pytest.mark.parametrize(
    "question",
    [
        "where is the violin",
        "where is the green mug",
        "where is the book on the cabinet",
        "where is the mug in the bathroom",
        "the mug that went from the cabinet to the table",
        f"where was the book at {clock(-1)}",
        "what is under the table",
        "when did the blue mug move",
        "what moved in the last hour",
        "how many plates are there",
        "was anyone here",
    ],
)
def test_what_was_not_seen_is_unknown(memory, question):
    answer = ask(memory, question)
    assert (answer.status, answer.matches) == ("unknown", ()), answer.text


def test_lists_and_counts_are_of_the_time_asked(memory):
    def labels(question):
        answer = ask(memory, question)
        assert answer.count == len(answer.matches)
        return sorted(match.label for match in answer.matches)

    assert labels("what is on the table") == ["book", "mug"]
    assert labels(f"what was on the table at {clock(1)}") == ["mug", "mug", "phone"]
    assert labels("how many mugs are there") == ["mug", "mug"]
    assert ask(memory, "is there a book on the table").text.startswith("Yes")


def test_changes_come_with_their_intervals(memory):
    (move,) = ask(memory, "when did the red mug move").events
    assert [(stamp - START) / SECOND / HOUR for stamp in (move.after, move.before)] == pytest.approx([0, 4], abs=0.01)
    assert "from the table to the cabinet" in move.text
    assert [event.label for event in ask(memory, "what changed").events] == ["phone", "mug", "book"]
    assert [event.label for event in ask(memory, "what changed in the last 3 hours").events] == ["phone"]
    assert [event.label for event in ask(memory, "what changed on the cabinet").events] == ["mug"]
    assert "at least 4 hours" in ask(memory, "how long was the phone on the table").text


def test_several_fits_are_all_given_and_told_apart(memory):
    answer = ask(memory, "where is the mug")
    assert sorted(match.detail for match in answer.matches) == [
        "the blue mug on the table",
        "the red mug on the cabinet",
    ]
    assert answer.matches[1].detail in answer.text
    assert choose(answer).refusal == "ambiguous"


def test_the_chance_falls_with_age_and_sooner_for_what_has_moved(memory):
    def chance(name, hours):
        match = ask(memory, f"where is the {name}", now=memory.latest_time() + hours * HOUR * SECOND).matches[0]
        assert match.age / SECOND == pytest.approx(hours * HOUR, abs=5)
        return match.chance

    assert chance("red mug", 0) > 0.99
    assert chance("red mug", 240) < chance("red mug", 24) < chance("blue mug", 24) < chance("table", 24)


def test_the_past_is_answered_from_what_was_known_then(memory):
    then = START + HOUR * SECOND
    assert ask(memory, "where is the phone", now=then).status == "answered"
    assert ask(memory, "where is the book", now=then).status == "unknown"
    assert (ask(memory, "what changed", now=then).status, memory.events(at=then)) == ("unknown", [])
    assert [o.place.split(",")[0] for o in memory.objects(then) if o.label == "mug"] == ["on the table"] * 2


@pytest.mark.parametrize(
    "question", ["where is the book that Anna likes", "where is Anna's book", "where is the open book"]
)
def test_a_condition_that_cannot_be_used_is_named_and_moves_no_robot(memory, question):
    answer = ask(memory, question)
    assert (answer.status, answer.matches[0].label) == ("unclear", "book")
    assert answer.unused[0] in answer.text
    assert answer.matches[0].score <= 0.5
    assert choose(answer).object_id is None


@pytest.mark.parametrize(
    "question", ["what is on the cabinet", "when did the red mug move", f"the red mug at {clock(1)}"]
)
def test_only_a_present_place_moves_a_robot(memory, question):
    assert choose(ask(memory, question)).object_id is None


def test_colour_size_and_a_state_that_cannot_be_told(memory):
    assert "looked green" in ask(memory, "what colour is the backpack").text
    assert "0.4" in ask(memory, "how tall is the backpack").text
    assert ask(memory, "is the cabinet open").status == "unknown"


def test_a_program_can_give_the_typed_query(memory):
    typed = Query(thing="Mug", origin=(Place(name="table"),), destination=(Place(name="cabinet"),))
    assert ask(memory, typed).matches == ask(memory, "the mug that went from the table to the cabinet").matches
    assert ask(memory, Query(asks="colour", object_id=the(memory, "blue mug").id)).matches[0].colour == "blue"


def test_names_and_owners_can_be_taught_and_taken_back(memory):
    red, blue = the(memory, "red mug").id, the(memory, "blue mug").id
    memory.teach("my mug", red)
    memory.teach("  Anna\N{RIGHT SINGLE QUOTATION MARK}s   Mug ", blue)
    memory.teach("Moby'); DROP TABLE stays;--", the(memory, "book").id)
    for question, expected in (("where's my mug", red), ("WHERE IS ANNA'S COFFEE MUG", blue)):
        assert [match.object_id for match in ask(memory, question).matches] == [expected]
    assert ask(memory, "when did my mug move").text.startswith("Your mug moved")
    assert len(ask(memory, "where is the mug").matches) == 2
    memory.teach("Mr. Monday-Bag", bag := the(memory, "backpack").id)
    memory.teach("The Guest-Room", memory.object(bag).room_id)
    for question in ("where is mr monday bag in the guest room", "Where's Mr. Monday-Bag in this room?"):
        assert [match.object_id for match in ask(memory, question).matches] == [bag]
    assert ask(memory, "where is Ben's mug").status != "answered"
    memory.teach("", red)
    assert (memory.object(red).name, memory.object(blue).name, memory.check()) == (None, "Anna's Mug", [])
    for name, cause in (("x" * 81, "80"), ("\0", "control character"), ("\udcff", "not text")):
        with pytest.raises(InputError, match=cause):
            memory.teach(name, red)


def test_an_actor_is_known_only_if_seen_or_reported(memory):
    assert ask(memory, "who moved the red mug").status == "unknown"
    memory.report(the(memory, "red mug").id, "Anna")
    answer = ask(memory, "who moved the red mug")
    assert (answer.status, answer.events[0].actor) == ("answered", "Anna")
    assert "reported" in answer.text
    assert [event.label for event in ask(memory, "what did anna move").events] == ["mug"]
    with pytest.raises(InputError, match="No change"):
        memory.report(the(memory, "blue mug").id, "Anna")
