"""`python -m benchmarks NAME [--seed N] [--data FOLDER] [--json]`."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from benchmarks.figures import INTRINSICS, WALKS
from memory_nodes.errors import SpatialMemoryError

_MODULES = {"map": "map_update", "home": "home.scores"}
_MODULES |= {name: name for name in ("changes", "answers", "questions", "live")}
_MODULES |= {name: name for name in ("speed", "building", "interfaces", "growth", "cuda")}
_MODULES |= {name: name for name in ("planning", "relocalising", "waking")}
_MODULES |= {name: name for name in ("endurance", "month", "crashes", "paging", "closures", "merging", "cluster")}
_SIMULATED = ("home", "waking", "month", "crashes", "paging", "interfaces", "growth", "cuda")


def main() -> None:
    """Run one benchmark and print its figures."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="See docs/benchmarks.md.")
    parser.add_argument("name", choices=_MODULES)
    parser.add_argument("--seed", type=int, default=0, help="draws the pose errors, or the simulated home")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    missing = sorted(name for name in {*WALKS, *INTRINSICS} if not (arguments.data / name).is_dir())
    if missing and arguments.name not in _SIMULATED:
        parser.exit(1, f"error: {arguments.data} lacks {', '.join(missing)}. Name their folder with --data.\n")
    if arguments.name == "live" and "SPATIAL_MEMORY_WORKSPACE" not in os.environ:
        enter = Path(__file__).resolve().parents[1] / "test" / "ros" / "workspace" / "enter"
        os.execv(enter, [str(enter), "python", "-m", "benchmarks", *sys.argv[1:]])
    try:
        figures = import_module(f"benchmarks.{_MODULES[arguments.name]}").run(arguments.data, arguments.seed)
    except SpatialMemoryError as error:
        parser.exit(1, f"error: {error}\n")
    except ModuleNotFoundError as error:
        parser.exit(1, f"error: {error}. The peers come with `pip install -e '.[peers]'`.\n")
    if arguments.json:
        print(json.dumps([asdict(figure) for figure in figures]))
        return
    for figure in figures:
        verdict = "" if figure.target is None else f"target {figure.target:g}: {'met' if figure.met else 'MISSED'}"
        print(f"{figure.name:<72} {figure.value:>9g}  {verdict}")


main()
