"""The folder of converted networks and word vectors. Anything in it can be deleted, and is then made again."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from memory_nodes.errors import ModelError

CACHE_VARIABLE = "SPATIAL_MEMORY_CACHE"
_CHECKSUMS = "checksums.json"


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


def seal(folder: Path) -> None:
    """Records a checksum of each file in a finished entry."""
    (folder / _CHECKSUMS).write_text(json.dumps({path.name: _checksum(path) for path in sorted(folder.iterdir())}))


def verified(path: Path) -> Path:
    """A file of a sealed entry. Damaged weights would still load, and give wrong vectors in silence."""
    if json.loads(path.with_name(_CHECKSUMS).read_text())[path.name] != _checksum(path):
        raise ValueError(f"{path.name} has changed since it was written")
    return path


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
