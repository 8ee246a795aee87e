"""Forgetting an object, a class, a region or a period for good; and keeping out of a zone."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, listed
from memory_nodes.mapping.masks import boxes_over
from memory_nodes.memory import SpatialMemory
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.query.names import stems
from memory_nodes.query.reference import rooms_called
from memory_nodes.query.texts import tidy_name
from memory_nodes.records import ROOM_CELL_M
from memory_nodes.store import erasures
from memory_nodes.store import zones as stored_zones
from memory_nodes.store.database import Database
from memory_nodes.store.erasures import Erasure
from memory_nodes.store.zones import Zone
from memory_nodes.upkeep.erasing import digests, erase, has_kind, volumes_of
from memory_nodes.upkeep.periods import checked_period
from memory_nodes.upkeep.retouching import is_inside

Region: TypeAlias = str | Sequence[float]
"""A room's name or id; or xmin, ymin, zmin, xmax, ymax, zmax in metres."""

_FURTHEST_M, _MOST_ZONES = 1e7, 200
_ROOM_HEIGHTS_M = (-0.2, 2.7)
_PEOPLE = ("people", "persons", "humans", "human")


@dataclass(frozen=True)
class Forgotten:
    """What is erased."""

    text: str
    object_ids: tuple[str, ...]
    """The listed objects that go whole, or lose a place."""
    pictures: int = 0
    """How many were retouched or deleted."""


def forget(
    memory: SpatialMemory, *, object_id: str | None = None, kind: str | None = None, region: Region | None = None,
    period: tuple[int, int] | None = None, preview: bool = False,
) -> Forgotten:  # fmt: skip
    """Erase one of these from the file. It cannot be undone; `preview` only says what would go."""
    if sum(value is not None for value in (object_id, kind, region, period)) != 1:
        raise InputError("Give one of an object, a class, a region and a period to forget.")
    period = period and checked_period(memory, *period)

    def planned(known: Catalogue) -> tuple[Erasure, Forgotten]:
        blank = Erasure(secrets.token_hex(6), time.time_ns(), known.time)
        if period:
            return _period(known, blank, *period)
        if region is not None:
            return _region(known, blank, region)
        return _things(known, blank, object_id, kind)

    with memory.reading() as known:
        told = planned(known)[1]
    if preview:
        return told

    def job(db: Database) -> Forgotten:
        erasure, told = planned(Catalogue(db))
        return replace(told, pictures=_carry_out(memory, db, erasure))

    return memory.rewrite(job)


def keep_out(memory: SpatialMemory, region: Region, name: str = "") -> tuple[Zone, Forgotten]:
    """Forget a region, and store nothing of it from now on."""
    with memory.reading() as known:
        boxes, title = _boxes(known, region)[0], tidy_name(name)
        if len(stored_zones.read(memory.db)) >= _MOST_ZONES:
            raise InputError(f"The memory has {_MOST_ZONES} keep-out zones, which is the most.")
    zone = Zone(secrets.token_hex(6), title, tuple((tuple(low), tuple(high)) for low, high in boxes.tolist()))

    def job(db: Database) -> tuple[Zone, Forgotten]:
        known = Catalogue(db)
        erasure, told = _region(known, Erasure(zone.id, time.time_ns(), known.time), region)
        stored_zones.write(db, zone)
        return zone, replace(told, pictures=_carry_out(memory, db, erasure))

    return memory.rewrite(job)


def zones(memory: SpatialMemory) -> list[Zone]:
    """The keep-out zones."""
    with memory.snapshot():
        return stored_zones.read(memory.db)


def lift(memory: SpatialMemory, zone_id: str) -> Zone:
    """End a keep-out zone, by its id or its name."""
    key = zone_id.strip().casefold()
    found = [zone for zone in zones(memory) if key and key in (zone.id, zone.name.casefold())]
    if len(found) != 1:
        raise InputError(f"{len(found) or 'No'} keep-out zones are called {zone_id!r}. Give the id of one.")
    memory.rewrite(lambda db: stored_zones.lift(db, found[0].id))
    return found[0]


def _carry_out(memory: SpatialMemory, db: Database, erasure: Erasure) -> int:
    erasures.add(db, erasure)
    pictures = erase(db, memory.settings, erasure)
    db.scrub()
    return pictures


def _period(known: Catalogue, blank: Erasure, since: int, until: int) -> tuple[Erasure, Forgotten]:
    things = [t for t in known.listing() if any(since <= s.first_seen and s.last_seen <= until for s in t.sighted)]
    return replace(blank, since=since, until=until), _told(f"all that was seen {between(since, until)}", things)


