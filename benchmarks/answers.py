"""Asking the rearranged table where things are, after each visit."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, at_least, noted
from benchmarks.table import Visit, built, is_right, visits
from memory_nodes import SpatialMemory

_NEVER_THERE = (
    "mug", "laptop", "keys", "teddy bear", "hammer", "guitar", "shoe", "umbrella", "toothbrush", "wallet",
    "remote control", "book", "spoon", "glasses", "elephant", "snow globe", "harmonica", "stethoscope", "yellow duck",
    "screwdriver",
)  # fmt: skip


def run(data: Path, seed: int) -> list[Figure]:
    """Build the table's memory and question it."""
    with built(data / "rearranged_table") as memory:
        return score_table(memory, visits(data))


def score_table(memory: SpatialMemory, truth: list[Visit]) -> list[Figure]:
    """`juice_box_green` is asked for as "green juice box", and as "juice box", which any juice box answers."""
    right: dict[str, list[bool]] = defaultdict(list)
    for visit in truth:
        for name, place in visit.things.items():
            kind, own = _wordings(name)
            alike = [where for other, where in visit.things.items() if _wordings(other)[0] == kind]
            for way, phrase, places in (("kind", kind, alike), ("own", own, [place])):
                answer = memory.ask(f"where is the {phrase}?", now=visit.ended)
                right[way].append(
                    answer.status == "answered" and any(is_right(answer.matches[0].position, p) for p in places)
                )
    unknown = [memory.ask(f"where is the {phrase}?").status == "unknown" for phrase in _NEVER_THERE]
    return [
        at_least("table: where is the X, by its own name", float(np.mean(right["own"])), 0.8),
        at_least("table: where is the X, by its kind", float(np.mean(right["kind"])), 0.8),
        noted("table: things never there that are unknown", float(np.mean(unknown))),
    ]


def _wordings(name: str) -> tuple[str, str]:
    *kind, quality = name.split("_")
    return (" ".join(kind), " ".join([quality, *kind])) if kind else (name, name)
