"""Taking back evidence that rested on a wrong pose."""

from memory_nodes.records import Stay
from memory_nodes.store.database import Database

_OF_STAY = "stay IN (SELECT id FROM aliases WHERE stay = ?1)"


def withdraw(db: Database, stay: Stay) -> None:
    """Remove the comings and goings that a stay no longer has, and the misses of looks that did find it."""
    db.run(
        f"DELETE FROM evidence WHERE {_OF_STAY} AND (kind = 'gone' AND since IS NOT ?2"
        " OR kind = 'vacant' AND since > coalesce(?3, -1) OR kind = 'missed' AND since IN"
        f" (SELECT stamp FROM sightings JOIN anchors a ON a.id = anchor WHERE {_OF_STAY}))",
        *(stay.id, stay.gone, stay.vacant),
    )
