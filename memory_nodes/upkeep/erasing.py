"""Carrying out an erasure: on the memory that it was made for, and on whatever is merged into that later."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.passers import PERSON_REACH_M
from memory_nodes.graph.summaries import is_listed
from memory_nodes.history.surveyor import divide_anew
from memory_nodes.mapping.kernels import EDGE
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.query.names import stems
from memory_nodes.records import Block, Stay, Track
from memory_nodes.settings import Settings
from memory_nodes.store import blocks, deeds, erasures, facts, purging, regions, rooms, stays, tracks, zones
from memory_nodes.store.database import Database
from memory_nodes.store.erasures import Erasure, Volume
from memory_nodes.upkeep.periods import redraw, shown
from memory_nodes.upkeep.retouching import is_inside, retouch
from memory_nodes.upkeep.retracing import retrace

_LONGEST_PHRASE = 12
_ASTRAY_M = 0.12
_BELOW_M = 1.2


def digests(salt: str, phrases: Iterable[str]) -> tuple[str, ...]:
    """They are the same for any letter case, and for singular and plural."""
    return tuple(sorted({_digest(salt, stems(phrase.casefold()).split()) for phrase in phrases}))


def has_kind(erasure: Erasure, label: str) -> bool:
    """Whether a label ends in one of the erasure's kinds, as "water bottle" does in "bottle"."""
    words = stems(label).split()
    return any(_digest(erasure.id, words[n:]) in erasure.kinds for n in range(len(words)))


def volumes_of(stay: Stay, until: int) -> list[Volume]:
    """Where a thing may show in pictures, and when: its place, and its way from there."""
    points = stay.summary.points
    own = _volume(points.min(axis=0), points.max(axis=0), stay.vacant or 0, min(stay.gone or until, until))
    return [own, *(_along(stay.track, np.full(3, stay.summary.length)) if stay.track else ())]


def enforce(db: Database, settings: Settings) -> None:
    """Carry out all of a memory's erasures again. That of a keep-out zone holds for as long as the zone stands."""
    standing, now = {zone.id for zone in zones.read(db)}, deeds.latest_time(db) or 0
    for erasure in erasures.read(db):
        if erasure.id in standing:
            volumes = tuple((low, high, 0, now) for low, high, _, _ in erasure.volumes)
            erase(db, settings, replace(erasure, until=now, volumes=volumes, words=()))
        erase(db, settings, erasure)


def erase(db: Database, settings: Settings, erasure: Erasure) -> int:
    """Gives the number of pictures that were retouched or deleted. Doing it again changes nothing."""
    if erasure.since is not None:
        boxes = shown(db, settings, erasure.since, erasure.until)
        touched = facts.looked_for(db, erasure.since, erasure.until)
        pictures = purging.period(db, erasure.since, erasure.until)
        redraw(db, settings, erasure.since, erasure.until, boxes)
    else:
        pictures, touched = _erase_things(db, settings, erasure)
    retrace(db, touched)
    return pictures + purging.leftovers(db)


def _erase_things(db: Database, settings: Settings, erasure: Erasure) -> tuple[int, set[str]]:
    named = {key for key in (*facts.ids(db), *(a.id for a in rooms.read(db))) if _has(erasure, erasure.ids, key)}
    aliases = facts.aliases(db)
    own = {aliases.get(key) for key in named}
    doomed = [stay for stay in stays.read(db) if stay.id in own or _is_taken(erasure, stay)]
    if not erasure.takes_all:
        whole = stays.read(db, {stay.object_id for stay in doomed})
        doomed = [stay for stay in whole if stay.first_seen <= erasure.until]
    passers = [track for track in tracks.passers(db, 0, erasure.until) if _has_passed(erasure, track)]
    volumes = [*erasure.volumes, *(v for stay in doomed for v in volumes_of(stay, erasure.until))]
    volumes += [volume for track in passers for volume in _along(track, PERSON_REACH_M)]
    ids = {*named, *stays.ids_of(db, (stay.id for stay in doomed)), *(track.id for track in passers)}

    pictures, touched = retouch(db, settings, volumes, ids, erasure.takes_all)
    purging.ids(db, ids, keeps_links=erasure.takes_all)
    touched |= purging.texts(db, erasure.learnt, erasure.until, _teller(erasure, ids))
    present = [np.array(volume[:2], float) for volume in volumes if volume[3] >= erasure.until]
    _clear_voxels(db, settings, np.reshape(present, (-1, 2, 3)), erasure.until)
    return pictures, touched


