"""Chaining the stays that several robots found into objects."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import TypeAlias

from scipy.cluster.hierarchy import DisjointSet

from memory_nodes.graph.identity import resemblance, successions
from memory_nodes.graph.summaries import has_lasted, may_have_left
from memory_nodes.records import SECOND, Evidence, Stay, Summary
from memory_nodes.store import conclusions, facts, stays
from memory_nodes.store.database import Database
from memory_nodes.store.uniting import MERGE

_Link: TypeAlias = tuple[Stay, Stay]
"""An older stay of an object, and a newer one."""
_AT_ONCE = 300 * SECOND
"""Arrivals within this time are linked jointly."""
_UNLIKE, _LOOKS = -2, 5


def relink(db: Database, are_strangers: Callable[[Stay, Stay], bool], seeks: bool) -> None:
    """What a robot took for one object is one, unless another saw a look-alike in between: that is judged again.

    If it `seeks`, things that have gone are looked for among all that came later.
    """
    known, roots = sorted(stays.read(db), key=lambda stay: (stay.first_seen, stay.id)), facts.aliases(db)
    by_id, firsts = {stay.id: stay for stay in known}, [stay.first_seen for stay in known]
    told = {fact.stay: fact.other for fact in facts.others(db) if fact.kind == "follows"} | conclusions.resumed(db)
    links = [(by_id[roots[old]], by_id[roots[new]]) for new, old in told.items() if old in roots and new in roots]
    links += [(by_id[stay.previous], stay) for stay in known if stay.previous]

    def is_open(old: Stay, new: Stay) -> bool:
        between = known[bisect_right(firsts, old.last_seen) : bisect_left(firsts, new.first_seen)]
        return old.gone is not None and any(
            are_strangers(new, stay) and has_lasted(stay) and resemblance(old.summary, stay.summary) > _UNLIKE
            for stay in between
        )

    opened = [link for link in links if seeks and is_open(*link)]
    settled = set(links).difference(opened)
    before = _chained(known, settled)
    if seeks:
        _seek(known, before)
        # A link stands after all if nothing better was found for either end.
        taken = set(before.values()).difference(old for old, _ in settled)
        kept = {(old, new) for old, new in opened if new not in before and old not in taken}
        before = _chained(known, kept | {(old, new) for new, old in before.items()})
    wanted = ((stay, before[stay].id if stay in before else None) for stay in known)
    conclusions.add(db, [Evidence(s.id, "follows", s.first_seen, MERGE, old) for s, old in wanted if s.previous != old])


def _chained(known: list[Stay], links: set[_Link]) -> dict[Stay, Stay]:
    """Each stay with the one before it. Stays that were seen at one time are of two objects after all."""
    objects, before = DisjointSet(known), dict[Stay, Stay]()
    for old, new in links:
        if old.id not in new.apart:
            objects.merge(old, new)
    ends: dict[Stay, list[Stay]] = {}
    for stay in known:
        own = ends.setdefault(objects[stay], [])
        free = [end for end in own if end.last_seen < stay.first_seen and end.id not in stay.apart]
        if free:
            before[stay] = max(free, key=lambda end: ((end, stay) in links, end.last_seen))
            own.remove(before[stay])
        own.append(stay)
    return before


def _seek(known: list[Stay], before: dict[Stay, Stay]) -> None:
    """Add links as one robot would have that saw all this in order."""

    def looks(stay: Stay, most: int = _LOOKS) -> list[Summary]:
        return [*(looks(before[stay], most - 1) if stay in before and most > 1 else ()), stay.summary]

    begun = [stay for stay in known if stay not in before and has_lasted(stay)]
    while begun:
        batch = [stay for stay in begun if stay.first_seen < begun[0].first_seen + _AT_ONCE]
        begun, followed = begun[len(batch) :], set(before.values())
        left = (s for s in known if s.gone is not None and s.last_seen < batch[-1].first_seen and s not in followed)
        sought = {stay: looks(stay) for stay in left if stay in before or may_have_left(stay) or stay.deeds}
        before |= {new: old for old, new in successions(sought, batch)}
