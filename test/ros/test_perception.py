import subprocess
from itertools import islice

import numpy as np
import pytest
from spatial_memory import srv
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from benchmarks.agreement import agreement
from benchmarks.figures import settings_for
from memory_nodes import SpatialMemory
from memory_nodes.frontends.ros import standard
from memory_nodes.perception.upright import turned
from memory_nodes.sources.opening import open_recording
from test.home import BOOK, FRONT, MUG, PHONE
from test.ros.rig import until, xyz
from test.scenes import ROOM, orbit
from test.sources.messages import robot_entries
from test.sources.writers import write_tum


@pytest.fixture
def other_host():
    """A second network namespace with its own shared memory, joined by a cable. Gives the prefix that runs there."""
    with subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; read _"], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        there = ["nsenter", "--target", str(holder.pid), "--net"]
        cable = f"ip link add name near type veth peer name far netns {holder.pid}"
        for prefix, name, host, first in (([], "near", 1, cable), (there, "far", 2, "ip link set lo up")):
            steps = f"{first}; ip addr add 192.0.2.{host}/24 dev {name}; ip link set {name} up"
            subprocess.run([*prefix, "sh", "-ec", f"{steps}; ip route add 224.0.0.0/4 dev {name}"], check=True)
        yield [*there, "unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /dev/shm && exec "$@"', "-"]
        subprocess.run(["ip", "link", "delete", "near"], check=True)


@pytest.mark.slow
def test_perception_on_another_host_may_die_and_return(other_host, rig):
    perception = rig.start("perception_node", prefix=other_host)
    rig.ready(perception="remote")
    rig.show([*ROOM, MUG], [FRONT] * 25)
    assert xyz(rig.the("mug").position) == pytest.approx(MUG.centre, abs=0.03)
    rig.settled(25)

    perception.kill()
    used = rig.health()["frames used"]
    rig.show([*ROOM, BOOK], [FRONT] * 25)
    rig.show([*ROOM, BOOK], orbit(20, radius=1.2, turn=1.0, first=-1.57))
    until(lambda: rig.health()["frames used"] > used + 20 and "Mapping goes on" in rig.health()["message"])
    assert rig.story() == [("disappeared", "mug")]

    rig.start("perception_node", prefix=other_host)
    until(lambda: rig.story() == [("disappeared", "mug"), ("appeared", "book")])
    rig.settled()
    assert rig.present().count("book") == 1


@pytest.mark.slow
def test_the_user_s_own_detector(rig):
    """With the real encoder, on a camera that lies on its side."""
    publisher = rig.node.create_publisher(Detection2DArray, "/detections", 10)
    rig.ready(real=True, perception="detections")
    for frame in (turned(frame, 1) for frame in rig.frames([*ROOM, MUG, PHONE], [FRONT] * 40)):
        rig.play(robot_entries([frame]))
        message = Detection2DArray()
        message.header.stamp = standard.time(frame.stamp)
        for box, label in ((MUG, "Sprocket_tin"), (PHONE, "cell phone")):
            rows, columns = np.nonzero((frame.colour == box.colour).all(axis=2))
            found = Detection2D(results=[ObjectHypothesisWithPose()])
            found.results[0].hypothesis.class_id, found.results[0].hypothesis.score = label, 0.8
            found.bbox.center.position.x, found.bbox.size_x = (columns.min() + columns.max()) / 2, np.ptp(columns) + 2.0
            found.bbox.center.position.y, found.bbox.size_y = (rows.min() + rows.max()) / 2, np.ptp(rows) + 2.0
            message.detections.append(found)
        publisher.publish(message)
        rig.call(srv.GetChanges, "get_changes")
    until(lambda: rig.present() == ["cell phone", "sprocket tin"])
    assert xyz(rig.the("sprocket tin").position) == pytest.approx(MUG.centre, abs=0.03)
    assert rig.call(srv.Ask, "ask", question="where is the sprocket tin?").answer.matches[0].label == "sprocket tin"


@pytest.mark.slow
def test_a_real_recording_gives_the_objects_that_build_gives(shared_data, rig):
    lounge = shared_data / "hololens_lounge"
    frames = list(islice(open_recording(lounge, settings_for(lounge).source).frames(), 30, 100))
    with SpatialMemory(rig.folder / "offline.db", write=True) as memory:
        memory.build(recording := write_tum(rig.folder / "recording", frames))
        offline, story = memory.objects(), [(event.kind, event.label) for event in memory.events()]
    rig.ready(real=True)
    assert rig.start("replay_node", real=True, recording=str(recording)).wait(120) == 0
    rig.settled(len(frames))
    live = rig.objects()
    assert rig.health()["frames received"] == len(frames)
    assert set(rig.story()) <= set(story)

    assert len(offline) >= 10
    answer = rig.call(srv.Ask, "ask", question="where is the sofa?", thorough=True).answer
    assert answer.matches[0].label == "sofa"
    assert agreement(offline, [(found.label, xyz(found.position)) for found in live]) >= 0.8
