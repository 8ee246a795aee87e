"""What an open memory keeps from one question to the next never changes an answer."""

from hypothesis import given
from hypothesis import strategies as st

from memory_nodes import SpatialMemory, upkeep
from memory_nodes.perception import loading
from memory_nodes.query.search import Search
from memory_nodes.settings import Settings
from test.home import BACKPACK, BOOK, FRONT, MUG, PHONE, Home
from test.query.conftest import BLUE_MUG, CORNER, UP_HIGH
from test.scenes import ROOM

QUESTIONS = [
    "where is the mug?",
    "where is the red mug?",
    "where is the book?",
    "where is the umbrella?",
    "what is next to the mug?",
    "what is next to the book?",
    "what is left of the blue mug?",
    "what is between the backpack and the mug?",
    "when did the mug move?",
    "what changed?",
]


def assert_as_when_just_opened(memory):
    with SpatialMemory(memory.path) as fresh:
        for question in QUESTIONS:
            assert memory.ask(question, thorough=False) == fresh.ask(question, thorough=False)


def test_answers_follow_visits_and_corrections(tmp_path, monkeypatch):
    home = Home(tmp_path / "home.db")
    monkeypatch.setattr(loading, "load_encoder", lambda settings: home.networks)
    with SpatialMemory(home.path) as reader:
        for boxes in ([MUG, PHONE], [UP_HIGH, PHONE, BOOK], [UP_HIGH, BOOK]):
            for pose in (FRONT, CORNER):
                home.watch([*ROOM, BLUE_MUG, BACKPACK, *boxes], [pose] * 16)
            home.seconds += 3600
            home.reopen()
            assert_as_when_just_opened(reader)
        upkeep.rename(home.memory, book := reader.identify("book"), "umbrella")
        assert_as_when_just_opened(reader)
        assert reader.ask("where is the umbrella?").matches[0].object_id == book
    home.memory.close()


@given(st.permutations(QUESTIONS))
def test_the_order_of_questions_does_not_matter(day, order):
    def answers(questions):
        search = Search(memory.db, Settings())
        search.encoder = day.networks
        return {question: search.ask(known, question, known.time, None, False) for question in questions}

    with SpatialMemory(day.path) as memory, memory.reading() as known:
        assert answers(order) == answers(QUESTIONS)
