"""Corrected poses move the memory, and undo what the drift made of it."""

import json
import lzma
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from memory_nodes import Settings, SpatialMemory
from memory_nodes.errors import InputError
from memory_nodes.frontends.cli import app
from memory_nodes.geometry.trajectories import rows_of
from memory_nodes.live.paths import Dating, Follower
from memory_nodes.perception.upright import turned
from memory_nodes.records import ROBOT, SECOND, Deed, Track
from memory_nodes.store import deeds, stays, tracks, trails
from memory_nodes.upkeep.poses import correct_poses, path_of
from memory_nodes.upkeep.retracing import retrace
from test.graph.test_poses import EVERYTHING, SCENE, off_by, offset, stray_voxels
from test.home import BOOK, FRONT, MUG, PHONE, Home
from test.scenes import ROOM, START, look_at, render
from test.upkeep.drifting import CAMERA_FROM_BASE, ERRORS, ROUND, STAMPS, WAY, anchor_error, drifting, path

BASES = [pose @ CAMERA_FROM_BASE for pose in WAY]
FOOTPRINTS = [pose - 0.07 * np.outer(np.eye(4)[2], np.eye(4)[3]) for pose in BASES]


@pytest.fixture(scope="module")
def drifted_file(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("drift") / "home.db")
    home.watch(SCENE, WAY, drifting())
    home.memory.close()
    return home.path


@pytest.fixture
def drifted(drifted_file, tmp_path):
    home = Home(shutil.copy(drifted_file, tmp_path / "home.db"))
    home.seconds = len(WAY) / 10
    yield home
    home.memory.close()


def written(memory):
    return memory.db.run("SELECT total_changes()")[0][0]


def assert_whole(home):
    assert (home.present(), home.story(), len(home.memory.objects())) == (EVERYTHING, [], len(EVERYTHING))
    assert home.the("mug").position == pytest.approx(MUG.centre, abs=0.03)
    assert stray_voxels(home) < 50
    assert home.memory.check() == []


@pytest.mark.parametrize("poses", [WAY, FOOTPRINTS], ids=["camera", "base"])
def test_a_sparse_path_undoes_the_drift_and_does_nothing_the_second_time(drifted, poses):
    memory, ids = drifted.memory, [thing.id for thing in drifted.memory.objects()]
    assert {kind for kind, _ in drifted.story()} >= {"moved", "disappeared"}
    assert stray_voxels(drifted) > 1000
    memory.teach("study", memory.rooms()[0].id)

    assert correct_poses(memory, path(poses)).merged >= 2
    assert_whole(drifted)
    assert anchor_error(memory) < 0.03
    assert {memory.object(old).id for old in ids} == {thing.id for thing in memory.objects()}
    assert [room.name for room in memory.rooms()] == ["study"]
    assert memory.db.fact("camera") == pytest.approx(WAY[-1][:3, 3], abs=0.02)

    before, things = written(memory), memory.objects()
    assert correct_poses(memory, path(poses)).moved == 0
    assert written(memory) == before
    memory.rewrite(retrace)
    assert memory.objects() == things


