"""The command that shows a memory."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from memory_nodes.frontends.commands import File, open_memory
from memory_nodes.frontends.options import settings_from, with_settings
from memory_nodes.settings import ModelSettings

app = typer.Typer()


@app.command()
@with_settings(ModelSettings)
def view(
    file: File,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8080,
    host: Annotated[str, typer.Option(help="Whoever can reach this address sees all, with no password.")] = "127.0.0.1",
    **options: Any,
) -> None:
    """Show a memory in the browser, also while it is being written."""
    from memory_nodes.frontends.viewer.server import Viewer

    with open_memory(file, settings_from(options)) as memory, suppress(KeyboardInterrupt):
        viewer = Viewer(memory, host, port)
        print(f"Open {viewer.url} in a browser. Ctrl-C ends it.", flush=True)
        viewer.run()
