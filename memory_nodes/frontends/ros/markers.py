"""Objects for RViz: boxes, labels, and trails from place to place."""

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from memory_nodes.export.tableau import hue
from memory_nodes.frontends.ros.standard import point
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object

_TEXT_M, _LINE_M = 0.09, 0.015


def markers(header: Header, objects: list[Object], events: list[Event]) -> MarkerArray:
    """Replaces all earlier markers. They carry no stamp, so that RViz shows them whatever its clock says."""
    header = Header(frame_id=header.frame_id)
    found = [Marker(header=header, action=Marker.DELETEALL)]
    for number, thing in enumerate(objects):
        gone = thing.status == "absent"
        red, green, blue = (0.9 if gone else part / 204 for part in hue(thing.label))
        box, label, trail = (
            Marker(header=header, ns=name, id=number, type=kind, color=ColorRGBA(r=red, g=green, b=blue, a=alpha))
            for name, kind, alpha in (
                ("gone" if gone else "boxes", Marker.CUBE, 0.15 if gone else 0.4),
                ("gone labels" if gone else "labels", Marker.TEXT_VIEW_FACING, 1.0),
                ("trails", Marker.LINE_LIST, 1.0),
            )
        )
        box.pose.position, box.scale = point(thing.position), point(np.maximum(thing.size, 0.01), Vector3)
        label.pose.position = point(np.add(thing.position, (0, 0, thing.size[2] / 2 + _TEXT_M)))
        label.text, label.scale.z = thing.label + " (gone)" * gone, _TEXT_M
        moves = ((e.origin, e.destination) for e in events if e.object_id == thing.id)
        trail.points, trail.scale.x = [point(end) for a, b in moves if a and b and a != b for end in (a, b)], _LINE_M
        found += [box, label, trail] if trail.points else [box, label]
    return MarkerArray(markers=found)
