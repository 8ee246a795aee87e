"""The memory's side of one search."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.memory import SpatialMemory
from memory_nodes.planning import exploring
from memory_nodes.planning.exploring import Advice
from memory_nodes.planning.ground import Ground
from memory_nodes.planning.telling import is_held
from memory_nodes.planning.viewpoints import Viewpoint
from memory_nodes.query.answers import Match, answer_with, is_sure, ranked
from memory_nodes.query.reference import query_for
from memory_nodes.query.typed import Query
from memory_nodes.records import SECOND
from memory_nodes.store import keyframes

_FURTHEST_M = 1000


class Scout:
    """`what` is a question, a name or an id. Time runs on from `now` with the frames that come."""

    def __init__(self, memory: SpatialMemory, what: str, now: int | None, agent: str) -> None:
        self._memory, self._agent = memory, agent
        self.lately = SECOND
        """A sight this long before the search began counts as finding the thing."""
        with memory.reading() as known:
            self._began = memory.present(known, now)
            if self._began < known.time:
                raise InputError("The voxel map keeps no past. Leave out the time, or give a later one.")
            self._query = query_for(known, memory.search, what, self._began) if what.strip() else Query()

    def require_thing(self) -> None:
        """A robot sets out only for one kind of thing, and only if all that is said of it was understood."""
        query = self._query
        with self._memory.reading() as known:
            answer = self._memory.search.ask(known, query, self._began, None, False, self._agent)
            selection = self._memory.search.select(known, query, self._began)
        if answer.status == "unclear" or selection.animates or not selection.recognition.knows_owner:
            raise InputError(f"That cannot be searched for. {answer.text}")
        if not selection.recognition.is_specific or query.also or query.asks != "where" or selection.is_timed:
            raise InputError('Name one thing to search for, such as "the red mug".')

    def advice(
        self,
        robot: Sequence[float] | Array | None,
        visited: Sequence[Viewpoint] = (),
        blocked: Sequence[Viewpoint] = (),
        calls_by: bool = False,
    ) -> Advice:
        """The robot has looked in vain from the `visited` viewpoints, and could not get to the `blocked` ones."""
        memory, query, voxels = self._memory, self._query, self._memory.voxels()
        with memory.reading() as known:
            now, search = max(self._began, memory.present(known)), memory.search
            answer = search.ask(known, query, now, None, False, self._agent)
            if answer.status == "unclear" or not exploring.is_of_the_present(query):
                return Advice(answer, None, "No look can add to that.", (), ())
            anywhere = query.model_copy(update={"places": ()})
            sought = exploring.sought_by(search.select(known, query, now), search.select(known, anywhere, now))
            ground, place = Ground(voxels, keyframes.read(memory.db)), _place(known, robot)
            radius_m = memory.settings.robot.radius_m
            return exploring.advise(known, ground, answer, sought, now, place, radius_m, visited, blocked, calls_by)

    def patrol(self, robot: Sequence[float] | None) -> list[Viewpoint]:
        """Where the memory is stalest."""
        memory, voxels = self._memory, self._memory.voxels()
        with memory.reading() as known:
            ground = Ground(voxels, keyframes.read(memory.db))
            return exploring.patrol(known, ground, self._began, _place(known, robot), memory.settings.robot.radius_m)

    def news(self) -> tuple[Match | None, object]:
        """The thing, if it has been seen since the search began; and a value that changes when one is seen gone."""
        with self._memory.reading() as known:
            selection = self._memory.search.select(known, self._query, max(self._began, known.time))
            fits = [fit for fit in ranked(selection, selection.things()) if is_sure(fit) and fit.thing.present]
            fresh = [
                fit
                for fit in fits
                if is_held(fit.thing) or (not fit.stay.report and fit.stay.last_seen > self._began - self.lately)
            ]
            found = answer_with(selection, "answered", "", fresh[:1]).matches
            return next(iter(found), None), {fit.stay.id for fit in fits}


def _place(known: Catalogue, robot: Sequence[float] | Array | None) -> Array:
    place = known.robot[:2] if robot is None else np.array(robot, float)
    if place.shape != (2,) or not np.linalg.norm(place - known.robot[:2]) < _FURTHEST_M:
        raise InputError("Give the robot's place as an x and a y in metres, on the map.")
    return place
