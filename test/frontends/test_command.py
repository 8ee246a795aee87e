import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from memory_nodes.errors import InputError
from memory_nodes.frontends.options import settings_from, time_from
from memory_nodes.records import SECOND
from test.frontends.command import COMMAND, error, result, run
from test.home import BOOK, MUG, Home
from test.scenes import ROOM, START, orbit, render
from test.sources.writers import write_bag, write_tum


@pytest.fixture(scope="module")
def frames():
    return [render([*ROOM, MUG], pose, 0.1 * i) for i, pose in enumerate(orbit(20, turn=2))]


@pytest.fixture(scope="module")
def folder(frames, tmp_path_factory):
    return write_tum(tmp_path_factory.mktemp("recordings") / "salle à manger", frames)


@pytest.fixture(scope="module")
def lived_in(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("memory") / "home.db")
    home.visit([*ROOM, MUG, BOOK])
    home.visit([*ROOM, MUG.shifted(0.1, -0.35, 0)])
    home.memory.close()
    return home.path


def test_a_build_says_what_it_chose_and_counts_nothing_twice(folder, tmp_path):
    build = "build", folder, "--memory", tmp_path / "m.db", "--no-objects"
    first = run(*build)
    assert "layout: TUM" in first.stderr
    assert "20 frames" in first.stdout
    again = result(*build)
    assert {"frames", "dropped", "detector_runs", "objects", "seconds"} <= again.keys()
    assert (again["frames"], again["dropped"]) == (0, {"already known": 20})
    assert result(*build, "--start", "2030-01-01T12:00Z")["frames"] == 20
    assert result("check", tmp_path / "m.db") == {"ok": True, "problems": []}
    assert result("ask", tmp_path / "m.db", "where is the mug?")["status"] == "unknown"


def test_objects_and_events_keep_the_contract(lived_in):
    objects = {thing["label"]: thing for thing in result("objects", lived_in)}
    assert {"id", "label", "position", "size", "room", "status", "first_seen", "last_seen"} <= objects["mug"].keys()
    assert (objects["book"]["status"], objects["mug"]["first_seen"]) == ("absent", START / SECOND + 600)
    earlier = {thing["label"]: thing for thing in result("objects", lived_in, "--at", START // SECOND + 700)}
    assert earlier["book"]["status"] == "present"
    events = {event["kind"]: event for event in result("events", lived_in)}
    assert events.keys() == {"moved", "disappeared"}
    assert events["moved"]["from"] == pytest.approx(MUG.centre, abs=0.03)
    assert (events["moved"]["to"], events["moved"]["object_id"]) == (objects["mug"]["position"], objects["mug"]["id"])
    assert events["disappeared"]["after"] < events["disappeared"]["before"]


@pytest.mark.slow
def test_history_rooms_and_the_past(lived_in, tmp_path):
    mug = next(thing for thing in result("objects", lived_in) if thing["label"] == "mug")
    spans = result("history", lived_in, mug["id"].upper())
    assert [span["kind"] for span in spans[:3]] == ["resting", "unobserved", "resting"]
    assert (spans[0]["start"], spans[2]["waypoints"]) == (mug["first_seen"], [mug["position"]])
    assert "The mug was gone from the table between" in run("history", lived_in, mug["id"]).stdout
    assert "no object" in error("history", lived_in, "0123456789ab")
    assert [(room["id"], room["name"]) for room in result("rooms", lived_in)] == [(mug["room_id"], mug["room"])]
    then = "--at", START // SECOND + 700
    assert result("events", lived_in, *then) == []
    result("export", lived_in, tmp_path / "then.json", *then)
    assert json.loads((tmp_path / "then.json").read_text())["objects"] == result("objects", lived_in, *then)
    assert "no past" in error("export", lived_in, tmp_path / "then.ply", *then)


@pytest.mark.slow
def test_teaching_reporting_and_typed_questions(lived_in, tmp_path):
    path = shutil.copy(lived_in, tmp_path)
    mug = next(thing for thing in result("objects", path) if thing["label"] == "mug")
    result("teach", path, "[bold]Zoë's mug", "--id", mug["id"])
    result("teach", path, "Study", "--id", mug["room_id"])
    result("report", path, mug["id"], "--by", "Ben")
    answer = result("ask", path, "what moved in the study?")
    assert [(event["object_id"], event["actor"]) for event in answer["events"]] == [(mug["id"], "Ben")]
    assert result("ask", path, json.dumps(answer["query"]), "--typed") == answer
    assert "[bold]Zoë's mug moved" in run("events", path).stdout
    assert "asks" in error("ask", path, '{"asks": 3}', "--typed")
    assert "either" in error("teach", path, "my mug")
    assert "no memory" in error("teach", tmp_path / "typo.db", "my mug", "--id", mug["id"])
    assert not (tmp_path / "typo.db").exists()


def test_reading_loads_no_heavy_library():
    script = "import sys, memory_nodes.memory, memory_nodes.query.search; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numba", "torch", "scipy", "openvino"}.isdisjoint(loaded)


def test_tables_and_pictures(lived_in, tmp_path):
    assert "on the table" in run("objects", lived_in, "--pictures", tmp_path).stdout
    assert {path.stem for path in tmp_path.iterdir()} == {thing["id"] for thing in result("objects", lived_in)}
    assert "The book went from the table" in run("events", lived_in).stdout


@pytest.mark.parametrize("suffix", [".ply", ".yaml", ".json", ".graphml", ".md"])
def test_export(lived_in, tmp_path, suffix):
    assert result("export", lived_in, tmp_path / f"out{suffix}") == {"written": str(tmp_path / f"out{suffix}")}
    assert (tmp_path / f"out{suffix}").stat().st_size > 50


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"", "is empty"), (b"dear diary", "is not a recording")]
)
@pytest.mark.slow
def test_a_bad_recording_leaves_a_memory_as_it_was(lived_in, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "walk.mcap").write_bytes(content)
    before = lived_in.read_bytes()
    assert cause in error("build", tmp_path / "walk.mcap", "--memory", lived_in)
    assert lived_in.read_bytes() == before
    assert cause in error("build", tmp_path / "walk.mcap", "--memory", tmp_path / "new.db")
    assert not (tmp_path / "new.db").exists()


