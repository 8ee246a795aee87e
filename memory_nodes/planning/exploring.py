"""Answer or explore: whether the evidence is enough, at which level it falls short, and where to look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.planning.beliefs import Belief, Reasoning, Sought
from memory_nodes.planning.ground import Ground
from memory_nodes.planning.viewpoints import Viewpoint, rank_viewpoints, seen_from
from memory_nodes.query.answers import Answer, is_sure, ranked, score_of
from memory_nodes.query.selection import Selection
from memory_nodes.query.typed import Query
from memory_nodes.records import Position

Shortfall: TypeAlias = Literal["room not visited", "view too poor", "view too old", "unexplored space"]

ENOUGH = 0.8
"""The chance of still holding from which an answer needs no look."""
_MOST = 5
_WORTH_A_LOOK = 0.004
"""Of the chance that it has gone somewhere new. Once no viewpoint shows as much, all likely places were seen."""
_FOUND_BY_VISIT = 0.97
_USUAL_M = 0.18
_WORDS: dict[Shortfall, str] = {
    "room not visited": "It may be in a room that I have not been into",
    "view too poor": "The likeliest places were seen only poorly or from afar",
    "view too old": "My last look at the likeliest places is too old",
    "unexplored space": "It may be in space that I have not explored",
}


@dataclass(frozen=True)
class Lead:
    """A closed container or a cover, which no viewpoint sees into."""

    object_id: str
    label: str
    position: Position
    chance: float


@dataclass(frozen=True)
class Advice:
    """An answer, and what to do if it is not enough."""

    answer: Answer
    shortfall: Shortfall | None
    """None if the evidence is enough, or if no look can add to it."""
    text: str
    viewpoints: tuple[Viewpoint, ...]
    """By the chance of finding the thing per metre of travel. Empty once all likely places were seen without it."""
    containers: tuple[Lead, ...]


def sought_by(selection: Selection, anywhere: Selection) -> Sought:
    """The second selection is the first without its places, which then only say where to begin."""
    known, meaning = selection.known, selection.recognition.meaning
    found = ranked(selection, selection.things()) or ranked(anywhere, anywhere.things())
    lead = next((fit for fit in found if is_sure(fit)), None)
    others = [(fit.thing, score_of(fit.odds) * (1 if is_sure(fit) else 0.5)) for fit in found[:8] if fit is not lead]
    labels = [lead.thing.label] if lead else list(meaning.kinds) if meaning else []
    sizes = [word.size_m for word in (meaning.words if meaning else ()) if word.name in labels and word.size_m]
    length_m = lead.stay.summary.length if lead else float(np.median(sizes or [_USUAL_M]))
    places = [place for outer in selection.query.places for place in (outer, *outer.within)]
    rooms = next((fit for place in places if (fit := known.atlas.called(place.name)) is not None), None)
    return Sought(lead.thing if lead else None, others, labels, max(length_m, 0.03), rooms)


def is_of_the_present(query: Query) -> bool:
    """Whether a look could answer it."""
    timed = query.start or query.end or query.before or query.after or query.during
    return not timed and query.asks in ("where", "exists", "count", "list", "colour", "size", "state")


def needs_no_look(answer: Answer) -> bool:
    """Whether an answer is sure and fresh."""
    best = answer.matches[0] if answer.status == "answered" and answer.matches else None
    return bool(best and best.object_id and best.score > 0.5 and best.chance >= ENOUGH)


def advise(
    known: Catalogue, ground: Ground, answer: Answer, sought: Sought, now: int, robot: Array, radius_m: float,
    visited: Sequence[Viewpoint] = (), blocked: Sequence[Viewpoint] = (), calls_by: bool = False,
) -> Advice:  # fmt: skip
    """The robot has looked in vain from the `visited` viewpoints, and could not get to the `blocked` ones."""
    belief = Reasoning(known, ground, sought, now).belief()
    for viewpoint in visited:
        belief.mass[:] *= 1 - _FOUND_BY_VISIT * seen_from(ground, viewpoint, belief.points, belief.range_m)
    least = _WORTH_A_LOOK * belief.elsewhere
    viewpoints = _viewpoints(known, ground, belief, robot, radius_m, [*visited, *blocked], least, calls_by)
    hidden = sorted(belief.hidden.items(), key=lambda pair: -pair[1])[:_MOST]
    leads = tuple(
        Lead(t.id, t.label, t.latest.summary.position, round(float(mass) / belief.total, 4)) for t, mass in hidden
    )
    shortfall = None if needs_no_look(answer) else _shortfall(known, ground, belief, sought)
    if shortfall is None:
        text = "That needs no look."
    elif viewpoints:
        best = viewpoints[0]
        text = f"{_WORDS[shortfall]}. Look from ({best.x:.2f}, {best.y:.2f}), {best.travel:.1f} m away: {best.reason}."
    else:
        text = "No place that the robot can get to shows a likely spot that was not seen empty."
    if shortfall and leads and (leads[0].chance > 0.3 or not viewpoints):
        text += f" It may be in or under the {leads[0].label} ({leads[0].object_id})."
    return Advice(answer, shortfall, text, viewpoints, leads)


def patrol(known: Catalogue, ground: Ground, now: int, robot: Array, radius_m: float) -> list[Viewpoint]:
    """By the changes that each is likely to show per metre of travel."""
    belief = Reasoning(known, ground, Sought(None, [], [], _USUAL_M, None), now).staleness()
    names = {"its last place": "things that may have moved", "unexplored space": "unexplored space"}
    found = _viewpoints(known, ground, belief, robot, radius_m, [], 1e-3)
    return [replace(viewpoint, reason=names.get(viewpoint.reason, "where things may have come")) for viewpoint in found]


def _viewpoints(
    known: Catalogue,
    ground: Ground,
    belief: Belief,
    robot: Array,
    radius_m: float,
    barred: list[Viewpoint],
    least: float,
    calls_by: bool = False,
) -> tuple[Viewpoint, ...]:
    found, kinds = [], np.unique(belief.reasons)
    ranking = rank_viewpoints(
        ground, robot, radius_m, belief.points, belief.mass, belief.range_m, barred, _MOST, least, calls_by
    )
    for viewpoint, taken in ranking:
        reason = max(kinds, key=lambda kind: taken[belief.reasons == kind].sum())
        room, chance = known.room_at(belief.points[taken.argmax()]), round(float(taken.sum()) / belief.total, 4)
        found.append(replace(viewpoint, chance=chance, room=room.name if room else None, reason=str(reason)))
    return tuple(found)


def _shortfall(known: Catalogue, ground: Ground, belief: Belief, sought: Sought) -> Shortfall:
    """That of the thing's own evidence; or, if it has none, the level that holds most of the chance."""
    if sought.rooms is not None and not sought.rooms.any():
        return "room not visited"
    if sought.thing and sought.thing.present:
        return "view too old"
    if not sought.thing and any(thing.present for thing, _ in sought.others):
        return "view too poor"
    rooms, likely = known.rooms_at(belief.points), sought.likely_rooms(known)
    frontier, own = belief.reasons == "unexplored space", belief.reasons == "its last place"
    unvisited = (rooms >= 0) & ~np.isin(rooms, known.rooms_at(ground.trail)) & ~own
    unvisited |= frontier & (likely is not None and not likely.any())
    poor = ((belief.looked == 0) & ~own) | (belief.reasons == "a doubtful fit")
    levels: list[Shortfall] = ["room not visited", "unexplored space", "view too poor", "view too old"]
    return levels[int(np.bincount(np.select([unvisited, frontier, poor], range(3), 3), belief.mass, 4).argmax())]
