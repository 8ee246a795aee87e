import pytest

from memory_nodes import SpatialMemory
from memory_nodes.perception import loading
from test.home import BACKPACK, BOOK, FRONT, MUG, PHONE, Home
from test.scenes import ROOM, Box, look_at

BLUE_MUG = Box("mug", (-0.1, -0.3, 0.72), (-0.01, -0.21, 0.83), (30, 30, 210))
UP_HIGH = MUG.shifted(1.45, 1.3, 0.6)
CORNER = look_at((0.6, 0.0, 1.9), (1.7, 1.5, 1.2))
HOUR = 3600


@pytest.fixture(scope="session")
def day(tmp_path_factory):
    """Three visits, four hours apart. The red mug goes from the table to the cabinet, and then the phone goes."""
    home = Home(tmp_path_factory.mktemp("day") / "home.db")
    for boxes in ([MUG, PHONE], [UP_HIGH, PHONE, BOOK], [UP_HIGH, BOOK]):
        for pose in (FRONT, CORNER):
            home.watch([*ROOM, BLUE_MUG, BACKPACK, *boxes], [pose] * 16)
        home.seconds += 4 * HOUR
    home.memory.close()
    return home


@pytest.fixture
def memory(day, tmp_path, monkeypatch):
    """A copy of that day, asked with the networks that it was built with."""
    monkeypatch.setattr(loading, "load_encoder", lambda settings: day.networks)
    (path := tmp_path / "copy.db").write_bytes(day.path.read_bytes())
    with SpatialMemory(path, write=True) as opened:
        yield opened
