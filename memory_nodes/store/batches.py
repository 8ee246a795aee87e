"""Which anchors were taken in with which others in the file. A merge judges only those that were not."""

import hashlib
import json
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import TypeAlias

from memory_nodes.store.database import Database

_Batches: TypeAlias = dict[str, tuple[list[str], list[str]]]


def seal(db: Database, source: Database) -> None:
    """Record in one file, as a batch, the anchors that another has taken in since it was last merged into."""
    known = _read(source)
    fresh = {key for (key,) in source.run("SELECT id FROM anchors")}.difference(*(own for _, own in known.values()))
    if fresh:
        values = json.dumps(sorted(_latest(known))), json.dumps(sorted(fresh))
        key = hashlib.blake2b("".join(values).encode(), digest_size=8).hexdigest()
        db.run("INSERT OR IGNORE INTO batches VALUES (?, ?, ?)", key, *values)


def prune(db: Database) -> None:
    """A robot's file that is merged every night gives a batch that holds the one of the night before."""
    known = _read(db)
    for key in _latest(known):
        parents, own = known[key][0], set(known[key][1])
        if any(theirs == parents and own < set(anchors) for theirs, anchors in known.values()):
            db.run("DELETE FROM batches WHERE id = ?", key)


class Lineage:
    """Of a file whose anchors are all sealed."""

    def __init__(self, db: Database) -> None:
        known, pasts = _read(db), dict[str, int]()
        # Sets of batches, as bits: those that an anchor is in, and those that were in the file with it.
        self._own, self._past = defaultdict[str, int](int), defaultdict[str, int](int)
        for n, key in enumerate(TopologicalSorter({key: known[key][0] for key in known}).static_order()):
            parents, anchors = known.get(key, ([], []))
            pasts[key] = 1 << n
            for parent in parents:
                pasts[key] |= pasts[parent]
            for anchor in anchors:
                self._own[anchor] |= 1 << n
                self._past[anchor] |= pasts[key]
        self.has_branches = len(known) > 1

    def are_strangers(self, a: str, b: str) -> bool:
        """Whether neither of two anchors was taken in with the other in the file."""
        return not (self._own[a] & self._past[b] or self._own[b] & self._past[a])


def _read(db: Database) -> _Batches:
    with db.decoding():
        return {key: (json.loads(parents), json.loads(own)) for key, parents, own in db.run("SELECT * FROM batches")}


def _latest(known: _Batches) -> set[str]:
    return set(known).difference(*(parents for parents, _ in known.values()))
