"""What happened to an object, derived from its chain of stays."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from memory_nodes.graph.states import state_of
from memory_nodes.graph.summaries import is_listed, was_away
from memory_nodes.records import ROBOT, Deed, Stay

Kind: TypeAlias = Literal["appeared", "moved", "disappeared", "changed"]

_LEAST_MOVE_M = 0.06
"""A shorter way is within the error of poses and outlines; so is a fifth of the thing's own size."""
_LEAST_UNWITNESSED_M = 0.25
"""If the new place was never seen empty, a shorter way may be the error of a view from afar."""


@dataclass(frozen=True, eq=False)
class Change:
    """It happened after one look and before another."""

    kind: Kind
    old: Stay | None
    new: Stay | None
    after: int
    before: int
    state: str | None = None
    """The new one, for `changed`."""

    @property
    def noticed(self) -> int:
        """When the last look that it rests on was taken."""
        return max(self.before, self.old.gone or 0) if self.old and self.kind != "changed" else self.before

    @property
    def deed(self) -> Deed | None:
        """The report that it rests on, if it was not seen."""
        if self.kind == "changed":
            return next((deed for deed in self.stay.deeds if deed.stamp == self.before and not deed.moves), None)
        if self.new and self.new.report and not (self.old and self.old.report is self.new.report):
            return self.new.report
        return self.old.taken if self.old else None

    @property
    def stay(self) -> Stay:
        """The later of its places."""
        stay = self.new or self.old
        assert stay
        return stay


def changes_of(chain: list[Stay]) -> list[Change]:
    """In order. Seeing a thing for the first time is none, unless its place was seen empty before.

    Nor is the coming or going of what looks often miss: that is more likely theirs than the thing's.
    """
    changes: list[Change] = []
    for old, new in pairwise([None, *chain, None]):
        changes += _between(old, new)
        readings = [remark for remark in new.remarks if remark.kind in ("state", "switched")] if new else []
        changes += [
            Change("changed", new, new, was.stamp, now.stamp, now.text)
            for was, now in pairwise(readings)
            if now.kind == "switched"
        ]
    return changes


def has_swung(stay: Stay) -> bool:
    """A closed door whose place is seen empty has not gone. It is open."""
    state = state_of(stay)
    return stay.gone is not None and stay.summary.label == "door" and state is not None and state.text == "closed"


def _between(old: Stay | None, new: Stay | None) -> Iterator[Change]:
    if old and (old.taken or old.report or (new and new.report)):
        yield from _reported(old, new)
        return
    if old and new:
        way_m, was = math.dist(old.summary.centre, new.summary.centre), state_of(old)
        now = next((remark.text for remark in new.remarks if remark.kind == "state"), None)
        if has_swung(old) and now != "open":
            yield Change("changed", old, old, old.last_seen, old.gone or 0, "open")
            yield from [Change("changed", new, new, new.vacant or old.gone or 0, new.first_seen, now)] * bool(now)
            return
        if was and now and was.text != now and way_m < 0.6 * max(old.summary.length, new.summary.length):
            yield Change("changed", old, new, old.last_seen, new.first_seen, now)
            return
        if not was_away(old, new):
            least_m = _LEAST_MOVE_M if new.vacant is not None else _LEAST_UNWITNESSED_M
            if way_m > max(least_m, 0.2 * float(old.summary.size.max())):
                yield Change("moved", old, new, old.last_seen, new.first_seen)
            return
    if old and old.gone is not None and has_swung(old):
        yield Change("changed", old, old, old.last_seen, old.gone, "open")
    elif old and old.gone is not None and (old.previous or is_listed(old)) and not old.summary.elusive:
        yield Change("disappeared", old, None, old.last_seen, old.gone)
    if new and new.vacant is not None and not new.summary.elusive:
        yield Change("appeared", None, new, new.vacant, new.first_seen)


def _reported(old: Stay, new: Stay | None) -> Iterator[Change]:
    """The robot reports an action as it does it. A person may speak of any time since the last look."""
    after = (old.gone or 0) if old.taken and old.taken.actor == old.taken.source == ROBOT else old.last_seen
    if new is None:
        yield from [Change("disappeared", old, None, after, old.gone or 0)] * (old.gone is not None)
    elif math.dist(old.summary.centre, new.summary.centre) > _LEAST_UNWITNESSED_M or _setting(old) != _setting(new):
        yield Change("moved", old, new, min(after, new.first_seen), new.first_seen)


def _setting(stay: Stay) -> tuple[str, str] | None:
    return next(((r.kind, r.label) for r in stay.relations if r.kind != "near" or stay.report), None)
