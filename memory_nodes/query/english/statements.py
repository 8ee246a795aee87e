"""Reading a report, such as "put the mug in the drawer" or "Anna said that the keys are on the desk"."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memory_nodes.query.english.questions import without_time
from memory_nodes.query.english.words import Words, tokens
from memory_nodes.query.meaning import COLOUR_WORDS
from memory_nodes.records import SECOND

Verb = Literal["take", "put", "remove", "open", "close"]
Preposition = Literal["on", "in", "under", "near"]

_RELATIONS: dict[Preposition, str] = {
    "on": "on top of|onto|on to|on",
    "in": "inside of|inside|into|in to|in",
    "under": "underneath|beneath|under|below",
    "near": "next to|close to|beside|near|behind|by|at|to",
}
_AT = rf" (?:back |down |away |over |now |still )*(?P<relation>{'|'.join(_RELATIONS.values())}) (?P<place>.+)"
_FROM = r"(?: (?:from|off of|off|out of) (?P<origin>.+?))?"
_THING = r"(?P<thing>.+?)"
_IS = "(?<! that)(?<! which) (?:is|are|has been|have been)(?: now| still)?"
_DONE = " (?:was|were|has been|have been|got)"
_PUT = "put|placed?|left|leave|dropped|drop|set|stored?|stowed|stow|laid|returned|return|moved?|brought|bring|carried"
_TAKE = "pick(?:ed)? up|picked|took|taken|take|grabbed|grab|grasp(?:ed)?|lift(?:ed)?|holding"
_ACTIONS: list[tuple[Verb, str]] = [
    ("remove", rf"(?:threw|thrown|throw) (?:away|out) {_THING}"),
    ("remove", rf"(?:threw|thrown|throw|took|taken|take|gave|given) {_THING} (?:away|out|with (?:me|us|him|her|them))"),
    ("remove", rf"(?:removed?|discarded|took away|taken away) {_THING}{_FROM}"),
    ("remove", rf"(?:gave|give|given|handed|hand) (?:over )?{_THING} (?:over )?to .+"),
    ("put", rf"(?:{_PUT}|threw|hid|hung) (?:down |back )?{_THING}{_FROM}(?<! is)(?<! are){_AT}"),
    ("put", rf"(?:took|taken|take) {_THING}{_FROM} (?P<relation>to|into) (?P<place>.+)"),
    ("put", rf"(?:put|set|laid) {_THING} down"),
    ("put", rf"(?:put down|set down|dropped|released) {_THING}"),
    ("take", rf"pick(?:ed)? {_THING} up{_FROM}"),
    ("take", rf"(?:{_TAKE}) {_THING}{_FROM}"),
    ("open", rf"open(?:ed)? {_THING}"),
    ("close", rf"(?:closed?|shut) {_THING}"),
]  # fmt: skip
_STATES: list[tuple[Verb, str]] = [
    ("open", rf"{_THING}(?:{_IS} open|{_DONE} opened)"),
    ("close", rf"{_THING}(?:{_IS}|{_DONE}) (?:closed|shut)"),
    ("remove", rf"{_THING}(?:{_IS} (?:gone|missing)|{_DONE} (?:thrown away|taken away|removed))"),
    ("remove", rf"{_THING} (?:is|are) (?:not|no longer) (?:on|in|under) (?P<origin>.+?)(?: any ?more)?"),
    ("put", rf"{_THING}(?:{_IS}(?: lying| standing| sitting)?|{_DONE} (?:put|placed|moved|left)){_AT}"),
    ("put", rf"(?:i|we) (?:just )?(?:saw|found) {_THING}{_AT}"),
]  # fmt: skip
_NAME = r"[^\W\d][\w']*"
_SAID = re.compile(rf"(?P<who>{_NAME}(?: {_NAME})?) (?:said|says|told (?:me|us)|reports|reported)(?: ,)?(?: that)? ")
_SUBJECT = rf"(?:(?P<actor>(?:the )?{_NAME}) )??(?:(?:have|has|am|is|just|already|then) )*"
_ORDERS = "open|close|pick|take|grab|grasp|lift|throw|give|hand|remove|place|leave|drop|store|stow|return|move|bring"
_FAILED = rf"(?:(?P<failed>(?:failed to|could not|can not|(?:was )?unable to|tried and failed to) )|(?!(?:{_ORDERS}) ))"
"""Without it, "open the door" is an order, and no report."""
_UNREAL = re.compile(
    r"\b(?:will|would|should|shall|must|might|may|going to|please|if|maybe|perhaps|probably|think|never|not|usually"
    r"|always|often|sometimes|normally|tried|almost|nearly|nobody|let|do|did|and|but|or)\b|\?"
)
_NO_ACTOR = frozenset("to can could cannot don't the a my what who where it".split())


@dataclass(frozen=True)
class Statement:
    """What a report says. Things and places are still words."""

    verb: Verb
    thing: str
    origin: str
    relation: Preposition | None
    place: str
    actor: str | None
    """Empty for the speaker; None if it tells of a state, and of no action."""
    speaker: str
    """Empty unless it quotes someone."""
    failure: str | None
    time: int | None
    is_loose: bool
    """Whether it only says "to" or "at" the place."""


def read_statement(report: str, now: int, words: Words) -> Statement | None:
    """None unless it plainly tells of one thing that was done or is so."""
    head, *cause = re.split(r"\s*(?::\s|;|\bbecause\b)\s*", report, maxsplit=1)
    if cause and _SAID.fullmatch(" ".join(tokens(head)) + " "):
        head, cause = report, []
    text = " ".join(tokens(head)).strip(" .!,")
    said = _SAID.match(text)
    text, (start, end), unread = without_time(
        text[said.end() if said else 0 :], datetime.fromtimestamp(now / SECOND), words
    )
    text, when = text.strip(" ,"), end or start
    patterns = [(verb, _SUBJECT + _FAILED + pattern) for verb, pattern in _ACTIONS]
    for verb, pattern in (*_STATES[:-1], *patterns, _STATES[-1]):
        if not (match := re.fullmatch(pattern, text)) or unread or (start and start.timestamp() * SECOND > now):
            continue
        parts = match.groupdict("")
        names = (parts.get(key, "") for key in ("actor", "thing", "origin", "place"))
        if parts.get("actor") in _NO_ACTOR or any(_UNREAL.search(_unnamed(name, words)) for name in names):
            continue
        relation = next((r for r, forms in _RELATIONS.items() if parts.get("relation") in forms.split("|")), None)
        actor = (
            None if "actor" not in parts else "" if parts["actor"] in ("i", "we") else _as_typed(parts["actor"], head)
        )
        return Statement(
            verb,
            *(parts["thing"], parts.get("origin", ""), relation, parts.get("place", ""), actor),
            speaker=_as_typed(said["who"], head) if said else "",
            failure="".join(cause).rstrip(".") if parts.get("failed") else None,
            time=min(round(when.timestamp() * SECOND), now) if when else None,
            is_loose=parts.get("relation") in ("to", "at"),
        )
    return None


def _unnamed(text: str, words: Words) -> str:
    """Without the names of several words, and the "and" between two colours."""
    text = re.sub(rf"\b(?:{'|'.join(COLOUR_WORDS)}) and ", "", text)
    return " ".join(item for item in words.glued(text.split()) if " " not in item)


def _as_typed(name: str, text: str) -> str:
    match = re.search(re.escape(name), text, re.IGNORECASE) if name else None
    return match[0] if match else name
