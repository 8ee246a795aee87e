"""A large memory, made of copies of a small one that lie side by side."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from memory_nodes.records import ROOM_CELL_M, Area, Stay
from memory_nodes.store import rooms, stays
from memory_nodes.store.database import Database

_PITCH_M, _PER_ROW = 12, 11


def multiply(source: Path, out: Path, copies: int) -> None:
    """The graph and the rooms are copied. Each thing then has that many twins, which is a hard case for questions."""
    shutil.copy(source, out)
    db = Database(out, writable=True)
    known, areas = stays.read(db), rooms.read(db)
    for copy in range(1, copies):
        for stay in known:
            stays.write_summary(db, _stay(stay, copy))
        rooms.write(db, [_area(area, copy) for area in areas])
    db.commit()
    db.close()


def _shift(copy: int) -> tuple[int, int, int]:
    return _PITCH_M * (copy % _PER_ROW), _PITCH_M * (copy // _PER_ROW), 0


def _stay(stay: Stay, copy: int) -> Stay:
    s, shift = stay.summary, _shift(copy)
    return replace(
        stay,
        id=f"{stay.id}{copy}",
        object_id=f"{stay.object_id}{copy}",
        previous=stay.previous and f"{stay.previous}{copy}",
        relations=tuple(replace(relation, other=f"{relation.other}{copy}") for relation in stay.relations),
        summary=replace(s, points=s.points + shift, low=s.low + shift, high=s.high + shift),
    )


def _area(area: Area, copy: int) -> Area:
    x, y, z = np.add(area.centre, _shift(copy)).tolist()
    across, along = (at + round(by / ROOM_CELL_M) for at, by in zip(area.corner, _shift(copy), strict=False))
    return replace(area, id=f"{area.id}{copy}", centre=(x, y, z), corner=(across, along), doors=())
