"""Keeping the rooms up to date as the map grows, each under the id that it had."""

import hashlib
from collections import defaultdict
from dataclasses import replace

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.identity import assign
from memory_nodes.history.atlas import locate
from memory_nodes.mapping.rooms import find_rooms
from memory_nodes.mapping.voxels import MapChange, VoxelMap
from memory_nodes.records import SECOND, Area
from memory_nodes.store import rooms, visits
from memory_nodes.store.database import Database

_EVERY, _SEEN_EVERY = 10 * SECOND, 60 * SECOND
_LONGEST_PAUSE = 320 * SECOND
_WELL_INSIDE = 0.25 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


class Surveyor:
    """The map is divided anew every ten seconds of frames while it grows, and ever less often while it does not."""

    def __init__(self, db: Database, voxels: VoxelMap) -> None:
        self._db, self._voxels, self._areas = db, voxels, rooms.read(db)
        self._surveyed, self._pause = 0, _EVERY
        self.is_behind = not self._areas
        """Whether the map has changed since it was divided."""
        self._ahead: list[tuple[int, Array]] = []
        last = next((room_id for _, room_id in rooms.entries(db, most=1)), None)
        self._entered, self._noted = defaultdict[str, str | None](lambda: last), dict[str, int]()  # By robot.
        self.revision = 0
        """Grows with each new division."""

    def note(self, stamp: int, pose: Array, change: MapChange, robot: str) -> None:
        """A frame went into the map."""
        self.is_behind |= len(change.keys) > 0
        if not self._ahead or stamp - self._noted.get(robot, 0) > SECOND:
            self._noted[robot] = stamp
            self._ahead.append((stamp, pose[:3, 3] + 0.5 * pose[:3, 2]))
            self._note_entry(stamp, pose[:3, 3], robot)

    def _note_entry(self, stamp: int, position: Array, robot: str) -> None:
        """A robot that lingers in a doorway has come into neither room."""
        first, *others = locate(self._areas, position + _WELL_INSIDE).tolist()
        if first >= 0 and set(others) <= {first, -1} and self._areas[first].id != self._entered[robot]:
            former = next((area for area in self._areas if area.id == self._entered[robot]), None)
            self._entered[robot] = self._areas[first].id
            # The room that it was in may only have been drawn anew.
            if former is None or former.current:
                rooms.enter(self._db, stamp, self._areas[first].id)

    def update(self, now: int, finished: bool) -> None:
        """Divide and write, if it is time to."""
        due = self.is_behind and (finished or now - self._surveyed >= self._pause)
        if not due and not (self._ahead and (finished or now - self._ahead[0][0] > _SEEN_EVERY)):
            return
        known = {area.id: area for area in self._areas}
        if due:
            self._areas = _continued(self._areas, find_rooms(self._voxels), self._ahead[0][0] if self._ahead else now)
            before, after = (sum(a.size_m2 for a in areas if a.current) for areas in (known.values(), self._areas))
            self._pause = _EVERY if abs(after - before) > 1 else min(2 * self._pause, _LONGEST_PAUSE)
            self.is_behind, self._surveyed, self.revision = False, now, self.revision + 1
        places = locate(self._areas, np.reshape([place for _, place in self._ahead], (-1, 3)))
        for n, stamp in dict(zip(places.tolist(), (stamp for stamp, _ in self._ahead), strict=True)).items():
            if n >= 0:
                self._areas[n] = replace(self._areas[n], last_seen=stamp)
        self._ahead = []
        rooms.write(self._db, [area for area in self._areas if area is not known.get(area.id)])


def divide_anew(db: Database, voxels: VoxelMap) -> None:
    """Bring the rooms in line with a map that was redrawn."""
    rooms.write(db, _continued(rooms.read(db), find_rooms(voxels), visits.latest_time(db) or 0))


def _continued(known: list[Area], found: list[Area], now: int) -> list[Area]:
    """A room goes on as the one that covers most of it. One that was joined to another keeps its id for a return."""
    scores = np.reshape(
        [[_shared(new, old) * (1 + old.current) for old in known] for new in found], (-1, len(known) or 1)
    )
    heirs = {found[i].id: known[j] for i, j in assign(scores)} if known else {}
    ids = {
        new.id: heirs[new.id].id
        if new.id in heirs
        else hashlib.blake2b(f"{now} {new.centre}".encode(), digest_size=6).hexdigest()
        for new in found
    }
    areas = {old.id: replace(old, current=False) if old.current else old for old in known}
    for new in found:
        old, doors = heirs.get(new.id), tuple(replace(door, room_id=ids[door.room_id]) for door in new.doors)
        times = (old.first_seen, old.last_seen) if old else (now, now)
        areas[ids[new.id]] = replace(new, id=ids[new.id], doors=doors, first_seen=times[0], last_seen=times[1])
    return list(areas.values())


def _shared(a: Area, b: Area) -> float:
    """The cells in common over those of either; 0 unless they are a good part of the smaller."""
    low = np.maximum(a.corner, b.corner)
    high = np.minimum(np.add(a.corner, a.cells.shape), np.add(b.corner, b.cells.shape))
    if (high <= low).any() or abs(a.centre[2] - b.centre[2]) > 1.5:
        return 0
    ours, theirs = (area.cells[tuple(map(slice, low - area.corner, high - area.corner))] for area in (a, b))
    common, sizes = int((ours & theirs).sum()), (int(a.cells.sum()), int(b.cells.sum()))
    return common / (sum(sizes) - common) if common > 0.3 * min(sizes) else 0
