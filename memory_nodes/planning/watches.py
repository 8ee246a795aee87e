"""Watches and their alerts."""

import secrets
from dataclasses import dataclass, replace
from typing import Any, Literal

from memory_nodes.errors import InputError
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.planning.waking.cues import Cue, Entity
from memory_nodes.query.english.requests import read_request
from memory_nodes.query.search import Search
from memory_nodes.query.texts import tidy_text
from memory_nodes.query.typed import MAX_LENGTH
from memory_nodes.records import Occurrence, Watch
from memory_nodes.store import watches
from memory_nodes.store.database import Database


@dataclass(frozen=True)
class Alert:
    """What a planner is woken with."""

    number: int
    """It grows, and is never given twice."""
    watch_id: str
    agent: str
    kind: str
    """An event's kind; or `seen`, or `entered`."""
    time: int
    text: str
    ids: tuple[str, ...]
    """Of the objects and rooms that bear on it, the most useful first."""
    score: float
    woke: bool
    """False for an event that the trigger held back."""


def new_watch(
    known: Catalogue, search: Search, request: str, agent: str, trigger: Literal["model", "rule"] | None
) -> Watch:
    """It is about all that is seen or reported from now on."""
    from memory_nodes.planning.waking.triggers import DEFAULT

    asked = read_request(text := tidy_text(request, "request", MAX_LENGTH), known.time, search.words(known))
    if trigger not in (None, *["model", "rule"] * (asked.kind == "matters")):
        raise InputError('A trigger is "model" or "rule", and only "wake me when something matters" takes one.')
    if not search.select(known, asked.query, known.time).recognition.knows_owner:
        raise InputError(f"I have not been taught what is {asked.query.owner.title()}'s.")
    query, method = asked.query.model_dump_json(exclude_defaults=True), trigger or DEFAULT
    what = secrets.token_hex(6), agent, text, asked.kind, query, asked.message, asked.once, known.time
    return Watch(*what, method if asked.kind == "matters" else "")


def alert_of(o: Occurrence) -> Alert:
    """As planners see it."""
    return Alert(o.number, o.watch, o.agent, o.kind, o.time, o.text, o.handed, round(o.score, 3), o.woke)


@dataclass(frozen=True)
class Findings:
    """One watch's new occurrences, with what its trigger needs to judge them."""

    watch: Watch
    fresh: list[Occurrence]
    past: list[Occurrence]
    state: bytes

    def judged(self) -> "Findings":
        """This may train the model, and reads nothing of the file."""
        if not self.watch.trigger:
            return self
        from memory_nodes.planning.waking.triggers import judge

        verdicts, state = judge(self.watch.trigger, [*map(_cue, self.past)], [*map(_cue, self.fresh)], self.state)
        pairs = zip(self.fresh, verdicts, strict=True)
        fresh = [replace(o, score=verdict.score, woke=verdict.wake, handed=verdict.entities) for o, verdict in pairs]
        return replace(self, fresh=fresh, state=state)

    def write(self, db: Database) -> None:
        """A watch for one time ends in the same commit."""
        for occurrence in self.fresh[: 1 if self.watch.once else None]:
            watches.meet(db, occurrence)
        watches.keep_state(db, self.watch.id, self.state)
        if self.watch.once:
            watches.drop(db, self.watch.id)


def _cue(o: Occurrence) -> Cue:
    entities: list[Any] = list(o.entities)
    woke = o.woke and o.number > 0
    return Cue(o.key, o.kind, o.time, tuple(Entity(*entity) for entity in entities), woke, o.useful, o.used)
