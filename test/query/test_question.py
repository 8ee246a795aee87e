import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_nodes import Place, Query
from memory_nodes.errors import InputError
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.query.english.questions import GRAMMAR, read_question
from memory_nodes.query.english.words import Words
from memory_nodes.query.names import kinds_named
from memory_nodes.query.typed import query_from

NOW = datetime(2026, 3, 4, 15, 30)  # A Wednesday.
WORDS = Words(vocabulary(), ["excalibur"], ["Anna's room"], lambda word: word in ("lamb", "mud"))


def read(question, now=NOW):
    return read_question(question, round(now.timestamp() * 1e9), WORDS)


def at(relation, name, *within, other=""):
    return (Place(relation=relation, name=name, other=other, within=sum(within, ())),)


@pytest.mark.parametrize(
    "question",
    [
        "where is the red mug?",
        "WHERE IS THE RED MUG",
        "  Where\N{RIGHT SINGLE QUOTATION MARK}s the red\N{NO-BREAK SPACE}mug??\r\n",
        "\N{BYTE ORDER MARK}wheres the red mug",
        "wehre is teh red mgu",
        "were is the red mug",
        "Where did I leave the red mug?",
        "Can you tell me where the red mug is, please?",
        'find "red mug"',
        "have you seen the red mug anywhere?",
        "where is the red mug right now",
        "I'm looking for a red mug. Where is it?",
        "any idea where the red mug ended up",
        "where did the red mug go?",
        "which room is the red mug in",
        "red mug",
    ],
)
def test_ways_to_ask_where(question):
    assert read(question) == Query(thing="red mug")


@pytest.mark.parametrize(
    ("question", "fields"),
    [
        ("Where was my mug last seen?", {"asks": "last seen", "thing": "mug", "owner": "me"}),
        ("where do I usually keep the keys", {"asks": "usually", "thing": "keys"}),
        ("where are Anna's keys", {"thing": "keys", "owner": "anna"}),
        ("where are the mug and the keys", {"thing": "mug", "also": ("keys",)}),
        ("where is the bedroom lamp", {"thing": "lamp", "places": at("in", "bedroom")}),
        ("where is the office chair with wheels", {"thing": "office chair with wheels"}),
        ("where was my lunch in the kitchen", {"thing": "lunch", "owner": "me", "places": at("in", "kitchen")}),
        ("where is the garage opener", {"thing": "garage opener"}),
        ("what did Anna move", {"asks": "changes", "change": "moved", "actor": "anna"}),
        ("where is the lamp that is switched on", {"thing": "lamp", "state": "on"}),
        ("where is the box with a red lid", {"thing": "box with red lid"}),
        ("the mug on the table in the kitchen", {"thing": "mug", "places": at("on", "table", at("in", "kitchen"))}),
        ("which mug is closest to me", {"thing": "mug", "places": at("nearest", "me")}),
        ("what is in Anna's room", {"asks": "list", "places": at("in", "anna's room")}),
        ("what is on the nearest desk", {"asks": "list", "places": at("on", "desk", at("nearest", "me"))}),
        ("what is under the bed", {"asks": "list", "places": at("under", "bed")}),
        ("what is on the dinner table", {"asks": "list", "places": at("on", "dinner table")}),
        ("what is between the bed and the chair", {"asks": "list", "places": at("between", "bed", other="chair")}),
        ("how many cans are upstairs", {"asks": "count", "thing": "cans", "places": at("in", "upstairs")}),
        ("is there a saw near the door", {"asks": "exists", "thing": "saw", "places": at("near", "door")}),
        ("what color is the sofa", {"asks": "colour", "thing": "sofa"}),
        ("how long is the sofa", {"asks": "size", "thing": "sofa"}),
        ("is the tv on or off", {"asks": "state", "thing": "tv", "state": "on"}),
        ("what changed in the hall", {"asks": "changes", "change": "any", "places": at("in", "hall")}),
        ("has the mug been moved", {"asks": "changes", "thing": "mug", "change": "moved"}),
        ("when did the keys go missing", {"asks": "when", "thing": "keys", "change": "disappeared"}),
        ("when was the door opened", {"asks": "when", "thing": "door", "change": "open"}),
        ("how long was the mug on the desk", {"asks": "how long", "thing": "mug", "places": at("on", "desk")}),
        ("who took my wallet", {"asks": "who", "thing": "wallet", "owner": "me", "change": "moved"}),
        ("did Anna move the mug", {"asks": "changes", "thing": "mug", "change": "moved", "actor": "anna"}),
        ("was anyone in the office", {"asks": "people", "places": at("in", "office")}),
        ("the cup that was next to the laptop", {"thing": "cup", "was": at("near", "laptop")}),
        (
            "the cup that went from the kitchen to the office",
            {"thing": "cup", "change": "moved", "origin": at("at", "kitchen"), "destination": at("at", "office")},
        ),
        (
            "what happened after the mug moved",
            {"asks": "changes", "change": "any", "after": Query(asks="when", thing="mug", change="moved")},
        ),
    ],
)
def test_kinds_of_question(question, fields):
    assert read(question) == Query(**fields)


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("at noon", "04 12:00", "04 12:00"),
        ("at 3", "04 15:00", "04 15:00"),
        ("at 5pm", "03 17:00", "03 17:00"),
        ("at 9.15 a.m.", "04 09:15", "04 09:15"),
        ("at half past eight yesterday evening", "03 20:30", "03 20:30"),
        ("yesterday at 14:05", "03 14:05", "03 14:05"),
        ("this morning", "04 04:00", "04 12:00"),
        ("last night", "03 20:00", "04 06:00"),
        ("on Monday", "02 00:00", "02 23:59"),
        ("on March 1st", "01 00:00", "01 23:59"),
        ("at 2026-03-02T08:30", "02 08:30", "02 08:30"),
        ("half an hour ago", "04 15:00", "04 15:00"),
        ("two days ago", "02 00:00", "02 23:59"),
        ("in the last 2 hours", "04 13:30", "04 15:30"),
        ("since yesterday", "03 00:00", None),
        ("before lunch", None, "04 12:00"),
        ("between 9 and 11 am", "04 09:00", "04 11:00"),
        ("on monday between 8 and 2pm", "02 08:00", "02 14:00"),
    ],
)
def test_times_as_people_say_them(phrase, start, end):
    query = read(f"where was the mug {phrase}?")
    assert (query.thing, query.unused) == ("mug", ())
    assert [when and f"{when:%d %H:%M}" for when in (query.start, query.end)] == [start, end]


