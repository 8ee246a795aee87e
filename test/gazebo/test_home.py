"""The real Gazebo, node and networks, in worlds/home.sdf. docs/gazebo.md has the command."""

import math
import subprocess

import pytest
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from spatial_memory import msg, srv

from test.ros.rig import xyz

THINGS = {"ball", "fire extinguisher", "laptop", "mug", "table", "wine bottle"}
ALSO_RIGHT = {"basketball": "ball", "desk": "table"}
MUG_FROM, MUG_TO, BALL_FROM, BALL_TO = PLACES = (1.3, -0.1), (1.25, -0.45), (2.6, 1.35), (1.9, 1.0)


def put(name, x, y, z):
    request = f'name: "{name}", position: {{x: {x}, y: {y}, z: {z}}}'
    types = "--reqtype", "gz.msgs.Pose", "--reptype", "gz.msgs.Boolean"
    command = ["gz", "service", "-s", "/world/home/set_pose", *types, "--timeout", "30000", "--req", request]
    assert "data: true" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


class Robot:
    def __init__(self, rig, wait):
        self._rig, self._wait, self._odometry = rig, wait, rig.listen(Odometry, "/odom")
        self._commands = rig.node.create_publisher(Twist, "/cmd_vel", 10)
        self._wait(lambda: self._odometry and self._commands.get_subscription_count())

    @property
    def x(self):
        return self._odometry[-1].pose.pose.position.x

    @property
    def yaw(self):
        turn = self._odometry[-1].pose.pose.orientation
        return math.atan2(2 * turn.w * turn.z, 1 - 2 * turn.z**2)

    def drive(self, arrived, forward=0.0, left=0.0):
        self._commands.publish(Twist(linear=Vector3(x=forward), angular=Vector3(z=left)))
        self._wait(arrived)
        self._commands.publish(Twist())

    def watch(self):
        """Stands for three seconds of the simulation, and then until every look is back."""
        end = self._odometry[-1].header.stamp.sec + 3
        self._wait(lambda: self._odometry[-1].header.stamp.sec > end)
        self._wait(lambda: not self._rig.health()["looks waiting"])


def things(rig):
    return {ALSO_RIGHT.get(found.label, found.label): found for found in rig.objects()}


def is_at(point, *places):
    return any(math.dist((point.x, point.y), place) < 0.1 for place in places)


def assert_moved(event, thing, origin, destination):
    assert (event.header.frame_id, event.object_id) == ("odom", thing.id)
    assert is_at(*event.origin, origin)
    assert is_at(*event.destination, destination)


def test_moves_are_reported_and_driving_is_not(rig, wait):
    robot, events = Robot(rig, wait), rig.listen(msg.Event, "~/events")
    wait(lambda: rig.health().get("looks"))
    robot.watch()
    assert things(rig).keys() == THINGS
    mug, ball = things(rig)["mug"], things(rig)["ball"]

    def moves():
        return [event for event in events if event.kind == "moved"]

    put("mug", *MUG_TO, 0.7)
    assert_moved(*wait(moves), mug, MUG_FROM, MUG_TO)

    robot.drive(lambda: robot.x < -0.5, forward=-0.3)
    robot.drive(lambda: robot.yaw > 1.3, left=0.5)
    robot.watch()
    assert rig.story() == [("moved", "mug")]
    assert "chair" in things(rig)

    put("basketball", *BALL_TO, 0)
    robot.drive(lambda: robot.yaw < 0.1, left=-0.5)
    robot.drive(lambda: robot.x > 0, forward=0.3)
    robot.watch()
    wait(lambda: moves()[1:])
    assert_moved(moves()[1], ball, BALL_FROM, BALL_TO)
    assert [kind for kind, _ in rig.story()] == ["moved", "moved"]
    # On the topic, a move may follow a "disappeared" and an "appeared" at its two places, which it replaces.
    assert all(is_at(point, *PLACES) for event in events for point in (*event.origin, *event.destination))
    assert things(rig).keys() >= THINGS
    (match,) = rig.call(srv.Ask, "ask", question="where is the mug?").answer.matches
    assert xyz(match.position) == pytest.approx((*MUG_TO, 0.755), abs=0.05)
