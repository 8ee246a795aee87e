"""One writer for each file."""

import fcntl
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory_nodes.errors import StoreError

_guard = threading.Lock()
_users = Counter[tuple[int, int]]()
_spare: dict[tuple[int, int], list[int]] = defaultdict(list)


@contextmanager
def using(path: Path, writes: bool) -> Iterator[None]:
    """To be held round each connection. A writer creates the file, and is refused if there is another.

    Closing any descriptor of a file drops all of this process's SQLite locks on it. So the descriptors are kept, and
    used again, until the process has no connection left.
    """
    with _guard:
        if writes and not path.exists():
            os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        key = (status := path.stat()).st_dev, status.st_ino
        held = None if not writes else _spare[key].pop() if _spare[key] else os.open(path, os.O_RDWR)
        _users[key] += 1
    try:
        if held is not None:
            _lock(held, path)
        yield
    finally:
        with _guard:
            if held is not None:
                fcntl.flock(held, fcntl.LOCK_UN)
                _spare[key].append(held)
            _users[key] -= 1
            for descriptor in () if _users[key] else _spare.pop(key, ()):
                os.close(descriptor)


def _lock(descriptor: int, path: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StoreError(
            f"{path} is being written by another process. Wait for it to end; or if it is a node, use its services."
        ) from None
