"""Giving up detail, but no place, time or event: old keyframes, and all but one sighting of a past stay."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.summaries import is_listed, summarise
from memory_nodes.mapping.masks import BLANK
from memory_nodes.perception.appearance import crop
from memory_nodes.records import Imprint, Keyframe, Stay
from memory_nodes.store import evidence, keyframes, purging, stays, thinning
from memory_nodes.store.database import Database
from memory_nodes.store.pictures import compress

_FEW_POINTS, _FEW_SAMPLES = 48, 32
_ENOUGH_SIGHTINGS = 3
_SAME_PLACE_M = 0.03


def covered(known: list[Keyframe], before: int, within: tuple[float, float]) -> Iterator[Keyframe]:
    """Those from before a time for which a newer one was taken within some metres and degrees."""
    poses = np.reshape([keyframe.anchor.world_from_camera for keyframe in known], (-1, 4, 4))
    kept = np.zeros(len(known), bool)
    for n in np.argsort([-keyframe.anchor.stamp for keyframe in known], kind="stable"):
        near = np.linalg.norm(poses[kept, :3, 3] - poses[n, :3, 3], axis=1) < within[0]
        alike = (near & (poses[kept, :3, 2] @ poses[n, :3, 2] > np.cos(np.radians(within[1])))).any()
        if known[n].anchor.stamp < before and (alike or known[n].superseded is not None):
            yield known[n]
        else:
            kept[n] = known[n].superseded is None


def digest(db: Database, stay: Stay) -> bool:
    """Let a stay's best sighting say what all of them did. False if it has been done."""
    rows, s = evidence.rows_of(db, stay.id), stay.summary
    if len(rows) == 1 and len(rows[0][3].points) <= _FEW_POINTS:
        return False
    best = next(row for row in rows if (row[2].id, row[3].box) == (s.keyframe, s.box))
    number, _, anchor, sighting = best
    points, own = _outermost(s.points), sighting.imprint
    step = len(own.points) // _FEW_SAMPLES + 1
    odds = s.strength / (1 - s.strength) * (1 + s.elusive)
    whole = replace(
        sighting,
        votes=s.votes,
        strength=odds / (1 + odds),
        embedding=s.embedding,
        palette=s.palette,
        points=apply(invert(anchor.world_from_camera), points),
        imprint=Imprint(own.points[::step], own.colours[::step], own.kinds[::step]),
    )
    for row in rows:
        evidence.replace_sighting(db, row[0], whole if row[0] == number else None)
    thinning.misses(db, stay.id, kept=int(s.elusive))
    stay.summary = replace(s, points=points)
    stays.write_summary(db, stay)
    return True


def shed(db: Database, stay: Stay, current: set[str]) -> None:
    """Drop the sightings whose keyframes are no longer `current`, if the rest say the same."""
    rows, old = evidence.rows_of(db, stay.id), stay.summary
    kept = [row for row in rows if row[2].id in current or row[2].id == old.keyframe or row is rows[0]]
    if old.elusive or not _ENOUGH_SIGHTINGS <= len(kept) < len(rows):
        return
    after = replace(stay, summary=summarise([row[2:] for row in kept]))
    moved_m = np.abs(np.array([after.summary.low - old.low, after.summary.high - old.high])).max()
    if (
        after.summary.label == old.label
        and is_listed(after) == is_listed(stay)
        and moved_m < _SAME_PLACE_M + old.length / 20
    ):
        for number in {row[0] for row in rows} - {row[0] for row in kept}:
            evidence.replace_sighting(db, number, None)
        thinning.misses(db, stay.id)
        stays.write_summary(db, after)


def cut_down(db: Database, anchor_ids: Iterable[str], quality: int) -> int:
    """Keep only the boxes of the sightings in some pictures, where that saves much. Gives how many."""
    count, sizes = 0, thinning.bare_pictures(db)
    for key in sizes.keys() & set(anchor_ids):
        colour, depth = keyframes.read_picture(db, key)
        kept = np.full_like(colour, BLANK)
        for *_, sighting in purging.sightings_in(db, key):
            crop(kept, sighting.box)[:] = crop(colour, sighting.box)
        if sum(map(len, compress(kept, 0 * depth, quality))) < 0.8 * sizes[key]:
            keyframes.replace_picture(db, key, kept, 0 * depth, quality)
            count += 1
    return count


def _outermost(points: Array) -> Array:
    """A few that span the same box."""
    ends = np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])
    return points[np.union1d(ends, np.arange(0, len(points), len(points) // (_FEW_POINTS - len(ends)) + 1))]
