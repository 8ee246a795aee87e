"""What users tell the memory: names, owners, and who moved a thing."""

import time

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.actors import report_stamp
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.sentences import listed, person
from memory_nodes.query.answers import is_sure, ranked
from memory_nodes.query.search import Search
from memory_nodes.query.texts import tidy_name
from memory_nodes.query.typed import Query
from memory_nodes.records import Remark
from memory_nodes.store import lessons, rooms, stays
from memory_nodes.store.database import Database, Write

_CLEARLY = 1.0
"""How far ahead of every other object one has to be for a picture to be of it."""


def lesson(
    known: Catalogue, search: Search, name: str, target_id: str | None, image: Array | None
) -> tuple[str | None, Write]:
    """The id of the object or room that is to get a name, and how to write that. An empty name takes one away.

    A picture of a thing that has not been seen is kept, and has no id.
    """
    name = tidy_name(name)
    if (target_id is None) == (image is None):
        raise InputError("Give either the id of an object or a room, or a picture.")
    if image is not None:
        if not name:
            raise InputError("Give the name of the thing in the picture.")
        portrait = search.portrait(image)
        selection = search.select(known, Query(), known.time, search.likeness(portrait))
        found = [fit for fit in ranked(selection, selection.things()) if fit.thing.listed]
        close = [fit for fit in found if fit.odds > max(fit.odds for fit in found) - _CLEARLY]
        if not any(map(is_sure, close)):
            return None, lambda db: lessons.write(db, name, portrait, search.encoder.name, known.time)
        if len(close) > 1:
            ids = listed([fit.thing.id for fit in close[:5]], "or")
            raise InputError(f"The picture could be of {ids}. Give the id of the one that you mean.")
        target_id = close[0].thing.id
    assert target_id is not None
    if (heir := known.atlas.heirs.get(target_id, -1)) >= 0 and (room := known.atlas.rooms[heir]):
        return room.id, lambda db: rooms.name(db, room.id, name)
    thing = known.thing(target_id)
    remark = Remark("name", name, time.time_ns(), "user")

    def write(db: Database) -> None:
        stays.add_remark(db, thing.sighted[-1].id, remark)
        lessons.drop(db, name)

    return thing.id, write


def report(known: Catalogue, object_id: str, actor: str, at: int | None) -> Write:
    """How to write that someone made an object's last change, or the one at a time."""
    thing, actor = known.thing(object_id), tidy_name(actor)
    changes = [change for change in thing.changes if at is None or change.after <= at <= change.noticed]
    if not actor:
        raise InputError("Say who did it.")
    if not changes:
        raise InputError(f"No change of the {thing.label} is known{'' if at is None else ' at that time'}.")
    if deed := changes[-1].deed or (changes[-1].old or changes[-1].stay).report:
        raise InputError(f"That change of the {thing.label} is known from a report by {person(deed.source)}.")
    stay, remark = changes[-1].old or changes[-1].stay, Remark("actor", actor, report_stamp(changes[-1]), "user")
    return lambda db: stays.add_remark(db, stay.id, remark)
