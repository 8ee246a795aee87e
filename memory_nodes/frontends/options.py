"""Turning what is typed on a command line into settings and times."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel

from memory_nodes.errors import InputError
from memory_nodes.settings import (
    LanguageSettings,
    ModelSettings,
    Settings,
    SourceSettings,
    from_flat,
    is_list,
    own_fields,
)

Command = TypeVar("Command", bound=Callable[..., None])
_PANELS = {
    Settings: "Memory",
    SourceSettings: "Recording",
    ModelSettings: "Models",
    LanguageSettings: "Language models",
}


def with_settings(*models: type[BaseModel]) -> Callable[[Command], Command]:
    """Give a command that takes `**options` one option for each field of these settings."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        for model in models:
            for name, field in own_fields(model).items():
                default = "" if not field.default or field.annotation is bool else f" Default: {field.default}."
                kind = bool if field.annotation is bool else list[str] if is_list(field) else str
                text = f"{field.description}{default}"
                option = typer.Option(help=text, rich_help_panel=_PANELS[model], show_default=False)
                annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
                keyword = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(name, keyword, default=None, annotation=annotation))
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def settings_from(options: dict[str, Any]) -> Settings:
    """The settings that those options make. Lists are separated by commas."""
    given = {name: value for name, value in options.items() if value is not None and value != []}
    return from_flat(given, lambda name: f"--{name.replace('_', '-')}")


def time_from(text: str | None) -> int | None:
    """Nanoseconds from Unix seconds or ISO 8601. A time without a zone is local."""
    from memory_nodes.records import LATEST_STAMP, SECOND

    if text is None:
        return None
    try:
        try:
            seconds = Decimal(text)
        except InvalidOperation:
            seconds = Decimal(str(datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00")).timestamp()))
        if 0 <= seconds <= LATEST_STAMP // SECOND:
            return int(seconds * SECOND)
    except (ValueError, ArithmeticError):
        pass
    raise InputError(
        f"{text!r} is not a time from 1970 to 2200. Give Unix seconds, or ISO 8601 as in 2025-03-01T12:00."
    )


def numbers_from(text: str | None, option: str, form: str) -> tuple[float, ...] | None:
    """Such as 1.5,-2 for the form X,Y."""
    if text is None:
        return None
    with suppress(ValueError):
        if len(numbers := tuple(map(float, text.strip("()[] ").split(",")))) == len(form.split(",")):
            return numbers
    raise InputError(f"{option} {text!r}: give {form} in metres.")
