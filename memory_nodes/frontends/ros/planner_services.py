"""The memory node's services for planners. Each is a call of the library."""

from array import array
from typing import TYPE_CHECKING, Any

from sensor_msgs.msg import CompressedImage
from spatial_memory import srv
from std_msgs.msg import Header

from memory_nodes.agents.planner import Planner
from memory_nodes.errors import InputError
from memory_nodes.frontends.ros import messages, planner_messages, standard
from memory_nodes.sources.images.files import to_metres
from memory_nodes.sources.ros.camera_info import read_lens
from memory_nodes.sources.ros.image_messages import decode_colour, decode_depth

if TYPE_CHECKING:
    from memory_nodes.frontends.ros.memory_node import MemoryNode


def _planner(node: "MemoryNode", request: Any, words: bool = True) -> Planner:
    return Planner(node.memory.memory(words), getattr(request, "agent", ""))


def _explore(node: "MemoryNode", header: Header, request: srv.Explore.Request) -> dict[str, Any]:
    planner, robot, pan = _planner(node, request), node.robot()[:2].tolist(), node.pan()
    if not request.what.strip():
        return {"viewpoints": [planner_messages.viewpoint(header, each, pan) for each in planner.patrol(robot)]}
    advice = planner.explore(request.what, robot)
    return {
        "answer": messages.answer(header, advice.answer),
        "shortfall": advice.shortfall or "",
        "text": advice.text,
        "viewpoints": [planner_messages.viewpoint(header, each, pan) for each in advice.viewpoints],
        "containers": [planner_messages.lead(each) for each in advice.containers],
    }


def _context(node: "MemoryNode", header: Header, request: srv.GetContext.Request) -> dict[str, Any]:
    planner = _planner(node, request)
    context = planner.context(request.task, request.tokens, request.pictures, request.expand)
    jpegs = (planner.memory.outlined(picture.keyframe_id, picture.box) for picture in context.pictures)
    pictures = [CompressedImage(format="jpeg", data=array("B", jpeg)) for jpeg in jpegs]
    return {"text": context.text, "tokens": context.tokens, "pictures": pictures, "complete": context.complete}


def _tell(node: "MemoryNode", header: Header, request: srv.Tell.Request) -> dict[str, Any]:
    position = next(((point.x, point.y, point.z) for point in request.position), None)
    told = _planner(node, request).tell(request.report, request.source, standard.stamp_or_none(request.time), position)
    return {"status": told.status, "text": told.text, "object_id": told.object_id or "", "note_id": told.note_id or ""}


def _steps(node: "MemoryNode", header: Header, request: srv.GetSteps.Request) -> dict[str, Any]:
    planner = _planner(node, request, words=False)
    steps, reports = planner.steps(request.object_id), planner.reports(request.object_id)
    return {"steps": [*map(planner_messages.step, steps)], "reports": [*map(planner_messages.claim, reports)]}


def _relocalise(node: "MemoryNode", header: Header, request: srv.Relocalise.Request) -> dict[str, Any]:
    lens = read_lens("The request", request.camera_info, rectified=True).rectified
    colour, depth = decode_colour(request.colour), decode_depth(request.depth)
    found = node.memory.relocalise(colour, to_metres(depth, node.memory.settings.source.depth_scale), lens)
    then, matrix = Header(stamp=request.colour.header.stamp, frame_id=header.frame_id), found.world_from_camera
    pose = [] if matrix is None else [standard.pose(then, matrix)]
    return {"pose": pose, "keyframe_id": found.keyframe_id or "", "confidence": found.confidence, "text": found.text}


def _add_note(node: "MemoryNode", header: Header, request: srv.AddNote.Request) -> dict[str, Any]:
    planner = _planner(node, request, words=bool(request.about))
    return {
        "note": messages.note(planner.note(request.text, request.kind or "fact", request.about, request.is_private))
    }


def _notes(node: "MemoryNode", header: Header, request: srv.GetNotes.Request) -> dict[str, Any]:
    planner = _planner(node, request, words=bool(request.about))
    notes = [messages.note(note) for note in planner.notes(request.text, request.about)]
    return {"notes": notes, "markdown": planner.markdown() if request.markdown else ""}


def _edit_notes(node: "MemoryNode", header: Header, request: srv.EditNotes.Request) -> dict[str, Any]:
    node.require_erasing()
    edits = _planner(node, request).edit_notes(request.markdown)
    return {name: [messages.note(note) for note in notes] for name, notes in vars(edits).items()}


def _watch(node: "MemoryNode", header: Header, request: srv.SetWatch.Request) -> dict[str, Any]:
    planner = _planner(node, request, words=bool(request.request))
    if request.request and request.cancel_id:
        raise InputError("Give either a request, or the id of a watch to end.")
    if request.cancel_id:
        planner.unwatch(request.cancel_id)
    watch_id = planner.watch(request.request, request.trigger or None).id if request.request else ""
    return {"watch_id": watch_id, "watches": [*map(planner_messages.watch, planner.watches())]}


def _alerts(node: "MemoryNode", header: Header, request: srv.GetAlerts.Request) -> dict[str, Any]:
    alerts = _planner(node, request, words=False).alerts(request.after, request.quiet)
    return {"alerts": [*map(planner_messages.alert, alerts)]}


def _feedback(node: "MemoryNode", header: Header, request: srv.Feedback.Request) -> dict[str, Any]:
    _planner(node, request, words=False).feedback(request.number, request.useful, request.used)
    return {}


SERVICES = (
    ("explore", srv.Explore, _explore),
    ("get_context", srv.GetContext, _context),
    ("tell", srv.Tell, _tell),
    ("get_steps", srv.GetSteps, _steps),
    ("relocalise", srv.Relocalise, _relocalise),
    ("add_note", srv.AddNote, _add_note),
    ("get_notes", srv.GetNotes, _notes),
    ("edit_notes", srv.EditNotes, _edit_notes),
    ("watch", srv.SetWatch, _watch),
    ("get_alerts", srv.GetAlerts, _alerts),
    ("feedback", srv.Feedback, _feedback),
)
