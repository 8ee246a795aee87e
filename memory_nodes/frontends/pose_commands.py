"""The commands that correct poses. Each is a call of the library."""

from pathlib import Path
from typing import Annotated, Any

import typer

from memory_nodes.errors import InputError
from memory_nodes.frontends.commands import File, Json, open_to_amend, print_json
from memory_nodes.frontends.options import settings_from, with_settings
from memory_nodes.settings import SourceSettings

app = typer.Typer()
_PANEL = "Poses"
_MOST_OFFSET_S = 8e9


@app.command(rich_help_panel=_PANEL)
def reanchor(
    file: File,
    poses: Annotated[Path, typer.Argument(help="Lines of 'time tx ty tz qx qy qz qw'.", show_default=False)],
    offset_s: Annotated[float, typer.Option(help="Add this to the file's times, as `build --start` did.")] = 0,
    range_m: Annotated[str | None, typer.Option(help="That of the build, in metres. Default: 5.")] = None,
    as_json: Json = False,
) -> None:
    """Move what was seen to the poses that a SLAM system has corrected."""
    from memory_nodes.records import SECOND
    from memory_nodes.upkeep.poses import correct_poses, read_path

    if not abs(offset_s) < _MOST_OFFSET_S:
        raise InputError(f"--offset-s {offset_s}: give a number of seconds.")
    path = read_path(poses, round(offset_s * SECOND))
    with open_to_amend(file, settings_from({"range_m": range_m})) as memory:
        report = correct_poses(memory, path)
    print_json(report) if as_json else print(report)


@app.command(rich_help_panel=_PANEL)
@with_settings(SourceSettings)
def realign(
    file: File,
    recording: Annotated[Path, typer.Argument(help="A bag or folder, posed in the new map.", show_default=False)],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Move the whole memory into the frame of a new map."""
    from memory_nodes.upkeep import realigning

    with open_to_amend(file, settings_from(options)) as memory:
        done = realigning.realign(memory, recording)
    print_json(done) if as_json else print(done)
