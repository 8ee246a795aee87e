"""Timing calls and whole processes."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("spatial-memory"))

# A child's peak starts from the size of the process that forked it, so a small one stands in between.
_METER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stderr=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Run:
    """One whole process."""

    seconds: float
    gigabytes: float
    output: bytes


def command(*arguments: object) -> Run:
    """Run `spatial-memory`."""
    words = [COMMAND, *map(str, arguments)]
    done = subprocess.run([sys.executable, "-c", _METER, *words], capture_output=True)
    if done.returncode:
        raise SystemExit(f"error: {' '.join(words)} failed.")
    seconds, kilobytes = map(float, done.stderr.split())
    return Run(seconds, kilobytes * 1024 / 1e9, done.stdout)


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    """Of one call."""
    began = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - began)
