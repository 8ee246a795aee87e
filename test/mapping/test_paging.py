"""A map that keeps only its near part in RAM gives what a whole one gives."""

from contextlib import closing
from dataclasses import astuple, replace

import numpy as np
import pytest

from memory_nodes import Settings, SpatialMemory
from memory_nodes.mapping import paging
from memory_nodes.mapping.grid import occupancy_grid
from memory_nodes.mapping.paging import PagedMap
from memory_nodes.mapping.rooms import find_rooms
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import SECOND
from memory_nodes.store import blocks
from memory_nodes.store.database import Database
from test.home import BACKPACK
from test.scenes import CAMERA, ROOM, START, orbit, render

SETTINGS = Settings(objects=False)


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(paging, "MOST_BLOCKS", 1500)


@pytest.fixture(scope="module")
def walk():
    """Rooms 13 m apart, on both sides of the origin. On the way back they are darker, and a backpack has come."""
    lens = CAMERA.resized(160, 120)
    there, back = ([render(boxes, pose, camera=lens) for pose in orbit(8)] for boxes in (ROOM, [*ROOM, BACKPACK]))
    back = [replace(frame, colour=frame.colour // 2) for frame in back]
    frames = []
    for x, views in [(-26, there), (-13, there), (0, there), (13, there), (-26, back), (0, back), (-26, there)]:
        for view in views:
            pose = view.world_from_camera.copy()
            pose[:2, 3] += x, x / 4
            frames.append(replace(view, stamp=START + len(frames) * SECOND, world_from_camera=pose))
    return frames


def cloud(voxels):
    rows = np.column_stack(voxels.surface())
    return hash(rows[np.lexsort(rows.T[:3])].tobytes())


def rooms(voxels):
    return [astuple(replace(room, cells=room.cells.tolist())) for room in find_rooms(voxels)]


def test_paging_changes_no_result(walk, tmp_path):
    with closing(Database(tmp_path / "m.db", writable=True)) as db:
        paged, whole, held = PagedMap(db, SETTINGS), VoxelMap(0.05, 5.0), []
        for n, frame in enumerate(walk):
            ours, theirs = paged.integrate(frame), whole.integrate(frame)
            assert np.array_equal(ours.keys, theirs.keys)
            assert np.array_equal(ours.kinds, theirs.kinds)
            held.append(paged._count)
            paged.credit(n), whole.credit(n)
            if n % 3 == 0:
                blocks.write(db, *paged.unsaved(everything=False))
            if n % 16 == 15:
                assert rooms(paged) == rooms(whole) != []
        assert max(held) < 0.7 * whole._count
        assert (cloud(paged), rooms(paged)) == (cloud(whole), rooms(whole))
        assert np.array_equal(occupancy_grid(paged).cells, occupancy_grid(whole).cells)
        points = np.random.default_rng(0).uniform((-29, -9, 0), (16, 6, 2), (5000, 3))
        assert np.array_equal(paged.in_sight(points, points + 1, 0), whole.in_sight(points, points + 1, 0))
        assert paged.last_seen(np.array([13, 3.25, 0.7])) == whole.last_seen(np.array([13, 3.25, 0.7])) is not None
        assert np.array_equal(paged.occupancy(points), whole.occupancy(points))
        blocks.write(db, *paged.unsaved(everything=True))
        saved = {visit.key: astuple(visit) for _, visit in blocks.read(db)}
        assert saved == {visit.key: astuple(visit) for visit in whole.unsaved(everything=True)[1]}


def test_a_large_memory_opens_with_none_of_its_map_and_gives_all_of_it(walk, tmp_path):
    with closing(Database(tmp_path / "m.db", writable=True)) as db:
        whole = VoxelMap(0.05, 5.0)
        for frame in walk[:32]:
            whole.integrate(frame)
        blocks.write(db, *whole.unsaved(everything=True))
        db.commit()
        assert PagedMap(db, SETTINGS)._count == 0
    with SpatialMemory(tmp_path / "m.db", SETTINGS, write=True) as memory:
        whole.integrate(walk[32])
        memory.observe(walk[32])
        voxels = memory.voxels()
    assert cloud(voxels) == cloud(whole)
    with SpatialMemory(tmp_path / "m.db") as memory:
        assert (len(memory.rooms()), memory.check()) == (4, [])
