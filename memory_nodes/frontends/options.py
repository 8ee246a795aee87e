"""Turning what is typed on a command line into settings, times and pictures."""

import inspect
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args, get_origin

import typer
from pydantic import BaseModel, ValidationError

from memory_nodes.errors import InputError
from memory_nodes.settings import ModelSettings, Settings, SourceSettings

if TYPE_CHECKING:
    from memory_nodes.geometry.arrays import Array

Command = TypeVar("Command", bound=Callable[..., None])
_SECTIONS: dict[str, type[BaseModel]] = {"source": SourceSettings, "models": ModelSettings}
_PANELS = {Settings: "Memory", SourceSettings: "Recording", ModelSettings: "Models"}


def with_settings(*models: type[BaseModel]) -> Callable[[Command], Command]:
    """Give a command that takes `**options` one option for each field of these settings."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        for model in models:
            for name, field in model.model_fields.items():
                if name not in _SECTIONS:
                    default = (
                        "" if field.default in (None, ()) or field.annotation is bool else f" Default: {field.default}."
                    )
                    kind = bool if field.annotation is bool else list[str] if _is_list(field.annotation) else str
                    option = typer.Option(
                        help=f"{field.description}{default}", rich_help_panel=_PANELS[model], show_default=False
                    )
                    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
                    parameters.append(
                        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
                    )
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def settings_from(options: dict[str, Any]) -> Settings:
    """The settings that those options make. Lists are separated by commas."""
    given: dict[str, Any] = {}
    for name, value in options.items():
        if value is not None and value != []:
            section = next((key for key, model in _SECTIONS.items() if name in model.model_fields), None)
            items = (
                [item.strip() for item in ",".join(value).split(",") if item.strip()]
                if isinstance(value, list)
                else value
            )
            (given.setdefault(section, {}) if section else given)[name] = items
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = next(str(part) for part in problem["loc"] if part not in _SECTIONS)
        cause = "Too few values" if problem["type"] == "missing" else problem["msg"]
        raise InputError(f"--{name.replace('_', '-')} {options.get(name)!r}: {cause}.") from None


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


def picture_from(path: Path) -> "Array":
    """A picture file as RGB."""
    import numpy as np
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as image:
            return np.array((ImageOps.exif_transpose(image) or image).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the picture {path}: {getattr(error, 'strerror', None) or error}.") from error


def _is_list(annotation: Any) -> bool:
    return any(get_origin(kind) is tuple for kind in (annotation, *get_args(annotation)))
