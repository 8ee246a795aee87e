"""What a planner does with a memory: search, get context, report, write notes, and wait for things to happen."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from memory_nodes.errors import InputError
from memory_nodes.export.notes import read_text
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.memory import SpatialMemory
from memory_nodes.planning.context import Briefing, Context
from memory_nodes.planning.hearing import Told, hear
from memory_nodes.planning.notebook import Edits, Notebook
from memory_nodes.planning.steps import Report, Step, reports_of, steps_to
from memory_nodes.planning.watches import Alert, alert_of, new_watch
from memory_nodes.query.notes import current, notes_about, search_notes
from memory_nodes.query.reference import rooms_called
from memory_nodes.query.texts import agent_name
from memory_nodes.records import ROBOT, SECOND, Note, NoteKind, Position, Watch
from memory_nodes.store import notes, watches

if TYPE_CHECKING:
    from memory_nodes.agents.scout import Scout
    from memory_nodes.planning.exploring import Advice
    from memory_nodes.planning.seeking import Driver, Hunt
    from memory_nodes.planning.viewpoints import Viewpoint

MOST_ALERTS = 100


class Planner:
    """One agent's use of a memory. Its name decides which notes, watches and alerts are its own.

    Whatever adds to the memory needs one that is open with `write=True`.
    """

    def __init__(self, memory: SpatialMemory, agent: str = "") -> None:
        self.memory, self.agent = memory, agent_name(agent)

    def explore(self, what: str, robot: Sequence[float] | None = None, now: int | None = None) -> "Advice":
        """The answer to a question, a name or an id; at which level the evidence falls short; and where to look.

        `robot` is an x and a y. By default it is where the camera was last.
        """
        return self._scout(what, now).advice(robot)

    def patrol(self, robot: Sequence[float] | None = None, now: int | None = None) -> "list[Viewpoint]":
        """Where to look next so that the memory stays fresh, best first."""
        return self._scout("", now).patrol(robot)

    def seek(
        self, what: str, driver: "Driver", budget_m: float = 100, cancelled: Callable[[], bool] = lambda: False,
        now: int | None = None, looked_s: float = 0,
    ) -> "Hunt":  # fmt: skip
        """Have a robot search until it sees the thing, the budget is spent, or all likely places were seen empty.

        `looked_s` is how long it has been taking in its present view already.
        """
        from memory_nodes.planning.seeking import seek

        (scout := self._scout(what, now)).require_thing()
        scout.lately += round(looked_s * SECOND)
        return seek(scout, driver, budget_m, cancelled)

    def context(
        self, task: str = "", tokens: int = 1000, pictures: int = 2, expand: Sequence[str] = (), now: int | None = None
    ) -> Context:
        """What bears on a task, for a language model. `expand` takes ids of rooms, views, objects and notes."""
        memory = self.memory
        with memory.reading(now) as known:
            briefing = Briefing(memory.db, known, memory.search, memory.present(known, now), self.agent)
            return briefing.context(task, expand, tokens, pictures)

    def tell(self, report: str, source: str = ROBOT, at: int | None = None, position: Position | None = None) -> Told:
        """Take in what the robot did or a person said, such as "put the mug in the drawer".

        `position` is where the thing was put, if that is known. What cannot be applied is kept as a note.
        """
        memory = self.memory
        with memory.amending() as (known, write):
            hearing = hear(known, memory.search, report, source, memory.report_time(known), at, position)
            write(hearing.write)
        memory.check_watches(at_once=True)
        with memory.reading() as known:
            return hearing.outcome(known)

    def reports(self, object_id: str) -> list[Report]:
        """All that was reported of an object, and what came of it. Oldest first."""
        with self.memory.reading() as known:
            return reports_of(known, known.thing(object_id))

    def steps(self, object_id: str) -> list[Step]:
        """What the robot has to do to get at an object, with the attempts that have failed."""
        with self.memory.reading() as known:
            return steps_to(known, known.thing(object_id))

    def note(self, text: str, kind: NoteKind = "fact", about: str = "", private: bool = False) -> Note:
        """Write something down, `about` the object or room with a name or an id. The same note is kept once."""
        with self.memory.amending() as (known, write):
            notebook = self._notebook(known)
            note = notebook.new(text, kind, notebook.subject(about) if about.strip() else None, private)
            if same := notes.same(self.memory.db, note):
                return same
            write(Edits((note,), (), ()).write)
        return note

    def notes(self, text: str = "", about: str = "") -> list[Note]:
        """The shared notes and the agent's own: the best for some words; or else all, newest first."""
        db, search = self.memory.db, self.memory.search
        with self.memory.reading() as known:
            if about.strip():
                subject = self._notebook(known).subject(about)
                things, rooms = filter(None, [known.things.get(subject)]), (r.id for r in rooms_called(known, subject))
                found = notes_about(db, known, things, rooms, self.agent)
            else:
                found = [] if text.strip() else [current(known, note) for note in notes.read(db, self.agent)[::-1]]
            if not text.strip():
                return found
            worded = search_notes(db, known, text, search.vocabulary, self.agent, -1 if about.strip() else 50)
            return [note for note, _ in worded if not about.strip() or note in found]

    def remove_note(self, note_id: str) -> Note:
        """Remove a shared note, or one of the agent's own."""
        with self.memory.amending() as (_, write):
            if (note := notes.one(self.memory.db, self.agent, _key(note_id))) is None:
                raise InputError(f"The memory has no note {note_id!r}.")
            write(Edits((), (), (note,)).write)
        return note

    def markdown(self) -> str:
        """The notes that the agent can see, for a person to edit."""
        with self.memory.reading() as known:
            return self._notebook(known).markdown()

    def edit_notes(self, markdown: str, name: object = "The Markdown") -> Edits:
        """Apply what was edited, added and deleted in such a text: all of it, or nothing."""
        with self.memory.amending() as (known, write):
            write((edits := self._notebook(known).edits(markdown, name)).write)
        return edits

    def export_notes(self, out: str | os.PathLike[str]) -> None:
        """Write that Markdown to a file."""
        from memory_nodes.export.files import write_file

        write_file(Path(out), self.markdown().encode(), self.memory.path)

    def import_notes(self, path: str | os.PathLike[str]) -> Edits:
        """Read such a file back."""
        return self.edit_notes(read_text(Path(path)), path)

    def watch(self, request: str, trigger: Literal["model", "rule"] | None = None) -> Watch:
        """Add a standing request, such as "tell me when the keys leave the hall". The same one is kept once.

        "Wake me when something matters" has a `trigger` judge each event, which learns from `feedback`.
        """
        with self.memory.amending() as (known, write):
            watch = new_watch(known, self.memory.search, request, self.agent, trigger)
            if same := next((w for w in self.watches() if replace(w, id=watch.id, start=watch.start) == watch), None):
                return same
            write(lambda db: watches.add(db, watch))
        return watch

    def watches(self) -> list[Watch]:
        """The agent's standing requests, oldest first."""
        with self.memory.snapshot():
            return [watch for watch in watches.read(self.memory.db) if watch.agent == self.agent]

    def unwatch(self, watch_id: str) -> Watch:
        """End one of them."""
        with self.memory.amending() as (_, write):
            if (watch := next((w for w in self.watches() if w.id == _key(watch_id)), None)) is None:
                raise InputError(f"There is no watch {watch_id!r}{f' of {self.agent}' * bool(self.agent)}.")
            write(lambda db: watches.drop(db, watch.id))
        return watch

    def alerts(self, after: int = 0, quiet: bool = False) -> list[Alert]:
        """The agent's first hundred with a number above `after`. With `quiet`, also those that a trigger held back."""
        self.memory.check_watches()
        with self.memory.snapshot():
            return [
                alert_of(each) for each in watches.after(self.memory.db, _number(after), self.agent, quiet, MOST_ALERTS)
            ]

    def feedback(self, number: int, useful: bool, used: Sequence[str] = ()) -> None:
        """Say whether an alert, or an event that was held back, mattered; and which ids were needed."""
        with self.memory.amending() as (_, write):
            if [each.number for each in watches.after(self.memory.db, _number(number) - 1, self.agent, True, 1)] != [
                number
            ]:
                raise InputError(f"There is no alert {number}{f' of {self.agent}' * bool(self.agent)}.")
            write(lambda db: watches.judge(db, number, useful, [_key(key) for key in used[:MOST_ALERTS]]))

    def _notebook(self, known: Catalogue) -> Notebook:
        return Notebook(self.memory.db, known, self.memory.search, self.agent, known.time)

    def _scout(self, what: str, now: int | None) -> "Scout":
        from memory_nodes.agents.scout import Scout

        return Scout(self.memory, what, now, self.agent)


def _key(text: str) -> str:
    return text.strip().lower().encode(errors="replace").decode()[:80]


def _number(number: int) -> int:
    return min(max(number, 0), 2**62)
