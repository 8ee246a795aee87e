"""Names that were taught with a picture of a thing that had not been seen."""

from memory_nodes.records import Portrait
from memory_nodes.store.blobs import pack, unpack
from memory_nodes.store.database import Database


def write(db: Database, name: str, portrait: Portrait, model: str, stamp: int) -> None:
    """Keep a name with how its thing looks."""
    vectors = pack(portrait.embedding, "f2"), pack(portrait.palette, "f2")
    db.run("REPLACE INTO lessons VALUES (?, ?, ?, ?, ?)", name, stamp, db.settle("encoder", model), *vectors)


def drop(db: Database, name: str) -> None:
    """The name now belongs to an object."""
    db.run("DELETE FROM lessons WHERE name = ?", name)


def read(db: Database) -> dict[str, Portrait]:
    """Each name, with how its thing looks."""
    rows = db.run("SELECT name, embedding, palette FROM lessons")
    return {name: Portrait(unpack(embedding, "f2"), unpack(palette, "f2")) for name, embedding, palette in rows}
