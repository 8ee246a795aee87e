"""Places and times in words. They come from the graph, so they cannot invent."""

import re
import time

from memory_nodes.history.catalogue import Catalogue
from memory_nodes.records import ROBOT, SECOND, Relation, Stay

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def place(known: Catalogue, stay: Stay) -> str:
    """Such as "on the table in the kitchen, next to the kettle"; empty for a thing with no room or known neighbour."""
    covers = [f"under the {r.label}" for r in stay.relations if r.kind == "under" and r is not support(stay)]
    named = {r.label for r in stay.relations if r.kind != "near"}
    nearest = next((r.label for r in stay.relations if r.kind == "near" and r.label not in named), None)
    beside = nearest and f"next to {'another' if nearest == stay.label else 'the'} {nearest}"
    return ", ".join(filter(None, [whereabouts(known, stay), *covers, beside]))


def whereabouts(known: Catalogue, stay: Stay) -> str:
    """The support or container, and the room, which say the same however the neighbours change."""
    if stay not in known.phrases:
        relation = support(stay)
        base = f"{relation.kind} the {relation.label}" if relation else "on the floor" * known.is_on_floor(stay)
        known.phrases[stay] = f"{base} {known.atlas.phrase(known.room_of(stay))}".strip()
    return known.phrases[stay]


def spot(known: Catalogue, stay: Stay) -> str:
    """The whereabouts, or else the position."""
    return whereabouts(known, stay) or coordinates(stay)


def route(known: Catalogue, old: Stay, new: Stay | None) -> str:
    """Such as "from the counter in the kitchen to the desk in the office"."""
    start, end = spot(known, old), spot(known, new) if new else None
    if new and start == end:
        return start if support(old) == support(new) else f"from {_noun(start)} to another"
    return f"from {_noun(start)} to {_noun(end)}" if end else f"from {_noun(start)}"


def coordinates(stay: Stay) -> str:
    """Such as "at (1.20, -0.35, 0.78)"."""
    return "at ({:.2f}, {:.2f}, {:.2f})".format(*stay.summary.centre.tolist())


def support(stay: Stay) -> Relation | None:
    """What a thing is on, in or under."""
    return next((relation for relation in stay.relations if relation.kind != "near"), None)


def definite(name: str) -> str:
    """Such as "the mug", "your mug" for one that was taught as "my mug", or "Anna's keys"."""
    first, _, rest = name.partition(" ")
    if first.casefold() in ("my", "our"):
        return f"your {rest}"
    return name if first.endswith(("'s", "s'")) or first.casefold() == "the" or name[:1].isupper() else f"the {name}"


def person(name: str) -> str:
    """A source or an actor."""
    return "the robot" if name == ROBOT else name


def saw(stay: Stay, last: bool = False) -> str:
    """How a sentence about a stay begins."""
    return f"{person(stay.report.source)} reported" if stay.report else "I last saw" if last else "I saw"


def sentence(name: str, predicate: str) -> str:
    """Such as "The keys were not seen." for "keys" and "was not seen"."""
    if name.endswith("s") and not name.endswith(("ss", "us", "thermos")):
        predicate = re.sub(r"\bwas\b", "were", predicate, count=1)
    text = definite(name)
    return f"{text[0].upper()}{text[1:]} {predicate}."


def listed(parts: list[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def moment(stamp: int) -> str:
    """A time in the local time zone."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(stamp // SECOND))


def between(after: int, before: int) -> str:
    """An interval, with its date said once if that is enough."""
    start, end = moment(after), moment(before)
    return f"at {start}" if start == end else f"between {start} and {end.removeprefix(start[:11])}"


def duration(length: int) -> str:
    """Such as "40 seconds" or "3 hours"."""
    unit, seconds = next((pair for pair in _UNITS if length >= 2 * pair[1] * SECOND), _UNITS[-1])
    count = round(length / SECOND / seconds)
    return f"{count} {unit}{'s' * (count != 1)}"


def _noun(where: str) -> str:
    """A place as the object of "from" or "to"."""
    kind, _, rest = where.partition(" ")
    return where if kind == "under" else rest
