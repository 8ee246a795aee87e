"""`python -m benchmarks.home bench|report|record|demo`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.home.exports import write_demo, write_truth
from benchmarks.home.recording import record, recorded
from benchmarks.home.report import plot, tables
from benchmarks.home.simulation import Simulation
from benchmarks.home.trial import DETECTIONS, REPORTING_SEEDS, Result, run_trial
from benchmarks.home.truth import Truth
from memory_nodes.errors import InputError, SpatialMemoryError


def _bench(arguments: argparse.Namespace) -> None:
    """Run the product and the baselines, then report."""
    simulations = [Simulation(seed, arguments.rooms, arguments.patrols) for seed in arguments.seeds]
    arguments.out.mkdir(parents=True, exist_ok=True)
    arguments.results = []
    for simulation in simulations:
        for detections in arguments.detections:
            print(f"Seed {simulation.seed}, {detections} detections", file=sys.stderr)
            arguments.results.append(arguments.out / f"{simulation.seed}-{detections}.json")
            arguments.results[-1].write_text(json.dumps(asdict(run_trial(recorded(simulation), detections))))
    _report(arguments)


def _report(arguments: argparse.Namespace) -> None:
    """Make the tables and plots of results that `bench` wrote."""
    results = [Result(**json.loads(path.read_bytes())) for path in arguments.results]
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "tables.md").write_text(tables(results), encoding="utf-8")
    plot(results, arguments.out / "plots.png")
    print(tables(results))


def _record(arguments: argparse.Namespace) -> None:
    """Write one home's bag and its truth."""
    if arguments.folder.exists():
        raise InputError(f"{arguments.folder} exists. Name a new folder.")
    recording = record(Simulation(arguments.seed, arguments.rooms, arguments.patrols), arguments.folder)
    write_truth(Truth(recording), arguments.folder)


def _demo(arguments: argparse.Namespace) -> None:
    """Render the recording that `spatial-memory demo` plays."""
    write_demo(arguments.folder)


def main() -> None:
    """Run one command."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.home", description="See docs/simulator.md.")
    commands, parsers = parser.add_subparsers(required=True, dest="command"), []
    for command in (_bench, _report, _record, _demo):
        parsers.append(commands.add_parser(command.__name__.strip("_"), help=command.__doc__))
        parsers[-1].set_defaults(run=command)
    bench, report, recorder, demo = parsers
    bench.add_argument("--seeds", type=int, nargs="+", default=REPORTING_SEEDS)
    bench.add_argument("--detections", choices=DETECTIONS, nargs="+", default=DETECTIONS)
    report.add_argument("results", type=Path, nargs="+")
    recorder.add_argument("--seed", type=int, default=0)
    for each in (bench, report):
        each.add_argument("--out", type=Path, default=Path("build/bench"))
    for each in (bench, recorder):
        each.add_argument("--rooms", type=int, default=4)
        each.add_argument("--patrols", type=int, default=7, help="three a day")
    for each in (recorder, demo):
        each.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except (SpatialMemoryError, OSError) as error:
        parser.exit(1, f"error: {error}\n")


main()
