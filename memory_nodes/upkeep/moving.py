"""Taking along all that hangs on anchors, when they get new poses."""

import math
from dataclasses import replace

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.records import ROOM_CELL_M, SECOND, Anchor, Area, Position
from memory_nodes.store import places, rooms, visits
from memory_nodes.store.database import Database
from memory_nodes.upkeep.deriving import summarise_anew

_METRES_A_SECOND, _LONG_AGO_M = 1.0, 20.0


class Warp:
    """How the world has changed: at each time and place, as the anchor that was nearest in both."""

    def __init__(self, anchors: list[Anchor], poses: Array) -> None:
        old = np.array([anchor.world_from_camera for anchor in anchors])
        self.moved = {a.id: pose for a, pose in zip(anchors, poses, strict=True) if (pose != a.world_from_camera).any()}
        """The new poses, by anchor."""
        self._stamps, self._eyes = np.array([anchor.stamp for anchor in anchors]), old[:, :3, 3]
        self._shifts = poses @ np.linalg.inv(old)

    def __call__(self, stamp: int | None, point: Array) -> Array:
        """The transform. Without a time, it is that of the place alone."""
        ways = np.linalg.norm(self._eyes - point, axis=1)
        if stamp is not None:
            ways += np.minimum(np.abs(self._stamps - stamp) / SECOND * _METRES_A_SECOND, _LONG_AGO_M)
        return self._shifts[ways.argmin()]


def move_along(db: Database, warp: Warp) -> list[str]:
    """Move anchors, objects, tracks, reports, rooms and the robot's last place. Gives the stays that were moved."""
    stay_ids = places.move_anchors(db, warp.moved)
    summarise_anew(db, stay_ids)
    places.move_tracks(db, warp)
    places.move_deeds(db, warp)
    places.move_camera(db, warp, visits.latest_time(db) or 0)
    areas = ((area, warp(None, np.array(area.centre))) for area in rooms.read(db))
    rooms.write(db, [_moved_area(area, shift) for area, shift in areas if not np.allclose(shift, np.eye(4), atol=1e-6)])
    return stay_ids


def _moved_area(area: Area, shift: Array) -> Area:
    def moved(position: tuple[float, ...]) -> Position:
        x, y, z = apply(shift, np.array([*position, area.centre[2]][:3])).round(2).tolist()
        return x, y, z

    # From the place of a cell in the area to its place in the world's grid.
    turn = shift[:2, :2]
    offset = turn @ np.add(area.corner, 0.5) + apply(shift, np.array([0, 0, area.centre[2]]))[:2] / ROOM_CELL_M - 0.5
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * area.cells.shape @ turn.T + offset
    low = np.floor(corners.min(axis=0)) - 1
    size = [math.ceil(side) + 1 for side in corners.max(axis=0) - low]
    by_column_and_row = np.column_stack([turn[::-1, ::-1], (offset - low)[::-1]])
    cells = cv2.warpAffine(area.cells.astype(np.uint8), by_column_and_row, size[::-1], flags=cv2.INTER_NEAREST)
    return replace(
        area,
        centre=moved(area.centre),
        outline=tuple(moved(corner)[:2] for corner in area.outline),
        doors=tuple(replace(door, position=moved(door.position)) for door in area.doors),
        frontiers=tuple(replace(frontier, position=moved(frontier.position)) for frontier in area.frontiers),
        corner=(int(low[0]), int(low[1])),
        cells=cells > 0,
    )
