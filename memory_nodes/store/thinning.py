"""Deleting the rows that say least."""

import json
from collections.abc import Iterable

from memory_nodes.records import SECOND, Note
from memory_nodes.store.database import Database

STRETCH, STRETCH_KEPT = 10 * SECOND, SECOND // 5
"""Of old frames, the first few of each stretch are kept to know it by."""
_OF_STAY = "stay IN (SELECT id FROM aliases WHERE stay = ?1)"


def keyframes(db: Database, anchor_ids: Iterable[str]) -> None:
    """Frames are no longer compared with these."""
    rows = [(key,) for key in anchor_ids]
    for table in ("keyframes", "picture_vectors"):
        db.run_many(f"DELETE FROM {table} WHERE anchor = ?", rows)


def bare_pictures(db: Database) -> dict[str, int]:
    """Those that are kept only for their sightings, each with its bytes."""
    sql = "SELECT anchor, length(colour) + length(depth) FROM pictures WHERE anchor IN"
    return dict(db.run(f"{sql} (SELECT anchor FROM sightings EXCEPT SELECT anchor FROM keyframes)"))


def misses(db: Database, stay_id: str, kept: int = 0) -> None:
    """All but a stay's last few."""
    own = f"SELECT id FROM evidence WHERE {_OF_STAY} AND kind = 'missed' ORDER BY since DESC LIMIT -1 OFFSET ?2"
    db.run(f"DELETE FROM evidence WHERE id IN ({own})", stay_id, kept)


def confirmations(db: Database, before: int, spared: Iterable[str]) -> int:
    """Of each stay's older sights, only the first and the last. Gives how many went."""
    own = "FROM evidence WHERE kind = 'present' AND until < ?1"
    ends = f"SELECT id FROM (SELECT id, min(since) {own} GROUP BY stay) UNION"
    ends += f" SELECT id FROM (SELECT id, max(until) {own} GROUP BY stay)"
    sql = f"DELETE {own} AND id NOT IN ({ends}) AND stay NOT IN (SELECT value FROM json_each(?2)) RETURNING 1"
    return len(db.run(sql, before, json.dumps(list(spared))))


def frames(db: Database, before: int) -> None:
    """Most of the record of which frames were taken in, by their own stamps."""
    done = db.fact("frames_thinned") or 0
    if (until := before // STRETCH * STRETCH) <= done:
        return
    firsts = db.run(
        "SELECT min(stamp) FROM frames WHERE stamp >= ?1 AND stamp < ?2 GROUP BY stamp / ?3"
        " UNION SELECT started - clock_offset FROM visits WHERE started - clock_offset BETWEEN ?1 AND ?2 ORDER BY 1",
        *(done, until, STRETCH),
    )
    stamps = [stamp for (stamp,) in firsts]
    gaps = zip((stamp + STRETCH_KEPT for stamp in stamps), [*stamps[1:], until], strict=False)
    db.run_many("DELETE FROM frames WHERE stamp > ? AND stamp < ?", gaps)
    db.revise("frames_thinned", until)


def trails(db: Database, before: int) -> None:
    """The poses that the robot reported."""
    db.run("DELETE FROM trails WHERE stamp < ?", before)


def episodes(db: Database, before: int) -> list[Note]:
    """Every agent's, oldest first."""
    sql = "SELECT id, kind, text, about, author, private, time FROM notes WHERE kind = 'episode' AND time < ?"
    rows = db.run(f"{sql} ORDER BY time, number", before)
    return [Note(key, kind, text, tie, who, own == 1, stamp) for key, kind, text, tie, who, own, stamp in rows]
