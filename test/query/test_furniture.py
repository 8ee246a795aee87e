"""Places that are named after furniture which the detector calls something else."""

import pytest

from memory_nodes.perception import loading
from test.home import BOOK, FRONT, MUG, NAMES, TrueNetworks
from test.scenes import ROOM

ON_THE_BOOK = MUG.shifted(-0.5, 0.01, 0.015)


@pytest.fixture
def ask(home, monkeypatch):
    """The detector takes the table for a workbench now and then, and hardly ever for a desk."""

    def detect(rgb):
        found = TrueNetworks.detect(home.networks, rgb)
        for name, share in (("workbench", 0.4), ("desk", 0.002)):
            found.scores[:, NAMES.index(name)] += share * found.scores[:, NAMES.index("table")]
        return found

    home.networks.detect = detect
    monkeypatch.setattr(loading, "load_encoder", lambda settings: home.networks)
    home.visit([*ROOM, BOOK, ON_THE_BOOK], [FRONT] * 16)
    home.visit([*ROOM, BOOK, MUG.shifted(0.2, -0.3, 0)], [FRONT] * 16)
    return lambda question: home.memory.ask(question, thorough=False)


def test_kindred_furniture_gives_a_hedged_answer_and_other_furniture_none(ask):
    kindred = ask("what is on the desk")
    assert sorted(match.label for match in kindred.matches) == ["book", "mug"]
    assert max(match.score for match in kindred.matches) < 0.5
    assert ask("what is on the sofa").text == "I have not seen the sofa."


def test_a_move_off_something_on_a_table_is_none_between_two_tables(ask):
    assert [event.label for event in ask("what moved from the book to the table").events] == ["mug"]
    assert ask("what moved from the table to the workbench").events == ()
