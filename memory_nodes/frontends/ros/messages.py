"""The library's results as this package's messages."""

from array import array
from collections.abc import Iterable

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point32, Polygon, Vector3
from sensor_msgs.msg import CompressedImage
from spatial_memory import msg
from std_msgs.msg import Header

from memory_nodes.frontends.ros.standard import camera_info, point, pose, region, time
from memory_nodes.history.atlas import Room
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object, Passer
from memory_nodes.history.spans import Span
from memory_nodes.planning.goals import Approach
from memory_nodes.query.answers import Answer, Match
from memory_nodes.records import SECOND, Anchor, Frame, Note, Snapshot
from memory_nodes.settings import RobotSettings
from memory_nodes.store.pictures import compress

_STATUS = {"present": msg.Object.PRESENT, "absent": msg.Object.ABSENT}


def object_(found: Object) -> msg.Object:
    """One object."""
    return msg.Object(
        id=found.id,
        label=found.label,
        status=_STATUS[found.status],
        confidence=float(found.confidence),
        position=point(found.position),
        size=point(found.size, Vector3),
        room=found.room_id or "",
        room_name=found.room or "",
        colour=found.colour,
        state=found.state or "",
        name=found.name or "",
        source=found.source or "",
        seen_by=found.seen_by or "",
        place=found.place,
        first_seen=time(found.first_seen),
        last_seen=time(found.last_seen),
        keyframe_id=found.keyframe_id,
        box=region(found.box),
    )


def graph_parts(objects: Iterable[Object]) -> dict[str, list[object]]:
    """The objects and relations of a SceneGraph or a SceneGraphDelta."""
    found = list(objects)
    relations = (
        msg.Relation(subject_id=o.id, kind=kind, object_id=other) for o in found for kind, other in o.relations
    )
    return {"objects": [object_(o) for o in found], "relations": list(relations)}


def event(header: Header, e: Event) -> msg.Event:
    """One event."""
    origin, destination = ([point(place)] if place else [] for place in (e.origin, e.destination))
    words = {
        "kind": e.kind,
        "object_id": e.object_id,
        "label": e.label,
        "text": e.text,
        "state": e.state or "",
        "actor": e.actor or "",
        "source": e.source or "",
        "seen_by": e.seen_by or "",
    }
    times = {"after": time(e.after), "before": time(e.before)}
    return msg.Event(header=header, origin=origin, destination=destination, **words, **times)


def span(s: Span) -> msg.Span:
    """One span."""
    places, pictures = [point(place) for place in s.waypoints], list(s.keyframe_ids)
    times = {"start": time(s.start), "end": time(s.end)}
    more = {"times": [time(stamp) for stamp in s.times], "captions": [caption.text for caption in s.captions]}
    return msg.Span(kind=s.kind, waypoints=places, text=s.text, keyframe_ids=pictures, **times, **more)


def match(m: Match) -> msg.Match:
    """One match."""
    what = {"object_id": m.object_id or "", "label": m.label, "score": m.score, "status": _STATUS[m.status]}
    evidence = {"time": time(m.time), "keyframe_id": m.keyframe_id, "box": region(m.box), "seen_by": m.seen_by or ""}
    age = time(min(m.age, 2**31 * SECOND - 1))
    more = {"chance": float(m.chance), "room_name": m.room or "", "colour": m.colour, "detail": m.detail}
    more["age"] = Duration(sec=age.sec, nanosec=age.nanosec)
    return msg.Match(position=point(m.position), place=m.place, source=m.source or "", **what, **evidence, **more)


def room(r: Room) -> msg.Room:
    """One room."""
    return msg.Room(
        id=r.id,
        name=r.name,
        outline=Polygon(points=[point((x, y, r.position[2]), Point32) for x, y in r.outline]),
        floor=r.floor,
        position=point(r.position),
        doors=[msg.Opening(position=point(d.position), width=d.width, room_id=d.room_id) for d in r.doors],
        frontiers=[msg.Opening(position=point(f.position), width=f.length) for f in r.frontiers],
        explored=float(r.explored),
        last_seen=time(r.last_seen),
    )


def passer(p: Passer) -> msg.Passer:
    """One sight of a person or an animal."""
    places = [point(place) for place in p.waypoints]
    return msg.Passer(label=p.label, start=time(p.start), end=time(p.end), waypoints=places, text=p.text)


def note(n: Note) -> msg.Note:
    """One note."""
    words = {"kind": n.kind, "text": n.text, "about": n.about or "", "author": n.author}
    return msg.Note(id=n.id, is_private=n.private, time=time(n.time), **words)


def answer(header: Header, a: Answer) -> msg.Answer:
    """An answer with its matches."""
    return msg.Answer(
        status=a.status,
        text=a.text,
        matches=[match(m) for m in a.matches],
        events=[event(header, e) for e in a.events],
        passers=[passer(p) for p in a.passers],
        notes=[note(n) for n in a.notes],
        count=a.count,
        unused=list(a.unused),
        query=a.query.model_dump_json(exclude_defaults=True) if a.query else "",
    )


def keyframe(world: str, picture: Snapshot | Frame) -> msg.Keyframe:
    """A stored picture, or a fresh one."""
    camera: Anchor | Frame = picture.anchor if isinstance(picture, Snapshot) else picture
    jpeg, png = (
        (picture.jpeg, picture.png) if isinstance(picture, Snapshot) else compress(picture.colour, picture.depth, 97)
    )
    header = Header(stamp=time(camera.stamp))
    return msg.Keyframe(
        id=getattr(camera, "id", ""),
        pose=pose(Header(stamp=header.stamp, frame_id=world), camera.world_from_camera),
        camera_info=camera_info(header, camera.intrinsics),
        colour=CompressedImage(header=header, format="jpeg", data=array("B", jpeg)),
        depth=CompressedImage(header=header, format="png", data=array("B", png)),
    )


def approach(message: msg.Approach, robot: RobotSettings) -> Approach:
    """What a request asks for, with the node's parameters for the rest."""
    heading = message.heading[0] if message.heading else robot.heading_rad
    footprint = tuple((corner.x, corner.y) for corner in message.footprint.points)
    return Approach(message.reach or robot.reach_m, message.radius or robot.radius_m, heading, footprint)
