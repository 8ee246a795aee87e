"""Making one story of what several robots saw of a place. All that is concluded is added as evidence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from memory_nodes.graph.identity import resemblance
from memory_nodes.graph.summaries import is_listed
from memory_nodes.records import Evidence, Stay
from memory_nodes.settings import Settings
from memory_nodes.store import conclusions, facts, stays, uniting
from memory_nodes.store.batches import Lineage
from memory_nodes.store.database import Database
from memory_nodes.store.uniting import MERGE
from memory_nodes.upkeep.relinking import relink
from memory_nodes.upkeep.retracing import retrace
from memory_nodes.upkeep.witnessing import SKEW, Witness

_NEAR_M = 0.15


@dataclass(eq=False)
class _Place:
    """The stays of one thing in one place, oldest first; and each time that the place was seen without it."""

    stays: list[Stay]
    absences: list[Evidence] = field(default_factory=list)


def reconcile(db: Database, settings: Settings) -> None:
    """Derive the objects from evidence that was united."""
    while True:
        derive(db)
        witness = Witness(db, settings.range_m)
        places = _places(db, witness)
        kinds = defaultdict[str, list[_Place]](list)
        for place in places:
            kinds[place.stays[0].summary.label].append(place)
        if not (cuts := {cut for kind in kinds.values() for place in kind for cut in _cuts(db, witness, place, kind)}):
            break
        for since, stay_id in sorted(cuts, reverse=True):
            conclusions.cut(db, stay_id, since)
    for place in places:
        place.absences += [absence for stay in place.stays for absence in witness.absences(stay)]
    conclusions.add(db, [fact for place in places for fact in _story(place)])
    retrace(db)
    relink(db, Witness(db, settings.range_m).are_strangers, seeks=Lineage(db).has_branches)
    derive(db)


def derive(db: Database) -> None:
    """Stays and their ids from the evidence alone, as it stands."""
    uniting.put_in_order(db)
    uniting.clear_derived(db)
    retrace(db)


def _places(db: Database, witness: Witness) -> list[_Place]:
    known, roots = sorted(stays.read(db), key=_age), facts.aliases(db)
    boxes = np.reshape([(stay.summary.low, stay.summary.high) for stay in known], (-1, 2, 3))
    alike, told = [], [fact for fact in facts.others(db) if fact.kind in ("gone", "vacant")]
    for n, newer in enumerate(known):
        near = ((boxes[:n, 0] < boxes[n, 1] + _NEAR_M) & (boxes[:n, 1] > boxes[n, 0] - _NEAR_M)).all(axis=1)
        for older in (known[i] for i in np.flatnonzero(near) if witness.are_strangers(known[i], newer)):
            if isinstance(found := witness.compare(older, newer), list):
                told += found
            elif found:
                alike.append((older, newer))
    places = {stay.id: _Place([stay]) for stay in known}
    for older, newer in sorted(alike, key=lambda pair: -resemblance(pair[0].summary, pair[1].summary)):
        a, b = places[older.id], places[newer.id]
        if a is not b and not any(_are_two(witness, *pair) for pair in product(a.stays, b.stays)):
            a.stays = sorted(a.stays + b.stays, key=_age)
            places |= {stay.id: a for stay in b.stays}
    for fact in (fact for fact in told if fact.stay in roots):
        places[roots[fact.stay]].absences.append(fact)
    return list(dict.fromkeys(places.values()))


def _are_two(witness: Witness, a: Stay, b: Stay) -> bool:
    """By a user's word, or by a robot that had both before it at one time."""
    at_once = a.first_seen <= b.last_seen and b.first_seen <= a.last_seen
    return a.id in b.apart or (at_once and not witness.are_strangers(a, b))


def _cuts(db: Database, witness: Witness, place: _Place, kind: list[_Place]) -> Iterator[tuple[int, str]]:
    """Where a thing went and came back between two sights by a robot that never saw it gone: when, and which stay."""
    goings = [fact.stamp for fact in place.absences if fact.kind == "gone" and fact.other is None]
    elsewhere = [stay for other in kind if other is not place for stay in other.stays]
    goings += [gone for stay in place.stays for gone in witness.outings(stay, elsewhere)]
    spanning = [(stay, gone) for stay in place.stays for gone in goings if stay.first_seen < gone < stay.last_seen]
    if spanning and all(map(is_listed, place.stays)):
        sights = {stay: conclusions.sights(db, stay.id) for stay in place.stays}
        for stay, gone in spanning:
            later = [since for since, _ in sights[stay] if since > gone]
            if later and not any(until > gone > since - SKEW for own in sights.values() for since, until in own):
                yield later[0], stay.id


def _story(place: _Place) -> Iterator[Evidence]:
    """Stays are one unless the place was seen empty between them. A sight of the thing overrules one without it."""
    if len(place.stays) == 1 and not any(fact.other for fact in place.absences):
        return
    absences = [
        fact
        for fact in sorted(place.absences, key=lambda fact: (fact.stamp, fact.source, fact.other or ""))
        if not any(stay.first_seen < fact.stamp < stay.last_seen - SKEW for stay in place.stays)
    ]
    runs: dict[Stay, list[Stay]] = defaultdict(list)
    first = last = place.stays[0]
    for stay in place.stays:
        if stay is not first and any(last.last_seen <= fact.stamp <= stay.first_seen for fact in absences):
            first = stay
        last = max(last, stay, key=lambda each: each.last_seen)
        runs[first].append(stay)
    for first, run in runs.items():
        yield from (Evidence(stay.id, "same", stay.first_seen, MERGE, first.id) for stay in run[1:])
        last_seen = max(stay.last_seen for stay in run)
        after = [f for f in absences if f.stamp > last_seen or (f.kind == "gone" and f.stamp > last_seen - SKEW)]
        for fact in after[:1]:
            yield replace(fact, stay=first.id, kind="gone", stamp=max(fact.stamp, last_seen), other=fact.other or MERGE)
        for fact in [fact for fact in absences if fact.stamp <= first.first_seen][-1:]:
            yield replace(fact, stay=first.id, kind="vacant", other=fact.other or MERGE)


def _age(stay: Stay) -> tuple[int, str]:
    return stay.first_seen, stay.id
