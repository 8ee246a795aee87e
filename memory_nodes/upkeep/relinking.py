"""Chaining the stays that several robots found into objects."""

from collections.abc import Iterator
from itertools import pairwise

from scipy.cluster.hierarchy import DisjointSet

from memory_nodes.graph.identity import successions
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.summaries import has_lasted
from memory_nodes.history.objects import things_of
from memory_nodes.records import Evidence, Stay
from memory_nodes.store import conclusions, facts, stays
from memory_nodes.store.database import Database
from memory_nodes.store.uniting import MERGE
from memory_nodes.upkeep.retracing import retrace


def relink(db: Database, seeks: bool) -> None:
    """What any robot took for one object is one, in the order of time. If it `seeks`, look-alikes are joined too."""
    told = {fact.stay: fact.other for fact in facts.others(db) if fact.kind == "follows"} | conclusions.resumed(db)
    pairs = [(new, old) for new, old in told.items() if old]
    _chain(db, pairs)
    if seeks:
        retrace(db)
        pairs += [(new.id, old.id) for old, new in _look_alikes(db)]
        _chain(db, pairs)


def _chain(db: Database, pairs: list[tuple[str, str]]) -> None:
    """Of one object's stays, those that were seen at one time are of two after all."""
    conclusions.drop_links(db)
    retrace(db)
    known, roots = {stay.id: stay for stay in stays.read(db)}, facts.aliases(db)
    objects, links = DisjointSet(known), []
    for a, b in ((roots[a], roots[b]) for a, b in pairs if a in roots and b in roots):
        if a not in known[b].apart:
            objects.merge(a, b)
    for members in objects.subsets():
        ends: list[Stay] = []
        for stay in sorted((known[key] for key in members), key=lambda stay: (stay.first_seen, stay.id)):
            free = [end for end in ends if end.last_seen < stay.first_seen and end.id not in stay.apart]
            if old := max(free, key=lambda end: (end.object_id == stay.object_id, end.last_seen), default=None):
                ends.remove(old)
                links += [Evidence(stay.id, "follows", stay.first_seen, MERGE, old.id)] * (stay.previous != old.id)
            ends.append(stay)
    conclusions.add(db, links)


def _look_alikes(db: Database) -> Iterator[tuple[Stay, Stay]]:
    """Where a thing that has gone went on; and where one was between two places that a robot saw it in."""
    chains, ledger = [thing.chain for thing in things_of(stays.read(db))], Ledger(db)
    yield from successions(ledger.absent, [chain[0] for chain in chains if has_lasted(chain[0])])
    ended = [chain for chain in chains if chain[-1].gone is not None and has_lasted(chain[0])]
    for old, new in (pair for chain in chains for pair in pairwise(chain)):
        for first, last in ((chain[0], chain[-1]) for chain in ended):
            between = old.last_seen < first.first_seen and last.last_seen < new.first_seen
            if between and all(successions({a: [a.summary]}, [b]) for a, b in ((old, first), (last, new))):
                yield old, first
                break
