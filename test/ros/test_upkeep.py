"""The services that correct, tidy and forget, with a real client."""

from sensor_msgs.msg import PointCloud2
from spatial_memory import srv

from memory_nodes.frontends.ros.topics import LATCHED
from test.home import BACKPACK, BOOK, FRONT, MUG
from test.ros.rig import until
from test.scenes import ROOM

SCENE = [*ROOM, MUG, BOOK, BACKPACK]


def test_they_are_off_until_they_are_allowed(rig):
    def call(kind, name, **request):
        reply = rig.call(kind, name, **request)
        assert reply.error == ""
        return reply

    process = rig.ready()
    rig.show(SCENE, [FRONT] * 16)
    until(lambda: len(rig.present()) == 5)
    mug, book = rig.the("mug"), rig.the("book")
    assert "allow_erasing" in rig.call(srv.Correct, "correct", action="reject", id=mug.id).error
    assert "allow_erasing" in rig.call(srv.Forget, "forget", object_id=mug.id).error
    assert "allow_erasing" in rig.call(srv.Consolidate, "consolidate").error
    assert call(srv.Correct, "correct").corrections == []
    assert rig.stop(process) == 0

    rig.ready(allow_erasing=True, map_period_s=0.2)
    clouds = rig.listen(PointCloud2, "~/voxels", LATCHED)
    (made,) = call(srv.Correct, "correct", action="rename", id=mug.id, argument="vase", source="Anna").corrections
    assert (rig.the("vase").id, made.source) == (mug.id, "Anna")
    assert call(srv.Correct, "correct", action="undo").corrections[0].undone
    assert "no action" in rig.call(srv.Correct, "correct", action="mend").error
    assert "Give one of" in rig.call(srv.Forget, "forget", object_id=book.id, kind="mug").error
    assert call(srv.Forget, "forget", object_id=book.id).object_ids == [book.id]
    width = until(lambda: clouds)[-1].width
    assert call(srv.Forget, "forget", box=[0.85, -0.1, -0.1, 1.5, 0.6, 0.7], keep_out=True).zone_ids
    until(lambda: clouds[-1].width < width - 50)
    assert rig.present() == ["cabinet", "mug", "table"]
    assert call(srv.Consolidate, "consolidate", budget_mb=50.0).fits

    rig.show([*ROOM, BACKPACK], [FRONT] * 25)
    until(lambda: rig.story() == [("disappeared", "mug")])
    assert rig.present() == ["cabinet", "table"]
