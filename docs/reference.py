"""Writes reference.md from the code: `python docs/reference.py`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from memory_nodes.frontends.cli import app
from memory_nodes.settings import SECTIONS, Settings, own_fields

_ROOT = Path(__file__).resolve().parents[1]


def reference() -> str:
    """The whole page."""
    opening = ["# Reference", "", "`python docs/reference.py` writes this page from the code."]
    return "\n".join([*opening, *_commands(), *_settings(), *_interfaces(), ""])


def _commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    settings = own_fields(Settings, *SECTIONS.values())
    yield from ("", "## Commands", "", "Options that are [settings](#settings) are named without their meaning.")
    for name, command in sorted(group.commands.items()):
        arguments = [p.name.upper() for p in command.params if p.param_type_name == "argument"]
        yield from ("", f"### `{' '.join([name, *arguments])}`", "", " ".join(command.help.split()), "")
        for p in (p for p in command.params if p.name not in settings):
            yield f"- `{p.opts[0] if p.param_type_name == 'option' else p.name.upper()}` {p.help or ''}".strip()
        if shared := [f"`{p.opts[0]}`" for p in command.params if p.name in settings]:
            yield f"- {', '.join(shared)}"


def _settings() -> Iterator[str]:
    yield from ("", "## Settings", "", "Each is a field of `Settings` or of its section, and a node's parameter.")
    models: dict[str, Any] = {"": Settings, **SECTIONS}
    for section, model in models.items():
        yield from ("", f"### `Settings{f'.{section}' * bool(section)}`", "")
        yield from ("| Name | Default | Meaning |", "|---|---|---|")
        for name, field in own_fields(model).items():
            default = "" if field.default in (None, (), "") else f"`{field.default}`"
            yield f"| `{name}` | {default} | {field.description} |"


def _interfaces() -> Iterator[str]:
    yield from ("", "## ROS interfaces", "", "Each file describes its fields.", "", "| Type | Meaning |", "|---|---|")
    for kind in ("srv", "action", "msg"):
        for path in sorted((_ROOT / kind).glob(f"*.{kind}")):
            comment = re.match(r"(?:# .*\n)*", path.read_text(encoding="utf-8"))
            meaning = " ".join(comment[0].replace("# ", "").split()) if comment else ""
            yield f"| [`{kind}/{path.stem}`](../{kind}/{path.name}) | {meaning} |"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
