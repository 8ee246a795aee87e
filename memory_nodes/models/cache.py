"""The folder of converted networks and word vectors. Anything in it can be deleted, and is then made again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from memory_nodes.errors import ModelError

CACHE_VARIABLE = "SPATIAL_MEMORY_CACHE"


def cache_folder() -> Path:
    """Where the cache is. It may not exist yet."""
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "spatial-memory"


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Holds the sole right to write one entry of the cache, waiting for any other process that has it."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            yield
    except OSError as error:
        raise ModelError(
            f"The model cache {cache_folder()} cannot be written ({error.strerror or error}). "
            f"Make room there, or set {CACHE_VARIABLE} to a writable folder."
        ) from error