def test_true_changes_stay(tmp_path):
    home, alter = Home(tmp_path / "home.db"), drifting()
    home.watch(SCENE, WAY[:1] * 6)
    home.watch(SCENE, WAY[:10], alter)
    home.watch([*ROOM, MUG.shifted(-0.15, -0.3, 0), BOOK], WAY[10:], alter)
    assert correct_poses(home.memory, path(stamps=STAMPS + 6 * SECOND // 10)).merged
    assert sorted(home.story()) == [("disappeared", PHONE.name), ("moved", "mug")]
    assert home.the("mug").position == pytest.approx(MUG.shifted(-0.15, -0.3, 0).centre, abs=0.03)
    home.memory.close()


@pytest.mark.parametrize(("blind", "kind"), [(range(16, 32), "disappeared"), (range(21), "appeared")])
def test_a_false_change_that_left_no_duplicate_is_withdrawn(home, blind, kind):
    """The pose slips over a bare floor, and the detector finds the mug only before that, or only after."""
    poses = [look_at((0, -0.6, 1.1), (0, 0.1, 0))] * 32
    for n, frame in enumerate(home.frames([ROOM[0], MUG.shifted(0, 0, -0.72)], poses)):
        home.networks.tolerance = -1 if n in blind else 0
        home.memory.observe(off_by(offset(np.clip(0.1 * (n - 16), 0, 0.5), 0, 0))(frame))
    home.reopen()
    assert home.story() == [(kind, "mug")]
    assert correct_poses(home.memory, path(poses, 1, STAMPS[:32])).withdrawn == 1
    assert (home.present(), home.story()) == (["mug"], [])
    home.memory.rewrite(retrace)
    assert (home.present(), home.story()) == (["mug"], [])


def test_tracks_and_reports_go_along(drifted):
    memory, error, place = drifted.memory, ERRORS[-1], np.array([0.5, -1.0, 0.0, 1.0])
    seen = (error @ place)[:3]
    memory.rewrite(lambda db: tracks.write(db, Track("1", "person", STAMPS[-2:], np.array([seen, seen]))))
    report = Deed("put", int(STAMPS[-1]), ROBOT, "put it down", position=tuple(seen), spots=(tuple(seen),))
    memory.rewrite(partial(deeds.add, stay_id=memory.objects()[0].id, d=report))
    correct_poses(memory, path())
    ((_, deed),) = deeds.after(memory.db, 0)
    for moved in (*tracks.passers(memory.db)[0].points, deed.position, *deed.spots):
        assert moved == pytest.approx(place[:3], abs=0.02)


def test_a_later_visit_that_was_aligned_to_the_drift_goes_along_and_an_earlier_one_stays(tmp_path):
    home, tilted = Home(tmp_path / "home.db"), offset(0.1, 0.05, 2)
    home.watch(SCENE, [FRONT] * 6, off_by(tilted))
    home.visit([*SCENE, MUG.shifted(-0.2, -0.35, 0)], [FRONT] * 12)
    later = START + round(600.6 * SECOND)
    assert anchor_error(home.memory, [FRONT] * 12, later) > 0.1

    before = written(home.memory)
    assert correct_poses(home.memory, path([FRONT] * 12, 1, STAMPS[:12] - START + later)).moved == 0
    assert written(home.memory) == before
    assert correct_poses(home.memory, path([FRONT] * 6, 1, STAMPS[:6])).moved > 1
    assert anchor_error(home.memory, [FRONT] * 12, later) < 0.03
    home.memory.close()


def test_what_the_corrected_frames_did_not_see_stays_as_it_is(tmp_path):
    poses = [look_at((0, 0, 1.4), (np.cos(a), np.sin(a), 1.2)) for a in np.linspace(np.pi, 0, 13)]
    with SpatialMemory(tmp_path / "m.db", Settings(objects=False), write=True) as memory:
        for n, pose in enumerate(poses):
            memory.observe(off_by(offset(0.04 * max(n - 9, 0), 0, 0))(render(SCENE, pose, n / 10)))
        west = "SELECT * FROM blocks JOIN block_visits USING (x, y, z) WHERE x < -2"
        before = memory.rewrite(lambda db: db.run(west))
        assert 0 < correct_poses(memory, path(poses, 1, STAMPS[:13])).moved <= 3
        assert memory.db.run(west) == before != []
        assert anchor_error(memory, poses) < 0.02


def test_a_camera_on_its_side_in_a_y_up_world_on_a_clock_that_went_back(tmp_path):
    y_up_from_world = offset(0, 0, -90, "x")
    with SpatialMemory(tmp_path / "m.db", Settings(objects=False), write=True) as memory:
        memory.db.settle("world_from_source", np.linalg.inv(y_up_from_world).tolist())
        memory.observe(replace(render(SCENE, ROUND[0], 100), world_from_camera=y_up_from_world @ ROUND[0]))
        frames = [turned(render(SCENE, pose, n / 10), 1) for n, pose in enumerate(ROUND[:13])]
        for n, frame in enumerate(frames):
            error = y_up_from_world @ offset(0.02 * n, 0, 0)
            outcome = memory.observe(replace(frame, world_from_camera=error @ frame.world_from_camera))
        correct_poses(memory, path([y_up_from_world @ frame.world_from_camera for frame in frames], 3, STAMPS[:13]))
        assert outcome.clock_offset == 101 * SECOND
        assert anchor_error(memory, ROUND, START + outcome.clock_offset) < 0.03


def test_the_command_needs_no_kept_way_and_not_every_picture(drifted, tmp_path):
    def thin(db):
        trails.drop(db, 0, 2 * START)
        spare = "(SELECT anchor FROM keyframes EXCEPT SELECT keyframe FROM summaries LIMIT 1)"
        assert db.run(f"DELETE FROM pictures WHERE anchor IN {spare} RETURNING 1")
        db.run("DELETE FROM keyframes WHERE anchor NOT IN (SELECT anchor FROM pictures)")

    drifted.memory.rewrite(thin)
    drifted.memory.close()
    lines = [" ".join(map(str, [n / 10, *row])) for n, row in enumerate(rows_of(np.array(WAY)))]
    (file := tmp_path / "poses é.txt").write_text("\ufeff# time x y z\r\n" + "\r\n".join(reversed(lines)), "utf-8")
    arguments = ["reanchor", str(drifted.path), str(file), "--offset-s", str(START // SECOND)]
    assert json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["largest_m"] > 0.3
    assert "Nothing was moved" in CliRunner().invoke(app, arguments).stdout
    drifted.memory = None
    drifted.reopen()
    assert anchor_error(drifted.memory) < 0.02
    assert (drifted.present(), drifted.story()) == (EVERYTHING, [])


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_an_older_format_is_corrected(tmp_path, version):
    packed = Path(__file__).parents[1] / "store" / f"format-{version}.db.xz"
    (file := tmp_path / "old.db").write_bytes(lzma.decompress(packed.read_bytes()))
    with SpatialMemory(file, write=True) as memory:
        anchors, before = [p.anchor for p in trails.placings(memory.db, 0, 2 * START)], stays.read(memory.db)
        rows = rows_of(offset(0.2, 0, 0) @ np.array([anchor.world_from_camera for anchor in anchors]))
        correct_poses(memory, path_of([anchor.stamp for anchor in anchors], rows))
        shifts = [
            new.summary.centre - old.summary.centre for new, old in zip(stays.read(memory.db), before, strict=True)
        ]
        assert np.abs(np.subtract(shifts, (0.2, 0, 0))).max() < 0.01
        assert memory.check() == []


def test_poses_of_another_way_are_refused_and_change_nothing(drifted):
    rows, before = rows_of(np.array(WAY)), written(drifted.memory)
    for stamps, wrong, cause in [
        (STAMPS + 3600 * SECOND, rows, "camera's clock"),
        (STAMPS, rows_of(offset(2, 1, 90) @ np.array(WAY)), "realign"),
        (STAMPS, rows * 0, "unit length"),
        (STAMPS, np.column_stack([rows[:, :3], np.roll(rows[:, 3:], 1, axis=1)]), "turned by"),
        (STAMPS, rows * (1000, 1000, 1000, 1, 1, 1, 1), "in metres"),
        (STAMPS, rows * (np.nan, 1, 1, 1, 1, 1, 1), "finite"),
        (STAMPS / SECOND, rows, "nanoseconds"),
        (STAMPS, rows[:, :6], "each with"),
    ]:
        with pytest.raises(InputError, match=cause):
            correct_poses(drifted.memory, path_of(stamps, wrong))
    assert written(drifted.memory) == before


def test_a_path_in_another_origin_does_not_tear_a_visit_from_the_rest(drifted):
    correct_poses(drifted.memory, path())
    drifted.visit([*SCENE, MUG.shifted(-0.2, -0.35, 0)], ROUND)
    things, stamps = drifted.memory.objects(), STAMPS[:30] + round(604.5 * SECOND)
    with pytest.raises(InputError, match="contradict"):
        correct_poses(drifted.memory, path([offset(1.2, 0.9, 0) @ pose for pose in ROUND], 1, stamps))
    assert drifted.memory.objects() == things


def test_a_growing_path_without_stamps_is_followed(drifted):
    memory, dating, follower = drifted.memory, Dating(), Follower(drifted.memory)
    reported, true = (rows_of(poses)[::2] for poses in (np.array(ERRORS) @ np.array(BASES), np.array(BASES)))

    def publish(rows):
        sent = int(STAMPS[2 * len(rows) - 2])
        follower.take(dating.path(sent, np.full(len(rows), sent), rows))

    before = written(memory)
    for count in (*range(1, 6), *range(7, len(true))):
        publish(reported[:count])
    assert written(memory) == before
    publish(true)
    assert_whole(drifted)


def test_the_kept_way_is_short_at_rest_and_on_a_straight_line(tmp_path):
    frame = render(SCENE, FRONT)
    with SpatialMemory(tmp_path / "m.db", Settings(objects=False), write=True) as memory:
        for n in range(40):
            pose = offset(0.001 * max(n - 20, 0), 0, 0) @ FRONT
            memory.observe(replace(frame, stamp=int(STAMPS[n]), world_from_camera=pose))
    with SpatialMemory(tmp_path / "m.db") as memory:
        stamps, *_ = trails.read(memory.db, 1, 0, 2 * START)
    assert (stamps[0], stamps[-1]) == (STAMPS[0], STAMPS[39])
    assert len(stamps) <= 5
