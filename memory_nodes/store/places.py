"""Moving what is stored in the world frame. Sightings need no moving: they are in their anchors' frames."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.records import END_OF_TIME, Position
from memory_nodes.store import erasures, stays, tracks, trails, zones
from memory_nodes.store.blobs import pack
from memory_nodes.store.database import Database

Shift = Callable[[int, Array], Array]
"""From a time and a point to the transform that the world has undergone there."""


def move_anchors(db: Database, poses: dict[str, Array]) -> list[str]:
    """Give some anchors new poses, and give the stays that they sighted."""
    db.run_many("UPDATE anchors SET world_from_camera = ? WHERE id = ?", ((pack(p, "f8"), k) for k, p in poses.items()))
    rows = db.run(
        "SELECT DISTINCT a.stay FROM sightings s JOIN aliases a ON a.id = s.stay"
        " WHERE anchor IN (SELECT value FROM json_each(?))",
        json.dumps(list(poses)),
    )
    return [stay_id for (stay_id,) in rows]


def move_tracks(db: Database, shift: Shift) -> None:
    """Those of things and of passers-by."""
    for stay_id, row in db.run(f"SELECT stay, {tracks.AS_JSON} FROM tracks"):
        track = tracks.track_from(json.loads(row))
        points = np.array([_moved(shift, *waypoint) for waypoint in zip(track.stamps, track.points, strict=True)])
        if np.abs(points - track.points).max() > 0.001:
            tracks.write(db, replace(track, points=points), stay_id)
            if stay_id:
                stays.touch(db, stay_id)


def move_deeds(db: Database, shift: Shift) -> None:
    """The places of reports. One that is given from a holder's centre is only turned."""
    for number, stamp, holder, kind, *was in db.run("SELECT id, stamp, holder, kind, position, spots FROM deeds"):
        position, spots = np.array(json.loads(was[0])), np.reshape(json.loads(was[1]), (-1, 3))
        if holder:
            moved = shift(stamp, spots[0] if len(spots) else position)[:3, :3] @ position
        else:
            moved = _moved(shift, stamp, position) if kind in ("put", "there") else position
        places = np.array([moved, *(_moved(shift, stamp, spot) for spot in spots)])
        if np.abs(places - [position, *spots]).max() > 0.001:
            first, *others = places.round(4).tolist()
            db.run("UPDATE deeds SET position = ?, spots = ? WHERE id = ?", *map(json.dumps, (first, others)), number)


def move_camera(db: Database, shift: Shift, now: int) -> None:
    """Where the robot was last."""
    if position := db.fact("camera"):
        db.revise("camera", _moved(shift, now, np.array(position)).round(2).tolist())


def move_origins(db: Database, new_from_old: Array) -> None:
    """For a world that moves as a whole: the visits' own frames, and the poses that corrections gave."""
    for visit, world_from_source in trails.origins(db, -END_OF_TIME, END_OF_TIME):
        trails.set_origin(db, visit.id, new_from_old @ world_from_source)
    for placing in trails.placings(db, 0, END_OF_TIME):
        if placing.told is not None:
            trails.tell(db, placing.anchor.id, new_from_old @ placing.told)


def move_regions(db: Database, new_from_old: Array) -> None:
    """Keep-out zones and forgotten places. A box that is turned grows, so that it holds all that it did."""

    def moved(low: Position, high: Position) -> tuple[Position, Position]:
        corners = apply(new_from_old, np.array(list(product(*zip(low, high, strict=True)))))
        return tuple(corners.min(axis=0).tolist()), tuple(corners.max(axis=0).tolist())

    for zone in zones.read(db):
        zones.write(db, replace(zone, boxes=tuple(moved(*box) for box in zone.boxes)))
    for erasure in erasures.read(db):
        volumes = tuple((*moved(low, high), since, until) for low, high, since, until in erasure.volumes)
        db.run("DELETE FROM erasures WHERE id = ?", erasure.id)
        erasures.add(db, replace(erasure, volumes=volumes))


def _moved(shift: Shift, stamp: int, point: Array) -> Array:
    return apply(shift(stamp, point), point)
