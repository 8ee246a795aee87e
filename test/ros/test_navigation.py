"""Against an action server with Nav2's definition, which moves the camera of a ray-cast home."""

import time

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point32, Polygon, PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from spatial_memory import msg, srv
from spatial_memory.action import Find, GoTo
from std_srvs.srv import SetBool

from memory_nodes.frontends.ros import nav2
from memory_nodes.frontends.ros.action_client import ActionClient
from memory_nodes.frontends.ros.running import spinning
from test.home import BOOK, MUG
from test.ros.rig import done, until, xyz
from test.ros.true_nodes import BLUE_MUG
from test.scenes import ROOM, look_at, orbit

Result = GoTo.Result


def yaw_of(pose):
    return 2 * np.arctan2(pose.orientation.z, pose.orientation.w)


class Nav2:
    def __init__(self, rig):
        self.boxes, self.camera = [*ROOM, MUG, BLUE_MUG, BOOK], orbit(1, 1.9, first=-0.5)[0]
        self.goals, self.endings, self.behaviour = [], [], "arrive"
        node = Node("bt_navigator")
        ActionServer(
            node,
            NavigateToPose,
            "navigate_to_pose",
            self.execute,
            goal_callback=lambda _: GoalResponse.REJECT if self.behaviour == "refuse" else GoalResponse.ACCEPT,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        rig.enter_context(spinning(node))

    def execute(self, goal):
        self.goals.append(goal.request.pose)
        pose, start = goal.request.pose.pose, self.camera[:3, 3]
        goal.publish_feedback(NavigateToPose.Feedback(distance_remaining=1.5))
        if self.behaviour == "dawdle":
            until(lambda: goal.is_cancel_requested)
            goal.canceled()
        elif self.behaviour == "fail":
            goal.abort()
        else:
            ahead = np.array([np.cos(yaw_of(pose)), np.sin(yaw_of(pose)), -0.7])
            end = np.array([pose.position.x, pose.position.y, 1.4])
            for share in np.linspace(0, 1, 25):
                eye = start + share * (end - start)
                self.camera = look_at(eye, (1 - share) * np.array([0, 0, 0.7]) + share * (end + ahead))
                time.sleep(0.1)
            goal.succeed()
        self.endings.append(goal.status)
        return NavigateToPose.Result(error_msg="Stuck." * (self.behaviour == "fail"))


@pytest.fixture
def home(rig):
    rig.process, rig.nav2 = rig.ready(), Nav2(rig)
    rig.show(rig.nav2.boxes, orbit(70, 1.9, first=-0.5))
    rig.keep_showing(lambda: (rig.nav2.boxes, rig.nav2.camera))
    until(lambda: rig.present().count("mug") == 2 and "book" in rig.present())
    rig.settled(70)
    rig.action, rig.feedback = ActionClient(rig.node, GoTo, "/spatial_memory/go_to"), []
    until(rig.action.server_is_ready)
    return rig


def send(home, **goal):
    return done(home.action.send_goal_async(GoTo.Goal(**goal), lambda message: home.feedback.append(message.feedback)))


def go(home, **goal):
    return done(send(home, **goal).get_result_async()).result


def test_a_reply_that_overtakes_its_request_is_not_lost(rig, monkeypatch):
    def late_future(*arguments, **options):
        time.sleep(0.3)
        return Future(*arguments, **options)

    server = Nav2(rig)
    server.behaviour = "dawdle"
    monkeypatch.setattr("rclpy.action.client.Future", late_future)
    nav2.Nav2(rig.node).drive(PoseStamped(), lambda _: None, stop=lambda: bool(server.goals))
    assert until(lambda: server.endings) == [GoalStatus.STATUS_CANCELED]


def test_goals_and_refusals(home):
    book = home.the("book")

    def goals(**approach):
        return home.call(srv.GetGoals, "get_goals", object_id=book.id, approach=msg.Approach(**approach))

    square = Polygon(points=[Point32(x=x, y=y) for x, y in ((0.2, 0.15), (-0.2, 0.15), (-0.2, -0.15), (0.2, -0.15))])
    for reply, heading in ((goals(), 0), (goals(heading=[-np.pi / 2], footprint=square, reach=0.8), -np.pi / 2)):
        assert (reply.error, list(reply.scores)) == ("", sorted(reply.scores, reverse=True))
        best = reply.poses[0]
        way = BOOK.centre[:2] - xyz(best.pose.position)[:2]
        assert np.cos(np.arctan2(way[1], way[0]) - yaw_of(best.pose) - heading) > 0.99
        assert (best.header.frame_id, best.pose.orientation.z**2 + best.pose.orientation.w**2) == (
            "map",
            pytest.approx(1),
        )
    assert "radius" in goals(radius=-1.0).error

    several = go(home, what="the mug")
    assert (several.outcome, [match.label for match in several.candidates]) == (Result.AMBIGUOUS, ["mug", "mug"])
    assert go(home, what="umbrella").outcome == Result.UNKNOWN
    assert go(home, what="book", approach=msg.Approach(reach=0.15)).outcome == Result.UNREACHABLE
    assert "no object" in go(home, object_id="nothing").text
    assert home.nav2.goals == []
    for home.nav2.behaviour, cause in (("refuse", "refused"), ("fail", "Stuck.")):
        result = go(home, what="book")
        assert (result.outcome, cause in result.text) == (Result.NAVIGATION_FAILED, True)


def test_on_arrival_it_gives_what_a_grasp_needs_or_says_gone(home):
    ended = done(send(home, what="my book").get_result_async())
    result = ended.result
    assert (ended.status, result.outcome) == (GoalStatus.STATUS_SUCCEEDED, Result.FOUND), result.text
    assert [feedback.phase for feedback in home.feedback][-1] == "looking"
    assert 1.5 in [feedback.distance_remaining for feedback in home.feedback]
    assert xyz(result.box_pose.pose.position) == pytest.approx(BOOK.centre, abs=0.015)
    assert xyz(result.box_size)[:2] == pytest.approx((0.2, 0.15), abs=0.025)
    assert abs(np.sin(yaw_of(result.box_pose.pose))) < 0.1
    points = np.frombuffer(result.points.data, "<f4").reshape(-1, 4)[:, :3]
    assert (np.abs(points - BOOK.centre) < (0.11, 0.085, 0.015)).all(axis=1).mean() > 0.97
    assert np.count_nonzero(result.mask.data) == len(points)
    assert (result.mask.width, result.mask.height) == (result.picture.camera_info.width, 240)

    red = min((o for o in home.objects() if o.label == "mug"), key=lambda o: -o.position.x)
    goal = send(home, object_id=red.id)
    until(lambda: len(home.nav2.goals) == 2)
    home.nav2.boxes = [*ROOM, BLUE_MUG, BOOK]
    assert done(goal.get_result_async()).result.outcome == Result.GONE
    assert (go(home, object_id=red.id).outcome, len(home.nav2.goals)) == (Result.GONE, 2)


def test_cancelling_pausing_and_ending_each_stop_nav2(home):
    home.nav2.behaviour = "dawdle"

    def under_way():
        count, goal = len(home.nav2.goals), send(home, what="book")
        until(lambda: len(home.nav2.goals) > count)
        return goal

    goal = under_way()
    assert "Another goal" in go(home, what="book").text
    goal.cancel_goal_async()
    ended = done(goal.get_result_async())
    assert (ended.status, ended.result.outcome) == (GoalStatus.STATUS_CANCELED, Result.CANCELLED)

    goal = under_way()
    home.call(SetBool, "pause", data=True)
    assert "paused" in done(goal.get_result_async()).result.text
    assert "paused" in go(home, what="book").text
    home.call(SetBool, "pause", data=False)
    until(lambda: home.call(srv.GetGoals, "get_goals", object_id=home.the("book").id).poses)

    under_way()
    assert home.stop(home.process) == 0
    until(lambda: home.nav2.endings == [GoalStatus.STATUS_CANCELED] * 3)


@pytest.mark.parametrize("to_the_end", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_find_drives_until_it_sees_the_thing_and_stops_when_it_should(home, to_the_end):
    action, feedback = ActionClient(home.node, Find, "/spatial_memory/find"), []
    until(action.server_is_ready)

    def send_find(**goal):
        return done(action.send_goal_async(Find.Goal(**goal), lambda message: feedback.append(message.feedback)))

    def find(**goal):
        return done(send_find(**goal).get_result_async(), 240).result

    assert (find(what="book").outcome, home.nav2.goals) == (Find.Result.FOUND, [])
    home.nav2.boxes = [*ROOM, MUG, BLUE_MUG]
    until(lambda: "book" not in home.present())
    reply = home.call(srv.Explore, "explore", what="where is the book?")
    assert (reply.answer.status, bool(reply.shortfall), reply.viewpoints[0].pose.header.frame_id) == (
        "absent",
        True,
        "map",
    )
    assert not home.call(srv.Explore, "explore").error
    assert find(what="book", budget=0.0).outcome == Find.Result.BUDGET_SPENT
    assert "Name the thing" in find(what="").text
    home.nav2.behaviour = "fail"
    assert (find(what="book").outcome, len(home.nav2.goals)) == (Find.Result.NAVIGATION_FAILED, 3)

    home.nav2.behaviour = "dawdle"
    goal = send_find(what="book")
    until(lambda: len(home.nav2.goals) == 4)
    assert "Another goal" in go(home, what="mug").text
    goal.cancel_goal_async()
    assert done(goal.get_result_async()).result.outcome == Find.Result.CANCELLED
    until(lambda: home.nav2.endings[-1] == GoalStatus.STATUS_CANCELED)
    if not to_the_end:
        return

    hidden = BOOK.shifted(-0.65, 0, -0.72)
    home.nav2.behaviour, home.nav2.boxes = "arrive", [*ROOM, MUG, BLUE_MUG, hidden]
    result = find(what="book")
    assert (result.outcome, result.travelled > 0.3) == (Find.Result.FOUND, True), result.text
    assert xyz(result.match[0].position) == pytest.approx(hidden.centre, abs=0.1)
    assert "navigating" in {each.phase for each in feedback}
