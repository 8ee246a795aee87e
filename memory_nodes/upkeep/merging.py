"""Joining memories. The evidence is united and the rest is derived from it, so order and repeats do not matter."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.history.atlas import locate
from memory_nodes.history.surveyor import divide_anew
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.memory import SpatialMemory
from memory_nodes.perception.vocabulary import MAX_EXTRA_WORDS
from memory_nodes.settings import Settings
from memory_nodes.store import batches, corrections, erasures, rooms, uniting, visits
from memory_nodes.store.database import Database
from memory_nodes.store.overlaying import overlay
from memory_nodes.upkeep.erasing import enforce
from memory_nodes.upkeep.fitness import require_fit
from memory_nodes.upkeep.periods import redraw
from memory_nodes.upkeep.reconciling import derive, reconcile

_OWN_FACTS = ("edition", "owed", "rooms_revision", "budget_mb", "consolidated", "unscrubbed")
"""They are about one file, and not about what it holds."""


@dataclass(frozen=True)
class MergeReport:
    """What a memory holds after a merge."""

    objects: int
    """Those that are present."""
    events: int
    rooms: int
    cameras: tuple[str, ...]


def merge(memory: SpatialMemory, *others: "str | os.PathLike[str] | SpatialMemory") -> MergeReport:
    """Add other memories to one, in one transaction. They are left as they are, and may be in use."""
    if not others:
        raise InputError("Name at least one memory to merge.")
    with ExitStack() as stack:
        sources = [_opened(stack, other) for other in others]
        sources = [source for source in sources if not source.path.samefile(memory.path)]
        memory.rewrite(lambda db: _merge(db, sources, memory.settings))
    with memory.snapshot():
        present = sum(found.status == "present" for found in memory.objects())
        return MergeReport(present, len(memory.events()), len(memory.rooms()), visits.cameras(memory.db))


def _opened(stack: ExitStack, other: "str | os.PathLike[str] | SpatialMemory") -> Database:
    if isinstance(other, SpatialMemory) and other.is_writable:
        with other.amending() as (_, write):
            write(lambda db: None)
    path = other.path if isinstance(other, SpatialMemory) else Path(other)
    db = stack.enter_context(closing(Database(path, writable=False)))
    stack.enter_context(db.snapshot())
    db.verify()
    return db


def _merge(db: Database, others: Sequence[Database], settings: Settings) -> None:
    require_fit([db, *others])
    _unite_facts(db, others)
    for source in (db, *others):
        batches.seal(db, source)
    for other in others:
        overlay(db, other)
    uniting.unite(db, others)
    batches.prune(db)
    # From here on the file holds all the evidence, and what is derived is out of date.
    if erased := bool(erasures.read(db)):
        derive(db)
        enforce(db, settings)
    for period in corrections.retracted(db):
        redraw(db, settings, *period)
    reconcile(db, settings)
    uniting.keep_surveys(db, lambda: _redraw_rooms(db, settings))
    if erased:
        db.scrub()


def _unite_facts(db: Database, others: Sequence[Database]) -> None:
    """The robot is where the latest frame was taken. Of any other fact, the value that sorts first holds."""
    ours, *theirs = known = [uniting.all_facts(source) for source in (db, *others)]
    times = [visits.latest_time(source) or 0 for source in (db, *others)]
    for name in {name for facts in theirs for name in facts}.difference(_OWN_FACTS):
        values = [(time, facts[name]) for time, facts in zip(times, known, strict=True) if facts.get(name) is not None]
        if name == "vocabulary":
            value = sorted({word for _, words in values for word in words})[:MAX_EXTRA_WORDS]
        elif name == "camera":
            value = max(values)[1]
        elif name == "frames_thinned":
            value = max(value for _, value in values)
        else:
            value = json.loads(min((json.dumps(value) for _, value in values), default="null"))
        if value != ours.get(name):
            db.revise(name, value)


def _redraw_rooms(db: Database, settings: Settings) -> None:
    """A room has been known for as long as any that it now stands for."""
    drawn = rooms.read(db)
    divide_anew(db, VoxelMap.read(db, settings))
    areas = rooms.read(db)
    heirs = locate(areas, np.reshape([area.centre for area in drawn], (-1, 3)))
    for n, area in enumerate(areas):
        if parts := [old for old, heir in zip(drawn, heirs, strict=True) if heir == n or old.id == area.id]:
            first, last = min(part.first_seen for part in parts), max(part.last_seen for part in parts)
            rooms.write(db, [replace(area, first_seen=first, last_seen=last)])
