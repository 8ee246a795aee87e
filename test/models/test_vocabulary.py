import re
from typing import get_args

import pytest

from memory_nodes.errors import InputError
from memory_nodes.perception.vocabulary import MAX_EXTRA_WORDS, MAX_WORD_LENGTH, Role, Word, vocabulary


def test_every_built_in_name_is_plain_and_means_one_kind():
    names = [name for word in vocabulary() for name in (word.name, *word.synonyms)]
    assert len(names) == len(set(names))
    assert [name for name in names if not re.fullmatch(r"[a-z0-9']+( [a-z0-9']+)*", name)] == []


def test_every_role_is_used_and_only_background_lacks_a_size():
    assert {word.role for word in vocabulary()} == set(get_args(Role))
    for word in vocabulary():
        assert word.size_m is None if word.role == "background" else 0.01 < word.size_m <= 3, word


def test_own_words_follow_the_built_in_ones_tidied_and_once():
    words = vocabulary(["  Torque   Wrench ", "MUG", "", "torque wrench", "Schlüssel"])
    assert words == (*vocabulary(), Word("torque wrench"), Word("schlüssel"))


@pytest.mark.parametrize(
    "extra",
    [
        [f"part {i}" for i in range(MAX_EXTRA_WORDS + 1)],
        ["x" * (MAX_WORD_LENGTH + 1)],
        ["..."],
        ["mug\0"],
        ["mug\udcff"],
        "mug",
    ],
)
def test_unusable_words_are_refused(extra):
    with pytest.raises(InputError):
        vocabulary(extra)
