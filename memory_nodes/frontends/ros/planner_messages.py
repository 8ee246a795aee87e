"""A planner's results as this package's messages."""

from spatial_memory import msg
from std_msgs.msg import Header

from memory_nodes.frontends.ros.standard import level_pose, point, time
from memory_nodes.planning.exploring import Lead
from memory_nodes.planning.steps import Report, Step
from memory_nodes.planning.viewpoints import Viewpoint
from memory_nodes.planning.watches import Alert
from memory_nodes.records import Watch


def viewpoint(header: Header, v: Viewpoint, pan: float) -> msg.Viewpoint:
    """`pan` is how far the camera is turned from the base."""
    pose, words = level_pose(header, (v.x, v.y, 0), v.yaw - pan), {"room_name": v.room or "", "reason": v.reason}
    return msg.Viewpoint(pose=pose, chance=float(v.chance), travel=float(v.travel), **words)


def lead(each: Lead) -> msg.Lead:
    """One container."""
    return msg.Lead(
        object_id=each.object_id, label=each.label, position=point(each.position), chance=float(each.chance)
    )


def claim(r: Report) -> msg.Claim:
    """One report."""
    words = {"kind": r.kind, "source": r.source, "text": r.text, "verdict": r.verdict}
    return msg.Claim(object_id=r.object_id, time=time(r.time), **words)


def step(s: Step) -> msg.Step:
    """One step."""
    failures = [claim(report) for report in s.failures]
    return msg.Step(
        action=s.action, object_id=s.object_id or "", position=point(s.position), text=s.text, failures=failures
    )


def watch(w: Watch) -> msg.Watch:
    """One watch."""
    return msg.Watch(id=w.id, text=w.text, kind=w.kind, query=w.query, once=w.once)


def alert(a: Alert) -> msg.Alert:
    """One alert."""
    words = {"watch_id": a.watch_id, "agent": a.agent, "kind": a.kind, "text": a.text}
    return msg.Alert(number=a.number, time=time(a.time), ids=list(a.ids), score=float(a.score), woke=a.woke, **words)