def _region(known: Catalogue, blank: Erasure, region: Region) -> tuple[Erasure, Forgotten]:
    boxes, room_ids = _boxes(known, region)
    volumes = tuple((tuple(low), tuple(high), 0, known.time) for low, high in boxes.tolist())
    inside = {t: is_inside(boxes, np.array([s.summary.centre for s in t.sighted]), 0) for t in known.listing()}
    words, kept = _words(known, [thing for thing, own in inside.items() if own.all()], [])
    erasure = replace(
        blank, volumes=volumes, takes_all=True, ids=digests(blank.id, room_ids), words=digests(blank.id, words)
    )
    return erasure, _told("all in that region", [thing for thing, own in inside.items() if own.any()], kept)


def _things(known: Catalogue, blank: Erasure, object_id: str | None, kind: str | None) -> tuple[Erasure, Forgotten]:
    names = [] if kind is None else _kinds(kind)
    blank = replace(blank, kinds=digests(blank.id, names))
    if object_id is None:
        things = [thing for thing in known.listing() if has_kind(blank, thing.label)]
    else:
        things = [known.thing(object_id.strip().lower())]
    own = [stay for thing in things for stay in thing.sighted]
    others = (stay.id for thing in known.listing() if thing not in things for stay in thing.sighted)
    near = (key for key in others if _is_near(known, key, things) or names)
    words, kept = _words(known, things, names)
    erasure = replace(
        blank,
        ids=digests(blank.id, (stay.id for stay in own)),
        spared=digests(blank.id, near),
        volumes=tuple(volume for stay in own for volume in volumes_of(stay, known.time)),
        labels=digests(blank.id, (label for stay in own for label in (stay.label, stay.summary.label))),
        words=digests(blank.id, words),
    )
    return erasure, _told(f"every {names[0]}" if names else "", things, kept)


def _is_near(known: Catalogue, stay_id: str, things: list[Thing]) -> bool:
    entry = known.entries[known.rows[stay_id]]
    boxes = np.reshape([(s.summary.low, s.summary.high) for thing in things for s in thing.sighted], (-1, 2, 3))
    return bool(entry and is_inside(boxes, entry[1].summary.centre[None], 1)[0])


def _kinds(kind: str) -> list[str]:
    """The words that a class is known by."""
    if not (name := tidy_name(kind).casefold()):
        raise InputError('Give the class to forget, such as "mug".')
    name = "person" if name in _PEOPLE else name
    words = [w.name for w in vocabulary() if stems(name) == stems(w.name)]
    words = words or [w.name for w in vocabulary() if stems(name) in map(stems, w.synonyms)]
    return list(dict.fromkeys([*words, name]))


def _words(known: Catalogue, things: list[Thing], more: list[str]) -> tuple[list[str], list[str]]:
    """What the things are called: the words that can go, and those that other objects need."""
    taught = (r.text for t in things for s in t.sighted for r in s.remarks if r.kind == "name" and r.text)
    own = dict.fromkeys([*more, *(thing.label for thing in things), *taught])
    others = [thing for thing in known.listing() if thing not in things]
    used = "|".join(stems(word.casefold()) for t in others for word in (t.label, t.name or ""))
    used += "|".join(stems(room.name.casefold()) for room in known.atlas.current)
    kept = [word for word in own if stems(word.casefold()) in used]
    return [word for word in own if word not in kept], kept


def _boxes(known: Catalogue, region: Region) -> tuple[Array, list[str]]:
    """With the ids of the rooms that it is, or was made of."""
    if isinstance(region, str):
        found = rooms_called(known, region)
        if len(found) != 1:
            raise InputError(f"{len(found) or 'No'} rooms are called {region!r}. Give the id of one, or a box.")
        area = known.area(found[0].id)
        heights = np.add(area.centre[2], _ROOM_HEIGHTS_M)
        ids = [key for key, heir in known.atlas.heirs.items() if heir == known.atlas.heirs[area.id]]
        return boxes_over(area.cells, ROOM_CELL_M * np.array(area.corner), ROOM_CELL_M, *heights).round(3), ids
    corners = np.array(region, float)
    if corners.size != 6 or not (np.abs(corners) < _FURTHEST_M).all():
        raise InputError("Give a region as XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX in metres, or as a room's name.")
    if not np.ptp(boxes := np.sort(corners.reshape(1, 2, 3), axis=1), axis=1).all():
        raise InputError("That region has no volume: each of its three sides must be longer than 0.")
    return boxes, []


def _told(scope: str, things: list[Thing], kept: Sequence[str] = ()) -> Forgotten:
    names = [f"{thing.called} ({thing.id})" for thing in things[:12]] + [f"{len(things) - 12} more"] * (
        len(things) > 12
    )
    text = f"{scope}: {listed(names) or 'no listed object'}." if scope else f"{listed(names)}."
    text += f" Texts keep {listed([repr(word) for word in kept])}, which other things are called too." * bool(kept)
    return Forgotten(text, tuple(thing.id for thing in things))
