"""Places and times in words. They come from the graph, so they cannot invent."""

from datetime import datetime

from memory_nodes.records import SECOND, Relation, Stay


def place(stay: Stay) -> str:
    """Such as "on the table, next to the sofa"; empty for a thing with no known neighbour."""
    phrases = [f"{r.kind} the {r.label}" for r in stay.relations if r.kind != "near"]
    named = {r.label for r in stay.relations if r.kind != "near"}
    nearest = next((r.label for r in stay.relations if r.kind == "near" and r.label not in named), None)
    if nearest:
        phrases.append(f"next to {'another' if nearest == stay.summary.label else 'the'} {nearest}")
    return ", ".join(phrases)


def coordinates(stay: Stay) -> str:
    """Such as "at (1.20, -0.35, 0.78)"."""
    return "at ({:.2f}, {:.2f}, {:.2f})".format(*stay.summary.centre)


def resting_place(stay: Stay) -> str:
    """The support or container alone, which says the same however the neighbours change."""
    return f"{relation.kind} the {relation.label}" if (relation := support(stay)) else coordinates(stay)


def support(stay: Stay) -> Relation | None:
    """What a thing is on, in or under."""
    return next((relation for relation in stay.relations if relation.kind != "near"), None)


def moment(stamp: int) -> str:
    """A time in the local time zone."""
    return f"{datetime.fromtimestamp(stamp // SECOND):%Y-%m-%d %H:%M:%S}"


def between(after: int, before: int) -> str:
    """An interval, with its date said once if that is enough."""
    start, end = moment(after), moment(before)
    return f"at {start}" if start == end else f"between {start} and {end.removeprefix(start[:11])}"
