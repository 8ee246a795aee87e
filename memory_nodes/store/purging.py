"""Deleting rows for good."""

import json
from collections.abc import Callable, Collection

from memory_nodes.records import Anchor, Sighting
from memory_nodes.store import evidence, notes
from memory_nodes.store.database import Database

_AMONG = "IN (SELECT value FROM json_each(?1))"
_TEXTS = {
    "notes": ("id", "text", "learnt <= ?1"),
    "remarks": ("id", "text", "learnt <= ?1"),
    "deeds": ("id", "text || ' . ' || place || ' . ' || source", "learnt <= ?1"),
    "lessons": ("name", "name", "stamp <= ?2"),
    "room_names": ("id", "name", "true"),
    "watches": ("id", "text || ' . ' || query", "since <= ?2"),
    "occurrences": ("number", "text || ' . ' || entities || key", "time <= ?2"),
    "corrections": ("id", "rulings", "learnt <= ?1"),
}
"""By table: the key, what users or sentences have put into it, and which rows are older than an erasure."""


def ids(db: Database, chosen: Collection[str], keeps_links: bool) -> None:
    """All that is of some stays, tracks and rooms. With `keeps_links`, an object's other stays remain one object."""
    keys = json.dumps(sorted(chosen))
    for table, condition in (
        ("sightings", f"stay {_AMONG}"),
        ("evidence", f"(stay {_AMONG} OR other {_AMONG}) AND NOT ({keeps_links} AND kind = 'follows')"),
        ("remarks", f"stay {_AMONG}"),
        ("deeds", f"stay {_AMONG} OR holder {_AMONG}"),
        ("tracks", f"stay {_AMONG} OR id {_AMONG}"),
        ("notes", f"about {_AMONG}"),
        ("room_names", f"room {_AMONG}"),
        ("entries", f"room {_AMONG}"),
        ("rooms", f"id {_AMONG}"),
        ("corrections", f"EXISTS (SELECT 1 FROM json_tree(rulings) WHERE atom {_AMONG})"),
    ):
        db.run(f"DELETE FROM {table} WHERE {condition}", keys)


def period(db: Database, since: int, until: int) -> int:
    """All that was seen or reported in a period; gives how many pictures. Which frames were taken in is kept."""
    anchors = "IN (SELECT id FROM anchors WHERE stamp BETWEEN ?1 AND ?2)"
    for statement in (
        "INSERT INTO evidence SELECT NULL, stay, kind, ?2 + 1, until, learnt, source, other FROM evidence"
        " WHERE kind = 'present' AND since <= ?2 AND until > ?2",
        "UPDATE evidence SET until = ?1 - 1 WHERE kind = 'present' AND since < ?1 AND until >= ?1 AND ?2 NOTNULL",
        "DELETE FROM evidence WHERE since BETWEEN ?1 AND ?2 AND kind NOT IN ('same', 'follows')",
        f"DELETE FROM remarks WHERE stamp BETWEEN ?1 AND ?2 AND kind != 'name' OR keyframe {anchors}",
        f"DELETE FROM tracks WHERE ended >= ?1 AND started <= ?2 OR keyframe {anchors}",
        "DELETE FROM deeds WHERE stamp BETWEEN ?1 AND ?2",
        "UPDATE deeds SET refuted = NULL WHERE refuted BETWEEN ?1 AND ?2",
        "DELETE FROM notes WHERE time BETWEEN ?1 AND ?2 AND kind = 'episode'",
        "DELETE FROM entries WHERE stamp BETWEEN ?1 AND ?2",
        "DELETE FROM occurrences WHERE time BETWEEN ?1 AND ?2",
        f"DELETE FROM sightings WHERE anchor {anchors}",
        f"DELETE FROM keyframes WHERE anchor {anchors}",
        "DELETE FROM trails WHERE stamp BETWEEN ?1 AND ?2",
    ):
        db.run(statement, since, until)
    return len(db.run(f"DELETE FROM pictures WHERE anchor {anchors} RETURNING 1", since, until))


