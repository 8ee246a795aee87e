"""The words that things are found and named by."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, TypeAlias, cast

from memory_nodes.errors import InputError

MAX_EXTRA_WORDS = 2000
MAX_WORD_LENGTH = 80

Role: TypeAlias = Literal["thing", "container", "furniture", "fixture", "restless", "animate", "part", "background"]
"""
thing       can be carried about
container   other things can be in it
furniture   large; other things stand on it
fixture     built in, or fixed to the building
restless    changes its look by itself, as a screen or a curtain does
animate     moves by itself
part        belongs to something else, and is never listed as an object
background  not a thing at all; a box with this name is rejected
"""


@dataclass(frozen=True)
class Word:
    """One kind of thing."""

    name: str
    role: Role = "thing"
    size_m: float | None = None
    """The typical longest side, in metres."""
    synonyms: tuple[str, ...] = ()


def vocabulary(extra: Sequence[str] = ()) -> tuple[Word, ...]:
    """The built-in words, then the user's own: trimmed, casefolded, and without blanks or repeated names."""
    if isinstance(extra, str):
        raise InputError("Give the vocabulary as a list of names, not as one string.")
    known = {word.name for word in _built_in()}
    tidy = dict.fromkeys(" ".join(name.casefold().split()) for name in extra)
    names = [name for name in tidy if name and name not in known]
    if len(names) > MAX_EXTRA_WORDS:
        raise InputError(f"The vocabulary adds {len(names)} words. Give at most {MAX_EXTRA_WORDS}.")
    for name in names:
        if len(name) > MAX_WORD_LENGTH:
            raise InputError(f"The word {name[:30]!r}... is too long. Give at most {MAX_WORD_LENGTH} characters.")
        if not name.isprintable() or not any(letter.isalnum() for letter in name):
            raise InputError(f"The word {name!r} is not a name. Give printable text with a letter or a digit.")
    return _built_in() + tuple(Word(name) for name in names)


def word_for(label: str, words: Sequence[Word]) -> Word | None:
    """The word that another detector's label stands for; None for a class number, or other text that is no name."""
    name = " ".join(label.casefold().replace("_", " ").split())
    if len(name) > MAX_WORD_LENGTH or not name.isprintable() or not any(letter.isalpha() for letter in name):
        return None
    return next((word for word in words if word.name == name), Word(name, _role(name, words)))


def _role(name: str, words: Sequence[Word]) -> Role:
    return next((word.role for word in words if name in word.synonyms), "thing")


@cache
def _built_in() -> tuple[Word, ...]:
    table = files("memory_nodes.perception").joinpath("vocabulary.csv").read_text(encoding="utf-8")
    return tuple(
        Word(
            name=row["name"],
            role=cast(Role, row["role"]),
            size_m=float(row["size_m"]) if row["size_m"] else None,
            synonyms=tuple(filter(None, row["synonyms"].split("|"))),
        )
        for row in csv.DictReader(table.splitlines())
    )
