"""Tables, progress and messages for people. Nothing that is printed is read as markup."""

import logging
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory_nodes.building import BuildReport
    from memory_nodes.demo.tour import Tour
    from memory_nodes.history.atlas import Room
    from memory_nodes.history.events import Event
    from memory_nodes.history.listing import Object
    from memory_nodes.history.spans import Span
    from memory_nodes.planning.exploring import Advice
    from memory_nodes.planning.steps import Report, Step
    from memory_nodes.planning.viewpoints import Viewpoint
    from memory_nodes.planning.watches import Alert
    from memory_nodes.query.answers import Answer
    from memory_nodes.records import Note, Watch
    from memory_nodes.sources.doctor import Diagnosis


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because the progress bar swaps the stream to keep itself at the bottom.
        print(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), file=sys.stderr)


def show_log() -> None:
    """Send the library's messages to stderr."""
    log = logging.getLogger("memory_nodes")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_Messages()], False


def say(text: str) -> None:
    """Print a line, whatever bytes a file name in it is made of."""
    print(text.encode(errors="replace").decode())


@contextmanager
def progress_bar(resumes: bool = True) -> "Iterator[Callable[[BuildReport], None]]":
    """A bar on stderr, if that is a terminal. Ctrl-C ends it with a word on what was kept."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    interrupted = []

    def interrupt(*_: object) -> None:
        # Noted as well as raised, because compiled code may swallow the exception or wrap it in another.
        interrupted.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)

        def show(report: "BuildReport") -> None:
            if interrupted:
                raise KeyboardInterrupt
            done = report.frames + report.dropped.total()
            bar.update(task, completed=done, total=report.expected, description=f"{report.detector_runs} looks")

        try:
            yield show
        except BaseException:
            if not interrupted:
                raise
            kept = " What was committed is kept; the same command goes on from there."
            print("Interrupted." + kept * resumes, file=sys.stderr)
            raise KeyboardInterrupt from None


def show_report(report: "BuildReport", memory: Path) -> None:
    """What a build did."""
    say(f"{report.frames} frames in {report.seconds:.1f} s, with {report.detector_runs} detector runs.")
    for reason, count in report.dropped.items():
        say(f"{count} frames left out: {reason}.")
    say(f"{memory} holds {report.objects} objects.")


def show_objects(objects: "list[Object]") -> None:
    """A row per object."""
    from memory_nodes.history.sentences import moment

    rows = [
        (o.id, o.label, o.status, _point(o.position), o.place, moment(o.last_seen), o.seen_by or "") for o in objects
    ]
    _table(("Id", "Label", "Status", "Position (m)", "Place", "Last seen", "By"), rows) if rows else say("No objects.")


def show_events(events: "list[Event]") -> None:
    """A row per event."""
    rows = [(event.object_id, event.kind, event.text, event.seen_by or "") for event in events]
    _table(("Object", "Kind", "What happened", "Seen by"), rows) if rows else say("No events.")


def show_rooms(rooms: "list[Room]") -> None:
    """A row per room."""
    names = {room.id: room.name for room in rooms}
    rows = [
        (
            r.id,
            r.name,
            str(r.floor),
            f"{r.area:.0f}",
            ", ".join(names.get(d.room_id, "?") for d in r.doors),
            str(len(r.frontiers)),
        )
        for r in rooms
    ]
    _table(("Id", "Name", "Floor", "Area (m2)", "Doors to", "Frontiers"), rows) if rows else say("No rooms.")


def show_history(spans: "list[Span]", events: "list[Event]") -> None:
    """A sentence per span and per change of state, in order. Captions are marked as a model's."""
    lines = [(span.start, span.text, span.captions) for span in spans]
    for _, text, captions in sorted(
        [*lines, *((e.before, e.text, ()) for e in events if e.state)], key=lambda line: line[0]
    ):
        say(text)
        for caption in captions:
            say(f'  Caption by {caption.source}: "{caption.text}"')


def show_answer(answer: "Answer", picture: Path | None) -> None:
    """The sentence, then the evidence."""
    say(answer.text)
    if answer.notes:
        show_notes(answer.notes)
    if len(answer.events) > 3:
        show_events(list(answer.events))
    elif answer.matches:
        rows = [
            (
                m.object_id or "-",
                m.label,
                f"{m.score:.2f}",
                m.status,
                f"{m.chance:.2f}",
                _point(m.position),
                m.keyframe_id,
            )
            for m in answer.matches
        ]
        _table(("Object", "Label", "Score", "Status", "Still there", "Position (m)", "Keyframe"), rows)
        say(f"Wrote {picture}." if picture else "Add --picture FILE.jpg to see it.")


