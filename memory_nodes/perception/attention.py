"""When a look pays."""

from collections import deque
from typing import Literal, TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.mapping.comparison import Comparison
from memory_nodes.mapping.views import View
from memory_nodes.records import SECOND

Reason: TypeAlias = Literal["new surface", "change", "doubt", "better view", "stale", "motion"]

_NOVELTY = 0.2
_LEAST_GAP = 0.3 * SECOND
_LONGEST_WAIT = 0.5 * SECOND
_STALE_AGE = 600 * SECOND
_STALE_BUDGET = 60 * SECOND
"""At most one look in this time goes to a place that has not changed, so that first misses heal."""
_STALE_AT_REST = 3600 * SECOND
"""Where the robot stops, it means to look; and keys can come without changing enough of the picture to be noticed."""
_CELL_M = 0.3
_LONGEST_BACKOFF = 120 * SECOND


class Attention:
    """Decides, for one camera's visit, which frames the detector sees."""

    def __init__(self, started: int) -> None:
        self._looked, self._revisited = started - SECOND, started
        self._wanted: int | None = None
        self._sharpness: deque[float] = deque(maxlen=5)
        self._changes: deque[Array] = deque(maxlen=2)
        self._backoffs: dict[tuple[int, ...], tuple[int, float]] = {}  # cell: last look, pause

    def reason(
        self, stamp: int, view: View, comparison: Comparison, doubts: Array, better_view: bool, resting: bool
    ) -> Reason | None:
        """Why this frame should be looked at, if it should. `doubts` (n, 3) are places that the graph asks about."""
        self._sharpness.append(view.sharpness)
        changes, doubts = self._rested(stamp, self._lasting(comparison.changes)), self._rested(stamp, doubts)
        looked = comparison.nearest.looked if comparison.nearest else None
        reason: Reason
        if len(changes):
            reason = "change"
        elif comparison.novelty > _NOVELTY:
            reason = "new surface"
        elif len(doubts):
            reason = "doubt"
        elif (better_view and not comparison.revisited) or (resting and comparison.sharper):
            reason = "better view"
        elif looked and self._is_stale(stamp, looked, resting):
            reason = "stale"
        else:
            self._wanted = None
            return None
        self._wanted = stamp if self._wanted is None else self._wanted
        blurred = view.sharpness < 0.75 * max(self._sharpness) and stamp - self._wanted < _LONGEST_WAIT
        hurried = stamp - self._looked < _LEAST_GAP and comparison.novelty < 2 * _NOVELTY
        if blurred or hurried or view.is_dark:
            return None
        self._looked, self._wanted = stamp, None
        self._revisited = stamp if reason == "stale" else self._revisited
        self._back_off(stamp, np.concatenate([changes, doubts]))
        return reason

    def _is_stale(self, stamp: int, looked: int, resting: bool) -> bool:
        if resting and stamp - looked > _STALE_AT_REST:
            return True
        return stamp - looked > _STALE_AGE and stamp - self._revisited > _STALE_BUDGET

    def _lasting(self, changes: Array) -> Array:
        """The changes that the last two comparisons showed in the same place. Glints and passers-by move on."""
        lasting = changes if len(self._changes) == self._changes.maxlen else changes[:0]
        for earlier in self._changes:
            lasting = lasting[(np.linalg.norm(lasting[:, None] - earlier, axis=2) < 0.03).any(axis=1)]
        self._changes.append(changes)
        return lasting

    def _rested(self, stamp: int, places: Array) -> Array:
        pauses = (self._backoffs.get(_cell(place), (0, 0)) for place in places)
        return places[[stamp >= last + pause for last, pause in pauses]]

    def _back_off(self, stamp: int, places: Array) -> None:
        """A place that keeps asking for looks, such as a screen or a curtain, waits twice as long each time."""
        self._backoffs = {cell: b for cell, b in self._backoffs.items() if stamp < b[0] + 3 * b[1] + SECOND}
        for cell in {_cell(place) for place in places}:
            self._backoffs[cell] = stamp, min(2 * self._backoffs.get(cell, (0, 0.5 * SECOND))[1], _LONGEST_BACKOFF)


def _cell(place: Array) -> tuple[int, ...]:
    return tuple(np.floor(place / _CELL_M).astype(int).tolist())
