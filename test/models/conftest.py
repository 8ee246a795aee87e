import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from memory_nodes.models.cache import CACHE_VARIABLE


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    from test.models.tiny import save_siglip

    return save_siglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty model cache."""
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def tables(shared_data):
    """Photographs of a table, each with the authors' mask of every thing on it."""
    folder = shared_data / "rearranged_table"
    names = json.loads((folder / "truth.json").read_text())["labels"]
    found = []
    for path in sorted((folder / "rgb").glob("*.png"))[::4]:
        labels = np.array(Image.open(folder / "labels" / path.name))
        masks = {name: labels == int(number) for number, name in names.items() if (labels == int(number)).any()}
        found.append((np.array(Image.open(path).convert("RGB")), masks))
    return found


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def python(code, env=None):
    """Runs code in a fresh interpreter. A variable given as None is unset."""
    env = {name: str(value) for name, value in (os.environ | (env or {})).items() if value is not None}
    done = subprocess.run(
        [sys.executable, "-c", code], env=env, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done
