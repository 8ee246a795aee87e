"""Each of the planners' services, with a real client."""

import numpy as np
import pytest
from geometry_msgs.msg import Point
from spatial_memory import msg, srv
from std_msgs.msg import Header

from memory_nodes.frontends.ros import standard
from test.home import BOOK, MUG
from test.ros.rig import until, xyz
from test.scenes import CAMERA, ROOM, orbit, render

SCENE = [*ROOM, MUG, BOOK]


def test_reports_notes_watches_context_and_relocalising(rig):
    def call(kind, name, **request):
        reply = rig.call(kind, name, **request)
        assert reply.error == ""
        return reply

    process, alerts = rig.ready(), rig.listen(msg.Alert, "~/alerts")
    poses = orbit(70, 1.9, first=-0.5)
    rig.show(SCENE, poses)
    rig.settled(70)
    mug, book = rig.the("mug"), rig.the("book")
    watch = call(srv.SetWatch, "watch", request="tell me when something leaves the table", agent="cook")
    assert [each.id for each in watch.watches] == [watch.watch_id]

    frame = render(SCENE, orbit(1, 1.8, first=-2.2)[0])
    request = {
        "colour": standard.image(Header(), frame.colour, "rgb8"),
        "depth": standard.image(Header(), frame.depth, "32FC1"),
        "camera_info": standard.camera_info(Header(), CAMERA),
    }
    (pose,) = call(srv.Relocalise, "relocalise", **request).pose
    assert xyz(pose.pose.position) == pytest.approx(frame.world_from_camera[:3, 3], abs=0.05)
    dark = standard.image(Header(), np.zeros_like(frame.colour), "rgb8")
    assert call(srv.Relocalise, "relocalise", **request | {"colour": dark}).pose == []
    assert rig.call(srv.Relocalise, "relocalise").error

    told = call(srv.Tell, "tell", report="put the mug in the cabinet", position=[Point(x=1.8, y=1.5, z=0.5)])
    assert (told.status, told.object_id, rig.the("mug").source) == ("applied", mug.id, "robot")
    steps = call(srv.GetSteps, "get_steps", object_id=mug.id)
    assert ([step.action for step in steps.steps], steps.reports[0].verdict) == (["go", "open", "pick up"], "standing")
    until(lambda: alerts)

    note = call(srv.AddNote, "add_note", text="Due in May", about=book.id, is_private=True, agent="cook").note
    assert [call(srv.Ask, "ask", question="where is the book?", agent=a).answer.notes for a in ("cook", "")] == [
        [note],
        [],
    ]
    context = call(srv.GetContext, "get_context", task="return the book", agent="cook")
    assert ("Due in May" in context.text, len(context.pictures), context.tokens <= 1000) == (True, 1, True)
    markdown = call(srv.GetNotes, "get_notes", markdown=True, agent="cook").markdown.replace("May", "June")
    assert "allow_erasing" in rig.call(srv.EditNotes, "edit_notes", markdown=markdown, agent="cook").error

    assert rig.stop(process) == 0
    rig.ready(allow_erasing=True)
    assert call(srv.EditNotes, "edit_notes", markdown=markdown, agent="cook").changed[0].text == "Due in June"
    rig.show([*ROOM], [poses[0]] * 25)
    until(lambda: len(alerts) == 2)
    assert [alert.ids[0] for alert in alerts] == [mug.id, book.id]
    assert call(srv.GetAlerts, "get_alerts", agent="cook").alerts == alerts
    call(srv.Feedback, "feedback", number=alerts[0].number, useful=True, agent="cook")
    assert call(srv.SetWatch, "watch", cancel_id=watch.watch_id, agent="cook").watches == []
