"""Bringing the derived rows up to date after evidence was moved, added or taken away."""

from collections.abc import Iterable

from memory_nodes.graph.summaries import is_listed, summarise
from memory_nodes.history.objects import relate_anew
from memory_nodes.store import evidence, stays
from memory_nodes.store.database import Database


def summarise_anew(db: Database, stay_ids: Iterable[str]) -> None:
    """Add up some stays' sightings again, and give new relations to the present things round them."""
    chosen, known = set(stay_ids), stays.read(db)
    changed = [stay for stay in known if stay.id in chosen]
    disturbed = [stay.summary for stay in changed]
    for stay in changed:
        stay.summary = summarise(evidence.sightings(db, stay.id), evidence.misses(db, stay.id))
        stays.write_summary(db, stay)
    present = [stay for stay in known if stay.gone is None and is_listed(stay)]
    for stay in relate_anew(present, [*disturbed, *(stay.summary for stay in changed)]):
        stays.write(db, stay)
