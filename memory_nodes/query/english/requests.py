"""Reading a standing request, such as "tell me when the keys leave the hall"."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from memory_nodes.errors import InputError
from memory_nodes.query.english.questions import read_question
from memory_nodes.query.english.words import Words, tokens
from memory_nodes.query.typed import ID, Place, Query

Kind: TypeAlias = Literal["change", "sight", "entry", "matters"]

_ASK = r"(?:(?:please|can you|could you) )*(?:(?P<verb>tell|notify|alert|warn|wake|remind|inform) (?:me|us)(?: up)?"
_ASK += r"|let (?:me|us) know|say)"
_WHEN = r"(?P<when>whenever|when|if|once|as soon as|every time|each time|(?:the )?next time)"
_MESSAGE = r"(?: (?P<message>(?:about|of|to|that) .+?))?"
_FORMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_ASK}{_MESSAGE},? {_WHEN} (?P<clause>.+)",
        rf"{_WHEN} (?P<clause>.+?),? {_ASK}{_MESSAGE}",
        rf"(?:watch|look out) for (?P<sought>.+)|(?:watch|keep an eye on) (?P<watched>.+)|{_WHEN} (?P<clause>.+)",
    )
]
_ENTRY = re.compile(
    r"(?:we|you|the robot) (?:next |are |is |get |gets |go |goes |come |comes |arrive |arrives |back )*"
    r"(?:in|into|to|at|enter|enters|reach|reaches|visit|visits) (?:the )?(?P<room>.+?)(?: again| next)?"
)
_SIGHT = re.compile(
    r"(?:you|we) (?:next )?(?:see|find|spot|notice|come across) (.+?)(?: again| next)?|(.+) (?:is|are) (?:seen|found)"
)
_ANYONE = r"(?:someone|somebody|anyone|anybody|a person|people)"
_PERSON = re.compile(
    rf"(?:there is )?{_ANYONE}(?: (?:is|are|comes?|goes|walks?|enters?|arrives?|appears?))*(?P<place> .+)?"
)
_MATTERS = re.compile(r"(?:something|anything|it|an event) (?:matters|(?:important|relevant) happens|is worth it)")
_PAST = {
    r"\bleaves?\b": "leave",
    r"\b(?:enters?|(?:gets?|comes?|goes|go) (?:in)?to|reach(?:es)?)\b": "appear in",
    r"\b(?:is|are) back\b|\breturns?\b|\b(?:comes?|turns?|shows?) (?:back|up)\b|\barrives\b": "appear",
    r"\b(?:is|are) (?=(?:in|on|under) \w)": "appear ",
    r"\b(?:is|are) (?:no longer|not) (?:in|on)\b": "leave",
    r"\b(?:is|are) (?:gone|missing)\b|\bvanishes\b": "disappear",
    r"\b(?:is |are )?(?:left )?opens?\b": "opened",
    r"\b(?:is |are )?(?:closes|closed|shuts?)\b": "close",
    r"\b(?:(?:is|are) (?:switched |turned )?|comes |turns |switches )on$": "come on",
    r"\b(?:(?:is|are) (?:switched |turned )?|goes |turns |switches )off$": "go off",
    r"\b(take|pick|put|remove|move|bring)s\b": r"\1",
    r"\btouches\b": "move",
}
_EXAMPLES = '"tell me when the keys leave the hall" or "remind me about the parcel when we are next in the kitchen"'


@dataclass(frozen=True)
class Request:
    """What to wait for."""

    kind: Kind
    query: Query
    message: str
    once: bool


def read_request(request: str, now: int, words: Words) -> Request:
    """Raises InputError unless all of it can be used, since a watch that was misread would fail in silence."""
    match = next(filter(None, (form.fullmatch(request.rstrip(" .!?")) for form in _FORMS)), None)
    if match is None:
        raise InputError(f"I cannot read {request!r} as a watch. Say it like {_EXAMPLES}.")
    parts = match.groupdict("")
    clause = parts["clause"] or (f"you see {parts['sought']}" if parts["sought"] else f"{parts['watched']} changes")
    message, when, reminds = parts.get("message", ""), parts["when"].lower(), parts.get("verb", "").lower() == "remind"
    if reminds and not message and (tail := re.fullmatch(r"(.+?),? ((?:about|to(?! the\b)|that) .+)", clause)):
        clause, message = tail.groups()
    text = " ".join(tokens(clause))
    is_next = bool(re.search(r"\bnext\b(?! to)", f"{when} {text}"))
    once = when not in ("whenever", "every time", "each time") and (reminds or is_next)
    kind, query = _awaited(text, now, words)
    timed = query.start or query.end or query.before or query.after or query.during
    if unused := [*query.unused, *query.also, *["its time"] * bool(timed)]:
        raise InputError(f"I cannot use {', '.join(map(repr, unused))} in a watch. Say it like {_EXAMPLES}.")
    if kind == "change" and not query.is_by_change:
        raise InputError(f"I cannot tell what is to happen in {clause!r}. Say it like {_EXAMPLES}.")
    return Request(kind, query, message, once)


def _awaited(text: str, now: int, words: Words) -> tuple[Kind, Query]:
    if _MATTERS.fullmatch(text):
        return "matters", Query(asks="changes", change="any")
    if match := _ENTRY.fullmatch(text):
        room = " ".join(words.corrected(match["room"].split(), frozenset()))
        return "entry", Query(places=(Place(relation="in", name=room),), unused=(room,) * (room not in words.rooms))
    seen = match[1] or match[2] if (match := _SIGHT.fullmatch(text)) else None
    if (match := _PERSON.fullmatch(seen or text)) and not read_question(
        _in_past(match["place"] or ""), now, words
    ).change:
        place = re.sub(r"^ (?:into |to |(?=the ))", " in ", match["place"] or "")
        return "sight", read_question(f"is there anyone{place}", now, words)
    if seen:
        return "sight", read_question(seen, now, words)
    query = read_question(f"when {_in_past(text)}", now, words)
    query = query.model_copy(update={"thing": "", "object_id": query.thing}) if ID.fullmatch(query.thing) else query
    # Whoever changes a thing out of sight is someone too.
    return "change", query.model_copy(update={"asks": "when", "actor": query.actor * (query.actor != "person")})


def _in_past(text: str) -> str:
    for present, past in _PAST.items():
        text = re.sub(present, past, text)
    return text
