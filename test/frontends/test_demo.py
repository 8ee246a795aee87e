import pytest
from PIL import Image

from memory_nodes.demo.tour import RECORDING
from test.frontends.command import error, result


def test_the_demo_finds_what_changed_with_the_real_networks(tmp_path):
    found = result("demo", "--picture", tmp_path / "home.png", "--memory", tmp_path / "home.db")
    events = {(event["kind"], event["label"]) for event in found["events"]}
    assert {("moved", "mug"), ("moved", "wine bottle"), ("disappeared", "teddy bear")} <= events
    assert len(found["events"]) <= 8  # Seven things change.
    assert [asked["now"] for asked in found["questions"]][:2] == [None, 1_772_445_600]
    now, earlier, _, gone, never = (asked["answer"] for asked in found["questions"])
    assert now["matches"][0]["position"] == pytest.approx([4.84, 2.42, 0.94], abs=0.3)
    assert earlier["matches"][0]["position"] == pytest.approx([3.9, 4.47, 0.79], abs=0.3)
    assert (gone["status"], never["status"]) == ("absent", "unknown")
    assert len(result("events", tmp_path / "home.db")) == len(found["events"])
    with Image.open(tmp_path / "home.png") as picture:
        assert len(picture.getcolors(10**6)) > 1000


@pytest.mark.slow
def test_the_demo_refuses_bad_names_before_it_starts_and_harms_no_memory(tmp_path):
    (tmp_path / "mine.db").write_text("precious")
    assert "exists" in error("demo", "--memory", "mine.db", cwd=tmp_path)
    assert ".png or .jpg" in error("demo", "--picture", "home.gif", cwd=tmp_path)
    assert "folder does not exist" in error("demo", "--picture", "nowhere/home.png", cwd=tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mine.db", "precious")]


def test_the_recording_is_small_and_credited():
    assert RECORDING.stat().st_size <= 15e6
    assert "CC BY 3.0" in RECORDING.with_name("CREDITS.md").read_text()
