"""Results as JSON values, with times in Unix seconds."""

from dataclasses import fields, is_dataclass
from typing import Any

from memory_nodes.records import SECOND

_TIMES = frozenset({"first_seen", "last_seen", "after", "before", "noticed", "time", "now"})
_NAMES = {"origin": "from", "destination": "to"}


def plain(value: Any) -> Any:
    """Lists and dicts in place of tuples and dataclasses."""
    if is_dataclass(value):
        items = ((field.name, getattr(value, field.name)) for field in fields(value))
        return {
            _NAMES.get(name, name): item / SECOND if name in _TIMES and item is not None else plain(item)
            for name, item in items
        }
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value
