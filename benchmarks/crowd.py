"""A day's memory, and a large one that is made of copies of it."""

import shutil
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from benchmarks.home.eyes import TrueEyes
from benchmarks.home.recording import Recording
from benchmarks.home.simulation import ROUNDS
from memory_nodes import Settings, SpatialMemory
from memory_nodes.models.loading import load_encoder
from memory_nodes.records import ROOM_CELL_M, Area, Stay
from memory_nodes.store import rooms, stays
from memory_nodes.store.database import Database

_PITCH_M, _PER_ROW = 12, 11


def first_day(recording: Recording, out: Path) -> Path:
    """Build it with true detections."""
    end = recording.simulation.patrols[len(ROUNDS) - 1].stamps[-1]
    eyes = TrueEyes(recording.simulation.life.things, load_encoder(Settings().models))
    with SpatialMemory(out, write=True, eyes=eyes) as memory:
        for frame, eyes.owners in takewhile(lambda shot: shot[0].stamp <= end, recording.frames()):
            memory.observe(frame)
    return out


def multiply(source: Path, out: Path, objects: int) -> None:
    """Graph and rooms are copied side by side. Each thing then has many twins, which is a hard case for questions."""
    with SpatialMemory(source) as memory:
        copies = -(-objects // len(memory.objects()))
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
