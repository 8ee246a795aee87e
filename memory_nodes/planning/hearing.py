"""Taking in one report: as deeds where it can be placed, and else as a note, so that nothing that was said is lost."""

import math
import secrets
import time
from dataclasses import dataclass
from typing import Literal

from memory_nodes.errors import InputError
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.sentences import moment, sentence, spot
from memory_nodes.planning.steps import reports_of
from memory_nodes.planning.telling import Telling, Unplaced
from memory_nodes.query.english.statements import read_statement
from memory_nodes.query.search import Search
from memory_nodes.query.texts import tidy_name, tidy_text
from memory_nodes.query.typed import MAX_LENGTH
from memory_nodes.records import ROBOT, SECOND, Deed, Note, Position
from memory_nodes.store import deeds, notes, stays
from memory_nodes.store.database import Database

_FURTHEST_M = 1000


@dataclass(frozen=True)
class Told:
    """What became of a report."""

    status: Literal["applied", "overruled", "failure kept", "noted"]
    """`overruled`: a later sight or report says otherwise. `noted`: the graph is as it was, and the text says why."""
    text: str
    object_id: str | None
    note_id: str | None


@dataclass(frozen=True)
class Hearing:
    """A report that has been read, and is yet to be written."""

    done: list[tuple[str, Deed]]
    """Each with its stay."""
    note: Note | None = None
    cause: str = ""

    def write(self, db: Database) -> None:
        """All in one transaction."""
        for stay_id, deed in self.done:
            deeds.add(db, stay_id, deed)
            stays.touch(db, stay_id)
        if self.note:
            notes.write(db, self.note)

    def outcome(self, known: Catalogue) -> Told:
        """Once it has been written."""
        if self.note:
            return Told("noted", f"{self.cause}, so I keep it as a note.", self.note.about, self.note.id)
        thing, deed = known.thing(self.done[0][0]), self.done[0][1]
        verdict = next(report.verdict for report in reversed(reports_of(known, thing)) if report.time == deed.stamp)
        if verdict == "failed":
            return Told("failure kept", "I will remember that it failed.", thing.id, None)
        if deed.kind in ("opened", "closed"):
            state = thing.state.text if thing.state else deed.kind
            now = f"has its {deed.place} {deed.kind}" if deed.place else f"is {state}"
        else:
            now = f"is {spot(known, thing.latest)}" if thing.present else "has gone"
        if verdict in ("overruled", "superseded"):
            return Told("overruled", f"I have learnt otherwise since. {sentence(thing.called, now)}", thing.id, None)
        return Told("applied", sentence(thing.called, now), thing.id, None)


def hear(
    known: Catalogue, search: Search, report: str, source: str, now: int, at: int | None, position: Position | None
) -> Hearing:
    """Its time is the one in its words, or else `at`, or else `now`."""
    text, source = tidy_text(report, "report", MAX_LENGTH), _source(source)
    if not text:
        raise InputError('The report is empty. Give one such as "put the mug in the drawer".')
    if at is not None and not 0 <= at <= max(now, time.time_ns()) + 60 * SECOND:
        raise InputError(f"A report cannot be of the future. It is now {moment(max(now, time.time_ns()))}.")
    if position and not (len(position) == 3 and math.dist(position, known.robot) < _FURTHEST_M):
        raise InputError("Give the position as an x, a y and a z in metres, on the map.")
    said = read_statement(text, stamp := now if at is None else at, search.words(known))
    stamp = stamp if said is None or said.time is None else said.time
    source = _source(said.speaker) if said and said.speaker else source
    try:
        if said is None:
            raise Unplaced("I cannot read that as one thing being taken, put, opened or closed")
        if position and said.verb != "put":
            raise InputError("Only a report that a thing was put somewhere takes a position.")
        found = Telling(known, search, said, Deed("there", stamp, source, text), position).deeds()
    except Unplaced as unplaced:
        about = unplaced.thing.id if unplaced.thing else None
        return Hearing([], Note(secrets.token_hex(6), "episode", text, about, source, False, stamp), unplaced.cause)
    # It belongs to the place where the thing had last been seen by then.
    seen = [[s for s in thing.sighted if s.first_seen <= stamp] or thing.sighted[:1] for thing, _ in found]
    return Hearing([(chain[-1].id, deed) for chain, (_, deed) in zip(seen, found, strict=True)])


def _source(name: str) -> str:
    tidy = tidy_name(name)
    return ROBOT if tidy.casefold() in ("", ROBOT, f"the {ROBOT}") else tidy