def _is_taken(erasure: Erasure, stay: Stay) -> bool:
    """Another robot's sight of the thing has another id, and so has a doubtful piece of it."""
    if stay.first_seen > erasure.until or _has(erasure, erasure.spared, stay.id):
        return False
    if has_kind(erasure, stay.label):
        return True
    then = [volume[:2] for volume in erasure.volumes if volume[2] <= stay.last_seen and stay.first_seen <= volume[3]]
    boxes, summary = np.reshape(then, (-1, 2, 3)), stay.summary
    if erasure.takes_all or _has(erasure, erasure.labels, stay.label):
        return bool(is_inside(boxes, summary.centre[None], 0 if erasure.takes_all else _ASTRAY_M)[0])
    return not is_listed(stay) and bool(is_inside(boxes, summary.points, 0.03).mean() > 0.8)


def _has_passed(erasure: Erasure, track: Track) -> bool:
    boxes = np.reshape([volume[:2] for volume in erasure.volumes], (-1, 2, 3))
    return has_kind(erasure, track.label) or (erasure.takes_all and bool(is_inside(boxes, track.points, 0).any()))


def _has(erasure: Erasure, known: Iterable[str], phrase: str) -> bool:
    return digests(erasure.id, [phrase])[0] in known


def _teller(erasure: Erasure, ids: Iterable[str]) -> Callable[[str], bool]:
    secret = {*erasure.words, *erasure.ids, *digests(erasure.id, ids)}

    @lru_cache(4096)
    def tells(text: str) -> bool:
        words = stems(text.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")).split()
        bare = [stems(word.strip("'").removesuffix("'s")).strip() for word in words]
        starts = ((own, n) for own in ([words] if bare == words else [words, bare]) for n in range(len(own)))
        phrases = (own[n : n + k + 1] for own, n in starts for k in range(min(_LONGEST_PHRASE, len(own) - n)))
        return any(_digest(erasure.id, phrase) in secret for phrase in phrases)

    return tells


def _digest(salt: str, words: list[str]) -> str:
    return hashlib.blake2b(" ".join([salt, *words]).encode(errors="replace"), digest_size=8).hexdigest()


def _along(track: Track, reach_m: Array) -> list[Volume]:
    ends = np.minimum(np.arange(len(track.stamps)) + 1, len(track.stamps) - 1)
    legs = zip(track.points, track.points[ends], track.stamps.tolist(), track.stamps[ends].tolist(), strict=True)
    return [_volume(np.minimum(a, b) - reach_m, np.maximum(a, b) + reach_m, t0, t1) for a, b, t0, t1 in legs]


def _volume(low: Array, high: Array, since: int, until: int) -> Volume:
    (a, b, c), (x, y, z) = np.round(np.array([low, high], float), 3).tolist()
    return (a, b, c), (x, y, z), since, until


def _clear_voxels(db: Database, settings: Settings, boxes: Array, until: int) -> None:
    """Down to the floor, since floor with nothing known above it would count as free for the robot."""
    if not len(boxes):
        return
    voxel_m, offsets = db.fact("voxel_m") or settings.voxel_m, np.indices((EDGE,) * 3).reshape(3, -1).T + 0.5
    boxes = boxes - [(0, 0, _BELOW_M), (0, 0, 0)]
    cleared = []
    for block, visit in blocks.read(db):
        corner = np.multiply(block.key, EDGE)
        if visit.seen <= until and is_inside(boxes, (corner[None] + EDGE / 2) * voxel_m, EDGE * voxel_m)[0]:
            inside = is_inside(boxes, (corner + offsets) * voxel_m, voxel_m)
            if block.occupancy[inside].any():
                cleared.append(Block(block.key, block.occupancy * ~inside, block.colours))
    blocks.write(db, cleared, [])
    regions.drop(db, (block.key for block in cleared if not block.occupancy.any()))
    if cleared:
        divide_anew(db, VoxelMap.read(db, settings))
