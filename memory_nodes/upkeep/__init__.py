"""What keeps a memory sound over months. Each function takes a `SpatialMemory` first, and loads when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memory_nodes.upkeep.backups import backup as backup
    from memory_nodes.upkeep.consolidation import consolidate as consolidate
    from memory_nodes.upkeep.consolidation import tidy as tidy
    from memory_nodes.upkeep.correcting import corrections as corrections
    from memory_nodes.upkeep.correcting import join as join
    from memory_nodes.upkeep.correcting import pin as pin
    from memory_nodes.upkeep.correcting import reject as reject
    from memory_nodes.upkeep.correcting import rename as rename
    from memory_nodes.upkeep.correcting import retract as retract
    from memory_nodes.upkeep.correcting import split as split
    from memory_nodes.upkeep.correcting import undo as undo
    from memory_nodes.upkeep.forgetting import forget as forget
    from memory_nodes.upkeep.forgetting import keep_out as keep_out
    from memory_nodes.upkeep.forgetting import lift as lift
    from memory_nodes.upkeep.forgetting import zones as zones
    from memory_nodes.upkeep.merging import merge as merge
    from memory_nodes.upkeep.poses import correct_poses as correct_poses
    from memory_nodes.upkeep.poses import path_of as path_of
    from memory_nodes.upkeep.poses import read_path as read_path
    from memory_nodes.upkeep.realigning import realign as realign

_HOMES = {
    "backups": "backup",
    "consolidation": "consolidate tidy",
    "correcting": "corrections join pin reject rename retract split undo",
    "forgetting": "forget keep_out lift zones",
    "merging": "merge",
    "poses": "correct_poses path_of read_path",
    "realigning": "realign",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for NumPy."""
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
