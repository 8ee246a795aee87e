"""The map's RAM and speed on a walk through a large building, paged and whole."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.figures import Figure, at_most, noted
from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.paging import PagedMap
from memory_nodes.mapping.rooms import find_rooms
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import SECOND, Frame
from memory_nodes.settings import Settings
from memory_nodes.store import blocks
from memory_nodes.store.database import Database

_ROOMS, _ROOM_M = (14, 14), (5.2, 4.4)
_VIEWS, _COMMIT_EVERY = 30, 15


def run(data: Path, seed: int) -> list[Figure]:
    """Two rounds of 196 rooms, with a second of frames in each. RAM is what the walk adds to the resident set."""
    scenes = import_module("test.scenes")
    lens = scenes.CAMERA.resized(640, 480)
    views = [scenes.render(scenes.ROOM, pose, camera=lens) for pose in scenes.orbit(_VIEWS, first=seed)]
    (warm := VoxelMap(0.05, 5.0)).integrate(views[0])
    find_rooms(warm)
    figures, clouds = [], []
    for name, make in (("paged", PagedMap), ("whole", VoxelMap.read)):
        with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "m.db"), True)) as db:
            Path("/proc/self/clear_refs").write_text("5")
            before, voxels = _peak_mb(), make(db, Settings())
            update_ms, walked = _walk(db, voxels, views), _peak_mb()
            area, divided = sum(room.size_m2 for room in find_rooms(voxels)), _peak_mb()
            clouds.append(_packed(voxels))
        figures += [
            noted(f"{name} map: area of its rooms, m2", area),
            noted(f"{name} map: most RAM on the walk, MB", walked - before),
            noted(f"{name} map: most RAM while dividing it into rooms, MB", divided - before),
            noted(f"{name} map: update, median ms", median(update_ms)),
            noted(f"{name} map: update with its writes, mean ms", mean(update_ms)),
            noted(f"{name} map: update with its writes, longest ms", max(update_ms)),
        ]
    return [*figures, at_most("voxels that paging changes", len(np.setxor1d(clouds[0], clouds[1])), 0)]


def _walk(db: Database, voxels: VoxelMap, views: list[Frame]) -> list[float]:
    times = []
    for n, frame in enumerate(_frames(views)):
        began = time.process_time()
        voxels.integrate(frame)
        if n % _COMMIT_EVERY == 0:
            blocks.write(db, *voxels.unsaved(everything=False))
            db.commit()
        times.append(1000 * (time.process_time() - began))
    return times


def _peak_mb() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def _packed(voxels: VoxelMap) -> Array:
    """Each occupied voxel's place and colour as one number."""
    points, colours = voxels.surface()
    return np.floor(points / voxels.voxel_m).astype(np.int64) @ (1 << 48, 1 << 36, 1 << 24) + colours @ (65536, 256, 1)


def _frames(views: list[Frame]) -> Iterator[Frame]:
    for n, (_, x, y, view) in enumerate(product(range(2), range(_ROOMS[0]), range(_ROOMS[1]), views)):
        pose = view.world_from_camera.copy()
        pose[:2, 3] += np.multiply((x, _ROOMS[1] - 1 - y if x % 2 else y), _ROOM_M)
        yield replace(view, stamp=n * SECOND // _VIEWS, world_from_camera=pose)
