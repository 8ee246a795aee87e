"""Part of the map is drawn again from the keyframes."""

import numpy as np

from memory_nodes.store import blocks, keyframes
from memory_nodes.upkeep.remapping import reach, remap
from test.home import BACKPACK, FRONT
from test.scenes import ROOM, orbit

TABLE_TOP, BEFORE_THE_CAMERA, WEST_WALL = (0.01, 0.01, 0.71), (0.0, -0.7, 1.3), (-2.53, 0.01, 0.61)
EVERYWHERE = np.array([[(-9, -9, -9), (9, 9, 9)]])


def stored(memory):
    return {block.key: block.occupancy.tobytes() for block, _ in blocks.read(memory.db)}


def test_only_the_blocks_in_the_boxes_are_redrawn_and_rooms_keep_their_names(home):
    home.watch(ROOM, orbit(24))
    home.reopen()
    memory, (room,) = home.memory, home.memory.rooms()
    memory.teach("study", room.id)
    before = stored(memory)
    count = memory.rewrite(lambda db: remap(db, memory.settings, np.array([[(-0.3, -0.3, 0.5), (0.3, 0.3, 0.7)]])))
    after = stored(memory)
    assert count == 4
    changed = {key for key in before | after if before.get(key) != after.get(key)}
    assert changed <= {(x, y, 1) for x in (-1, 0) for y in (-1, 0)}
    assert memory.voxels().occupancy(np.array([TABLE_TOP, WEST_WALL])).tolist() == [1, 1]
    assert [(found.id, found.name) for found in memory.rooms()] == [(room.id, "study")]
    assert memory.check() == []


def test_the_newest_keyframe_holds_and_what_none_shows_is_unknown(home):
    home.watch([*ROOM, BACKPACK])
    home.visit(ROOM)
    home.reopen()
    memory, places = home.memory, np.array([TABLE_TOP, BEFORE_THE_CAMERA, (1.15, 0.22, 0.44)])
    memory.rewrite(lambda db: remap(db, memory.settings, EVERYWHERE))
    assert memory.voxels().occupancy(places).tolist() == [1, -1, -1]

    anchor = keyframes.read(memory.db)[0].anchor
    low, high = reach(memory.db, memory.settings, anchor)
    surface = np.vstack([memory.voxels().surface()[0], FRONT[:3, 3]])
    assert np.abs([low - surface.min(axis=0), high - surface.max(axis=0)]).max() < 0.15

    memory.rewrite(lambda db: db.run("DELETE FROM pictures"))
    wider = reach(memory.db, memory.settings, anchor)
    assert (wider[0] <= low).all()
    assert (wider[1] >= high).all()
    memory.rewrite(lambda db: remap(db, memory.settings, wider))
    assert stored(memory) == {}
    assert memory.rooms() == []
