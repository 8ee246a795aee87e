"""Watched motions, of things and of passers-by."""

import json
import time
from typing import Any

import numpy as np

from memory_nodes.records import END_OF_TIME, Track
from memory_nodes.store.corrections import stands
from memory_nodes.store.database import Database

AS_JSON = "json_array(id, label, started, json(waypoints), keyframe)"
_MILLISECOND = 1_000_000


def write(db: Database, track: Track, stay_id: str | None = None) -> None:
    """Save a track as far as it goes. Without a stay, it is a passer-by's."""
    rows = np.column_stack([(track.stamps - track.start) // _MILLISECOND, np.rint(track.points * 1000)]).astype(int)
    waypoints = json.dumps(rows.tolist(), separators=(",", ":"))
    values = track.id, stay_id, track.label, track.start, track.end, waypoints, track.keyframe, time.time_ns()
    db.run("REPLACE INTO tracks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)


def passers(db: Database, start: int = 0, end: int = END_OF_TIME, most: int = -1) -> list[Track]:
    """The people and animals that were seen between two times, oldest first; or the last few of them."""
    ((text,),) = db.run(
        f"SELECT json_group_array({AS_JSON}) FROM"
        " (SELECT * FROM tracks WHERE stay IS NULL AND ended >= ? AND started <= ?"
        f" AND {stands('started')} ORDER BY ended DESC LIMIT ?)",
        *(start, end, most),
    )
    return sorted(map(track_from, json.loads(text)), key=lambda track: track.start)


def track_from(row: list[Any]) -> Track:
    """A track from the value of AS_JSON."""
    track_id, label, started, waypoints, keyframe = row
    rows = np.array(waypoints, np.int64)
    return Track(track_id, label, started + rows[:, 0] * _MILLISECOND, rows[:, 1:] / 1000, keyframe)
