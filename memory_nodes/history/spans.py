"""An object's trajectory as a run of spans."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from memory_nodes.graph.summaries import carrying, was_carried_to
from memory_nodes.history.actors import actor_of
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.changes import Change
from memory_nodes.history.events import as_reported, aside, departure
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, route, sentence, spot
from memory_nodes.records import Position, Stay


@dataclass(frozen=True)
class Caption:
    """What a vision-language model said of a picture. Unlike a sentence, it can be wrong about anything."""

    text: str
    source: str
    keyframe_id: str | None


@dataclass(frozen=True)
class Span:
    """A stretch of time. An unobserved one is tied to the place where the thing was seen last."""

    kind: Literal["resting", "moving", "unobserved"]
    start: int
    end: int
    waypoints: tuple[Position, ...]
    text: str
    keyframe_ids: tuple[str, ...]
    times: tuple[int, ...] = ()
    """Of a moving span's waypoints."""
    captions: tuple[Caption, ...] = ()


def spans_of(known: Catalogue, thing: Thing) -> list[Span]:
    """From the first sighting up to the catalogue's time, without gaps."""
    spans, name = [], thing.called
    for stay, new in zip(thing.chain, [*thing.chain[1:], None], strict=True):
        where: tuple[Position, ...] = (stay.summary.position,)
        last, until = stay.last_seen, new.first_seen if new else known.time
        told = as_reported(stay.report) if stay.report else ""
        text = sentence(name, f"was {spot(known, stay)} {between(stay.first_seen, last)}{told}")
        switches = (r.keyframe for r in stay.remarks if r.kind == "switched" and r.keyframe)
        pictures = () if stay.report else tuple(dict.fromkeys([stay.summary.keyframe, *switches]))
        track = carrying(stay)
        captions = _captions(stay, lambda key, track=track: track is None or key != track.keyframe)
        spans.append(Span("resting", stay.first_seen, last, where, text, pictures, captions=captions))
        change = next((c for c in thing.changes if c.old is stay and c.kind != "changed"), None)
        # Without a carrier or a place where it ends, a way may be that of something else of the same colours.
        actor = actor_of(known, change) if track and change else None
        watched = (actor and actor.how != "nearby") or (new and was_carried_to(stay, new))
        if track and change and watched and track.start < until:
            if track.start > last:
                spans.append(Span("unobserved", last, track.start, where, _unseen(name, last, track.start), ()))
            spans.append(_moving(known, name, change, min(track.end, until)))
            where, last, change = spans[-1].waypoints[-1:], spans[-1].end, None
        if until > last:
            text = _unseen(name, last, until)
            if stay.gone is not None and change:
                when = between(last, min(stay.gone, until))
                when += as_reported(change.deed) if change.deed else aside(actor_of(known, change))
                text = sentence(name, f"was gone {route(known, stay, None)} {when}")
            spans.append(Span("unobserved", last, until, where, text, ()))
    return spans


def _moving(known: Catalogue, name: str, change: Change, end: int) -> Span:
    old, actor = change.old, actor_of(known, change)
    assert old
    assert old.track
    track, new = old.track, change.new if change.new and was_carried_to(old, change.new) else None
    text = sentence(name, f"{departure(known, old, new, actor)} {between(track.start, end)}{aside(actor)}")
    points = tuple((x, y, z) for x, y, z in track.points.round(3).tolist())
    pictures, captions = (track.keyframe,) if track.keyframe else (), _captions(old, lambda key: key == track.keyframe)
    return Span("moving", track.start, end, points, text, pictures, tuple(track.stamps.tolist()), captions)


def _unseen(name: str, start: int, end: int) -> str:
    return sentence(name, f"was not seen {between(start, end)}")


def _captions(stay: Stay, shows: Callable[..., bool]) -> tuple[Caption, ...]:
    said = (r for r in stay.remarks if r.kind == "caption" and r.text and shows(r.keyframe))
    return tuple(Caption(remark.text, remark.source, remark.keyframe) for remark in said)