def test_times_are_in_the_local_zone_across_a_change_of_the_clocks(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        now = datetime(2026, 3, 29, 12)  # 10:00 UTC, ten hours after the clocks went forward.
        found = [
            read(f"where was it {p}", now).window[0] // 10**9
            for p in ("yesterday at noon", "24 hours ago", "at 9:00 utc")
        ]
    time.tzset()
    assert [1774778400 - stamp for stamp in found] == [23 * 3600, 24 * 3600, 3600]


@pytest.mark.parametrize(
    "question",
    [
        "where is the mug that Anna used",
        "where is the mug that is not on the table",
        "where is the mug or the cup",
        "where was the mug at 25:00",
        "where was the mug on 31 February",
        "where was the mug on 03/02 at noon EST",
        "where is the second chair",
        "where should I put my shoes",
        "is the basket full",
        "what shape is the table",
        "is there room on the table",
        "how do I turn on the sink",
        "who owns the mug",
        "where does the dog sleep at night",
        "what is in the corner",
    ],
)
def test_a_condition_is_never_dropped(question):
    query = read(question)
    assert query.unused


@pytest.mark.parametrize("word", ["lamb", "mud", "coke", "chapstick", "excalibur"])
def test_a_real_word_is_not_taken_for_a_typo(word):
    assert read(f"where is the {word}").thing == word


@pytest.mark.parametrize("question", ["", "?", "where is", "where is this?", "where is the thing in this picture"])
def test_a_question_may_name_nothing(question):
    assert read(question) == Query()


def test_every_built_in_name_can_be_asked_for():
    words = vocabulary()
    for word in (word for word in words if word.role != "background"):
        for name in (word.name, *word.synonyms):
            query = read(f"where is the {name}?")
            assert query == Query(thing=query.thing, owner=query.owner), name
            assert word.name in kinds_named(query.thing, words)[0], name


@pytest.mark.parametrize(
    ("phrase", "word"),
    [("couches", "sofa"), ("knives", "knife"), ("batteries", "battery"), ("key", "keys"), ("plants", "potted plant")],
)
def test_plurals_and_synonyms(phrase, word):
    assert kinds_named(phrase, vocabulary())[0][word] == 1


salad = st.lists(
    st.sampled_from([*sorted(GRAMMAR), "mug", "table", "kitchen", "3", "12:30", ",", "anna's"]), max_size=14
)


@given(st.one_of(st.text(max_size=200), salad.map(" ".join)))
def test_any_text_becomes_a_query_that_survives_json(text):
    query = read(text)
    assert query_from(query.model_dump_json(exclude_defaults=True)) == query


@pytest.mark.parametrize("words", ["mug and ", "before exactly ", "on the table ", "at 3 ", "the mug moved after "])
def test_endless_repeats_are_read_or_left_unused(words):
    assert read(("where is the " + words * 100)[:500]).unused


def test_a_huge_question_is_refused():
    with pytest.raises(InputError, match="500"):
        read("mug " * 10_000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "JSON"),
        ('{"asks": "dance"}', "asks"),
        ('{"colour": "red"}', "colour"),
        ('{"start": 200, "end": 100}', "before the start"),
        ('{"start": "9999-01-01T00:00"}', "1970 to 2200"),
        ('{"places": [{"relation": "between", "name": "bed"}]}', "between"),
        ('{"thing": "\\u001b[32mmug"}', "control"),
        ("[" * 20_000, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_typed_query_names_its_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        query_from(text)
