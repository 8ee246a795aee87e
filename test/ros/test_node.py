import io
import json
import os
import subprocess
from array import array
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import OccupancyGrid
from PIL import Image
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, PointCloud2
from spatial_memory import msg, srv
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from memory_nodes import SpatialMemory
from memory_nodes.frontends.ros import standard
from memory_nodes.perception import appearance
from memory_nodes.settings import NodeSettings, Settings, SourceSettings, own_fields
from test.home import BOOK, FRONT, MUG, PHONE
from test.ros.rig import LATCHED, PROGRAMS, ROOT, until, xyz
from test.scenes import ROOM, orbit, render
from test.sources.messages import COLOUR, DEPTH, robot_entries

SCENE, MOVED = [*ROOM, MUG, PHONE, BOOK], MUG.shifted(0.1, -0.35, 0)
THINGS = ["book", "cabinet", "mug", "phone", "table"]


def box_of(region):
    return region.x_offset, region.y_offset, region.x_offset + region.width, region.y_offset + region.height


def test_services(rig):
    rig.ready()
    assert rig.call(srv.Ask, "ask", question="where is the mug?").answer.status == "unknown"
    rig.show(SCENE, [FRONT] * 25)
    until(lambda: rig.present() == THINGS)
    mug, earlier = rig.the("mug"), standard.time(rig.stamp)
    rig.show([*ROOM, MOVED, PHONE], [FRONT] * 40)
    until(lambda: sorted(rig.story()) == [("disappeared", "book"), ("moved", "mug")])

    reply = rig.call(srv.Ask, "ask", question="Where is my mug?")
    (match,) = reply.answer.matches
    assert (reply.header.frame_id, reply.answer.status, match.object_id) == ("map", "answered", mug.id)
    assert xyz(match.position) == pytest.approx(MOVED.centre, abs=0.03)
    then = rig.call(srv.Ask, "ask", question="where is the mug", time=earlier).answer
    assert xyz(then.matches[0].position) == pytest.approx(MUG.centre, abs=0.03)
    assert rig.call(srv.Ask, "ask", question="where is the book").answer.status == "absent"

    def find(**request):
        return sorted(found.label for found in rig.call(srv.FindObjects, "find_objects", **request).objects)

    on_top = {"region_min": Point(x=-1.0, y=-1.0, z=0.7), "region_max": Point(x=1.0, y=1.0, z=1.0)}
    assert find(**on_top) == ["mug", "phone"]
    assert find(**on_top, time=earlier) == find(**on_top, include_absent=True) == ["book", "mug", "phone"]
    assert (find(text="mugs"), find(text="table", **on_top)) == (["mug"], [])
    crop = appearance.crop(appearance.balanced(render(SCENE, FRONT).colour), box_of(mug.box))
    Image.fromarray(crop).save(picture := io.BytesIO(), "png")
    assert find(image=CompressedImage(data=array("B", picture.getvalue())), time=earlier) == ["mug"]

    (room,) = rig.call(srv.GetSceneGraph, "get_scene_graph").graph.rooms
    assert (room.id, len(room.outline.points) > 2) == (rig.the("mug").room, True)
    assert rig.call(srv.Teach, "teach", name="study", target_id=room.id).target_id == room.id
    assert rig.call(srv.Teach, "teach", name="Anna's mug", target_id=mug.id).target_id == mug.id
    assert not rig.call(srv.Report, "report", object_id=mug.id, actor="Ben").error
    told = rig.call(srv.Ask, "ask", question="who moved Anna's mug in the study?").answer
    assert (told.events[0].actor, told.matches[0].room_name, told.matches[0].colour) == ("Ben", "study", "red")
    assert rig.call(srv.Ask, "ask", query=told.query).answer.events[0].text == told.events[0].text
    assert "not valid" in rig.call(srv.Ask, "ask", query="[]").error

    history = rig.call(srv.GetHistory, "get_history", object_id=mug.id)
    assert [span.kind for span in history.spans[:3]] == ["resting", "unobserved", "resting"]
    assert xyz(history.events[0].origin[0]) == pytest.approx(xyz(history.spans[0].waypoints[0]))
    assert not rig.call(srv.GetChanges, "get_changes", since=standard.time(rig.stamp)).events
    graph = rig.call(srv.GetSceneGraph, "get_scene_graph").graph
    assert msg.Relation(subject_id=mug.id, kind="on", object_id=rig.the("table").id) in graph.relations
    keyframe, box = rig.call(srv.GetKeyframe, "get_keyframe", keyframe_id=match.keyframe_id).keyframe, match.box
    pixels = cv2.imdecode(np.array(keyframe.colour.data), cv2.IMREAD_COLOR)[..., ::-1]
    assert pixels[box.y_offset + box.height // 2, box.x_offset + box.width // 2] == pytest.approx(MUG.colour, abs=8)
    assert xyz(keyframe.pose.pose.position) == pytest.approx(FRONT[:3, 3])

    assert "no object" in rig.call(srv.GetHistory, "get_history", object_id="'; DROP TABLE stays; --").error
    assert "no keyframe" in rig.call(srv.GetKeyframe, "get_keyframe").error
    assert "at most 500" in rig.call(srv.Ask, "ask", question="mug " * 200).error
    assert "Cannot read" in rig.call(srv.Ask, "ask", image=CompressedImage(data=array("B", b"mug"))).error
    assert "low corner" in rig.call(srv.FindObjects, "find_objects", region_min=Point(x=1.0)).error
    until(lambda: "quiet" in rig.call(srv.Ask, "ask", question="where is the mug").answer.text)


def test_topics(rig):
    rig.ready(map_period_s=0.2)
    events, deltas = rig.listen(msg.Event, "~/events"), rig.listen(msg.SceneGraphDelta, "~/scene_graph_deltas")
    graphs, grids = rig.listen(msg.SceneGraph, "~/scene_graph", LATCHED), rig.listen(OccupancyGrid, "~/grid", LATCHED)
    rig.show(SCENE, [FRONT] * 25)
    until(lambda: graphs and len(graphs[-1].objects) == len(THINGS))
    rig.show([*ROOM, MOVED, PHONE], [FRONT] * 40)
    until(lambda: {("moved", "mug"), ("disappeared", "book")} <= {(event.kind, event.label) for event in events})
    rig.settled()

    followed = {}
    for delta in deltas:
        followed = {key: found for key, found in followed.items() if key not in delta.removed_ids}
        followed |= {found.id: (found.status, found.position) for found in delta.objects}
    assert followed == {found.id: (found.status, found.position) for found in graphs[-1].objects}
    assert np.diff([delta.sequence for delta in deltas]).tolist() == [1] * (len(deltas) - 1)
    assert graphs[-1].sequence == deltas[-1].sequence

    drawn = rig.listen(MarkerArray, "~/markers", LATCHED)
    markers = until(lambda: drawn)[0].markers
    assert {"mug", "book (gone)"} <= {marker.text for marker in markers}
    (trail,) = [marker.points for marker in markers if marker.ns == "trails"]
    assert np.allclose([xyz(end) for end in trail], [MUG.centre, MOVED.centre], atol=0.03)
    clouds = rig.listen(PointCloud2, "~/voxels", LATCHED)
    points = np.frombuffer(until(lambda: clouds)[0].data, [("xyz", "<f4", 3), ("bgr", "u1", 4)])
    nearest = points[np.linalg.norm(points["xyz"] - (-0.5, -0.3, 0.72), axis=1).argmin()]
    assert nearest["bgr"][2::-1] == pytest.approx((170, 125, 80), abs=3)

    grid, info = grids[-1], grids[-1].info
    cells, origin = np.reshape(grid.data, (info.height, info.width)), np.array(xyz(info.origin.position)[:2])

    def cell(*place):
        return cells[tuple(np.floor((place - origin) / info.resolution).astype(int)[::-1])]

    assert (cell(0.02, 0.02), cell(-0.98, 0.92), cell(0.02, -1.82)) == (100, 0, -1)
    assert (grid.header.frame_id, info.origin.orientation.w, set(np.unique(cells))) == ("map", 1, {-1, 0, 100})
    assert len({(g.info.width, g.info.height, *xyz(g.info.origin.position)) for g in grids}) == 1
    assert (origin % 5 == 0).all()
    assert "/map" not in dict(rig.node.get_topic_names_and_types())


def test_a_late_subscriber_never_gets_an_outdated_graph(rig):
    rig.ready()
    heard = []
    subscription = rig.node.create_subscription(
        msg.SceneGraph, "/spatial_memory/scene_graph", lambda m: heard.append(m), LATCHED
    )
    until(lambda: heard)
    rig.node.destroy_subscription(subscription)
    rig.show(SCENE, [FRONT] * 25)
    rig.settled(25)
    late = rig.listen(msg.SceneGraph, "~/scene_graph", LATCHED)
    assert len(until(lambda: late)[0].objects) == len(THINGS)


@pytest.mark.slow
def test_a_killed_node_carries_on_from_its_file(rig):
    node = rig.ready()
    rig.show(SCENE, [FRONT] * 25)
    until(lambda: rig.present() == THINGS)
    ids = {found.id for found in rig.objects()}
    node.kill()
    node.wait()
    rig.name = "/again"
    node = rig.ready("-r", "__node:=again")
    assert {found.id for found in rig.objects()} == ids
    rig.stamp += 600 * 10**9
    rig.keep_showing(lambda: ([*ROOM, MUG, BOOK], FRONT))
    until(lambda: rig.story() == [("disappeared", "phone")])
    node.terminate()
    assert node.wait(30) == 0
    with SpatialMemory(rig.folder / "memory.db") as memory:
        assert ({found.id for found in memory.objects()}, memory.check()) == (ids, [])


def test_lifecycle_parameters_and_pause(rig):
    node = rig.start(autostart=False, range_m=4, colour_topc="typo")

    def change(transition):
        return rig.call(ChangeState, "change_state", transition=Transition(id=transition)).success

    def set_range(value):
        parameter = Parameter("range_m", value=value).to_parameter_msg()
        return rig.call(SetParameters, "set_parameters", parameters=[parameter]).results[0]

    assert rig.call(GetState, "get_state").current_state.label == "unconfigured"
    assert "not configured" in rig.call(srv.Ask, "ask", question="where is the mug").error
    fields = own_fields(Settings, SourceSettings, NodeSettings)
    names = [name for name in fields if name not in ("rate_hz", "align")]
    described = {d.name: d for d in rig.call(DescribeParameters, "describe_parameters", names=names).descriptors}
    assert [described[name].description for name in names] == [fields[name].description for name in names]
    assert (described["range_m"].floating_point_range[0].to_value, described["niceness"].integer_range[0].to_value) == (
        20,
        19,
    )
    assert (set_range(50.0).successful, set_range("far").successful) == (False, True)
    assert not change(Transition.TRANSITION_CONFIGURE)
    assert "The parameter range_m 'far'" in rig.log
    assert "no parameter colour_topc" in rig.log
    assert set_range(5.0).successful
    assert change(Transition.TRANSITION_CONFIGURE)
    assert "clean up" in set_range(3.0).reason
    assert min(os.getpriority(os.PRIO_PROCESS, int(t.name)) for t in Path(f"/proc/{node.pid}/task").iterdir()) >= 10

    assert change(Transition.TRANSITION_ACTIVATE)
    rig.keep_showing(lambda: (SCENE, FRONT))
    until(lambda: rig.present() == THINGS)
    until(lambda: rig.dropped().get("nothing moved", 0) > 10)
    for stop, resume in (
        (lambda: rig.call(SetBool, "pause", data=True).success, lambda: rig.call(SetBool, "pause").success),
        (lambda: change(Transition.TRANSITION_DEACTIVATE), lambda: change(Transition.TRANSITION_ACTIVATE)),
    ):
        assert stop()
        until(lambda: rig.node.count_subscribers(DEPTH) == 0 and rig.health()["message"] == "Paused.")
        assert rig.present() == THINGS
        used = rig.health()["frames used"]
        assert resume()
        until(lambda used=used: rig.health()["frames used"] > used + 1)
    assert change(Transition.TRANSITION_DEACTIVATE)
    assert change(Transition.TRANSITION_CLEANUP)
    SpatialMemory(rig.folder / "memory.db", write=True).close()


def test_namespaces_and_remapping(rig):
    rig.name = "/left/spatial_memory"
    rig.ready("-r", "__ns:=/left", "-r", "colour:=eye", "-r", "~/events:=/news")

    def is_seen(wait=False):
        ours = robot_entries(rig.frames(SCENE, [FRONT] * 25))
        for entry in ours:
            entry.topic = "/left" + entry.topic.replace(COLOUR, "/eye")
        rig.play(ours, wait=wait)
        return rig.present() == THINGS

    # Until it has a camera of its own, the node listens to this one.
    rig.play(robot_entries(rig.frames(ROOM, orbit(3))))
    # These topics are new to the node, so it can miss so short a stream. A camera would go on.
    is_seen(wait=True)
    until(is_seen, 90)
    until(lambda: "colour: /left/eye" in rig.health()["input"])
    assert COLOUR not in rig.health()["input"]
    until(lambda: [rig.node.count_subscribers(topic) for topic in ("/tf", COLOUR)] == [0, 0])
    assert rig.node.count_publishers("/news") == 1

    rig.withdraw("/left")
    until(lambda: "Nothing arrives" in rig.health()["message"])
    assert rig.node.count_subscribers(COLOUR) == 0


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"voxel_m": 7.0}, "voxel_m is out of range"),
        ({"perception": "psychic"}, "perception"),
        ({"memory": "/"}, "folder"),
    ],
)
def test_a_bad_start_is_one_error(rig, parameters, cause):
    assert rig.start(real=True, **parameters).wait(60) == 1
    assert cause in rig.log


def test_doctor_on_the_running_system(rig):
    def doctor():
        command = [PROGRAMS / "spatial-memory", "doctor", "--seconds", "4", "--json"]
        return json.loads(subprocess.run(command, capture_output=True, timeout=60).stdout)

    assert "There is no depth image" in doctor()["problems"][0]
    rig.keep_showing(lambda: (SCENE, FRONT))
    found = doctor()
    assert (found["ok"], found["frames"][-2:], found["usable"] > 5) == (True, ["map", "odom"], True)
    (depth,) = [topic for topic in found["topics"] if topic["name"] == DEPTH]
    assert (depth["content"], depth["frame"], depth["rate_hz"] > 1) == ("320x240 16UC1", "camera_optical_frame", True)


def test_each_field_of_an_interface_has_a_comment():
    files = [path for kind in ("msg", "srv", "action") for path in (ROOT / kind).iterdir()]
    lines = [line for path in files for line in path.read_text().splitlines() if line not in ("", "---")]
    assert len(files) > 15
    assert [line for line in lines if "# " not in line] == []
