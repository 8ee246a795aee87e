"""Putting the memory right, and undoing that. Each correction is kept with who made it."""

import math
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from memory_nodes.errors import InputError
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import between, moment
from memory_nodes.memory import SpatialMemory
from memory_nodes.perception.loading import learn_words
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.query.names import stems
from memory_nodes.query.texts import tidy_name
from memory_nodes.records import Stay
from memory_nodes.store import corrections as decisions
from memory_nodes.store import deeds, facts, stays
from memory_nodes.store.corrections import Decision, Kind, Ruling
from memory_nodes.store.database import Database
from memory_nodes.upkeep.periods import checked_period, redraw
from memory_nodes.upkeep.retracing import retrace

_ONE_PLACE_M = 0.3
_DONE = {"merge": "Merged", "split": "Split", "reject": "Rejected", "pin": "Pinned"}


@dataclass(frozen=True)
class Correction:
    """What a user has decided."""

    id: str
    kind: Kind
    text: str
    source: str
    time: int
    """By the wall clock."""
    object_ids: tuple[str, ...]
    """Those that it bears on, as they are now."""
    undone: bool


def rename(memory: SpatialMemory, object_id: str, label: str, source: str = "user") -> Correction:
    """Say what kind of thing an object is. It keeps that label wherever it goes, and the detector learns the word."""
    if not (name := tidy_name(label).casefold()):
        raise InputError('Give the right label, such as "vase".')
    name = next((word.name for word in vocabulary() if stems(word.name) == stems(name)), name)
    return _decide(memory, "rename", source, [("called", _thing(memory, object_id).sighted[-1].id, name)])


def join(memory: SpatialMemory, object_id: str, other_id: str, source: str = "user") -> Correction:
    """Say that two objects are one: listed twice in one place, or in one place after the other.

    It has the label of the first.
    """
    one, other = _thing(memory, object_id), _thing(memory, other_id)
    if one.id == other.id:
        raise InputError(f"{object_id} and {other_id} are one object already.")
    rulings, (last, *rest) = list[Ruling](), sorted([*one.sighted, *other.sighted], key=lambda stay: stay.first_seen)
    for stay in rest:
        reach_m = _ONE_PLACE_M + (last.summary.length + stay.summary.length) / 2
        at_once = stay.first_seen <= last.last_seen
        if math.dist(last.summary.centre, stay.summary.centre) < reach_m and (at_once or last.gone is None):
            rulings.append(("same", stay.id, last.id))
            last = replace(stay if stay.last_seen > last.last_seen else last, id=last.id)
        elif at_once:
            raise InputError(f"They cannot be one object: both were there, well apart, at {moment(stay.first_seen)}.")
        else:
            rulings.append(("follows", stay.id, last.id))
            last = stay
    # Votes for two labels would cancel out, and leave no object at all.
    rulings += [("called", one.sighted[-1].id, one.label)] * (one.label != other.label)
    return _decide(memory, "merge", source, rulings)


def split(memory: SpatialMemory, object_id: str, at: int | None = None, source: str = "user") -> Correction:
    """Say that what came to an object's last place, or to the first after a time, is another object.

    For one that has been in one place only, what was last merged into it is.
    """
    chain = _thing(memory, object_id).sighted
    links = [(new.id, old.id) for old, new in pairwise(chain) if at is None or new.last_seen >= at]
    if len(chain) == 1:
        links = _merged(memory, chain[0])
    if not links:
        raise InputError(f"{object_id} has not moved{' since then' * (at is not None)}, and is not made of two.")
    return _decide(memory, "split", source, [("apart", *links[-1 if at is None else 0])])


def reject(memory: SpatialMemory, object_id: str, source: str = "user") -> Correction:
    """Say that an object is none. What looks like it in its places is not taken for one again."""
    chain = _thing(memory, object_id).sighted
    with memory.snapshot():
        ids = stays.ids_of(memory.db, (stay.id for stay in chain))
    return _decide(memory, "reject", source, [("rejected", key, "") for key in ids])


