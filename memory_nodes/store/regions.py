"""The voxel map's rows, by where they lie."""

from collections.abc import Iterable

from memory_nodes.store.database import Database

Key = tuple[int, ...]


def seen(db: Database) -> dict[Key, int]:
    """When each block was last in view."""
    return {tuple(key): stamp for *key, stamp in db.run("SELECT x, y, z, seen FROM block_visits")}


def drop(db: Database, keys: Iterable[Key]) -> None:
    """Make some blocks unknown."""
    rows = list(keys)
    for table in ("blocks", "block_visits", "voxel_times"):
        db.run_many(f"DELETE FROM {table} WHERE x = ? AND y = ? AND z = ?", rows)
