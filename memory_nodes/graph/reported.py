"""Which reports of a thing still stand."""

import numpy as np

from memory_nodes.records import SECOND, Deed, Stay

IN_FLIGHT = SECOND
"""Frames that were on their way when a report came do not overrule it."""
_AT_M = 0.35


def moves_of(stay: Stay) -> list[Deed]:
    """The reports that it has left, less those after which it was seen here still. Oldest first."""
    return [deed for deed in stay.deeds if deed.moves and stay.last_seen <= deed.stamp + IN_FLIGHT]


def last_move(stay: Stay) -> Deed | None:
    """The last of those."""
    return next(reversed(moves_of(stay)), None)


def is_at(deed: Deed, stay: Stay) -> bool:
    """Whether a stay is at one of the spots where a report puts its thing."""
    summary, spots = stay.summary, np.reshape(deed.spots, (-1, 3))
    return bool((np.linalg.norm(np.clip(spots, summary.low, summary.high) - spots, axis=1) < _AT_M).any())