def texts(db: Database, learnt: int, until: int, tells: Callable[[str], bool]) -> set[str]:
    """The rows from before an erasure whose words tell of what it forgets. Gives the ids whose votes changed."""
    for table, (key, text, older) in _TEXTS.items():
        rows = db.run(f"SELECT {key}, {text} FROM {table} WHERE {older} AND ?1 + ?2 NOTNULL", learnt, until)
        chosen = [(value,) for value, words in rows if tells(words)]
        # A watch must not meet the same occurrence again, so the key of one that others had a part in is kept.
        blank = "UPDATE occurrences SET text = 'Forgotten.', entities = '[]', handed = '[]', used = '[]'"
        db.run_many(f"{blank if table == 'occurrences' else f'DELETE FROM {table}'} WHERE {key} = ?", chosen)
    touched, older = set(), "anchor IN (SELECT id FROM anchors WHERE stamp <= ?)"
    for number, key, packed in db.run(f"SELECT id, stay, votes FROM sightings WHERE {older}", until):
        votes = json.loads(packed)
        if len(kept := {word: share for word, share in votes.items() if not tells(word)}) < len(votes):
            db.run("UPDATE sightings SET votes = ? WHERE id = ?", json.dumps(kept or {"thing": 0.1}), number)
            touched.add(key)
    for key, packed in db.run("SELECT id, relations FROM stays WHERE last_seen <= ?", until):
        if len(related := [row for row in json.loads(packed) if not tells(row[2])]) < len(json.loads(packed)):
            db.run("UPDATE stays SET relations = ? WHERE id = ?", json.dumps(related), key)
    labelled = db.run("SELECT id, label FROM tracks WHERE stay NOTNULL AND started <= ?", until)
    db.run_many("UPDATE tracks SET label = 'thing' WHERE id = ?", ((key,) for key, label in labelled if tells(label)))
    own = db.fact("vocabulary") or []
    if (words := [word for word in own if not tells(word)]) != own:
        db.revise("vocabulary", words)
    return touched


def leftovers(db: Database) -> int:
    """What hung on stays that are no more, and what nothing refers to. Gives how many pictures."""
    sighted = "SELECT stay FROM sightings UNION SELECT id FROM aliases"
    for table in ("remarks", "deeds", "tracks"):
        db.run(f"DELETE FROM {table} WHERE stay NOT IN ({sighted}) AND stay NOTNULL")
    db.run(f"DELETE FROM deeds WHERE holder NOT IN ({sighted}) AND holder NOTNULL")
    db.run(f"DELETE FROM evidence WHERE kind NOT IN ('same', 'follows') AND stay NOT IN ({sighted})")
    db.run("DELETE FROM revisions WHERE stay NOT IN (SELECT id FROM stays)")
    users = [f"SELECT anchor FROM {table}" for table in ("keyframes", "sightings")]
    users += [f"SELECT keyframe FROM {table}" for table in ("summaries", "remarks", "tracks")]
    unused = " EXCEPT ".join(["SELECT id FROM anchors", *users])
    pictures = db.run(f"DELETE FROM pictures WHERE anchor IN ({unused}) RETURNING 1")
    db.run(f"DELETE FROM anchors WHERE id IN ({unused})")
    notes.purge(db)
    return len(pictures)


def readings_of(db: Database, anchor_id: str) -> None:
    """What models made of a whole picture."""
    db.run("DELETE FROM picture_vectors WHERE anchor = ?", anchor_id)
    db.run("DELETE FROM remarks WHERE kind = 'caption' AND keyframe = ?", anchor_id)


def sightings_in(db: Database, anchor_id: str) -> list[tuple[int, str, Anchor, Sighting]]:
    """Those of one picture, each with its row's number and the id that it was given to."""
    return evidence.sighting_rows(db, "anchor = ?", anchor_id)