def show_advice(advice: "Advice") -> None:
    """The answer, what it lacks, and where to look."""
    say(advice.answer.text)
    say(advice.text)
    if advice.shortfall and advice.viewpoints:
        show_viewpoints(advice.viewpoints)


def show_viewpoints(viewpoints: "Sequence[Viewpoint]") -> None:
    """A row per viewpoint."""
    rows = [
        (_point((v.x, v.y)), f"{v.yaw:5.2f}", f"{v.chance:.2f}", f"{v.travel:.1f}", v.room or "", v.reason)
        for v in viewpoints
    ]
    _table(("From (m)", "Yaw", "Chance", "Travel (m)", "Room", "Why"), rows) if rows else say("Nowhere needs a look.")


def show_steps(steps: "list[Step]", reports: "list[Report]") -> None:
    """The steps, then the reports."""
    from memory_nodes.history.sentences import moment

    say("\n".join(f"{n}. {step.text}" for n, step in enumerate(steps, 1)) or "The robot holds it.")
    if reports:
        _table(
            ("Time", "Source", "Report", "Verdict"), [(moment(r.time), r.source, r.text, r.verdict) for r in reports]
        )


def show_notes(notes: "Sequence[Note]") -> None:
    """A row per note."""
    rows = [(n.id, n.kind + ", private" * n.private, n.about or "", n.author, n.text) for n in notes]
    _table(("Id", "Kind", "About", "Author", "Note"), rows) if rows else say("No notes.")


def show_watches(watches: "list[Watch]") -> None:
    """A row per watch."""
    rows = [(w.id, w.text, "once" if w.once else "each time", w.query) for w in watches]
    _table(("Id", "Request", "Fires", "Read as"), rows) if rows else say("No watches.")


def show_alerts(alerts: "list[Alert]") -> None:
    """A row per alert."""
    rows = [(str(a.number), a.watch_id, a.text + " (held back)" * (not a.woke)) for a in alerts]
    _table(("Number", "Watch", "What happened"), rows) if rows else say("No alerts.")


def show_tour(tour: "Tour", memory: Path | None) -> None:
    """The demo's changes, questions and answers."""
    from memory_nodes.history.sentences import moment

    build = tour.build
    say(f"Two patrols: {build.frames} frames, {build.detector_runs} detector runs, {build.objects} objects.")
    say("\nWhat changed between them?")
    for event in tour.events:
        say(f"  {event.text}")
    for asked in tour.questions:
        say(f"\n{asked.question}" + (f" (as of {moment(asked.now)})" if asked.now else ""))
        say(f"  {asked.answer.text}")
    say(f"\nWrote {tour.picture}" + (f" and {memory}." if memory else ". Add --memory FILE to ask your own questions."))


def show_diagnosis(diagnosis: "Diagnosis") -> None:
    """What was found, what would be used, and what is wrong."""
    rows = [(t.name, t.type, f"{t.rate_hz:.1f}", t.content, t.frame) for t in diagnosis.topics]
    if rows:
        _table(("Topic", "Type", "Hz", "Content", "Frame"), rows)
    dropped = (f"{count} frames left out: {reason}." for reason, count in diagnosis.dropped.items())
    notes = (f"warning: {warning}" for warning in diagnosis.warnings)
    frames = [f"tf frames: {', '.join(diagnosis.frames)}"] * bool(diagnosis.frames)
    for line in (*frames, *diagnosis.chosen, f"{diagnosis.usable} frames could be used.", *dropped, *notes):
        say(line)


def _point(position: Sequence[float]) -> str:
    return " ".join(f"{value:5.2f}" for value in position)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A line for each row. Rich lays out a thousand in most of a second, so it gets only those that have to wrap."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)]
    heading, *lines = ("   ".join(map(set_cell_size, row, widths)) for row in (headings, *rows))
    if sys.stdout.isatty() and len(heading) > shutil.get_terminal_size().columns:
        _wrapped_table(headings, rows)
    else:
        say("\n".join(map(str.rstrip, (heading, "-" * len(heading), *lines))))


def _wrapped_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(heading, overflow="fold", no_wrap=i == 0) for i, heading in enumerate(headings)]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)
