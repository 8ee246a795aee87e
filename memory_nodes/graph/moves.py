"""Joining things that left one place to look-alikes that arrived in another."""

from collections.abc import Callable

from memory_nodes.graph.identity import successions
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.summaries import has_lasted
from memory_nodes.records import SECOND, Stay

_QUIET_FOR, _LINK_WITHIN = 0.5 * SECOND, 3 * SECOND
"""Moves are linked jointly once the scene has been quiet, and at the latest after the second of these."""
_OPEN_FOR = 300 * SECOND
"""For this long after an arrival its link can change, since the robot may not yet have passed where it came from."""


class Moves:
    """Decides which stay follows which."""

    def __init__(self, ledger: Ledger, end: Callable[[Stay], None]) -> None:
        self._ledger, self._end = ledger, end
        self._unlinked: tuple[int, int] | None = None  # The first and last change since moves were linked.
        self._open: dict[Stay, Stay] = {}  # Each fresh arrival, and the stay that it is taken to follow.

    @property
    def pending(self) -> bool:
        """Whether a coming and a going may yet turn out to be one move."""
        return self._unlinked is not None

    def changed(self, stamp: int) -> None:
        """Something came, went or was missed."""
        first, last = self._unlinked or (stamp, stamp)
        self._unlinked = first, max(last, stamp)

    def link(self, stamp: int, missing: list[Stay], now: bool) -> None:
        """Link, if it is time to. A thing that is `missing` from its place ends there if it is found elsewhere."""
        if self._unlinked is None:
            return
        first, last = self._unlinked
        if not now and stamp - last < _QUIET_FOR and stamp - first < _LINK_WITHIN:
            return
        self._unlinked, ledger = None, self._ledger
        self._open = {new: old for new, old in self._open.items() if _is_open(new, stamp)}
        left = ledger.absent | {old: ledger.looks(old) for old in (*self._open.values(), *missing)}
        earliest = min((stay.last_seen for stay in left), default=stamp)
        begun = [
            s
            for s in ledger.present
            if (not s.previous or s in self._open) and s.first_seen > earliest and has_lasted(s)
        ]
        links = {new: old for old, new in successions(left, begun)}
        for new in [new for new, old in self._open.items() if links.get(new) is not old]:
            ledger.unlink(self._open.pop(new), new, stamp)
        for new, old in sorted(links.items(), key=lambda link: link[0].first_seen):
            if new not in self._open:
                if old.gone is None:
                    self._open.pop(old, None)
                    self._end(old)
                ledger.link(old, new, stamp)
                self._open[new] = old


def _is_open(new: Stay, stamp: int) -> bool:
    """One that was only passing through has to let go of its link."""
    return stamp - new.first_seen < _OPEN_FOR if new.gone is None else not has_lasted(new)
