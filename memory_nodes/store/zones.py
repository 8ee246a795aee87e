"""Keep-out zones."""

import json
import time
from dataclasses import dataclass

from memory_nodes.records import Position
from memory_nodes.store.database import Database


@dataclass(frozen=True)
class Zone:
    """A space of which nothing is stored."""

    id: str
    name: str
    boxes: tuple[tuple[Position, Position], ...]
    """Low and high corners."""


def write(db: Database, zone: Zone) -> None:
    """Save one, in place of any with its id."""
    db.run("REPLACE INTO zones VALUES (?, ?, ?, NULL)", zone.id, zone.name, json.dumps(zone.boxes))


def lift(db: Database, zone_id: str) -> None:
    """Its row stays, so that no merge brings it back."""
    db.run("UPDATE zones SET name = '', boxes = '[]', lifted = ? WHERE id = ?", time.time_ns(), zone_id)


def read(db: Database) -> list[Zone]:
    """Those that stand."""
    rows = db.run("SELECT id, name, boxes FROM zones WHERE lifted IS NULL ORDER BY id")
    return [Zone(key, name, tuple((tuple(a), tuple(b)) for a, b in json.loads(boxes))) for key, name, boxes in rows]
