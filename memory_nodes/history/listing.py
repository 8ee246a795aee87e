"""Objects as users see them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from memory_nodes.history.events import Position, position
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import place


@dataclass(frozen=True)
class Object:
    """One real thing: where it is, or where it was before it was seen to be gone."""

    id: str
    label: str
    position: Position
    """The centre of its box."""
    size: Position
    room: str | None
    status: Literal["present", "absent"]
    first_seen: int
    last_seen: int
    confidence: float
    place: str
    relations: tuple[tuple[str, str], ...]
    """Pairs of on, in, under or near, and another object's id."""
    keyframe_id: str
    box: tuple[int, ...]
    """Left, top, right and bottom of the thing in the keyframe's picture."""


def listing(things: list[Thing]) -> list[Object]:
    """The things that count as objects."""
    listed = [thing for thing in things if thing.listed]
    owners = {stay.id: stay.object_id for thing in listed for stay in thing.chain}
    objects = []
    for thing in listed:
        stay, summary = thing.latest, thing.latest.summary
        x, y, z = np.round(summary.size, 4).tolist()
        related = tuple((r.kind, owners[r.other]) for r in stay.relations if r.other in owners and stay.gone is None)
        objects.append(
            Object(
                id=stay.object_id,
                label=thing.label,
                position=position(stay),
                size=(x, y, z),
                room=None,
                status="present" if stay.gone is None else "absent",
                first_seen=thing.chain[0].first_seen,
                last_seen=stay.last_seen,
                confidence=round(summary.confidence, 3),
                place=place(stay),
                relations=related,
                keyframe_id=summary.keyframe,
                box=summary.box,
            )
        )
    return objects
