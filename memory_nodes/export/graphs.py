"""The scene graph as JSON, GraphML and Markdown, and its events as CSV."""

import csv
import io
import json
import re
from datetime import datetime, timezone

from memory_nodes.export.plain import plain
from memory_nodes.history.atlas import Room
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object
from memory_nodes.history.sentences import moment
from memory_nodes.records import SECOND


def as_json(objects: list[Object], events: list[Event], rooms: list[Room], world_frame: str | None) -> bytes:
    """Objects and events as the command prints them, and the relations as a list of their own."""
    relations = [{"subject": o.id, "kind": kind, "object": other} for o in objects for kind, other in o.relations]
    graph = {"world_frame": world_frame, "objects": plain(objects), "relations": relations, "events": plain(events)}
    return json.dumps(graph | {"rooms": plain(rooms)}, indent=1).encode()


def graphml(objects: list[Object]) -> bytes:
    """A directed graph with a node per object and an edge per relation."""
    import networkx as nx

    graph = nx.DiGraph()
    for o in objects:
        box = zip(("x", "y", "z", "size_x", "size_y", "size_z"), (*o.position, *o.size), strict=True)
        keys = "label", "status", "first_seen", "last_seen", "room", "colour", "state", "name"
        graph.add_node(
            o.id, **{key: value for key, value in plain(o).items() if key in keys and value is not None}, **dict(box)
        )
    graph.add_edges_from((o.id, other, {"relation": kind}) for o in objects for kind, other in o.relations)
    nx.write_graphml(graph, buffer := io.BytesIO())
    return buffer.getvalue()


def markdown(objects: list[Object], events: list[Event]) -> bytes:
    """A table of the objects and a list of the events."""
    lines = ["# Objects", "", "| Id | Label | Status | Place | Position (m) | Last seen |", "|---" * 6 + "|"]
    for o in objects:
        where = "{:.2f}, {:.2f}, {:.2f}".format(*o.position)
        lines.append(
            f"| {o.id} | {escaped(o.label)} | {o.status} | {escaped(o.place)} | {where} | {moment(o.last_seen)} |"
        )
    lines += ["", "# Events", "", *([f"- {escaped(event.text)}" for event in events] or ["None."])]
    return "\n".join([*lines, ""]).encode()


def as_csv(events: list[Event]) -> bytes:
    """A row for each. A text that a spreadsheet would run as a formula gets a leading quote."""
    writer, times = csv.writer(text := io.StringIO()), ("after", "before", "noticed")
    places = (f"{end}_{axis}" for end in ("from", "to") for axis in "xyz")
    writer.writerow(["kind", "object_id", "label", *times, *places, "state", "actor", "source", "seen_by", "text"])
    for e in events:
        when = (
            datetime.fromtimestamp(getattr(e, key) / SECOND, timezone.utc).isoformat("T", "milliseconds")
            for key in times
        )
        where = (value for end in (e.origin, e.destination) for value in end or [None] * 3)
        row = e.kind, e.object_id, e.label, *when, *where, e.state, e.actor, e.source, e.seen_by, e.text
        writer.writerow(re.sub(r"^(?=[=+\-@\t\r])", "'", cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")


def escaped(words: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", words)
