"""The command that joins several robots' memories."""

from pathlib import Path
from typing import Annotated

import typer

from memory_nodes.frontends import terminal
from memory_nodes.frontends.commands import Json, open_memory, print_json

app = typer.Typer()


@app.command()
def merge(
    files: Annotated[list[Path], typer.Argument(help="Memory files. They are left as they are.", show_default=False)],
    memory: Annotated[Path, typer.Option(help="The memory file to create or extend.", show_default=False)],
    as_json: Json = False,
) -> None:
    """Join memories that share a world frame. Their order does not matter, nor does merging one again."""
    from memory_nodes.upkeep import merging

    for file in files:
        open_memory(file).close()  # Before a mistyped name, which may be the output's too, is created.
    with open_memory(memory, write=True) as opened:
        report = merging.merge(opened, *files)
    text = f"{memory} holds {report.objects} objects, {report.events} events and {report.rooms} rooms"
    print_json(report) if as_json else terminal.say(f"{text}, seen by {', '.join(report.cameras) or 'no camera'}.")
