"""Whole processes, as a user runs them, once the models are cached."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures import INTRINSICS, WALKS, Figure, at_least, at_most, noted, settings_for
from memory_nodes.records import SECOND
from memory_nodes.sources.opening import open_recording

_QUESTIONS = {"a listed thing": "where is the backpack?", "a thing never seen": "where is the elephant?"}


def run(data: Path, seed: int) -> list[Figure]:
    """Wall time and peak memory of each command."""
    figures = []
    with TemporaryDirectory() as folder:
        _command("build", data / "tum_cabinet", "--memory", Path(folder, "warm-up.db"))
        for name in WALKS:
            stamps = [frame.stamp for frame in open_recording(data / name, settings_for(data / name).source).frames()]
            length, memory = (stamps[-1] - stamps[0]) / SECOND, Path(folder, f"{name}.db")
            lens = ["--intrinsics", ",".join(map(str, INTRINSICS[name]))] if name in INTRINSICS else []
            seconds, gigabytes, report = _command("build", data / name, "--memory", memory, "--json", *lens)
            later = _command("build", data / name, "--memory", memory, "--start", stamps[-1] // SECOND + 86_400, *lens)
            figures += [
                noted(f"{name}: build, s", seconds),
                at_least(f"{name}: recording's length over build time", length / seconds, 1),
                noted(f"{name}: detector runs", json.loads(report)["detector_runs"]),
                at_most(f"{name}: peak memory, GB", gigabytes, 2),
                noted(f"{name}: later visit, s", later[0]),
                noted(f"{name}: file after both, MB", memory.stat().st_size / 1e6),
            ]
        lounge = Path(folder, f"{WALKS[0]}.db")
        commands = {"--help": ["--help"], "objects": ["objects", str(lounge)]}
        commands |= {f"ask for {what}": ["ask", str(lounge), question] for what, question in _QUESTIONS.items()}
        for what, arguments in commands.items():
            runs = [_command(*arguments) for _ in range(3)]
            figures += [
                noted(f"{what}, s", min(r[0] for r in runs)),
                at_most(f"{what}: peak memory, GB", runs[-1][1], 2),
            ]
    return figures


def _command(*arguments: object) -> tuple[float, float, bytes]:
    began = time.perf_counter()
    command = [str(Path(sys.executable).with_name("spatial-memory")), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"error: {' '.join(command)} failed.")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9, output
