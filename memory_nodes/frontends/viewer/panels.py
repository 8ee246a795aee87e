"""The page's texts and pictures, as HTML. Every text from the memory is escaped here."""

import base64
from collections.abc import Iterable
from html import escape

from memory_nodes.agents.planner import Planner
from memory_nodes.export.overview import tile
from memory_nodes.export.pictures import encoded
from memory_nodes.history.sentences import duration, moment
from memory_nodes.memory import SpatialMemory
from memory_nodes.query.answers import Answer, Match

_MOST_PICTURES, _MOST_LINES = 4, 30
_GRID = "display: grid; grid-template-columns: 1fr 1fr; gap: 6px; margin: 6px 0; font-size: 11px; color: #667"
_IMAGE = "width: 100%; border-radius: 4px; display: block"
_BLOCK = "padding: 2px 12px 8px; font-size: 13px; line-height: 1.4; overflow-wrap: anywhere"


def say(text: str) -> str:
    """A quiet line."""
    return f'<div style="{_BLOCK}; color: #667">{escape(text)}</div>'


def answer(memory: SpatialMemory, given: Answer) -> str:
    """Its sentence, and the evidence of its best matches."""
    shown = [(match.keyframe_id, match.box, _evidence(match)) for match in given.matches[:2]]
    notes = _lines(f"Note: {note.text}" for note in given.notes[:3])
    return f'<div id="answer" style="{_BLOCK}">{escape(given.text)}{_pictures(memory, shown)}{notes}</div>'


def story(memory: SpatialMemory, object_id: str) -> str:
    """An object's pictures, spans and shared notes, the latest first."""
    with memory.reading() as known:
        thing, found, spans = known.thing(object_id), memory.object(object_id), memory.history(object_id)
        seen = (stay for stay in reversed(thing.sighted[-_MOST_PICTURES:]))
        pictures = _pictures(memory, [(s.summary.keyframe, s.summary.box, moment(s.first_seen)) for s in seen])
        rests = [(span.start, span.text) for span in spans if span.kind == "resting"]
        changes = sorted([*rests, *((e.before - 1, e.text) for e in memory.events(object_id=object_id))], reverse=True)
        notes = [f"Note: {note.text}" for note in Planner(memory).notes(about=object_id)]
    title = f'<b style="font-size: 15px">{escape(thing.called)}</b> <span style="color: #667">{escape(found.id)}</span>'
    where = f"{'Last seen' if found.status == 'present' else 'Gone; it was'} {found.place}." * bool(found.place)
    lines = _lines([*notes, *(text for _, text in changes[:_MOST_LINES])])
    return f'<div id="story" style="{_BLOCK}">{title}<br>{escape(where)}{pictures}{lines}</div>'


def _evidence(match: Match) -> str:
    now = f"{min(match.chance, 0.99):.0%} still there" if match.status == "present" else "gone since"
    return f"{match.label}, {'reported' if match.source else 'seen'} {duration(match.age)} ago; {now}"


def _lines(texts: Iterable[str]) -> str:
    return "".join(f'<div style="border-top: 1px solid #e4e6ea; padding: 4px 0">{escape(text)}</div>' for text in texts)


def _pictures(memory: SpatialMemory, shown: list[tuple[str, tuple[int, ...], str]]) -> str:
    figures = []
    for key, box, caption in shown:
        jpeg = base64.b64encode(encoded(tile(memory.picture(key), box), ".jpg")).decode()
        figures.append(f'<div><img style="{_IMAGE}" alt="" src="data:image/jpeg;base64,{jpeg}">{escape(caption)}</div>')
    return f'<div style="{_GRID}">{"".join(figures)}</div>'
