"""The `spatial-memory` command."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from memory_nodes import upkeep
from memory_nodes.errors import InputError, SpatialMemoryError
from memory_nodes.frontends import (
    backup_commands,
    fleet_commands,
    planner_commands,
    pose_commands,
    terminal,
    upkeep_commands,
)
from memory_nodes.frontends.commands import (
    TIME,
    Agent,
    At,
    File,
    Json,
    ObjectName,
    open_memory,
    open_to_amend,
    print_json,
)
from memory_nodes.frontends.options import settings_from, time_from, with_settings
from memory_nodes.frontends.viewer import commands as viewer_commands
from memory_nodes.settings import LanguageSettings, ModelSettings, Settings, SourceSettings

app = typer.Typer(
    help="A robot's long-term memory of places and things.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(viewer_commands.app)
app.add_typer(backup_commands.app)
app.add_typer(upkeep_commands.app)
app.add_typer(fleet_commands.app)
app.add_typer(planner_commands.app)
app.add_typer(pose_commands.app)


@app.command()
@with_settings(Settings, SourceSettings, ModelSettings)
def build(
    inputs: Annotated[list[Path], typer.Argument(help="Bags or data-set folders.", show_default=False)],
    memory: Annotated[Path, typer.Option(help="The memory file to create or extend.", show_default=False)],
    start: Annotated[str | None, typer.Option(help=f"Shift the recording to begin then. {TIME}")] = None,
    cluster: Annotated[str | None, typer.Option(help="HOST:PORT of a Ray cluster that takes the looks.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Create or extend a memory from recordings."""
    settings, begins = settings_from(options), time_from(start)
    with open_memory(memory, settings, write=True) as opened, terminal.progress_bar() as progress:
        report = opened.build(*inputs, start=begins, progress=progress, cluster=cluster)
        upkeep.tidy(opened, routinely=False)
    print_json(report) if as_json else terminal.show_report(report, memory)


@app.command()
def objects(
    file: File,
    at: At = None,
    pictures: Annotated[Path | None, typer.Option(help="Write each object's picture into this folder.")] = None,
    as_json: Json = False,
) -> None:
    """List the objects."""
    with open_memory(file) as memory:
        found = memory.objects(time_from(at))
        if pictures:
            from memory_nodes.export.files import make_folder

            make_folder(pictures)
            for thing in found:
                memory.save_picture(thing.keyframe_id, thing.box, pictures / f"{thing.id}.jpg")
    print_json(found) if as_json else terminal.show_objects(found)


@app.command()
def events(file: File, at: At = None, as_json: Json = False) -> None:
    """List what appeared, moved, disappeared and changed its state."""
    with open_memory(file) as memory:
        found = memory.events(at=time_from(at))
    print_json(found) if as_json else terminal.show_events(found)


@app.command()
def rooms(file: File, at: At = None, as_json: Json = False) -> None:
    """List the rooms, with their doors and frontiers."""
    with open_memory(file) as memory:
        found = memory.rooms(time_from(at))
    print_json(found) if as_json else terminal.show_rooms(found)


@app.command()
@with_settings(ModelSettings)
def history(file: File, thing: ObjectName, at: At = None, as_json: Json = False, **options: Any) -> None:
    """Tell an object's story."""
    with open_memory(file, settings_from(options)) as memory, memory.snapshot():
        spans = memory.history(object_id := memory.identify(thing, then := time_from(at)), then)
        changes = memory.events(at=then, object_id=object_id)
    print_json(spans) if as_json else terminal.show_history(spans, changes)


