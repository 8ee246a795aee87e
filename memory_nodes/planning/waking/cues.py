"""What a trigger reads and what it says."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Entity:
    """Something that takes part in an event. An origin or a destination is a support or a container."""

    id: str
    role: Literal["object", "origin", "destination", "room", "actor"]
    label: str


@dataclass(frozen=True)
class Cue:
    """An event as a trigger sees it, with what became of it."""

    id: str
    kind: str
    """appeared, moved, disappeared or changed."""
    time: int
    entities: tuple[Entity, ...]
    """One object, and up to five others."""
    woke: bool = False
    useful: bool | None = None
    """The planner's feedback. It can also say True of an event that it was not woken for."""
    used: tuple[str, ...] = ()
    """The ids of the entities that the planner needed, if it said."""


@dataclass(frozen=True)
class Judgement:
    """Whether to wake the planner, and what to hand it."""

    score: float
    """From 0 to 1: how likely the planner is to find the event useful."""
    wake: bool
    entities: tuple[str, ...]
    """Ids, the most useful first. Some may come from related past events."""


def ids_of(cue: Cue, *roles: str) -> list[str]:
    """The ids of a cue's entities in these roles, in the order of the roles."""
    return [entity.id for role in roles for entity in cue.entities if entity.role == role]


def outsiders(cue: Cue) -> list[str]:
    """What the planner needed beyond the cue's own entities."""
    return [name for name in cue.used if all(entity.id != name for entity in cue.entities)]
