"""Kills and failing writes while a memory is created, extended, rewritten and upgraded.

An undisturbed run gives the content of every table after each commit. What a disturbed run leaves must pass `check`,
and be exactly one of those states: that of the last step that it finished, or one within the next.
"""

import gc
import hashlib
import json
import lzma
import os
import random
import select
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import failing_disk
from benchmarks.figures import Figure, at_least, at_most, noted
from memory_nodes import SpatialMemory, pipeline
from memory_nodes.errors import StoreError
from memory_nodes.perception.perceiver import Perceiver
from memory_nodes.records import Frame
from memory_nodes.store import stays
from memory_nodes.store.database import Database
from memory_nodes.upkeep.deriving import summarise_anew

_ROOT = Path(__file__).resolve().parents[1]
_KILLS = 1000
FAULTS = ("damaged files", "commits lost", "states that were never committed", "unclear errors")

Script = Callable[[], Iterator[None]]
"""Yields after each step."""


def run(data: Path, seed: int) -> list[Figure]:
    """A thousand kills; and at each write and sync in turn, a failure that lasts, one that passes, or a kill."""
    counts = disturb(seed, _KILLS, every=1)
    kills = sum(n for name, n in counts.items() if name.startswith("kills while"))
    return [
        at_least("kills at random moments", kills, _KILLS),
        *(noted(name, n) for name, n in sorted(counts.items()) if name not in FAULTS),
        *(at_most(name, counts[name], 0) for name in FAULTS),
    ]


def disturb(seed: int, kills: int, every: int) -> Counter[str]:
    """What happened, and how often. It takes a process of its own, in which no thread pool forbids forking."""
    alone = {"NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", __name__, *map(str, (seed, kills, every))]
    environment = os.environ | alone | {"OPENCV_FOR_THREADS_NUM": "1"}
    return Counter(json.loads(subprocess.check_output(command, cwd=_ROOT, env=environment)))


class _Trial:
    """One script, run again and again from the same file."""

    def __init__(self, path: Path, start: bytes | None, script: Script) -> None:
        self._path, self._start, self._script = path, start, script
        self._reset()
        self._states = [[_state(path)], []]  # For each step, those that it commits.
        commit = Database.commit

        def noting(db: Database) -> None:
            commit(db)
            self._states[-1].append(_state(path))

        with patch.object(Database, "commit", noting):
            for _ in script():
                self._states[-1].append(_state(path))
                self._states.append([])
        self.end = path.read_bytes()
        self.seconds = min(self._fork(None, None)[2] for _ in range(2))

    def kill(self, after_s: float) -> list[str] | None:
        """The faults; None if it was done before the kill."""
        told, status, _ = self._fork(None, after_s)
        return self._faults(told) if os.WIFSIGNALED(status) else None

    def fail(self, call: int, how: str) -> list[str] | None:
        """The same for a failure at one of the calls that write."""
        told, *_ = self._fork((call, how), None)
        return self._faults(told) if b"!" in told else None

    def _fork(self, failure: tuple[int, str] | None, after_s: float | None) -> tuple[bytes, int, float]:
        self._reset()
        ours, theirs = os.pipe()
        if (child := os.fork()) == 0:
            try:
                self._child(partial(os.write, theirs), failure)
            finally:
                os._exit(0)
        began = time.monotonic()
        os.close(theirs)
        if after_s is not None:
            select.select([], [], [], after_s)
            os.kill(child, signal.SIGKILL)
        with os.fdopen(ours, "rb") as pipe:
            return pipe.read(), os.waitpid(child, 0)[1], time.monotonic() - began

    def _child(self, tell: Callable[[bytes], int], failure: tuple[int, str] | None) -> None:
        calls = count()

        def fails(at: int, how: str) -> bool:
            if (call := next(calls)) == at:
                tell(b"!")
                if how == "kills":
                    os.kill(os.getpid(), signal.SIGKILL)
            return call == at or (call > at and how == "lasting failures")

        try:
            if failure:
                failing_disk.install(partial(fails, *failure))
            for _ in self._script():
                tell(b".")
        except Exception as error:
            if not (failure and isinstance(error, StoreError) and "disk" in str(error)):
                traceback.print_exc()
                tell(b"?")

    def _faults(self, told: bytes) -> list[str]:
        done, faults = told.count(b"."), [FAULTS[3]] * (b"?" in told)
        try:
            with SpatialMemory(self._path, write=done % 2 == 0 or self._start is None) as memory:
                problems = memory.check()
        except StoreError as error:
            problems = [str(error)]
        if problems:
            print(*problems, file=sys.stderr)
            return [*faults, FAULTS[0]]
        if (state := _state(self._path)) in (self._states[done][-1], *self._states[done + 1]):
            return faults
        return [*faults, FAULTS[1] if any(state in earlier for earlier in self._states[: done + 1]) else FAULTS[2]]

    def _reset(self) -> None:
        shutil.rmtree(self._path.parent, ignore_errors=True)
        self._path.parent.mkdir()
        if self._start:
            self._path.write_bytes(self._start)


