import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory_nodes.query.question import thing_asked_for

from memory_nodes.errors import InputError
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.query.meaning import kinds_named


@pytest.mark.parametrize(
    "question",
    [
        "where is the red mug?",
        "WHERE IS THE RED MUG",
        "  Where\N{RIGHT SINGLE QUOTATION MARK}s my red\N{NO-BREAK SPACE}mug??\r\n",
        "\N{BYTE ORDER MARK}wheres the red mug",
        "Where did I leave the red mug?",
        "where did you last see a red mug",
        "Where was the red mug last seen?",
        "Can you tell me where the red mug is, please?",
        'find "red mug"',
        "have you seen my red mug anywhere?",
        "where is the red mug right now",
        "red mug",
    ],
)
def test_ways_to_ask_where(question):
    assert thing_asked_for(question) == "red mug"


@pytest.mark.parametrize(
    "question",
    [
        "what moved?",
        "how many mugs are there",
        "where was the mug at noon?",
        "where was the mug yesterday",
        "where is the mug on the shelf",
        "where is the mug that Anna used",
        "is the door open?",
    ],
)
def test_a_condition_is_never_dropped(question):
    assert thing_asked_for(question) is None


@pytest.mark.parametrize("question", ["", "?", "where is", "where is this?", "where is the thing in this picture"])
def test_a_question_may_name_nothing(question):
    assert thing_asked_for(question) == ""


def test_every_built_in_name_can_be_asked_for():
    words = vocabulary()
    for word in words:
        for name in (word.name, *word.synonyms):
            phrase = thing_asked_for(f"where is the {name}?")
            assert phrase, name
            assert word.name in kinds_named(phrase, words)[0], name


@pytest.mark.parametrize(
    ("phrase", "word"),
    [("couches", "sofa"), ("knives", "knife"), ("batteries", "battery"), ("key", "keys"), ("plants", "potted plant")],
)
def test_plurals_and_synonyms(phrase, word):
    assert kinds_named(phrase, vocabulary())[0][word] == 1


@given(st.text(max_size=200))
def test_any_text_is_taken(text):
    phrase = thing_asked_for(text)
    assert phrase is None or phrase == " ".join(phrase.split())


def test_a_huge_question_is_refused():
    with pytest.raises(InputError, match="500"):
        thing_asked_for("mug " * 10_000)
