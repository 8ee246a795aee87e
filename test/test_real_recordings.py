"""The published networks on other people's recordings."""

import socket
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.figures import settings_for
from benchmarks.table import is_right, visits
from memory_nodes import SpatialMemory
from memory_nodes.records import SECOND
from memory_nodes.sources.opening import open_recording
from test.frontends.command import result, run
from test.sources.writers import write_bag, write_tum

pytestmark = pytest.mark.slow


def frames_of(recording):
    return open_recording(recording, settings_for(recording).source).frames()


@pytest.fixture(scope="module")
def table(shared_data, tmp_path_factory):
    """The first two visits."""
    folder, truth = tmp_path_factory.mktemp("table"), visits(shared_data)
    frames = [f for f in islice(frames_of(shared_data / "rearranged_table"), 60) if f.stamp <= truth[1].ended]
    assert result("build", write_tum(folder / "tum", frames), "--memory", folder / "m.db")["objects"] > 5
    return folder / "m.db", truth, frames


def test_things_are_found_where_they_were_at_the_time(table):
    path, truth, _ = table
    with SpatialMemory(path) as memory:
        for visit in truth[:2]:
            places = [thing.position for thing in memory.objects(visit.ended) if thing.status == "present"]
            assert np.mean([any(is_right(p, true) for p in places) for true in visit.things.values()]) > 0.6
            names = [name for name in visit.things if "_" not in name and name not in visit.several]
            answers = {name: memory.ask(f"where is the {name}?", visit.ended).matches for name in names}
            assert np.mean([bool(m) and is_right(m[0].position, visit.things[n]) for n, m in answers.items()]) > 0.6


def test_an_answer_has_its_evidence_and_a_picture_finds_its_thing(table, tmp_path):
    path = table[0]
    thing = max((t for t in result("objects", path) if t["status"] == "present"), key=lambda t: t["confidence"])
    answer = result("ask", path, f"Where's my {thing['label']}?", "--picture", tmp_path / "seen.png")
    assert answer["status"] == "answered"
    assert {"object_id", "label", "score", "position", "time", "keyframe_id"} <= answer["matches"][0].keys()
    assert cv2.imread(str(tmp_path / "seen.png")).shape == (480, 640, 3)
    left, top, right, bottom = thing["box"]
    with SpatialMemory(path) as memory:
        cv2.imwrite(str(tmp_path / "crop.png"), memory.picture(thing["keyframe_id"])[top:bottom, left:right, ::-1])
    found = result("ask", path, "where is this?", "--image", tmp_path / "crop.png")
    assert found["matches"][0]["object_id"] == thing["id"]


def test_what_was_never_seen_is_unknown(table):
    answer = result("ask", table[0], "where is the elephant?")
    assert (answer["status"], answer["text"], answer["matches"]) == ("unknown", "I have not seen the elephant.", [])
    assert "could not use" in run("ask", table[0], "what should I cook?").stdout


def test_a_name_is_taught_by_a_picture_before_or_after_its_thing_is_seen(table, tmp_path):
    with SpatialMemory(table[0]) as seen:
        thing = max((t for t in seen.objects(table[1][0].ended)), key=lambda t: t.confidence)
        left, top, right, bottom = thing.box
        picture = seen.picture(thing.keyframe_id)[top:bottom, left:right]
    with SpatialMemory(tmp_path / "m.db", write=True) as memory:
        assert memory.teach("Anna's treasure", image=picture) is None
        for frame in table[2][:4]:
            memory.observe(frame)
        match = memory.ask("where is Anna's treasure?").matches[0]
        assert is_right(match.position, thing.position)
        assert memory.teach("my lunch", image=picture) == match.object_id
        assert [m.object_id for m in memory.ask("where's my lunch").matches] == [match.object_id]


def test_building_and_asking_open_no_connection(table, tmp_path, monkeypatch):
    attempts = []
    for owner, name in ((socket.socket, "connect"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, lambda *address: attempts.append(address))
    with SpatialMemory(tmp_path / "m.db", write=True) as memory:
        for frame in table[2][:4]:
            memory.observe(frame)
        assert memory.ask(f"where is the {memory.objects()[0].label}?").status == "answered"
    assert attempts == []


def test_a_folder_and_both_kinds_of_bag_give_the_same_memory(shared_data, tmp_path):
    frames = list(islice(frames_of(shared_data / "tum_cabinet"), 12))
    frames = [replace(f, depth=np.round(f.depth * 1000) / np.float32(1000)) for f in frames]
    recordings = [write_tum(tmp_path / "tum", frames)]
    recordings += [write_bag(tmp_path / storage, frames, storage) for storage in ("mcap", "sqlite3")]
    memories = []
    for recording in recordings:
        with SpatialMemory(recording.with_suffix(".db"), write=True) as memory:
            first = memory.build(recording)
            memories.append((memory.objects(), memory.voxels().surface()[0]))
            later = memory.build(recording, start=frames[-1].stamp + 100 * SECOND)
            assert (later.objects, memory.events()) == (first.objects, [])
            assert later.detector_runs < first.detector_runs
    expected, surface = memories[0]
    assert expected
    for objects, points in memories[1:]:
        assert [thing.label for thing in objects] == [thing.label for thing in expected]
        assert np.allclose([t.position for t in objects], [t.position for t in expected], atol=0.01)
        assert len(points) == pytest.approx(len(surface), rel=0.002)


def test_a_thing_with_no_word_is_found_through_the_keyframes(shared_data, tmp_path):
    frames = list(islice(frames_of(shared_data / "hololens_lounge"), 12))
    with SpatialMemory(tmp_path / "m.db", write=True) as memory:
        memory.build(write_tum(tmp_path / "tum", frames))
        assert memory.ask("where is the brown box?").status == "answered"
        assert memory.ask("where is the tambour cupboard?", thorough=False).status == "unknown"
        (match,) = memory.ask("where is the tambour cupboard?").matches
        assert (match.object_id, match.box) == (None, pytest.approx((200, 121, 536, 358), abs=25))


def test_a_bystanders_shoe_is_no_object_and_its_going_no_event(shared_data, tmp_path):
    cabinet = shared_data / "tum_cabinet"
    with SpatialMemory(tmp_path / "m.db", settings_for(cabinet), write=True) as memory:
        memory.build(cabinet)
        assert (len(memory.objects()), memory.events()) == (1, [])
