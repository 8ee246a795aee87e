"""The commands for planners. Each is a call of the library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memory_nodes.errors import InputError, SpatialMemoryError
from memory_nodes.frontends import terminal
from memory_nodes.frontends.commands import TIME, Agent, File, Json, ObjectName, open_memory, open_to_amend, print_json
from memory_nodes.frontends.options import numbers_from, settings_from, time_from, with_settings
from memory_nodes.settings import LanguageSettings, ModelSettings

if TYPE_CHECKING:
    from memory_nodes.agents.planner import Planner
    from memory_nodes.memory import SpatialMemory

app = typer.Typer()
_PANEL = "For planners"

Now = Annotated[str | None, typer.Option(help=f"The present time, if it is later than the memory's. {TIME}")]
Robot = Annotated[str | None, typer.Option(help="X,Y in metres. By default, where the camera was last.")]
Radius = Annotated[str | None, typer.Option("--radius-m", help="Of the robot's footprint. Default: 0.22.")]
About = Annotated[str, typer.Option(help="An object's or a room's id or name.")]


def _text(help_: str) -> Any:
    return typer.Argument(help=help_, show_default=False)


def _planner(memory: "SpatialMemory", agent: str = "") -> "Planner":
    from memory_nodes.agents.planner import Planner

    return Planner(memory, agent)


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def explore(
    file: File,
    what: Annotated[str, _text("A question, a name or an id.")],
    robot: Robot = None,
    radius_m: Radius = None,
    now: Now = None,
    agent: Agent = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Answer, or say where to look."""
    with open_memory(file, settings_from(options | {"radius_m": radius_m})) as memory:
        advice = _planner(memory, agent).explore(what, numbers_from(robot, "--robot", "X,Y"), time_from(now))
    print_json(advice) if as_json else terminal.show_advice(advice)


