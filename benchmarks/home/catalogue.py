"""The kinds of things that a home is furnished from."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Kind:
    """One appearance. Two things of one kind are identical twins."""

    name: str
    """What a question calls it. Empty for a look-alike that only a picture tells apart."""
    label: str
    """What a true detection calls it."""
    family: str
    """Kinds of one family could be taken for each other."""
    use: str
    """small, floor, box or person; or the room that it furnishes, followed by "surface" if things stand on it."""
    model: str
    """The furniture library, and the model's id in it."""
    scale: tuple[float, ...]
    """One factor on the library's size; or width, depth and height in metres."""
    tint: str
    """Hexadecimal RGB that its colours are multiplied by."""
    colour: str
    """Its colour in a word, if it has just one."""


@cache
def kinds(use: str | None = None) -> tuple[Kind, ...]:
    """The catalogue, or the part of it for one use."""
    rows = csv.reader(Path(__file__).with_suffix(".csv").read_text(encoding="utf-8").splitlines()[1:])
    return tuple(
        Kind(name, label, family, used, model, tuple(map(float, scale.split())), tint, colour)
        for name, label, family, used, model, scale, tint, colour in rows
        if use in (None, used)
    )
