"""Holding reported places against what the camera sees."""

from collections import defaultdict

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.reported import is_at, last_move
from memory_nodes.mapping.views import View
from memory_nodes.records import SECOND, Deed, Stay

_RANGE_M, _SLACK_M = 2.5, 0.08
_SEEN_FOR, _SEEN_SHARE = 3 * SECOND, 0.8
"""A look that the thing would have set off has come back by then."""


class Claims:
    """Refutes a report once its place has been in plain view, and nothing like the thing has turned up there."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._checked: dict[str, int] = {}
        self._in_view: dict[Deed, Array] = defaultdict(lambda: np.zeros(1))

    def check(self, view: View, world_from_camera: Array, stamp: int, camera: str, looks_done: bool) -> None:
        """Take in one frame. Unless `looks_done`, the thing may be in a picture that the detector has yet to see."""
        elapsed, self._checked[camera] = min(stamp - self._checked.get(camera, stamp), SECOND // 2), stamp
        for stay in self._ledger.reported():
            deed = last_move(stay)
            if deed is None or not deed.spots or deed.refuted or stamp <= deed.stamp or view.is_dark:
                continue
            self._in_view[deed] = self._in_view[deed] + elapsed * _exposed(view, world_from_camera, deed)
            seen = (self._in_view[deed] >= _SEEN_FOR).mean() >= _SEEN_SHARE
            if seen and looks_done and not self._has_candidate(stay, deed):
                self._ledger.refute(stay, deed, stamp)

    def _has_candidate(self, stay: Stay, deed: Deed) -> bool:
        """Whether anything of about its size has been found there since it was last seen, whatever its name."""
        near = self._ledger.around(np.min(deed.spots, axis=0), np.max(deed.spots, axis=0), 0.3)
        return any(
            other.first_seen > stay.last_seen
            and other.previous is None
            and 0.5 < other.summary.length / stay.summary.length < 2
            and is_at(deed, other)
            for other in near
        )


def _exposed(view: View, world_from_camera: Array, deed: Deed) -> Array:
    points, lens = apply(invert(world_from_camera), np.array(deed.spots)), view.lens
    u, v = np.rint(lens.project(points)).astype(int)
    depth = view.depth[v.clip(0, lens.height - 1), u.clip(0, lens.width - 1)]
    return lens.sees(points) & (points[:, 2] < _RANGE_M) & (depth > points[:, 2] - _SLACK_M)
