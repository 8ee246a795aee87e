"""A robot's long-term memory of places and things."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memory_nodes.agents.planner import Planner
    from memory_nodes.errors import SpatialMemoryError
    from memory_nodes.geometry.camera import Pinhole
    from memory_nodes.memory import SpatialMemory
    from memory_nodes.query.typed import Place, Query
    from memory_nodes.records import Frame
    from memory_nodes.settings import LanguageSettings, ModelSettings, Settings, SourceSettings
    from memory_nodes.sources.habitat import HabitatSource

__all__ = [
    "Frame",
    "HabitatSource",
    "LanguageSettings",
    "ModelSettings",
    "Pinhole",
    "Place",
    "Planner",
    "Query",
    "Settings",
    "SourceSettings",
    "SpatialMemory",
    "SpatialMemoryError",
]
_HOMES = {
    "Frame": "records",
    "HabitatSource": "sources.habitat",
    "Pinhole": "geometry.camera",
    "Place": "query.typed",
    "Planner": "agents.planner",
    "Query": "query.typed",
    "SpatialMemory": "memory",
    "SpatialMemoryError": "errors",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'settings')}"), name)
