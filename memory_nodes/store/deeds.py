"""What was reported of things. Appended, and rewritten only to say that a look refuted it."""

import json
import time
from typing import Any

from memory_nodes.records import Deed
from memory_nodes.store import visits
from memory_nodes.store.database import Database

AS_JSON = (
    "json_array(id, kind, stamp, source, text, actor, relation, holder, place, json(position), json(spots), failure,"
    " refuted)"
)


def add(db: Database, stay_id: str, d: Deed) -> None:
    """Append a deed. It gets a number of its own."""
    db.run(
        "INSERT INTO deeds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        *(stay_id, time.time_ns(), d.kind, d.stamp, d.source, d.text, d.actor, d.relation, d.holder, d.place),
        *(json.dumps(d.position), json.dumps(d.spots), d.failure),
    )


def refute(db: Database, deed: Deed, stamp: int) -> None:
    """The reported place was seen without the thing."""
    db.run("UPDATE deeds SET refuted = ? WHERE id = ?", stamp, deed.number)


def relabel(db: Database, stay_id: str, old: str, new: str) -> None:
    """What things were put on or in has another label."""
    db.run(
        "UPDATE deeds SET place = substr(place, 1, length(place) - length(?2)) || ?3"
        " WHERE holder IN (SELECT id FROM aliases WHERE stay = ?1) AND substr(place, -length(?2)) = ?2",
        *(stay_id, old, new),
    )


def after(db: Database, number: int) -> list[tuple[str, Deed]]:
    """Those that were added after another, each with its stay."""
    stay = "(SELECT aliases.stay FROM aliases WHERE aliases.id = deeds.stay)"
    rows = db.run(f"SELECT {stay}, {AS_JSON} FROM deeds WHERE id > ? ORDER BY id", number)
    return [(stay_id, deed_from(json.loads(row))) for stay_id, row in rows]


def last_number(db: Database) -> int:
    """That of the deed that was added last."""
    return int(db.run("SELECT coalesce(max(id), 0) FROM deeds")[0][0])


def latest_time(db: Database) -> int | None:
    """The time of the newest frame or deed."""
    times = visits.latest_time(db), db.run("SELECT max(stamp) FROM deeds")[0][0]
    return max((stamp for stamp in times if stamp is not None), default=None)


def deed_from(row: list[Any]) -> Deed:
    """A deed from the value of AS_JSON."""
    number, kind, stamp, source, text, actor, relation, holder, place, position, spots, failure, refuted = row
    where = tuple(position), tuple(map(tuple, spots))
    return Deed(kind, stamp, source, text, actor, relation, holder, place, *where, failure, refuted, number)
