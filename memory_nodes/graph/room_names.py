"""What a room is called, from what stands in it."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Stay

_SURE, _LIKELY = 3.0, 1.0
ENOUGH = 1.5
"""The evidence from which a room is called after a kind: one telling thing, or two that are usual there."""


@dataclass(frozen=True)
class RoomKind:
    """Such as a kitchen."""

    name: str
    synonyms: tuple[str, ...]
    signs: dict[str, float]
    """The vocabulary's words that speak for it, with their weights."""


@cache
def room_kinds() -> tuple[RoomKind, ...]:
    """The built-in kinds."""
    table = files("memory_nodes.graph").joinpath("room_names.csv").read_text(encoding="utf-8")
    return tuple(
        RoomKind(
            row["name"],
            tuple(row["synonyms"].split("|")),
            dict.fromkeys(row["likely"].split("|"), _LIKELY) | dict.fromkeys(row["sure"].split("|"), _SURE),
        )
        for row in csv.DictReader(table.splitlines())
    )


@cache
def signs() -> tuple[dict[str, int], Array]:
    """The words that tell of a room, each with its row in a matrix of weights by kind."""
    words = sorted({word for kind in room_kinds() for word in kind.signs if word})
    weights = [[kind.signs.get(word, 0) for kind in room_kinds()] for word in words]
    return {word: n for n, word in enumerate(words)}, np.array(weights)


def sign_of(stay: Stay) -> tuple[int, float]:
    """The likeliest of a thing's words that tells of a room, as its row, and how sure that is; 0 if there is none."""
    rows, votes = signs()[0], {stay.given: 1.0} if stay.given else stay.summary.votes
    word = next((word for word in votes if word in rows), None)
    return (rows[word], min(stay.summary.strength * votes[word] / 0.8, 1)) if word else (0, 0)


def evidence(rooms: Array, rows: Array, sureness: Array, count: int) -> Array:
    """(count, kinds), from things' rooms and signs. Ten chairs say no more than one."""
    best = np.zeros((count, len(signs()[0])))
    np.maximum.at(best, (rooms, rows), sureness)
    return best @ signs()[1]
