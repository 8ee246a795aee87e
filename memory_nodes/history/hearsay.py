"""An object's stays once reports are counted in. A later sight goes before any report."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.reported import IN_FLIGHT, is_at, moves_of
from memory_nodes.graph.states import state_of
from memory_nodes.records import END_OF_TIME, Deed, Relation, Remark, Stay

Verdict: TypeAlias = Literal["standing", "confirmed", "overruled", "superseded", "failed"]
Holders: TypeAlias = Callable[[str], list[Stay]]
"""From a stay's id to its object's stays, with their own reports counted in."""

GRIP = "robot's grip"
_STATES = {"opened": ("closed", "open"), "closed": ("open", "closed")}


def with_reports(sighted: list[Stay], holders: Holders, robot: Callable[[], Array]) -> list[Stay]:
    """Copies of the stays that were seen, and between them one for each place that was only reported."""
    chain: list[Stay] = []
    for seen, following in zip(sighted, [*sighted[1:], None], strict=True):
        stay, until = replace(seen), following.first_seen if following else END_OF_TIME
        if chain and (told := chain[-1].report) and _confirms(told, chain[-1], stay):
            stay.first_seen = chain.pop().first_seen
        chain.append(stay)
        # A report may come a little after the sight of the thing in its new place.
        moves = [d for d in moves_of(seen) if d.stamp < until or (following and is_at(d, following))]
        for deed, later in zip(moves, [*(d.stamp for d in moves[1:]), until], strict=False):
            _leave(chain[-1], deed, min(deed.stamp, until))
            # Once it has been put down, a thing's time in the grip is part of that move.
            if deed.stamp < until and (deed.kind == "put" or (deed.kind == "held" and later == END_OF_TIME)):
                chain += _reported(seen, deed, later, holders, robot)
    for before, stay in zip([None, *chain], chain, strict=False):
        stay.previous = before.id if before else None
    _open_and_close(sighted, chain)
    return chain


def verdict_on(deed: Deed, stay: Stay, following: Stay | None, holders: Holders) -> Verdict:
    """What became of a report of a stay, given the next stay that was seen."""
    later = [other for other in stay.deeds if other.stamp > deed.stamp and other.failure is None]
    if deed.failure is not None:
        return "failed"
    if deed.kind in _STATES:
        superseded = any(other.kind in _STATES and other.place == deed.place for other in later)
        return "superseded" if superseded else _shown(deed, stay) or "standing"
    if any(other.moves for other in later):
        return "superseded"
    if stay.last_seen > deed.stamp + IN_FLIGHT:
        return "confirmed" if _agrees(deed, stay, holders) else "overruled"
    if following:
        return "confirmed" if _agrees(deed, following, holders) else "overruled" if deed.kind == "put" else "superseded"
    gone = stay.gone is not None and stay.gone > deed.stamp
    if deed.refuted or (deed.kind == "there" and gone):
        return "overruled"
    return "confirmed" if deed.kind == "gone" and gone else "standing"


def _agrees(deed: Deed, stay: Stay, holders: Holders) -> bool:
    places = {place.id for place in holders(deed.holder)} if deed.holder else set()
    related = any(relation.other in places and relation.kind == deed.relation for relation in stay.relations)
    return deed.kind == "there" or related or is_at(deed, stay)


def _confirms(deed: Deed, reported: Stay, seen: Stay) -> bool:
    same = {(r.kind, r.other) for r in reported.relations} & {(r.kind, r.other) for r in seen.relations}
    return bool(same) or is_at(deed, seen) or math.dist(reported.summary.centre, seen.summary.centre) < 0.2


def _leave(stay: Stay, deed: Deed, stamp: int) -> None:
    stay.last_seen = min(stay.last_seen, stamp)
    stay.gone, stay.taken = min(stay.gone or stamp, stamp), stay.taken or deed


def _reported(seen: Stay, deed: Deed, until: int, holders: Holders, robot: Callable[[], Array]) -> Iterator[Stay]:
    """What is in or on another thing goes wherever that goes."""

    def placed(n: int, centre: Array, relation: Relation | None, start: int, gone: int | None) -> Stay:
        s, shift = seen.summary, centre - seen.summary.centre
        summary = replace(s, points=(s.points + shift).astype(np.float32), low=s.low + shift, high=s.high + shift)
        relations, ended = (relation,) if relation else (), gone if gone and gone < until else None
        stay = Stay(f"{seen.id}~{deed.number}.{n}", seen.object_id, summary, start, start, relations=relations)
        stay.report, stay.gone, stay.given = deed, ended, seen.given
        return stay

    if deed.kind == "held":
        yield placed(0, robot(), Relation("in", "", GRIP), deed.stamp, None)
        return
    places = [place for place in holders(deed.holder) if place.first_seen < until] if deed.holder else []
    first = max((n for n, place in enumerate(places) if place.first_seen <= deed.stamp), default=0)
    goes_along = deed.relation in ("in", "on")
    for n, place in enumerate(places[first : None if goes_along else first + 1]):
        relation = Relation(deed.relation or "near", place.id, deed.place)
        start = max(deed.stamp, place.first_seen)
        gone = deed.refuted or (max(place.gone, start) if place.gone and goes_along else None)
        stay = placed(n, place.summary.centre + deed.position, relation, start, gone)
        stay.taken = place.taken if stay.gone and goes_along else None
        yield stay
    if not deed.holder:
        relation_ = Relation(deed.relation, "", deed.place) if deed.relation else None
        yield placed(0, np.array(deed.position), relation_, deed.stamp, deed.refuted)


def _open_and_close(sighted: list[Stay], chain: list[Stay]) -> None:
    for seen in sighted:
        for deed in (d for d in seen.deeds if d.kind in _STATES and d.failure is None):
            stay = next((stay for stay in reversed(chain) if stay.first_seen <= deed.stamp), chain[0])
            (was, now), before = _STATES[deed.kind], [r for r in stay.remarks if r.stamp <= deed.stamp]
            last = state_of(replace(stay, remarks=tuple(before)))
            if _shown(deed, seen) == "overruled" or (last and last.text == now):
                continue
            # That it is open tells of no change, unless it was known to be closed. That it was opened does.
            said = [Remark("state", was, deed.stamp, deed.source)] * bool(deed.actor)
            said.append(Remark("switched" if said or last else "state", now, deed.stamp, deed.source))
            stay.remarks = (*before, *said, *stay.remarks[len(before) :])


def _shown(deed: Deed, stay: Stay) -> Verdict | None:
    """A thing whose state can be seen changes its shape with it. So if it looks as it did, its state is as it was."""
    reading = state_of(stay)
    if reading is None or reading.text not in ("open", "closed") or stay.last_seen <= deed.stamp + IN_FLIGHT:
        return None
    return "confirmed" if reading.text == _STATES[deed.kind][1] else "overruled"
