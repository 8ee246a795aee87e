"""What was forgotten, in a form that names nothing."""

import json
from dataclasses import asdict, dataclass
from typing import TypeAlias

from memory_nodes.records import Position
from memory_nodes.store.database import Database

Volume: TypeAlias = tuple[Position, Position, int, int]
"""A box's low and high corners, and from when until when it held what is forgotten."""


@dataclass(frozen=True)
class Erasure:
    """It holds for all that was seen up to `until`, and all that was written down before it was `learnt`."""

    id: str
    learnt: int
    until: int
    since: int | None = None
    """For a period: its start."""
    ids: tuple[str, ...] = ()
    """Of stays and rooms. Ids and words are kept as digests."""
    spared: tuple[str, ...] = ()
    """The stays nearby that are known to be of other objects."""
    volumes: tuple[Volume, ...] = ()
    takes_all: bool = False
    """Whether all that is in the volumes goes, or only what has one of the `labels`."""
    labels: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    """The labels that go wherever they are."""
    words: tuple[str, ...] = ()
    """Those that no text may keep."""


def add(db: Database, erasure: Erasure) -> None:
    """Keep one for good."""
    scope = {name: value for name, value in asdict(erasure).items() if name not in ("id", "learnt")}
    db.run("INSERT INTO erasures VALUES (?, ?, ?)", erasure.id, erasure.learnt, json.dumps(scope))


def read(db: Database) -> list[Erasure]:
    """All, oldest first."""
    rows = db.run("SELECT * FROM erasures ORDER BY learnt, id")
    return [Erasure(key, learnt, **json.loads(scope)) for key, learnt, scope in rows]


def periods(db: Database) -> list[tuple[int, int]]:
    """Those that were forgotten."""
    return [(erasure.since, erasure.until) for erasure in read(db) if erasure.since is not None]
