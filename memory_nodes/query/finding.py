"""Listing the objects that fit a name, a picture and a region."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.listing import Object, object_of
from memory_nodes.query.answers import score_of
from memory_nodes.query.search import Search
from memory_nodes.query.typed import Query
from memory_nodes.records import Position

Region: TypeAlias = tuple[Position, Position]
"""The low and high corners of a box."""


@dataclass(frozen=True)
class Found:
    """An object, and from 0 to 1 how well it fits."""

    object: Object
    score: float


def find(known: Catalogue, search: Search, text: str, image: Array | None, region: Region | None) -> list[Found]:
    """Objects that are gone are included, with their status."""
    if region and not np.less_equal(*region).all():
        raise InputError("A region's low corner must be below its high corner in x, y and z.")
    query = search.read(known, text, known.time)
    if query != Query(thing=query.thing, owner=query.owner) or (text.strip() and not query.thing and image is None):
        raise InputError(f"{text!r} is not the name of a thing. Give places and times as a region and a time.")
    centres = ((thing, thing.latest.summary.centre) for thing in known.listing())
    chosen = {thing: math.inf for thing, at in centres if not region or (np.clip(at, *region) == at).all()}
    tests = [(query, None)] * bool(query.thing) if chosen else []
    for asked, picture in [*tests, *[(Query(), image)] * (image is not None and bool(chosen))]:
        likeness = None if picture is None else search.likeness(search.portrait(picture))
        selection = search.select(known, asked, known.time, likeness)
        if not selection.recognition.knows_owner:
            return []
        fits = sorted(selection.things(), key=lambda fit: (not fit.thing.present) - fit.odds)
        chosen = {fit.thing: min(fit.odds, chosen[fit.thing]) for fit in fits if fit.thing in chosen}
    return [Found(object_of(known, thing), score_of(odds)) for thing, odds in chosen.items()]
