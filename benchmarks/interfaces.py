"""Each feature through the library, the command and MCP, on a day's memory and on one with 1,000 objects."""

import asyncio
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from mcp import Client, StdioServerParameters

from benchmarks.crowd import first_day, multiply
from benchmarks.figures import Figure, at_most, noted
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import Simulation
from benchmarks.timing import COMMAND, command, milliseconds
from memory_nodes import Planner, SpatialMemory

_TARGETS_MS = {"objects": 500, "ask": 1500}
_ROUNDS = 3


@dataclass(frozen=True)
class _Feature:
    library: Callable[[], object]
    words: tuple[object, ...]
    """The command, and what follows its file."""
    tool: dict[str, Any] | None = None
    """The arguments of the MCP tool of the same name."""


def run(data: Path, seed: int) -> list[Figure]:
    """Medians. A command is a whole process; the library and the server have the file open."""
    figures = [at_most("--help, ms", 1000 * median(command("--help").seconds for _ in range(_ROUNDS)), 300)]
    with TemporaryDirectory() as folder:
        day, large = Path(folder, "day.db"), Path(folder, "large.db")
        multiply(first_day(recorded(Simulation(seed)), day), large, 1000)
        # The copies have no evidence, so they would fail the check.
        figures += _timed("a day", day) + _timed("1000 objects", large, without="check")
    return figures


def _features(memory: SpatialMemory) -> dict[str, _Feature]:
    thing = next(found for found in memory.objects() if found.status == "present" and max(found.size) < 0.3)
    planner, where, changed = Planner(memory), f"where is the {thing.label}?", "what changed in the kitchen today?"
    report, plan, graph = f"I picked up {thing.id}", memory.path.with_suffix(".png"), memory.path.with_suffix(".json")
    return {
        "objects": _Feature(memory.objects, ("objects",)),
        "events": _Feature(memory.events, ("events",)),
        "history": _Feature(lambda: memory.history(thing.id), ("history", thing.id)),
        "ask": _Feature(lambda: memory.ask(where), ("ask", where), {"question": where}),
        "ask what changed": _Feature(lambda: memory.ask(changed), ("ask", changed), {"question": changed}),
        "context": _Feature(lambda: planner.context(where), ("context", where), {"task": where}),
        "explore": _Feature(lambda: planner.explore(where), ("explore", where), {"what": where}),
        "steps": _Feature(lambda: planner.steps(thing.id), ("steps", thing.id), {"thing": thing.id}),
        "export a plan": _Feature(lambda: memory.export(plan), ("export", plan)),
        "export the graph": _Feature(lambda: memory.export(graph), ("export", graph)),
        "check": _Feature(memory.check, ("check",)),
        "note": _Feature(lambda: planner.note("Dry it."), ("note", "Wash it."), {"text": "Fill it."}),
        "tell": _Feature(lambda: planner.tell(report), ("tell", report), {"report": report}),
    }


def _timed(title: str, path: Path, without: str = "") -> list[Figure]:
    with SpatialMemory(path, write=True) as memory:
        features = {name: feature for name, feature in _features(memory).items() if name != without}
        library = {name: median(milliseconds(f.library) for _ in range(_ROUNDS)) for name, f in features.items()}
    served, figures = asyncio.run(_served(path, features)), []
    for name, feature in features.items():
        whole_ms = 1000 * median(command(feature.words[0], path, *feature.words[1:]).seconds for _ in range(_ROUNDS))
        label, target = f"{title}, {name}: command, ms", _TARGETS_MS.get(str(feature.words[0]))
        figures += [
            noted(f"{title}, {name}: library, ms", library[name]),
            at_most(label, whole_ms, target) if target else noted(label, whole_ms),
            *([noted(f"{title}, {name}: MCP, ms", served[name])] if name in served else []),
        ]
    return figures


async def _served(path: Path, features: dict[str, _Feature]) -> dict[str, float]:
    server = StdioServerParameters(command=COMMAND, args=["mcp", str(path), "--write"], env=dict(os.environ))
    times: dict[str, list[float]] = {}
    async with Client(server) as client:
        for name, feature in [(name, f) for name, f in features.items() if f.tool for _ in range(_ROUNDS)]:
            began = time.perf_counter()
            if (reply := await client.call_tool(str(feature.words[0]), feature.tool)).is_error:
                raise SystemExit(f"error: the tool for {name} failed: {reply.content}")
            times.setdefault(name, []).append(1000 * (time.perf_counter() - began))
    return {name: median(each) for name, each in times.items()}
