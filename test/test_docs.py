"""The manual's examples run, its links lead somewhere, and its reference is that of the code."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from memory_nodes import SpatialMemory
from memory_nodes.frontends.cli import app
from memory_nodes.geometry.trajectories import rows_of
from test.frontends.encoded import encoded_home
from test.home import BACKPACK, BOOK, MUG
from test.scenes import ROOM, orbit
from test.sources.writers import write_bag

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ELSEWHERE = r"HabitatSource|spatial-memory (mcp|view) |--cluster|--body-links"
"""These need a simulator, a client, a cluster or an arm, and have tests of their own."""


def examples():
    for page in PAGES:
        for n, (language, block) in enumerate(re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)):
            lines = [block] if language == "python" else re.findall(r"^spatial-memory .*", block, re.MULTILINE)
            if lines := [line for line in lines if not re.search(ELSEWHERE, line)]:
                yield pytest.param(language, lines, id=f"{page.stem}-{n}")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """All that the examples name."""
    home = encoded_home((folder := tmp_path_factory.mktemp("docs")) / "home.db")
    frames = list(home.frames([*ROOM, MUG, BOOK, BACKPACK], orbit(60, 1.9, first=-0.5)))
    bag = write_bag(folder / "bag", frames)
    home.memory.build(bag)
    home.watch([*ROOM, MUG.shifted(0.2, -0.3, 0), BOOK, BACKPACK], [frames[-1].world_from_camera] * 16)
    home.memory.teach("Anna's diary", home.the("book").id)
    home.memory.close()
    with SpatialMemory(home.path, write=True) as memory:
        ids = {"0085c100670c": memory.identify("mug"), "5f1c0e2a77d4": memory.rooms()[0].id}
        memory.teach("bedroom", ids["5f1c0e2a77d4"])
    for name in ("kitchen", "tuesday", "new_map"):
        shutil.copy(next(Path(bag).glob("*.mcap")), folder / f"{name}.mcap")
    for name in ("tb1", "tb2"):
        shutil.copy(home.path, folder / f"{name}.db")
    stamps, rows = [frame.stamp for frame in frames], rows_of(np.array([frame.world_from_camera for frame in frames]))
    np.savetxt(folder / "KeyFrameTrajectory.txt", np.column_stack([np.divide(stamps, 1e9), rows]), "%.6f")
    cv2.imwrite(str(folder / "keys.jpg"), frames[0].colour[:40, :40])
    return folder, ids, {"stamps_ns": stamps, "rows": rows}


@pytest.mark.parametrize(("language", "lines"), list(examples()))
def test_an_example_runs(files, language, lines, tmp_path, monkeypatch):
    folder, ids, names = files
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    if language != "python":
        for line in lines:
            done = CliRunner().invoke(app, [ids.get(word, word) for word in shlex.split(line, comments=True)[1:]])
            assert (done.exit_code, bool(done.output)) == (0, True), (line, done.exception, done.output)
    elif "SpatialMemory(" in lines[0]:
        exec(lines[0], {})
    else:
        with SpatialMemory("home.db", write=True) as memory:
            exec(lines[0], names | {"memory": memory})
    with SpatialMemory("home.db") as memory:
        assert memory.check() == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in (re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)


def test_the_reference_is_that_of_the_code():
    written = runpy.run_path(str(ROOT / "docs" / "reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text() == written, "Run `python docs/reference.py`."