def test_a_cut_bag_is_used_up_to_the_cut(frames, tmp_path):
    (bag,) = write_bag(tmp_path / "bag", frames).glob("*.mcap")
    bag.write_bytes(bag.read_bytes()[: bag.stat().st_size // 2])
    done = run("build", bag, "--memory", tmp_path / "m.db", "--no-objects")
    assert "cut" in done.stderr
    assert 5 < int(done.stdout.split()[0]) < 12


def test_weights_that_cannot_be_had_leave_a_memory_as_it_was(folder, lived_in, tmp_path):
    before = lived_in.read_bytes()
    assert "nowhere" in error("build", folder, "--memory", lived_in, "--encoder-weights", tmp_path / "nowhere")
    assert lived_in.read_bytes() == before


@pytest.mark.parametrize("command", ["objects", "events", "check"])
def test_a_bad_memory_is_one_error(lived_in, tmp_path, command):
    assert "no memory at" in error(command, tmp_path / "none.db")
    (tmp_path / "cut.db").write_bytes(lived_in.read_bytes()[:50_001])
    assert "cut off" in error(command, tmp_path / "cut.db")


def test_another_file_is_never_written_over(folder, tmp_path):
    (tmp_path / "notes.db").write_text("dear diary")
    assert "not a memory" in error("build", folder, "--memory", tmp_path / "notes.db", "--no-objects")
    assert (tmp_path / "notes.db").read_text() == "dear diary"


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_committed_and_the_build_resumes(frames, tmp_path):
    there_and_back = (frames + frames[::-1]) * 15
    long = [type(f)(**vars(f) | {"stamp": START + i * SECOND // 10}) for i, f in enumerate(there_and_back)]
    build = ["build", write_bag(tmp_path / "bag", long), "--memory", tmp_path / "m.db", "--no-objects"]
    with subprocess.Popen([COMMAND, *build], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not committed_frames(tmp_path / "m.db"):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    kept = committed_frames(tmp_path / "m.db")
    assert kept > 0
    assert result("check", tmp_path / "m.db")["ok"]
    assert result(*build)["frames"] == len(long) - kept


def committed_frames(path):
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM frames").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@pytest.mark.parametrize("text", ["1700000000", " 1700000000.0", "2023-11-14T22:13:20Z", "2023-11-14 23:13:20+01:00"])
def test_times(text):
    assert time_from(text) == START


@pytest.mark.parametrize("text", ["", "noon", "nan", "-1", "1700000000000", "01/02/2024"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InputError, match="not a time"):
        time_from(text)


def test_lists_are_split_at_commas():
    settings = settings_from({"vocabulary": ["mug, toy car,", "kettle"], "intrinsics": ["500, 500,320,240"]})
    assert (settings.vocabulary, settings.source.intrinsics) == (("mug", "toy car", "kettle"), (500, 500, 320, 240))
    with pytest.raises(InputError, match=r"--intrinsics.*Too few"):
        settings_from({"intrinsics": ["500,500"]})
