"""Listing the objects that fit a name, a picture and a region."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.events import Position
from memory_nodes.history.listing import Object, listing
from memory_nodes.history.objects import Thing
from memory_nodes.query.answers import score_of
from memory_nodes.query.search import Search

Region: TypeAlias = tuple[Position, Position]
"""The low and high corners of a box."""


@dataclass(frozen=True)
class Found:
    """An object, and from 0 to 1 how well it fits."""

    object: Object
    score: float


def find(known: list[Thing], search: Search, text: str, image: Array | None, region: Region | None) -> list[Found]:
    """Objects that are gone are included, with their status."""
    if region and not np.less_equal(*region).all():
        raise InputError("A region's low corner must be below its high corner in x, y and z.")
    objects = {found.id: found for found in listing(known)}
    inside = {
        key for key, o in objects.items() if not region or (np.clip(o.position, *region) == o.position).all().item()
    }
    chosen = dict.fromkeys((thing for thing in known if thing.latest.object_id in inside), np.inf)
    for ranking in search.rankings(list(chosen), text, image):
        chosen = {thing: min(odds, chosen[thing]) for thing, odds in ranking if thing in chosen}
    return [Found(objects[thing.latest.object_id], score_of(odds)) for thing, odds in chosen.items()]
