"""Results as JSON values, with times in Unix seconds."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from memory_nodes.records import SECOND

_TIMES = frozenset(
    {"first_seen", "last_seen", "after", "before", "noticed", "time", "now", "start", "end", "age", "times"}
)
_NAMES = {"origin": "from", "destination": "to"}


def plain(value: Any) -> Any:
    """Lists and dicts in place of tuples, arrays and dataclasses."""
    if value is None or isinstance(value, (str, float, int)):
        return value
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in fields(value))
        return {_NAMES.get(name, name): _seconds(item) if name in _TIMES else plain(item) for name, item in items}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _seconds(value: int | tuple[int, ...] | None) -> Any:
    return [_seconds(item) for item in value] if isinstance(value, tuple) else None if value is None else value / SECOND
