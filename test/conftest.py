from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real recordings in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def furniture():
    pytest.importorskip("open3d", reason="the simulator renders with Open3D")
    from benchmarks.home.furniture import LIBRARIES

    if not LIBRARIES.is_dir():
        pytest.skip("needs Debian's sweethome3d-furniture")


@pytest.fixture
def home(tmp_path):
    from test.home import Home

    home = Home(tmp_path / "home.db")
    yield home
    home.memory.close()
