import csv
import json
from dataclasses import replace
from datetime import datetime

import cv2
import networkx as nx
import numpy as np
import pytest
import yaml

from memory_nodes.errors import InputError
from memory_nodes.export.graphs import as_csv, markdown
from test.home import MUG, PHONE, Home
from test.scenes import ROOM, look_at, orbit


@pytest.fixture(scope="module")
def lived_in(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("export") / "home.db")
    home.visit([*ROOM, MUG, PHONE], orbit(40))
    home.visit([*ROOM, MUG], orbit(40)[:1] * 12)
    yield home
    home.memory.close()


def test_open3d_reads_the_cloud(lived_in, tmp_path):
    o3d = pytest.importorskip("open3d", reason="Open3D has no wheel for this machine", exc_type=ImportError)
    lived_in.memory.export(tmp_path / "map.ply")
    cloud, (points, colours) = o3d.io.read_point_cloud(str(tmp_path / "map.ply")), lived_in.memory.voxels().surface()
    assert np.array_equal(np.asarray(cloud.points), points)
    assert np.allclose(np.asarray(cloud.colors) * 255, colours)


def cell_reader(path):
    """Nav2's reading of a saved map, as a function from a world position to occupied, free or unknown."""
    described = yaml.safe_load(path.read_text(encoding="utf-8"))
    assert (described["mode"], described["negate"]) == ("trinary", 0)
    image = cv2.imdecode(np.fromfile(path.with_name(described["image"]), np.uint8), cv2.IMREAD_UNCHANGED)

    def state(x, y):
        column, row = ((np.array([x, y]) - described["origin"][:2]) // described["resolution"]).astype(int)
        darkness = 1 - image[len(image) - 1 - row, column] / 255
        return (
            "occupied"
            if darkness > described["occupied_thresh"]
            else "free"
            if darkness < described["free_thresh"]
            else "unknown"
        )

    return state


@pytest.mark.parametrize("floor", [0.0, -1.37])
def test_the_nav2_map_is_cut_above_the_floor_that_was_found(home, tmp_path, floor):
    lift = np.eye(4)
    lift[2, 3] = floor
    home.visit(ROOM, orbit(30), alter=lambda frame: replace(frame, world_from_camera=lift @ frame.world_from_camera))
    home.memory.export(tmp_path / "café: #1.yaml")
    state = cell_reader(tmp_path / "café: #1.yaml")
    assert [state(0, 0), state(1.43, 1.5), state(2.53, 0), state(0, -2.03)] == ["occupied"] * 4
    assert [state(-1.5, -1.5), state(1.2, 0), state(-1, 1.4)] == ["free"] * 3
    assert state(1.9, 1.9) != "free"


def test_a_table_top_is_not_free_when_the_floor_was_never_seen(home, tmp_path):
    home.visit(ROOM, [look_at((0, -0.05, 1.3), (0, 0, 0))] * 3)
    home.memory.export(tmp_path / "map.yaml")
    assert cell_reader(tmp_path / "map.yaml")(0, 0) != "free"


def test_the_graph_formats_hold_objects_and_relations(lived_in, tmp_path):
    mug, table = lived_in.the("mug"), lived_in.the("table")
    for suffix in ("json", "graphml", "md"):
        lived_in.memory.export(tmp_path / f"graph.{suffix}")
    graph = json.loads((tmp_path / "graph.json").read_text())
    assert {"subject": mug.id, "kind": "on", "object": table.id} in graph["relations"]
    assert [(event["kind"], event["to"]) for event in graph["events"]] == [("disappeared", None)]
    network = nx.read_graphml(tmp_path / "graph.graphml")
    assert (network.edges[mug.id, table.id]["relation"], network.nodes[mug.id]["z"]) == ("on", mug.position[2])
    assert f"| {mug.id} | mug | present | on the table" in (tmp_path / "graph.md").read_text()


def test_a_label_stays_text_in_markdown(lived_in):
    text = markdown([replace(lived_in.the("mug"), label="<b>a|b</b>")], []).decode()
    assert r"| \<b\>a\|b\</b\> |" in text


@pytest.mark.parametrize(("name", "cause"), [("map.xyz", r"\.ply"), ("missing/map.ply", "Cannot write")])
def test_a_bad_name_is_one_error(lived_in, tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        lived_in.memory.export(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_an_export_never_replaces_the_memory(tmp_path):
    home = Home(tmp_path / "memory.json")
    with home.memory, pytest.raises(InputError, match="itself"):
        home.memory.export(home.path)


def test_open3d_reads_the_mesh_and_its_faces_look_outward(lived_in, tmp_path):
    o3d = pytest.importorskip("open3d", reason="Open3D has no wheel for this machine", exc_type=ImportError)
    lived_in.memory.export(tmp_path / "home.mesh.ply")
    mesh, voxels = o3d.io.read_triangle_mesh(str(tmp_path / "home.mesh.ply")), lived_in.memory.voxels()
    a, b, c = np.asarray(mesh.vertices)[np.asarray(mesh.triangles)].transpose(1, 0, 2)
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(len(voxels.surface()[0]) * 0.05**3)
    assert mesh.has_vertex_colors()


def test_a_spreadsheet_gets_the_events_and_no_formula(lived_in, tmp_path):
    lived_in.memory.export(tmp_path / "events.csv")
    (row,) = csv.DictReader((tmp_path / "events.csv").read_text(encoding="utf-8-sig").splitlines())
    (event,) = lived_in.memory.events()
    assert (row["kind"], row["text"], row["to_x"], float(row["from_x"])) == (
        event.kind,
        event.text,
        "",
        event.origin[0],
    )
    assert datetime.fromisoformat(row["before"]).timestamp() == pytest.approx(event.before / 1e9, abs=0.002)
    odd = as_csv([replace(event, label='=HYPERLINK("x"), y')]).decode("utf-8-sig")
    assert next(csv.DictReader(odd.splitlines()))["label"] == '\'=HYPERLINK("x"), y'


def test_the_floor_plan_marks_what_has_gone(lived_in, tmp_path):
    lived_in.memory.export(tmp_path / "plan.png")
    picture = cv2.imread(str(tmp_path / "plan.png"))[..., ::-1]
    rows, columns = np.nonzero((picture == (215, 40, 40)).all(axis=2))
    assert picture.shape == (1600, 1600, 3)
    assert np.hypot(rows.mean() - 800, columns.mean() - 800) < 150
