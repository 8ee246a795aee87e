"""Objects and passers-by as users see them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing, source_of
from memory_nodes.history.sentences import between, listed, place
from memory_nodes.records import Position, Track


@dataclass(frozen=True)
class Object:
    """One real thing: where it is, or where it was before it was seen to be gone."""

    id: str
    label: str
    position: Position
    """The centre of its box."""
    size: Position
    room: str | None
    """The room's name."""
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
    room_id: str | None
    colour: str
    state: str | None
    """Open, closed, on or off, where that can be told."""
    name: str | None
    """The one that was taught."""
    source: str | None
    """Who reported it to be there, or to be gone; None if that was seen."""
    seen_by: str | None
    """The camera that saw it last, with its robot if that has a name: `tb1:camera`."""


@dataclass(frozen=True)
class Passer:
    """One unbroken sight of a person or an animal. Nothing says whether two are of the same one."""

    label: str
    start: int
    end: int
    waypoints: tuple[Position, ...]
    text: str
    keyframe_id: str | None


def object_of(known: Catalogue, thing: Thing) -> Object:
    """A thing that counts as an object."""
    stay, summary, room = thing.latest, thing.latest.summary, known.room_of(thing.latest)
    x, y, z = np.round(summary.size, 4).tolist()
    others = ((r.kind, known.entries[known.rows[r.other]]) for r in stay.relations if r.other in known.rows)
    return Object(
        id=thing.id,
        label=thing.label,
        position=stay.summary.position,
        size=(x, y, z),
        room=room.name if room else None,
        status="present" if thing.present else "absent",
        first_seen=thing.chain[0].first_seen,
        last_seen=thing.sighted[-1].last_seen,
        confidence=round(summary.confidence, 3),
        place=place(known, stay),
        relations=tuple((kind, other[0].id) for kind, other in others if other and other[0].listed and thing.present),
        keyframe_id=summary.keyframe,
        box=summary.box,
        room_id=room.id if room else None,
        colour=thing.colour,
        state=thing.state.text if thing.state else None,
        name=thing.name,
        source=source_of(stay),
        seen_by=thing.sighted[-1].last_by,
    )


def passer_of(known: Catalogue, track: Track) -> Passer:
    """A track of a person or an animal."""
    rooms = (known.atlas.phrase(known.atlas.rooms[n]) for n in known.rooms_at(track.points) if n >= 0)
    where = listed([*filter(None, dict.fromkeys(rooms))]) or "at ({:.2f}, {:.2f})".format(*track.points[-1])
    text = f"A {track.label} was seen {where} {between(track.start, track.end)}."
    points = tuple((x, y, z) for x, y, z in track.points.tolist())
    return Passer(track.label, track.start, track.end, points, text, track.keyframe)
