"""Two rooms with a door between them, and a third above."""

from dataclasses import replace

import numpy as np
import pytest

from memory_nodes.errors import InputError
from memory_nodes.mapping.rooms import find_rooms
from memory_nodes.mapping.voxels import VoxelMap
from test.home import Home
from test.scenes import Box, look_at, render

PAINT = (200, 200, 190)


def storey(z, *inner):
    walls = [((-4.1, -2.1), (4.1, -2)), ((-4.1, 2), (4.1, 2.1)), ((-4.1, -2), (-4, 2)), ((4, -2), (4.1, 2)), *inner]
    slab = Box("floor", (-4.1, -2.1, z - 0.2), (4.1, 2.1, z), (150, 140, 120))
    return [slab, *(Box("wall", (*low, z), (*high, z + 2.6), PAINT) for low, high in walls)]


HOUSE = [
    *storey(0, ((-0.05, -2), (0.05, -0.45)), ((-0.05, 0.45), (0.05, 2))),
    *storey(2.8),
    Box("refrigerator", (-3.95, 1.2, 0), (-3.3, 1.9, 1.8), (230, 235, 240)),
    Box("sofa", (1.5, 1.1, 0), (3.4, 1.9, 0.8), (60, 70, 120)),
    Box("bed", (-3.9, 0.4, 2.8), (-1.9, 1.9, 3.35), (160, 60, 90)),
]


def turn(x, z=0.0, share=1.0):
    angles = np.linspace(0, 2 * np.pi * share, round(18 * share), endpoint=False) + 1.5
    return [look_at((x, 0, z + 1.3), (x + np.cos(a), np.sin(a), z + 0.95)) for a in angles for _ in range(2)]


def drive(start, end, z=0.0):
    return [look_at((x, 0, z + 1.3), (x, 1, z + 0.95)) for x in np.linspace(start, end, 12)]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """With the rooms as they were known after half a turn."""
    home = Home(tmp_path_factory.mktemp("house") / "home.db")
    home.watch(HOUSE, turn(-2, share=0.5))
    home.reopen()
    home.early = home.memory.rooms()
    home.watch(HOUSE, [*turn(-2), *drive(-2, 2), *turn(2)])
    rise = [look_at((2, 0, z + 1.3), (2, 1, z + 0.95)) for z in np.linspace(0, 2.8, 12) if not 1.1 < z < 1.7]
    home.watch(HOUSE, [*rise, *turn(2, 2.8), *drive(2, -1, 2.8), *turn(-1, 2.8)])
    home.reopen()
    yield home
    home.memory.close()


def test_rooms_are_found_on_each_floor_and_named_by_their_contents(house):
    rooms = {room.name: room for room in house.memory.rooms()}
    assert {name: room.floor for name, room in rooms.items()} == {"kitchen": 0, "living room": 0, "bedroom": 1}
    assert [rooms[name].area for name in ("kitchen", "living room", "bedroom")] == pytest.approx([15, 15, 31], abs=2.5)
    (door,) = rooms["kitchen"].doors
    assert door.room_id == rooms["living room"].id
    assert door.position[:2] == pytest.approx((0, 0), abs=0.35)
    assert door.width == pytest.approx(0.9, abs=0.3)
    assert [house.the(label).room for label in ("refrigerator", "sofa", "bed")] == ["kitchen", "living room", "bedroom"]


def test_a_room_keeps_its_id_while_its_frontiers_close(house):
    (early,) = house.early
    (later,) = [room for room in house.memory.rooms() if room.id == early.id]
    assert later.name == "kitchen"
    assert sum(f.length for f in early.frontiers) > 2 > sum(f.length for f in later.frontiers)
    assert later.explored > 0.9 > early.explored
    assert [room.id for room in house.memory.rooms(at=early.last_seen)] == [early.id]


def test_a_taught_name_replaces_the_guess_and_outlasts_a_new_visit(house):
    bedroom = house.the("bed").room_id
    assert house.memory.teach("Anna's room", bedroom) == bedroom
    house.watch(HOUSE, turn(-1, 2.8, 0.3))
    house.reopen()
    assert (house.the("bed").room, house.the("bed").room_id) == ("Anna's room", bedroom)
    assert house.the("bed").place == "in Anna's room"
    house.memory.teach("", bedroom)
    assert house.the("bed").room == "bedroom"
    with pytest.raises(InputError, match="no object"):
        house.memory.teach("attic", "0123456789ab")


def test_places_that_lie_kilometres_apart_each_have_their_rooms():
    voxels, away = VoxelMap(0.05, 5.0), np.eye(4)
    away[:2, 3] = 5000, -8000
    for pose in turn(-2)[::2]:
        frame = render(HOUSE, pose)
        voxels.integrate(frame)
        voxels.integrate(replace(frame, world_from_camera=away @ pose))
    centres = [area.centre[:2] for area in find_rooms(voxels) if area.size_m2 > 10]
    assert np.array(sorted(centres)) == pytest.approx(np.array([(-2, 0), (4998, -8000)]), abs=0.6)
