"""From a report in words to the deeds that it tells of."""

from dataclasses import replace

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.hearsay import GRIP
from memory_nodes.history.objects import Thing
from memory_nodes.planning.containers import WITH_DRAWERS, is_open, part_and_whole
from memory_nodes.query.english.statements import Statement
from memory_nodes.query.reference import rooms_called, the_one, things_called
from memory_nodes.query.search import Search
from memory_nodes.records import ROBOT, Deed, Position, Stay

_REACH_M = 1.5
_SAME_PLACE_M = 0.3
_MOST_SPOTS = 24


class Unplaced(Exception):
    """The report is about a thing or a place that the memory does not know."""

    def __init__(self, cause: str, thing: Thing | None = None) -> None:
        self.cause, self.thing = cause, thing


class Telling:
    """One report against one state of the graph. `base` has its time, source and text."""

    def __init__(
        self, known: Catalogue, search: Search, said: Statement, base: Deed, position: Position | None
    ) -> None:
        self._known, self._search, self._said, self._position = known, search, said, position
        actor = "" if said.actor is None else said.actor or base.source
        actor = ROBOT if actor.casefold() in (ROBOT, f"the {ROBOT}") else actor
        self._base = replace(base, actor=actor, failure=said.failure)
        self._is_own = actor == base.source == ROBOT

    def deeds(self) -> list[tuple[Thing, Deed]]:
        """The thing's first, and then those of what it carries. Raises Unplaced, or InputError if several fit."""
        said = self._said
        if said.verb in ("open", "close"):
            part, thing = self._holder(said.thing)
            if thing is None:
                raise Unplaced(f"I do not know {said.thing!r}")
            return [(thing, replace(self._base, kind="opened" if said.verb == "open" else "closed", place=part))]
        thing = self._thing()
        if said.verb == "put":
            deed = self._put(thing)
        else:
            deed = replace(self._base, kind="held" if said.verb == "take" and self._base.actor == ROBOT else "gone")
        return [(thing, deed), *(self._contents(thing) if deed.moves else ())]

    def _thing(self) -> Thing:
        said, held = self._said, [thing for thing in self._known.told() if is_held(thing)]
        if said.thing in ("it", "them"):
            found = held
        elif said.origin:
            # That a thing is not in one place says nothing against its being in another.
            found = self._called(f"{said.thing} at {part_and_whole(said.origin)[1] or said.origin}")
            found = found or (self._called(said.thing) if said.actor is not None else [])
        else:
            found = self._called(said.thing)
        if not found:
            raise Unplaced(f"I do not know {said.thing!r}{f' at {said.origin!r}' * bool(said.origin)}")
        if self._is_own and said.verb != "take":
            found = [thing for thing in found if thing in held] or found
        return self._chosen(found, said.thing)

    def _called(self, words: str) -> list[Thing]:
        own = words.startswith("my ") and self._base.source != ROBOT
        found = things_called(self._known, self._search, f"{self._base.source}'s {words[3:]}") if own else []
        return found or things_called(self._known, self._search, words)

    def _chosen(self, found: list[Thing], words: str, position: Position | None = None) -> Thing:
        """A holder is at the position that is given. The robot can only have handled what is within its reach."""
        point, reach_m = (
            (np.array(position), _SAME_PLACE_M) if position else (self._known.robot, _REACH_M * self._is_own)
        )
        near = [thing for thing in found if thing.present and _gap(thing.latest, point) < reach_m]
        if position and not near:
            raise InputError(f"The position is not at {words!r}.")
        return the_one(self._known, near or found, words)

    def _holder(self, words: str) -> tuple[str, Thing | None]:
        part, whole = part_and_whole(words)
        if not part and (found := self._called(words)):
            return "", self._chosen(found, words, self._position)
        if whole:
            found = self._called(whole)
        else:
            found = [thing for thing in self._known.listing() if thing.label in WITH_DRAWERS]
            found = [thing for thing in found if is_open(thing, part)] or found
        found = [thing for thing in found if thing.present]
        return part, self._chosen(found, words, self._position) if found else None

    def _put(self, thing: Thing) -> Deed:
        said, known, stay = self._said, self._known, thing.latest
        rooms = rooms_called(known, said.place)
        part, holder = self._holder(said.place) if said.place and not rooms else ("", None)
        deed = replace(self._base, kind="put", relation=said.relation or "")
        if holder:
            deed = self._at_holder(deed, thing, holder, part)
            there = any((r.kind, r.other) == (deed.relation, holder.latest.id) for r in stay.relations) and not part
        else:
            there = known.room_of(stay) in rooms
            deed = self._elsewhere(deed, thing, [room.position for room in rooms])
        near = self._position is None or np.linalg.norm(stay.summary.centre - self._position) < _SAME_PLACE_M
        return replace(deed, kind="there", spots=()) if there and near and thing.present and not stay.report else deed

    def _at_holder(self, deed: Deed, thing: Thing, holder: Thing, part: str) -> Deed:
        if thing in (holder, *carriers(self._known, holder)):
            raise InputError(f"The {thing.label} cannot be {deed.relation} itself, or what it holds.")
        own, theirs = thing.latest.summary, holder.latest.summary
        relation = "in" if part else deed.relation
        # "To the table" means onto it.
        relation = "on" if self._said.is_loose and relation == "near" and own.is_handy else relation
        relation = "in" if self._said.is_loose and relation == "on" and theirs.role == "container" else relation
        height = {"on": theirs.high[2] + own.size[2] / 2, "under": theirs.low[2] + own.size[2] / 2}
        centre = np.array(self._position or (*theirs.centre[:2], height.get(relation, theirs.centre[2])))
        spots = np.zeros((0, 3))
        if relation == "on" and not theirs.is_portable:
            top = theirs.points[theirs.points[:, 2] > theirs.high[2] - 0.1] + (0, 0, own.size[2] / 2)
            spots = centre[None] if self._position else top[:: len(top) // _MOST_SPOTS + 1]
        return replace(
            deed,
            relation=relation,
            holder=holder.sighted[-1].id,
            place=f"{part} of the {holder.label}" if part else holder.label,
            position=_position(centre - theirs.centre),
            spots=tuple(map(_position, spots)),
        )

    def _elsewhere(self, deed: Deed, thing: Thing, rooms: list[Position]) -> Deed:
        """With no object to tie it to: at the given position, or by the robot that put it down, or in a room."""
        said, robot = self._said, self._known.robot
        name = said.place.removeprefix("the ").removeprefix("a ")
        deed = replace(deed, relation="") if rooms or not said.place else replace(deed, place=name)
        if self._position:
            return replace(deed, position=self._position, spots=(self._position,) * (deed.relation in ("", "on")))
        here = self._known.room_at(robot)
        if self._is_own and (not rooms or (here and here.position in rooms)):
            floor = here.position[2] if here and name in ("floor", "ground") else robot[2]
            return replace(deed, position=_position(np.array([*robot[:2], floor])))
        if len(rooms) > 1:
            raise InputError(f"Several rooms fit {said.place!r}. Give the id or the name of one.")
        if not rooms:
            raise Unplaced(f"I do not know {said.place!r}" if said.place else "It does not say where", thing)
        return replace(deed, position=rooms[0])

    def _contents(self, holder: Thing) -> list[tuple[Thing, Deed]]:
        """What was seen in or on a thing goes along with it. What was reported to be there does so already."""
        t, row, found = self._known.table, self._known.rows[holder.latest.id], []
        for thing in self._known.things_at(np.flatnonzero(t.latest & t.listed & ((t.on == row) | (t.inside == row)))):
            if thing.present and not thing.latest.report:
                offset = _position(thing.latest.summary.centre - holder.latest.summary.centre)
                deed = replace(
                    self._base, kind="put", holder=holder.sighted[-1].id, place=holder.label, position=offset
                )
                is_inside = t.inside[self._known.rows[thing.latest.id]] == row
                found += [(thing, replace(deed, relation="in" if is_inside else "on"))]
                found += self._contents(thing)
        return found


def is_held(thing: Thing) -> bool:
    """Whether the robot has it."""
    return thing.present and any(relation.label == GRIP for relation in thing.latest.relations)


def carriers(known: Catalogue, thing: Thing) -> list[Thing]:
    """What a thing is in or on, what that is in or on, and so on."""
    found = [thing]
    while other := next((r.other for r in found[-1].latest.relations if r.kind in ("in", "on") and r.other), None):
        holder = next(iter(known.things_at([known.rows[other]])), None)
        if holder is None or holder in found:
            break
        found.append(holder)
    return found[1:]


def _gap(stay: Stay, point: Array) -> float:
    """Seen from above."""
    return float(np.linalg.norm((np.clip(point, stay.summary.low, stay.summary.high) - point)[:2]))


def _position(point: Array) -> Position:
    x, y, z = np.round(point, 3).tolist()
    return x, y, z
