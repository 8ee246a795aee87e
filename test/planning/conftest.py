import pytest

from memory_nodes import Planner
from memory_nodes.perception import loading
from test.home import BOOK, FRONT, MUG, PHONE, Home
from test.query.conftest import CORNER
from test.scenes import ROOM, Box

TRAY = Box("tray", (-0.15, -0.36, 0.72), (0.2, -0.1, 0.745), (220, 210, 40))
APPLE = Box("apple", (-0.03, -0.27, 0.745), (0.04, -0.2, 0.815), (60, 200, 50))
THINGS = [MUG, PHONE.shifted(-0.15, 0, 0), BOOK, TRAY, APPLE]


@pytest.fixture(scope="session")
def first_visit(tmp_path_factory):
    """A table with a mug, a phone, a book, and an apple on a tray; and a cabinet."""
    home = Home(tmp_path_factory.mktemp("planning") / "home.db")
    for pose in (CORNER, FRONT):
        home.watch([*ROOM, *THINGS], [pose] * 16)
    home.memory.close()
    return home


@pytest.fixture
def home(first_visit, tmp_path, monkeypatch):
    (path := tmp_path / "home.db").write_bytes(first_visit.path.read_bytes())
    home = Home(path)
    home.seconds, home.networks.names = first_visit.seconds, dict(first_visit.networks.names)
    monkeypatch.setattr(loading, "load_encoder", lambda settings: home.networks)
    yield home
    home.memory.close()


@pytest.fixture
def planner(home):
    return Planner(home.memory, "cook")
