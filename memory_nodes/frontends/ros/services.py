"""The memory node's services. Each is a call of the library."""

import io
import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.callback_groups import ReentrantCallbackGroup
from spatial_memory import msg, srv
from std_msgs.msg import Header

from memory_nodes.errors import InputError, SpatialMemoryError
from memory_nodes.export.pictures import read_picture
from memory_nodes.frontends.ros import messages, planner_services, upkeep_services
from memory_nodes.frontends.ros.standard import level_pose, stamp_or_none
from memory_nodes.geometry.arrays import Array
from memory_nodes.query.typed import query_from

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode

log = logging.getLogger("memory_nodes")


def offer(node: "MemoryNode") -> None:
    """Create the services. Whatever goes wrong in one is its reply's `error`."""
    group = ReentrantCallbackGroup()
    for name, kind, serve in (
        ("ask", srv.Ask, _ask),
        ("find_objects", srv.FindObjects, _find),
        ("get_history", srv.GetHistory, _history),
        ("get_changes", srv.GetChanges, _changes),
        ("get_scene_graph", srv.GetSceneGraph, _graph),
        ("get_keyframe", srv.GetKeyframe, _keyframe),
        ("get_goals", srv.GetGoals, _goals),
        ("teach", srv.Teach, _teach),
        ("report", srv.Report, _report),
        *planner_services.SERVICES,
        *upkeep_services.SERVICES,
    ):
        node.create_service(kind, f"~/{name}", partial(_reply, node, serve), callback_group=group)


def _reply(node: "MemoryNode", serve: Callable[..., dict[str, Any]], request: Any, reply: Any) -> Any:
    try:
        header = node.header()
        return type(reply)(header=header, **serve(node, header, request))
    except Exception as error:
        if not isinstance(error, SpatialMemoryError):
            log.exception("Unexpected failure.")
        return type(reply)(error=str(error) or type(error).__name__)


def _picture(request: Any) -> Array | None:
    return read_picture(io.BytesIO(request.image.data), "in the request") if len(request.image.data) else None


def _ask(node: "MemoryNode", header: Header, request: srv.Ask.Request) -> dict[str, Any]:
    if request.query and request.question:
        raise InputError("Give either a question or a query.")
    question = query_from(request.query) if request.query else request.question
    answer = node.memory.ask(question, stamp_or_none(request.time), _picture(request), request.thorough, request.agent)
    return {"answer": messages.answer(header, answer)}


def _find(node: "MemoryNode", header: Header, request: srv.FindObjects.Request) -> dict[str, Any]:
    low, high = ((corner.x, corner.y, corner.z) for corner in (request.region_min, request.region_max))
    picture, region = _picture(request), (low, high) if any(low + high) else None
    with node.memory.reading(words=bool(request.text) or picture is not None) as memory:
        found = memory.find(request.text, picture, region, stamp_or_none(request.time))
    found = [each for each in found if request.include_absent or each.object.status == "present"]
    return {"objects": [messages.object_(each.object) for each in found], "scores": [each.score for each in found]}


def _history(node: "MemoryNode", header: Header, request: srv.GetHistory.Request) -> dict[str, Any]:
    with node.memory.reading() as memory:
        found, spans = memory.object(request.object_id), memory.history(request.object_id)
        own = [messages.event(header, event) for event in memory.events(object_id=found.id)]
    return {"object": messages.object_(found), "spans": [messages.span(span) for span in spans], "events": own}


def _changes(node: "MemoryNode", header: Header, request: srv.GetChanges.Request) -> dict[str, Any]:
    with node.memory.reading() as memory:
        events = memory.events(stamp_or_none(request.since))
    return {"events": [messages.event(header, event) for event in events]}


def _graph(node: "MemoryNode", header: Header, request: srv.GetSceneGraph.Request) -> dict[str, Any]:
    with node.memory.reading() as memory:
        objects, rooms = memory.objects(at := stamp_or_none(request.time)), list(map(messages.room, memory.rooms(at)))
    return {"graph": msg.SceneGraph(header=header, rooms=rooms, **messages.graph_parts(objects))}


def _keyframe(node: "MemoryNode", header: Header, request: srv.GetKeyframe.Request) -> dict[str, Any]:
    with node.memory.reading() as memory:
        return {"keyframe": messages.keyframe(header.frame_id, memory.keyframe(request.keyframe_id))}


def _teach(node: "MemoryNode", header: Header, request: srv.Teach.Request) -> dict[str, Any]:
    picture = _picture(request)
    with node.memory.reading(words=picture is not None) as memory:
        return {"target_id": memory.teach(request.name, request.target_id or None, picture) or ""}


def _report(node: "MemoryNode", header: Header, request: srv.Report.Request) -> dict[str, Any]:
    with node.memory.reading() as memory:
        memory.report(request.object_id, request.actor, stamp_or_none(request.time))
    return {}


def _goals(node: "MemoryNode", header: Header, request: srv.GetGoals.Request) -> dict[str, Any]:
    approach = messages.approach(request.approach, node.memory.settings.robot)
    goals = node.memory.goals(request.object_id, node.robot(), approach)
    return {"poses": [level_pose(header, (g.x, g.y, 0), g.yaw) for g in goals], "scores": [g.score for g in goals]}