@app.command()
@with_settings(ModelSettings, LanguageSettings)
def ask(
    file: File,
    question: Annotated[str, typer.Argument(help='Such as "where is the mug?"', show_default=False)],
    typed: Annotated[bool, typer.Option("--typed", help="The question is a typed query, as JSON.")] = False,
    now: Annotated[str | None, typer.Option(help=f"Answer from what had been seen by then. {TIME}")] = None,
    image: Annotated[Path | None, typer.Option(help="Ask about the thing in this picture.")] = None,
    picture: Annotated[Path | None, typer.Option(help="Write the answer's picture to this .png or .jpg.")] = None,
    agent: Agent = "",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Ask about things, places and changes."""
    from memory_nodes.export.pictures import read_picture
    from memory_nodes.query.typed import query_from

    with open_memory(file, settings_from(options)) as memory:
        asked = query_from(question) if typed else question
        answer = memory.ask(asked, time_from(now), read_picture(image, image) if image else None, agent=agent)
        if picture and answer.matches:
            memory.save_picture(answer.matches[0].keyframe_id, answer.matches[0].box, picture)
    print_json(answer) if as_json else terminal.show_answer(answer, picture)


@app.command()
@with_settings(ModelSettings)
def teach(
    file: File,
    name: Annotated[str, typer.Argument(help="""Such as "my mug", "Anna's keys" or "study".""", show_default=False)],
    target_id: Annotated[str | None, typer.Option("--id", help="The object's or the room's id.")] = None,
    image: Annotated[Path | None, typer.Option(help="A picture of the thing, in place of its id.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Name an object or a room. An empty name takes one away."""
    from memory_nodes.export.pictures import read_picture

    with open_to_amend(file, settings_from(options)) as memory:
        named = memory.teach(name, target_id, read_picture(image, image) if image else None)
    text = f"Taught {named}." if named else "I have not seen that thing for sure, so I keep the picture to know it by."
    print_json({"id": named}) if as_json else terminal.say(text)


@app.command()
def report(
    file: File,
    thing: ObjectName,
    by: Annotated[str, typer.Option(help="Who did it.", show_default=False)],
    at: Annotated[str | None, typer.Option(help=f"A time within the change, if not the last. {TIME}")] = None,
    as_json: Json = False,
) -> None:
    """Say who moved an object."""
    with open_to_amend(file) as memory:
        memory.report(object_id := memory.identify(thing), by, time_from(at))
    print_json({"id": object_id}) if as_json else terminal.say(f"Noted for {object_id}.")


@app.command()
@with_settings(ModelSettings, LanguageSettings)
def caption(file: File, as_json: Json = False, **options: Any) -> None:
    """Have a vision-language model describe each object that it has not yet. Ctrl-C keeps what is done."""
    count = 0
    with open_to_amend(file, settings_from(options)) as memory:
        for count, remark in enumerate(memory.caption(), 1):
            if not as_json:
                terminal.say(f"{count}. {remark.text}")
    print_json({"captions": count}) if as_json else terminal.say(f"{count} new captions.")


@app.command()
def export(
    file: File,
    out: Annotated[
        Path,
        typer.Argument(
            help="A .ply, mesh.ply, .yaml (Nav2), .png, .json, .graphml, .md or .csv file.", show_default=False
        ),
    ],
    at: At = None,
    as_json: Json = False,
) -> None:
    """Write the map or the scene graph for another tool."""
    with open_memory(file) as memory:
        memory.export(out, time_from(at))
    print_json({"written": str(out)}) if as_json else terminal.say(f"Wrote {out}.")


@app.command()
def check(file: File, as_json: Json = False) -> None:
    """Look for damage in a memory file. The exit status is 1 if there is any."""
    try:
        with open_memory(file) as memory:
            problems = memory.check()
    except SpatialMemoryError as error:
        problems = [str(error)]
    if as_json:
        print_json({"ok": not problems, "problems": problems})
    elif not problems:
        terminal.say(f"{file} is whole.")
    if problems:
        raise SpatialMemoryError("\n".join(problems))


@app.command()
@with_settings(SourceSettings)
def doctor(
    recording: Annotated[
        Path | None, typer.Argument(help="A bag or a data-set folder. Leave it out for the running ROS system.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How much of it to examine.")] = 10,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Say which topics and frames there are, what is missing, and the remedy. The exit status is 1 if any is."""
    from memory_nodes.sources.doctor import examine

    settings = settings_from(options).source
    if recording:
        diagnosis = examine(recording, settings, seconds)
    else:
        try:
            from memory_nodes.frontends.ros.doctor import listen
        except ImportError as error:
            raise InputError(f"ROS cannot be reached ({error}). Source its setup file, or name a bag.") from None
        diagnosis = listen(settings, seconds)
    print_json(diagnosis) if as_json else terminal.show_diagnosis(diagnosis)
    if not diagnosis.ok:
        raise SpatialMemoryError("\n".join(diagnosis.problems))


@app.command()
@with_settings(ModelSettings)
def demo(
    picture: Annotated[Path, typer.Option(help="The .png or .jpg to write.")] = Path("spatial-memory-demo.png"),
    memory: Annotated[Path | None, typer.Option(help="Keep the memory in this new file.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Build a memory of a small simulated home, ask it questions, and draw what changed."""
    from memory_nodes.demo.tour import tour

    with terminal.progress_bar(resumes=False) as progress:
        found = tour(settings_from(options), picture, memory, progress)
    print_json(found) if as_json else terminal.show_tour(found, memory)


@app.command()
@with_settings(ModelSettings)
def prepare(**options: Any) -> None:
    """Download and convert the networks now, so that the first build or launch need not."""
    from memory_nodes.perception.loading import load_perceiver
    from memory_nodes.perception.vocabulary import vocabulary

    settings = settings_from(options)
    load_perceiver(settings.models, vocabulary(), settings.range_m)
    terminal.say("The networks are ready.")


def main() -> None:
    """Run the command. An error is one message on stderr."""
    terminal.show_log()
    gc.set_threshold(50_000)  # Imports and the graph make many objects, and hardly any garbage.
    try:
        app()
    except SpatialMemoryError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # The interpreter's last collection would take a tenth of a short command's time.