def pin(memory: SpatialMemory, object_id: str, source: str = "user") -> Correction:
    """Keep all detail of an object, whatever the budget."""
    return _decide(memory, "pin", source, [("pinned", _thing(memory, object_id).sighted[-1].id, "")])


def retract(memory: SpatialMemory, start: int, end: int, source: str = "user") -> Correction:
    """Disregard all that was seen and reported between two times, as when the robot was lost without knowing it."""
    return _decide(memory, "retract", source, [], *checked_period(memory, start, end))


def undo(memory: SpatialMemory, correction_id: str | None = None) -> Correction:
    """Take back a correction; by default the last that stands. What has been seen since is kept."""
    with memory.snapshot():
        known = decisions.read(memory.db)
    key = None if correction_id is None else correction_id.strip().lower()
    chosen = next((d for d in reversed(known) if d.id == key or (key is None and d.undone is None)), None)
    if chosen is None or chosen.undone is not None:
        raise InputError(f"There is no correction{f' {correction_id!r}' * (key is not None)} that stands.")

    def job(db: Database) -> Correction:
        labels = _labels(db)
        decisions.undo(db, chosen.id)
        _apply(memory, db, chosen, labels)
        return _told(db, replace(chosen, undone=0))

    return memory.rewrite(job)


def corrections(memory: SpatialMemory) -> list[Correction]:
    """All corrections, oldest first."""
    with memory.snapshot():
        return [_told(memory.db, decision) for decision in decisions.read(memory.db)]


def _thing(memory: SpatialMemory, object_id: str) -> Thing:
    with memory.reading() as known:
        return known.thing(object_id.strip().lower())


def _merged(memory: SpatialMemory, stay: Stay) -> list[tuple[str, str]]:
    with memory.snapshot():
        own, seen = stays.ids_of(memory.db, [stay.id]), facts.sighted(memory.db)
        merged = [fact.stay for fact in facts.others(memory.db) if fact.kind == "same"]
        merged += [key for kind, key, _ in decisions.rulings(memory.db) if kind == "same"]
    return [(key, stay.id) for key in merged if key in own and key in seen and key != stay.id]


def _decide(
    memory: SpatialMemory, kind: Kind, source: str, rulings: Iterable[Ruling], since: int | None = None,
    until: int | None = None,
) -> Correction:  # fmt: skip
    who = tidy_name(source) or "user"
    decision = Decision(secrets.token_hex(6), kind, who, time.time_ns(), tuple(rulings), since, until)

    def job(db: Database) -> Correction:
        labels = _labels(db)
        decisions.write(db, decision)
        learn_words(db, (label for ruled, _, label in decision.rulings if ruled == "called"))
        _apply(memory, db, decision, labels)
        return _told(db, decision)

    return memory.rewrite(job)


def _labels(db: Database) -> dict[str, str]:
    return {stay.id: stay.label for stay in stays.read(db)}


def _apply(memory: SpatialMemory, db: Database, decision: Decision, labels: dict[str, str]) -> None:
    """`labels` are the stays' from before."""
    if decision.since is not None and decision.until is not None:
        redraw(db, memory.settings, decision.since, decision.until)
        retrace(db, facts.looked_for(db, decision.since, decision.until))
        return
    renamed = [stay for stay in stays.read(db) if labels.get(stay.id, stay.label) != stay.label]
    retrace(db, (stay.id for stay in renamed))
    for stay in renamed:
        deeds.relabel(db, stay.id, labels[stay.id], stay.label)


def _told(db: Database, d: Decision) -> Correction:
    keys = [key for _, *pair in d.rulings for key in pair[: 2 if d.kind in ("merge", "split") else 1]]
    ids = tuple(dict.fromkeys(filter(None, (stays.object_of(db, key) for key in reversed(keys)))))
    if d.since is not None and d.until is not None:
        text = f"Retracted all {between(d.since, d.until)}."
    elif d.kind == "rename":
        text = f"Renamed {ids[0] if ids else keys[0]} to {d.rulings[0][2]}."
    else:
        text = f"{_DONE[d.kind]} {' and '.join(ids or keys[:1])}."
    return Correction(d.id, d.kind, text, d.source, d.learnt, ids, d.undone is not None)