@app.command(rich_help_panel=_PANEL)
def patrol(file: File, robot: Robot = None, radius_m: Radius = None, now: Now = None, as_json: Json = False) -> None:
    """Say where to look next so that the memory stays fresh."""
    with open_memory(file, settings_from({"radius_m": radius_m})) as memory:
        viewpoints = _planner(memory).patrol(numbers_from(robot, "--robot", "X,Y"), time_from(now))
    print_json(viewpoints) if as_json else terminal.show_viewpoints(viewpoints)


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def context(
    file: File,
    task: Annotated[str, _text("A task or a question. Leave it out for an overview.")] = "",
    tokens: Annotated[int, typer.Option(help="The most that the text may have.")] = 1000,
    pictures: Annotated[int, typer.Option(help="The most pictures.")] = 2,
    expand: Annotated[list[str] | None, typer.Option(help="The id of a room, a view, an object or a note.")] = None,
    folder: Annotated[Path | None, typer.Option(help="Write the pictures into this folder.")] = None,
    now: Annotated[str | None, typer.Option(help=f"From what had been seen by then. {TIME}")] = None,
    agent: Agent = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Print what a language model should know for a task."""
    from memory_nodes.export.files import make_folder

    with open_memory(file, settings_from(options)) as memory:
        ids = [key for given in expand or () for key in given.split(",")]
        found = _planner(memory, agent).context(task, tokens, pictures, ids, time_from(now))
        for picture in found.pictures if folder else ():
            assert folder
            memory.save_picture(picture.keyframe_id, picture.box, make_folder(folder) / f"{picture.keyframe_id}.jpg")
    print_json(found) if as_json else terminal.say(found.text)


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def tell(
    file: File,
    report: Annotated[str, _text('Such as "put the mug in the drawer". Ids can stand for names.')],
    by: Annotated[str, typer.Option(help="Who says so.")] = "robot",
    at: Annotated[str | None, typer.Option(help=f"When it happened, if later than all that is known. {TIME}")] = None,
    position: Annotated[str | None, typer.Option(help="X,Y,Z in metres: where the thing was put.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Report what the robot did, or what a person said."""
    place: Any = numbers_from(position, "--position", "X,Y,Z")
    with open_to_amend(file, settings_from(options)) as memory:
        told = _planner(memory).tell(report, by, time_from(at), place)
    print_json(told) if as_json else terminal.say(told.text)


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def steps(file: File, thing: ObjectName, as_json: Json = False, **options: Any) -> None:
    """List the steps that reach an object, and what was reported of it."""
    with open_memory(file, settings_from(options)) as memory, memory.snapshot():
        planner, object_id = _planner(memory), memory.identify(thing)
        found, reports = planner.steps(object_id), planner.reports(object_id)
    print_json({"steps": found, "reports": reports}) if as_json else terminal.show_steps(found, reports)


@app.command(rich_help_panel=_PANEL)
def relocalise(
    file: File,
    colour: Annotated[Path, _text("A rectified PNG or JPEG.")],
    depth: Annotated[Path, _text("A 16-bit PNG that is registered to it.")],
    intrinsics: Annotated[str, typer.Option(help="FX,FY,CX,CY in pixels.", show_default=False)],
    depth_scale: Annotated[str | None, typer.Option(help="Depth units in a metre. Default: 1000.")] = None,
    as_json: Json = False,
) -> None:
    """Find the pose of one RGB-D frame. The exit status is 1 for a refusal."""
    from memory_nodes.sources.images.pair import read_pair

    source = settings_from({"intrinsics": intrinsics, "depth_scale": depth_scale}).source
    assert source.intrinsics
    with open_memory(file) as memory:
        found = memory.relocalise(*read_pair(colour, depth, source.intrinsics, source.depth_scale))
    if as_json:
        print_json(found)
    if found.world_from_camera is None:
        raise SpatialMemoryError(found.text)
    if not as_json:
        terminal.say("\n".join([found.text, *(" ".join(f"{v:8.4f}" for v in row) for row in found.world_from_camera)]))


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def note(
    file: File,
    text: Annotated[str, _text("What to write down.")],
    kind: Annotated[str, typer.Option(help="fact, preference or episode.")] = "fact",
    about: About = "",
    private: Annotated[bool, typer.Option("--private", help="For this agent alone.")] = False,
    agent: Agent = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write a note."""
    chosen: Any = kind.strip().lower()
    with open_to_amend(file, settings_from(options)) as memory:
        written = _planner(memory, agent).note(text, chosen, about, private)
    print_json(written) if as_json else terminal.say(f"Noted as {written.id}.")


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def notes(
    file: File,
    text: Annotated[str, _text("Words to search for.")] = "",
    about: About = "",
    export: Annotated[Path | None, typer.Option(help="Write them all to this Markdown file.")] = None,
    edited: Annotated[Path | None, typer.Option("--import", help="Read such a file back after editing.")] = None,
    remove: Annotated[str | None, typer.Option(help="The id of a note to remove.")] = None,
    agent: Agent = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Search, export, read back or remove notes."""
    if sum(map(bool, (text or about, export, edited, remove))) > 1:
        raise InputError("Give only one of a search, --export, --import and --remove.")
    with (open_to_amend if edited or remove else open_memory)(file, settings_from(options)) as memory:
        planner = _planner(memory, agent)
        if export:
            planner.export_notes(export)
            print_json({"written": str(export)}) if as_json else terminal.say(f"Wrote {export}.")
        elif edited:
            edits = planner.import_notes(edited)
            counts = ", ".join(f"{len(each)} {name}" for name, each in vars(edits).items())
            print_json(edits) if as_json else terminal.say(f"{counts}.")
        elif remove:
            removed = planner.remove_note(remove)
            print_json(removed) if as_json else terminal.say(f"Removed {removed.id}: {removed.text}")
        else:
            found = planner.notes(text, about)
            print_json(found) if as_json else terminal.show_notes(found)


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings)
def watch(
    file: File,
    request: Annotated[str, _text('Such as "tell me when the keys leave the hall". Leave it out to list them.')] = "",
    trigger: Annotated[str | None, typer.Option(help='model or rule, for "wake me when something matters".')] = None,
    cancel: Annotated[str | None, typer.Option(help="The id of a watch to end.")] = None,
    agent: Agent = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Add, list or end standing requests."""
    if request and cancel:
        raise InputError("Give either a request or --cancel.")
    method: Any = trigger
    with (open_to_amend if request or cancel else open_memory)(file, settings_from(options)) as memory:
        planner = _planner(memory, agent)
        found = (
            [planner.watch(request, method)] if request else [planner.unwatch(cancel)] if cancel else planner.watches()
        )
    print_json(found) if as_json else terminal.say(f"Ended {cancel}.") if cancel else terminal.show_watches(found)


@app.command(rich_help_panel=_PANEL)
def alerts(
    file: File,
    after: Annotated[int, typer.Option(help="The number of the last that was dealt with.")] = 0,
    quiet: Annotated[bool, typer.Option("--quiet", help="Also the events that a trigger held back.")] = False,
    agent: Agent = "",
    as_json: Json = False,
) -> None:
    """List what the watches have met, a hundred at a time."""
    with open_memory(file) as memory:
        found = _planner(memory, agent).alerts(after, quiet)
    print_json(found) if as_json else terminal.show_alerts(found)


@app.command(rich_help_panel=_PANEL)
def feedback(
    file: File,
    number: Annotated[int, _text("The alert's.")],
    useful: Annotated[bool, typer.Option("--useful/--useless", help="Whether it mattered.", show_default=False)],
    used: Annotated[list[str] | None, typer.Option(help="An id that was needed.")] = None,
    agent: Agent = "",
    as_json: Json = False,
) -> None:
    """Say whether an alert mattered, for the trigger to learn from."""
    with open_to_amend(file) as memory:
        _planner(memory, agent).feedback(number, useful, used or ())
    print_json({"number": number}) if as_json else terminal.say(f"Noted for alert {number}.")


@app.command(rich_help_panel=_PANEL)
@with_settings(ModelSettings, LanguageSettings)
def mcp(
    file: File,
    write: Annotated[bool, typer.Option("--write", help="Also offer the tools that add to the memory.")] = False,
    radius_m: Radius = None,
    agent: Agent = "",
    **options: Any,
) -> None:
    """Serve the memory to a language model's client over stdio."""
    from memory_nodes.frontends.mcp import serve

    serve(file, settings_from(options | {"radius_m": radius_m}), agent, write)
