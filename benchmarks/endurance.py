"""Months of running: a long life, kills and failing disks, a large map, loop closures, and fleets."""

from pathlib import Path

from benchmarks import closures, cluster, crashes, merging, month, paging
from benchmarks.figures import Figure


def run(data: Path, seed: int) -> list[Figure]:
    """Each part can be run by its own name too."""
    return [figure for part in (month, crashes, paging, closures, merging, cluster) for figure in part.run(data, seed)]
