"""The action that searches for a thing. The library decides where to look, and Nav2 drives."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from spatial_memory.action import Find

from memory_nodes.agents.planner import Planner
from memory_nodes.errors import InputError
from memory_nodes.frontends.ros import messages, planner_messages
from memory_nodes.frontends.ros.errands import Errand
from memory_nodes.frontends.ros.nav2 import NotReachedError
from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.viewpoints import Viewpoint

Result: TypeAlias = Find.Result
_OUTCOMES = {
    "found": Result.FOUND,
    "not found": Result.NOT_FOUND,
    "budget spent": Result.BUDGET_SPENT,
    "enclosed": Result.ENCLOSED,
    "blocked": Result.NAVIGATION_FAILED,
    "cancelled": Result.CANCELLED,
}


class _Driver:
    def __init__(self, errand: Errand) -> None:
        self._errand, self._position, self._pan = errand, errand.node.robot()[:2], errand.node.pan()

    def position(self) -> Array:
        with suppress(InputError):  # Whatever has made it unknown is a reason to stop too.
            self._position = self._errand.node.robot()[:2]
        return self._position

    def message(self, viewpoint: Viewpoint) -> object:
        return planner_messages.viewpoint(self._errand.node.header(), viewpoint, self._pan)

    def look_from(self, viewpoint: Viewpoint, stop: Callable[[], bool]) -> bool:
        errand = self._errand
        self._position, self._pan = errand.node.robot()[:2], errand.node.pan()
        goal = planner_messages.viewpoint(errand.node.header(), viewpoint, self._pan)
        errand.report(Find.Feedback(phase="navigating", viewpoint=goal))
        try:
            errand.nav2.drive(goal.pose, lambda _: None, stop)
        except NotReachedError:
            return False
        errand.report(Find.Feedback(phase="looking", viewpoint=goal))
        errand.node.memory.take_in(stop)
        return True


def find(errand: Errand, result: Result) -> tuple[int, str]:
    """Search, and fill in the result."""
    planner, driver = Planner(errand.node.memory.memory(words=True)), _Driver(errand)
    began, request = time.monotonic(), errand.request
    errand.node.memory.take_in(errand.should_stop)  # At rest, what is in view is confirmed only every few seconds.
    hunt = planner.seek(request.what, driver, request.budget, errand.should_stop, looked_s=time.monotonic() - began)
    result.match, result.travelled = [messages.match(hunt.match)] if hunt.match else [], float(hunt.travelled)
    result.visited = [driver.message(viewpoint) for viewpoint in hunt.visited]
    result.containers = [planner_messages.lead(lead) for lead in hunt.containers]
    return _OUTCOMES[hunt.ending], errand.why_stop() if hunt.ending == "cancelled" else hunt.text
