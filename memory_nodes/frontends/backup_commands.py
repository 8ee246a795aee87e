"""The command that copies a memory."""

from pathlib import Path
from typing import Annotated

import typer

from memory_nodes.frontends import terminal
from memory_nodes.frontends.commands import File, Json, open_memory, print_json

app = typer.Typer()


@app.command()
def backup(
    file: File,
    out: Annotated[Path, typer.Argument(help="The copy to write.", show_default=False)],
    replace: Annotated[bool, typer.Option("--replace", help="Write over an earlier copy.")] = False,
    as_json: Json = False,
) -> None:
    """Copy a memory, also while it is being written."""
    from memory_nodes.upkeep import backups

    with open_memory(file) as memory:
        backups.backup(memory, out, replace)
    print_json({"written": str(out)}) if as_json else terminal.say(f"Wrote {out}.")
