"""Searching for a thing: go to the best viewpoint, look, and think again."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.exploring import Advice, Lead
from memory_nodes.planning.viewpoints import Viewpoint
from memory_nodes.query.answers import Match

Ending: TypeAlias = Literal["found", "enclosed", "budget spent", "not found", "blocked", "cancelled"]

_MOST_M, _MOST_STOPS = 10_000, 500
_MOST_FAILURES = 3


class Driver(Protocol):
    """A robot whose frames go into the memory."""

    def position(self) -> Array:
        """The x and y of its base."""

    def look_from(self, viewpoint: Viewpoint, stop: Callable[[], bool]) -> bool:
        """Drive there, and stand until the memory has taken the view in. False if the place cannot be reached.

        It calls `stop` a few times a second, and halts and returns as soon as that is true.
        """


@dataclass(frozen=True)
class Hunt:
    """How a search ended."""

    ending: Ending
    text: str
    match: Match | None
    """The thing, if it was found or is known to be enclosed."""
    travelled: float
    visited: tuple[Viewpoint, ...]
    containers: tuple[Lead, ...]
    """Where it may still be."""


class Quarry(Protocol):
    """The memory's side of a search."""

    def advice(
        self, robot: Array, visited: Sequence[Viewpoint], blocked: Sequence[Viewpoint], calls_by: bool
    ) -> Advice:
        """Where to look next. If it `calls_by`, a look that costs next to no travel goes before the best."""

    def news(self) -> tuple[Match | None, object]:
        """The thing, if it has been found; and a value that changes with what is known of it."""


def seek(quarry: Quarry, driver: Driver, budget_m: float, cancelled: Callable[[], bool]) -> Hunt:
    """No viewpoint is set out for whose way is longer than what is left of the budget."""
    if not 0 <= budget_m <= _MOST_M:
        raise InputError(f"Give a budget of 0 to {_MOST_M} metres.")
    visited, blocked, failures = list[Viewpoint](), list[Viewpoint](), 0
    travelled, last, leads = 0.0, driver.position(), tuple[Lead, ...]()

    def ended(ending: Ending, text: str, match: Match | None = None) -> Hunt:
        return Hunt(ending, text, match, round(travelled, 2), tuple(visited), () if ending == "found" else leads)

    def stop() -> bool:
        nonlocal travelled, last
        here = driver.position()
        travelled, last = travelled + math.dist(here[:2], last[:2]), here
        return cancelled() or travelled > budget_m or quarry.news() != (None, state)

    for _ in range(_MOST_STOPS):
        found, state = quarry.news()
        if found:
            return ended("found", f"It is {found.place or 'here'}.", found)
        if cancelled():
            return ended("cancelled", "Cancelled.")
        advice = quarry.advice(last[:2], visited, blocked, calls_by=True)
        leads, best = advice.containers, next(iter(advice.answer.matches), None)
        if best and best.source and leads and leads[0].chance > 0.5:
            return ended("enclosed", f"{advice.answer.text} That has to be opened.", best)
        viewpoint = next((each for each in advice.viewpoints if travelled + each.travel <= budget_m), None)
        if viewpoint is None:
            spent = f"It was not found in {travelled:.1f} m, and each place to look is beyond the budget."
            return ended("budget spent", spent) if advice.viewpoints else ended("not found", advice.text)
        reached = driver.look_from(viewpoint, stop)
        if not stop():
            (visited if reached else blocked).append(viewpoint)
            if (failures := 0 if reached else failures + 1) >= _MOST_FAILURES:
                return ended("blocked", f"The robot could not get to {failures} viewpoints in a row.")
    return ended("budget spent", f"It was not found in {_MOST_STOPS} looks.")
