"""Building, the map update, questions, each interface, and a memory that has grown."""

from pathlib import Path

from benchmarks import building, growth, interfaces, map_update, questions
from benchmarks.figures import Figure


def run(data: Path, seed: int) -> list[Figure]:
    """Each part can be run by its own name too."""
    return [figure for part in (building, map_update, questions, interfaces, growth) for figure in part.run(data, seed)]
