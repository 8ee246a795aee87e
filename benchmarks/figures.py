"""What a benchmark gives, and the recordings that it runs on."""

from dataclasses import dataclass
from pathlib import Path

from memory_nodes.settings import Settings, SourceSettings

INTRINSICS = {"tum_cabinet": (535.4, 539.2, 320.1, 247.6), "rearranged_table": (570.34, 570.34, 319.5, 239.5)}
WALKS = ("hololens_lounge", "tum_cabinet")


@dataclass(frozen=True)
class Figure:
    """One measurement. Some are context, and have no target."""

    name: str
    value: float
    target: float | None = None
    met: bool | None = None


def at_least(name: str, value: float, target: float) -> Figure:
    """A figure for which more is better."""
    return Figure(name, round(float(value), 3), target, bool(value >= target))


def at_most(name: str, value: float, target: float) -> Figure:
    """A figure for which less is better."""
    return Figure(name, round(float(value), 3), target, bool(value <= target))


def noted(name: str, value: float) -> Figure:
    """A figure with no target."""
    return Figure(name, round(float(value), 3))


def settings_for(recording: Path) -> Settings:
    """The defaults, with the published intrinsics of a folder that lacks them."""
    return Settings(source=SourceSettings(intrinsics=INTRINSICS.get(recording.name)))
