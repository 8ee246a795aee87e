"""The commands that correct, tidy and forget. Each is a call of the library."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memory_nodes import upkeep
from memory_nodes.errors import InputError
from memory_nodes.frontends import terminal
from memory_nodes.frontends.commands import TIME, File, Json, ObjectName, open_memory, open_to_amend, print_json
from memory_nodes.frontends.options import numbers_from, time_from

if TYPE_CHECKING:
    from memory_nodes.memory import SpatialMemory
    from memory_nodes.upkeep.correcting import Correction
    from memory_nodes.upkeep.forgetting import Region

app = typer.Typer()
_PANEL = "Correcting and forgetting"
_BOX = "XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX"

By = Annotated[str, typer.Option(help="Who says so.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do it. Without, it only says what would go.")]
Place = Annotated[str | None, typer.Option(help=f"A room's name or id, or {_BOX} in metres.")]
Time = Annotated[str, typer.Argument(help=TIME, show_default=False)]


def _show(correction: "Correction", as_json: bool) -> None:
    print_json(correction) if as_json else terminal.say(f"{correction.text} The correction is {correction.id}.")


def _region(text: str | None) -> "Region | None":
    return numbers_from(text, "--region", _BOX) if text and re.match(r"[\s(\[]*[-+.\d]+\s*,", text) else text


@app.command(rich_help_panel=_PANEL)
def rename(
    file: File,
    thing: ObjectName,
    label: Annotated[str, typer.Argument(help='What it is, such as "vase".', show_default=False)],
    by: By = "user",
    as_json: Json = False,
) -> None:
    """Give an object its right label."""
    with open_to_amend(file) as memory:
        _show(upkeep.rename(memory, memory.identify(thing), label, by), as_json)


@app.command(rich_help_panel=_PANEL)
def join(file: File, thing: ObjectName, other: ObjectName, by: By = "user", as_json: Json = False) -> None:
    """Merge two objects that are one."""
    with open_to_amend(file) as memory:
        _show(upkeep.join(memory, memory.identify(thing), memory.identify(other), by), as_json)


@app.command(rich_help_panel=_PANEL)
def split(
    file: File,
    thing: ObjectName,
    at: Annotated[str | None, typer.Option(help=f"Split at the first move after this, not the last. {TIME}")] = None,
    by: By = "user",
    as_json: Json = False,
) -> None:
    """Split an object that is two."""
    with open_to_amend(file) as memory:
        _show(upkeep.split(memory, memory.identify(thing), time_from(at), by), as_json)


@app.command(rich_help_panel=_PANEL)
def reject(file: File, thing: ObjectName, by: By = "user", as_json: Json = False) -> None:
    """Say that an object is wrong: there is no such thing."""
    with open_to_amend(file) as memory:
        _show(upkeep.reject(memory, memory.identify(thing), by), as_json)


@app.command(rich_help_panel=_PANEL)
def retract(file: File, start: Time, end: Time, by: By = "user", as_json: Json = False) -> None:
    """Disregard all that was seen and reported in a period."""
    since, until = time_from(start) or 0, time_from(end) or 0
    with open_to_amend(file) as memory:
        _show(upkeep.retract(memory, since, until, by), as_json)


@app.command(rich_help_panel=_PANEL)
def pin(file: File, thing: ObjectName, by: By = "user", as_json: Json = False) -> None:
    """Keep all detail of an object, whatever the budget."""
    with open_to_amend(file) as memory:
        _show(upkeep.pin(memory, memory.identify(thing), by), as_json)


@app.command(rich_help_panel=_PANEL)
def undo(
    file: File,
    correction: Annotated[str | None, typer.Argument(help="Its id. By default, the last.", show_default=False)] = None,
    as_json: Json = False,
) -> None:
    """Take back a correction or a pin."""
    with open_to_amend(file) as memory:
        undone = upkeep.undo(memory, correction)
    print_json(undone) if as_json else terminal.say(f"Undone: {undone.text}")


@app.command(rich_help_panel=_PANEL)
def corrections(file: File, as_json: Json = False) -> None:
    """List the corrections and pins."""
    from memory_nodes.history.sentences import moment

    with open_memory(file) as memory:
        found = upkeep.corrections(memory)
    lines = (f"{c.id}  {moment(c.time)}  {c.source}: {c.text}{' Undone.' * c.undone}" for c in found)
    print_json(found) if as_json else terminal.say("\n".join(lines) or "There are no corrections.")


@app.command(rich_help_panel=_PANEL)
def consolidate(
    file: File,
    budget_mb: Annotated[float | None, typer.Option(help="The most that the file may take, from now on.")] = None,
    as_json: Json = False,
) -> None:
    """Tidy a memory, and keep it within its budget. The exit status is 1 if that cannot be kept."""
    with open_to_amend(file) as memory:
        report = upkeep.consolidate(memory, budget_mb)
    if as_json:
        print_json(report)
    if not report.fits:
        raise InputError(report.text)
    if not as_json:
        terminal.say("\n".join([*report.habits, report.text]))


@app.command(rich_help_panel=_PANEL)
def forget(
    file: File,
    thing: Annotated[str | None, typer.Option("--object", help="Its id, or a name that only it has.")] = None,
    kind: Annotated[str | None, typer.Option("--class", help='A label, such as "mug" or "person".')] = None,
    region: Place = None,
    since: Annotated[str | None, typer.Option(help=f"The start of a period. {TIME}")] = None,
    until: Annotated[str | None, typer.Option(help=f"Its end. {TIME}")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Erase an object, a class, a region or a period. It cannot be undone."""
    period = (
        None if since is until is None else (time_from(since) or 0, 2**62 if until is None else time_from(until) or 0)
    )
    with (open_to_amend if yes else open_memory)(file) as memory:
        object_id = None if thing is None else memory.identify(thing)
        gone = upkeep.forget(
            memory, object_id=object_id, kind=kind, region=_region(region), period=period, preview=not yes
        )
    if not yes:
        raise InputError(f"Give --yes to forget {gone.text}")
    print_json(gone) if as_json else terminal.say(f"Forgot {gone.text} {gone.pictures} pictures were changed.")


@app.command(rich_help_panel=_PANEL)
def zones(
    file: File,
    region: Place = None,
    name: Annotated[str, typer.Option(help="What the new zone is called.")] = "",
    lift: Annotated[str | None, typer.Option(help="The id or the name of a zone to end.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add, list or end keep-out zones. A new one's region is forgotten; a new memory is made if there is none."""
    if (place := _region(region)) is not None and lift is not None:
        raise InputError("Give either --region or --lift.")
    if place is not None and file.exists() and not yes:
        with open_memory(file) as memory:
            raise InputError(f"Give --yes to forget {upkeep.forget(memory, region=place, preview=True).text}")
    with _opened(file, creates=place is not None, writes=lift is not None) as memory:
        if place is not None:
            upkeep.keep_out(memory, place, name)
        elif lift is not None:
            upkeep.lift(memory, lift)
        found = upkeep.zones(memory)
    lines = (
        f"{z.id}  {z.name}  {z.boxes[0]}{f' and {len(z.boxes) - 1} more boxes' * (len(z.boxes) > 1)}" for z in found
    )
    print_json(found) if as_json else terminal.say("\n".join(lines) or "There are no keep-out zones.")


def _opened(file: Path, creates: bool, writes: bool) -> "SpatialMemory":
    return open_to_amend(file) if writes else open_memory(file, write=creates)
