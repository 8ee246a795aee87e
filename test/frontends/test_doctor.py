import json

import pytest

from test.frontends.command import result, run
from test.scenes import ROOM, orbit, render
from test.sources.messages import DEPTH, robot_entries
from test.sources.writers import write_entries, write_tum


@pytest.fixture(scope="module")
def frames():
    return [render(ROOM, pose, 0.1 * i) for i, pose in enumerate(orbit(12, turn=1))]


def test_a_good_bag_and_a_good_folder(frames, tmp_path):
    found = result("doctor", bag := write_entries(tmp_path / "bag", robot_entries(frames)))
    (depth,) = [topic for topic in found["topics"] if topic["name"] == DEPTH]
    assert (depth["rate_hz"], depth["content"], depth["frame"]) == (10, "320x240 16UC1", "camera_optical_frame")
    assert (found["ok"], found["usable"], "poses: tf, in map" in found["chosen"]) == (True, 12, True)
    assert "tf frames: base_link" in run("doctor", bag).stdout
    assert result("doctor", write_tum(tmp_path / "tum", frames))["ok"]
    assert "does not exist" in run("doctor", tmp_path / "nothing").stderr


@pytest.mark.parametrize(
    ("lacks", "remedy"),
    [
        (lambda entry, _: entry.topic == DEPTH, "ros2 bag record"),
        (lambda entry, _: entry.topic == "/tf", "--pose-topic"),
        (lambda entry, third: entry.topic == "/tf" and entry.time > third, "use_sim_time"),
    ],
)
def test_what_is_missing_comes_with_its_remedy(frames, tmp_path, lacks, remedy):
    entries = [entry for entry in robot_entries(frames) if not lacks(entry, frames[2].stamp)]
    done = run("doctor", write_entries(tmp_path / "bag", entries), "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["ok"], remedy in found["problems"][0]) == (1, False, True)
    assert len(found["topics"]) >= 5
