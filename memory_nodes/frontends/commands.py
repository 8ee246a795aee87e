"""What all of the command's parts share: common arguments, opening and printing."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memory_nodes.settings import Settings

if TYPE_CHECKING:
    from memory_nodes.memory import SpatialMemory

File = Annotated[Path, typer.Argument(help="The memory file.", show_default=False)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
TIME = "Unix seconds or ISO 8601."
At = Annotated[str | None, typer.Option(help=f"As known at this time. {TIME}")]
Agent = Annotated[str, typer.Option(help="The planner's name. Its private notes, watches and alerts are its own.")]
ObjectName = Annotated[
    str, typer.Argument(metavar="OBJECT", help="Its id, or a name that only it has.", show_default=False)
]


def open_memory(path: Path, settings: Settings | None = None, write: bool = False) -> "SpatialMemory":
    """With `write`, it is created if it is missing."""
    from memory_nodes.memory import SpatialMemory

    return SpatialMemory(path, settings, write=write)


def open_to_amend(path: Path, settings: Settings | None = None) -> "SpatialMemory":
    """A mistyped name must not make a new memory."""
    if not path.exists():
        open_memory(path)
    return open_memory(path, settings, write=True)


def print_json(value: Any) -> None:
    """On one line."""
    from memory_nodes.export.plain import plain

    print(json.dumps(plain(value)))
