"""The memory is moved into the frame of a new map."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from memory_nodes.errors import LostError
from memory_nodes.frontends.cli import app
from memory_nodes.geometry.transforms import apply, are_within
from memory_nodes.upkeep.forgetting import keep_out, zones
from memory_nodes.upkeep.poses import correct_poses
from memory_nodes.upkeep.realigning import realign
from test.graph.test_poses import SCENE, off_by
from test.graph.test_relocalisation import ELSEWHERE, WALK, shots
from test.home import MUG, Home
from test.scenes import SHELL, START, orbit
from test.sources.writers import write_bag
from test.upkeep.drifting import path

LATER_WALK = orbit(5, radius=1.7, height=1.3, turn=1.5, first=0.1)
ZONE = (-2.4, -1.9, 0.0), (-2.0, -1.5, 0.5)


@pytest.fixture(scope="module")
def old_file(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("old") / "home.db")
    home.watch(SCENE, [WALK[0]] * 5)
    for frame in shots(WALK, 0.5):
        home.memory.observe(frame)
    home.reopen()
    home.memory.teach("study", home.memory.rooms()[0].id)
    keep_out(home.memory, ZONE)
    home.memory.close()
    return home.path


def test_all_is_moved_and_later_recordings_fit(old_file, tmp_path):
    home = Home(shutil.copy(old_file, tmp_path / "home.db"))
    things, (room,), surface = home.memory.objects(), home.memory.rooms(), home.memory.voxels().surface()[0]
    home.memory.close()
    bag = write_bag(tmp_path / "new", map(off_by(ELSEWHERE), shots(LATER_WALK, 600)))
    done = json.loads(
        CliRunner().invoke(app, ["realign", str(home.path), str(bag), "--json"], catch_exceptions=False).stdout
    )
    assert are_within(np.array(done["new_from_old"]), ELSEWHERE, (0.03, 0.01))

    home.memory = None
    home.reopen()
    memory = home.memory
    assert [thing.id for thing in memory.objects()] == [thing.id for thing in things]
    assert home.the("mug").position == pytest.approx(apply(ELSEWHERE, MUG.centre), abs=0.05)
    assert [(found.id, found.name) for found in memory.rooms()] == [(room.id, "study")]
    assert len(memory.voxels().surface()[0]) == pytest.approx(len(surface), rel=0.03)
    assert (memory.voxels().occupancy(apply(ELSEWHERE, surface)) > 0).mean() > 0.7
    assert np.mean(zones(memory)[0].boxes[0], axis=0) == pytest.approx(apply(ELSEWHERE, np.mean(ZONE, 0)), abs=0.05)
    assert correct_poses(memory, path(WALK, 1, START + np.arange(1, 7) * 500_000_000)).moved == 0
    assert realign(memory, bag).shift_m == 0
    assert memory.build(bag).frames == len(LATER_WALK)
    assert memory.check() == []
    memory.close()


def test_a_recording_of_another_place_is_refused(old_file, tmp_path):
    home = Home(shutil.copy(old_file, tmp_path / "home.db"))
    before = home.memory.objects(), home.memory.db.run("SELECT * FROM facts")
    with pytest.raises(LostError, match="nothing was changed"):
        realign(home.memory, write_bag(tmp_path / "other", shots(LATER_WALK[:3], 600, boxes=SHELL, paint=1)))
    assert (home.memory.objects(), home.memory.db.run("SELECT * FROM facts")) == before
    home.memory.close()