def _state(path: Path) -> str:
    """A digest of the tables and their rows, but for the wall clock."""
    digest = hashlib.blake2b()
    if path.exists():
        with closing(sqlite3.connect(path)) as connection:
            for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                names = [f'"{row[1]}"' for row in connection.execute(f"PRAGMA table_info({table})")]
                rows = connection.execute(f"SELECT {', '.join(n for n in names if 'learnt' not in n)} FROM {table}")
                for value in (table, *(value for row in rows for value in row)):
                    digest.update(value if isinstance(value, bytes) else repr(value).encode())
    return digest.hexdigest()


def _rewrite(db: Database) -> None:
    for table in ("blocks", "block_visits"):
        db.run(f"DELETE FROM {table} WHERE x < 0")
    summarise_anew(db, [stay.id for stay in stays.read(db)])


def _trials(path: Path) -> dict[str, _Trial]:
    home, scenes = import_module("test.home"), import_module("test.scenes")
    networks, lens = home.TrueNetworks(), scenes.CAMERA.resized(160, 120)
    networks.names = {box.colour: box.name for box in (home.MUG, home.BOOK, scenes.TABLE)}

    def view(boxes: list[Any], start: float, frames: int) -> list[Frame]:
        return [scenes.render([*scenes.ROOM, *boxes], home.FRONT, start + 0.4 * n, lens) for n in range(frames)]

    def script(frames: list[Frame], rewrites: bool = False) -> Iterator[None]:
        with SpatialMemory(path, write=True, eyes=Perceiver(networks, networks, home.WORDS, 5.0)) as memory:
            yield
            for frame in frames:
                memory.observe(frame)
                yield
            if rewrites:
                memory.rewrite(_rewrite)
                yield
        yield

    created = _Trial(path, None, partial(script, view([home.MUG], 0, 2)))
    extended = _Trial(path, created.end, partial(script, view([home.MUG.shifted(0.1, -0.35, 0), home.BOOK], 600, 6)))
    with SpatialMemory(path) as memory:
        assert {event.kind for event in memory.events()} >= {"appeared"}, "The script must change the history."
    first_format = lzma.decompress((_ROOT / "test" / "store" / "format-1.db.xz").read_bytes())
    return {
        "creating": created,
        "extending": extended,
        "rewriting": _Trial(path, extended.end, partial(script, [], rewrites=True)),
        "upgrading": _Trial(path, first_format, partial(script, [])),
    }


def _main(seed: int, kills: int, every: int) -> None:
    pipeline.COMMIT_EVERY_S = 0  # So that the states do not depend on the clock, and more moments are in a commit.
    draw, counts = random.Random(seed), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        trials = _trials(Path(folder, "trial", "memory.db"))
        gc.freeze()  # Or each child would copy every page to collect its garbage.
        for n in range(kills):
            name = ("extending", "creating", "extending", "rewriting", "upgrading")[n % 5]
            while (faults := trials[name].kill(draw.uniform(0, trials[name].seconds))) is None:
                pass
            counts.update([f"kills while {name}", *faults])
        for trial in trials.values():
            for n, call in enumerate(count(draw.randrange(every), every)):
                how = ("lasting failures", "passing failures", "kills")[(n + seed) % 3]
                if (faults := trial.fail(call, how)) is None:
                    break
                counts.update([f"{how} within a write or sync", *faults])
    print(json.dumps(counts))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
