"""Copying a memory while it is being written."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from memory_nodes.errors import InputError, StoreError
from memory_nodes.export.files import drafting
from memory_nodes.memory import SpatialMemory
from memory_nodes.store.database import Database

_COMPANIONS = ("-wal", "-shm", "-journal")


def backup(memory: SpatialMemory, out: str | os.PathLike[str], replace: bool = False) -> None:
    """Write one state of the memory to a file of the same format: all of it or nothing, and for its owner alone."""
    out = Path(out)
    with drafting(out, memory.path) as draft:
        if out.name.endswith(_COMPANIONS):
            raise InputError(f"{out} is named as SQLite's own files are. Choose another name.")
        # SQLite would play another memory's log into the copy.
        if logs := [path for end in _COMPANIONS if (path := Path(f"{out}{end}")).exists()]:
            raise InputError(f"{logs[0]} shows that {out} is in use, or was not closed. Choose another name.")
        if out.exists() and not replace:
            raise InputError(f"{out} exists. Choose another name, or give --replace.")
        if memory.is_writable:
            with memory.amending() as (_, write):
                write(lambda db: None)
        with closing(Database(memory.path, writable=False, upgrades=False)) as source, source.snapshot():
            source.verify()
            try:
                source.copy_to(draft)
            except sqlite3.Error as error:
                raise StoreError(f"Cannot write {out}: {error}.") from error
    folder = os.open(out.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
