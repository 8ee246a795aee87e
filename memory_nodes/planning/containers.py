"""Things that have to be opened, and the parts of them that reports name."""

import re

from memory_nodes.history.objects import Thing

WITH_DRAWERS = frozenset(
    "dresser,cabinet,filing cabinet,kitchen cabinet,nightstand,wardrobe,desk,tv stand,kitchen counter".split(",")
)
CLOSABLE = WITH_DRAWERS.difference(("desk", "tv stand", "kitchen counter")).union(
    "locker,refrigerator,microwave,oven,dishwasher,washing machine,clothes dryer,safe,cooler,toolbox,suitcase".split(
        ","
    ),
    "briefcase,backpack,handbag,duffel bag,storage box,cardboard box,food container".split(","),
)
_PART = r"(?P<part>(?:(?:top|bottom|middle|upper|lower|left|right|first|second|third|fourth) )*(?:drawer|compartment))"
_FORMS = (
    rf"{_PART}(?: (?:of|in|under) (?P<whole>.+))?",
    rf"(?P<whole>.+?)(?:'s)? {_PART}",
    r"(?P<whole>.+?) (?:door|lid)",
)


def part_and_whole(words: str) -> tuple[str, str]:
    """Such as "top drawer" and "the desk". Either can be empty. A door or a lid stands for its whole."""
    bare = re.sub(r"^(?:the|an?) ", "", words)
    match = next(filter(None, (re.fullmatch(form, bare) for form in _FORMS)), None)
    return (match.groupdict("").get("part", ""), match["whole"] or "") if match else ("", words)


def is_open(thing: Thing, part: str = "") -> bool:
    """Whether it, or a part of it, was last seen or reported to be open."""
    told = (d for stay in thing.sighted for d in stay.deeds if d.kind in ("opened", "closed") and d.failure is None)
    own = [deed for deed in told if deed.place in part or part in deed.place]
    return own[-1].kind == "opened" if part and own else not part and bool(thing.state and thing.state.text == "open")
