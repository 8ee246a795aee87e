"""What was reported of things and what came of it; and the steps that reach a thing."""

from dataclasses import dataclass
from typing import Literal

from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.hearsay import Verdict, verdict_on
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import definite, moment, spot
from memory_nodes.planning.containers import CLOSABLE, is_open, part_and_whole
from memory_nodes.planning.telling import carriers, is_held
from memory_nodes.query.happenings import cover_of
from memory_nodes.records import Deed, Position


@dataclass(frozen=True)
class Report:
    """Something that the robot or a person said, and how it stands."""

    object_id: str
    kind: Literal["held", "put", "there", "gone", "opened", "closed"]
    time: int
    source: str
    text: str
    """As it was said."""
    verdict: Verdict


@dataclass(frozen=True)
class Step:
    """One thing for the robot to do."""

    action: Literal["search", "go", "open", "clear", "pick up"]
    object_id: str | None
    """None for a container that is known by its name alone."""
    position: Position
    text: str
    failures: tuple[Report, ...] = ()
    """The attempts at it that have failed since it last worked."""


def reports_of(known: Catalogue, thing: Thing) -> list[Report]:
    """Oldest first."""
    seen = thing.sighted
    return [
        Report(thing.id, d.kind, d.stamp, d.source, d.text, verdict_on(d, stay, following, known.chain_of))
        for stay, following in zip(seen, [*seen[1:], None], strict=True)
        for d in stay.deeds
    ]


def steps_to(known: Catalogue, thing: Thing) -> list[Step]:
    """In order, from the outermost container inward. There are none for what the robot holds."""
    stay, name = thing.latest, definite(thing.called)
    if is_held(thing):
        return []
    if not thing.present:
        return [
            Step("search", thing.id, stay.summary.position, f"Search for {name}, which has gone from its last place.")
        ]
    layers = [thing, *carriers(known, thing)]
    outermost = layers[-1].latest
    steps = (
        [] if is_held(layers[-1]) else [Step("go", layers[-1].id, stay.summary.position, _way_to(known, layers[-1]))]
    )
    for inner, outer in zip(layers[::-1], [None, *layers[:0:-1]], strict=True):
        relation = next((r for r in inner.latest.relations if r.kind == "in"), None)
        if relation and not is_held(inner) and is_shut(outer, relation.label):
            text = f"Open {definite(relation.label)}."
            steps.append(
                _step(known, "open", outer, text) if outer else Step("open", None, outermost.summary.position, text)
            )
    for other in _in_the_way(known, thing):
        steps.append(_step(known, "clear", other, f"Take {definite(other.called)} off it."))
    return [*steps, _step(known, "pick up", thing, f"Pick up {name}.")] if stay.summary.is_portable else steps


def is_shut(holder: Thing | None, called: str) -> bool:
    """Whether a container, or the part of it that is so called, can be closed and is not known to be open."""
    part = part_and_whole(called)[0]
    closes = bool(part) or called in CLOSABLE or (holder is not None and holder.label in CLOSABLE)
    return closes and not (holder and is_open(holder, part))


def is_shut_away(known: Catalogue, thing: Thing) -> bool:
    """Whether no view would show a thing that is only reported to be where it is."""
    return bool(thing.latest.report) and any(step.action == "open" for step in steps_to(known, thing))


def _way_to(known: Catalogue, thing: Thing) -> str:
    return f"Go to {definite(thing.called)} {spot(known, thing.latest)}."


def _in_the_way(known: Catalogue, thing: Thing) -> list[Thing]:
    t, row = known.table, known.rows[thing.latest.id]
    above = [*(t.latest & t.listed & (t.on == row)).nonzero()[0], *[t.under[row]] * bool(t.under[row] >= 0)]
    others = [*known.things_at(above), *filter(None, [cover_of(known, thing.latest)])]
    movable = [other for other in dict.fromkeys(others) if other.present and other.latest.summary.is_portable]
    return [other for other in movable if other not in carriers(known, thing) and thing.latest.summary.is_portable]


def _step(known: Catalogue, action: Literal["open", "clear", "pick up"], thing: Thing, text: str) -> Step:
    kind, failures = "opened" if action == "open" else "held", list[tuple[Report, Deed]]()
    deeds = (deed for stay in thing.sighted for deed in stay.deeds)
    for report, deed in zip(reports_of(known, thing), deeds, strict=True):
        if deed.kind == kind:
            failures = [*failures, (report, deed)] if report.verdict == "failed" else []
    if failures:
        times = "once" if len(failures) == 1 else f"{len(failures)} times"
        cause = failures[-1][1].failure
        text += f" That has failed {times}, last at {moment(failures[-1][0].time)}{f': {cause}' * bool(cause)}."
    return Step(action, thing.id, thing.latest.summary.position, text, tuple(report for report, _ in failures))
