"""One line of a language model's context for each kind of fact. All that users or models wrote is a quoted string."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from memory_nodes.history.atlas import Room
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.events import Event, event_of
from memory_nodes.history.habits import chance_unchanged
from memory_nodes.history.objects import Thing, source_of
from memory_nodes.history.sentences import duration, place
from memory_nodes.planning.steps import reports_of
from memory_nodes.query.answers import Answer, Match
from memory_nodes.records import SECOND, Anchor, Note

_LONGEST_NOTE, _LONGEST_ANSWER = 300, 500


@dataclass(frozen=True)
class Line:
    """Two are the same if they are of one section and have one key."""

    section: str
    key: str
    text: str = field(compare=False)


def situation(known: Catalogue, now: int) -> str:
    """The time, and where the robot is."""
    here = known.room_at(known.robot)
    zone = datetime.fromtimestamp(now // SECOND).astimezone().strftime("%a %z")
    return f"now {_time(now)} {zone}, robot at {_point(known.robot[:2])}{f' in {_quoted(here.name)}' if here else ''}"


def answer(given: Answer) -> Line:
    """What the memory itself makes of a question."""
    return Line("answer", "", f"answer {given.status} {_quoted(given.text, _LONGEST_ANSWER)}")


def room(known: Catalogue, own: Room, doors: bool = False) -> Line:
    """A room, and where its doors lead."""
    t = known.table
    count = int((t.listed & t.latest & (t.gone > known.time) & (t.room == known.atlas.heirs[own.id])).sum())
    text = f"room {own.id} {_quoted(own.name)}, {count} objects, at {_point(own.position[:2])}, floor {own.floor}"
    text += ", partly explored" * bool(own.frontiers)
    return Line(
        "room", own.id, text + "".join(f", door to {d.room_id} at {_point(d.position[:2])}" for d in own.doors * doors)
    )


def view(anchor: Anchor, object_id: str) -> Line:
    """A picture that comes with the text."""
    outlined = f", outlines {object_id}" * bool(object_id)
    return Line("view", anchor.id, f"view {anchor.id} taken {_time(anchor.stamp)}{outlined}")


def thing(known: Catalogue, own: Thing, now: int) -> Line:
    """An object in its last place."""
    stay, age = own.latest, max(now - own.latest.last_seen, 0)
    what = " ".join(filter(None, [own.colour, own.label]))
    text = f"object {own.id} {_quoted(what)}{f' named {_quoted(own.name)}' if own.name else ''}"
    text += f" {own.state.text}" if own.state else ""
    text += f" {'at' if own.present else 'GONE from'} {_point(stay.summary.centre)} {_quoted(place(known, stay))}"
    source = source_of(stay)
    text += f", reported by {_quoted(source)}" if source else ","
    text += f" {'' if stay.report else 'seen '}{duration(age)} ago"
    return Line("object", own.id, text + f", {chance_unchanged(known, own, age):.0%} still there" * own.present)


def match(m: Match) -> Line:
    """A thing in a former place, or one that was only glimpsed."""
    text = f"object {m.object_id or 'unlisted'} {_quoted(m.label)} was at {_point(m.position)} {_quoted(m.place)}"
    return Line("object", f"{m.object_id} {m.time}", f"{text} until {_time(m.time)}")


def event(e: Event) -> Line:
    """A change."""
    ends = "".join(f" {word} {_point(end)}" for word, end in (("from", e.origin), ("to", e.destination)) if end)
    return Line("event", f"{e.object_id} {e.before}", f"event {e.object_id}{ends * (not e.state)} {_quoted(e.text)}")


def note(own: Note, whole: bool = False) -> Line:
    """A long one is cut, and its id gives the rest."""
    about, author = f" about {own.about}" * bool(own.about), f" by {_quoted(own.author)}" * bool(own.author)
    text = _quoted(own.text, len(own.text) if whole else _LONGEST_NOTE)
    return Line("note", own.id, f"note {own.id} {own.kind}{about}{author} {text}")


def story(known: Catalogue, own: Thing, most: int | None = None) -> Iterator[Line]:
    """An object's failed attempts, changes and captions, the latest first."""
    for report in [report for report in reversed(reports_of(known, own)) if report.verdict == "failed"][:most]:
        text = f"failed {own.id} {_time(report.time)} {_quoted(report.text, _LONGEST_NOTE)}"
        yield Line("report", f"{own.id} {report.time}", text)
    yield from (event(event_of(known, own, change)) for change in own.changes[::-1][:most])
    for caption in [remark for remark in own.latest.remarks if remark.kind == "caption" and remark.text][-1:]:
        yield Line("report", f"{own.id} caption", f"caption {own.id} by a model {_quoted(caption.text)}")


def as_data(value: object) -> str:
    """JSON in which no text can end its string, its line, or the block of data."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")


def _quoted(text: str, most: int = _LONGEST_ANSWER) -> str:
    return as_data(text if len(text) <= most else f"{text[:most]}...")


def _point(position: Iterable[float]) -> str:
    return "({})".format(", ".join(f"{value:.2f}" for value in position))


def _time(stamp: int) -> str:
    return f"{datetime.fromtimestamp(stamp // SECOND):%Y-%m-%d %H:%M}"
