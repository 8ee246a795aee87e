"""Undoing what drift made of the objects: duplicates, and comings and goings that did not happen.

Only what a correction moved against each other is judged again, and by the rules that new frames are judged by.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from memory_nodes.graph.arrivals import last_vacant
from memory_nodes.graph.identity import shares_space, successions
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.matching import Matcher
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.summaries import has_lasted
from memory_nodes.graph.watch import Watch
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import END_OF_TIME, SECOND, Evidence, Keyframe, Stay
from memory_nodes.store import evidence, stays, visits
from memory_nodes.store.database import Database
from memory_nodes.store.withdrawals import withdraw
from memory_nodes.upkeep.moving import Warp
from memory_nodes.upkeep.retracing import retrace

_SOURCE = "pose correction"
_DISCORD_M = 0.02
_SLACK_M, _NEAR_M = 0.03, 0.1
_MOST_WITNESSES = 24
_NEW_FOR = 60 * SECOND


class Mender:
    """For anchors that have been moved already."""

    def __init__(self, db: Database, warp: Warp, keyframes: Keyframes, range_m: float) -> None:
        self._db, self._warp, self._keyframes, self._range_m = db, warp, keyframes, range_m
        self._now = visits.latest_time(db) or 0
        self.merged = self.withdrawn = 0
        self._loosened: set[str | None] = set()  # The stays whose links may have rested on the drift.
        self._read()

    def mend(self) -> None:
        """Merge; then ask the keyframes about each going and coming; then link what that has set free."""
        while pairs := list(self._duplicates()):
            for dropped, kept in pairs:
                self._merge(dropped, kept)
            retrace(self._db, [kept.id for _, kept in pairs])
            self._read()
        revised = [stay for stay in self._stays if self._revive(stay) | self._unvacate(stay)]
        for stay in revised:
            withdraw(self._db, stay)
        self.withdrawn += len(revised)
        if revised:
            retrace(self._db, [stay.id for stay in revised])
            self._read()
        self._link()

    def _read(self) -> None:
        self._stays, self._ledger = stays.read(self._db), Ledger(self._db)
        self._watch = Watch(self._ledger, self._keyframes, self._range_m)
        self._matcher = Matcher(self._ledger, self._watch)

    def _duplicates(self) -> Iterator[tuple[Stay, Stay]]:
        """Pairs of the one to drop and the one to keep. No stay is in two."""
        boxes, taken = np.reshape([(s.summary.low, s.summary.high) for s in self._stays], (-1, 2, 3)), set[Stay]()
        for n, newer in enumerate(self._stays):
            near = ((boxes[:n, 0] < boxes[n, 1] + _NEAR_M) & (boxes[:n, 1] > boxes[n, 0] - _NEAR_M)).all(axis=1)
            for older in (self._stays[i] for i in np.flatnonzero(near)[::-1]):
                if older.id in newer.apart or not self._is_shifted(newer, older.first_seen, older.last_seen):
                    continue
                a, b = (replace(stay, vacant=None, previous=None) for stay in (older, newer))
                if pair := self._matcher.as_one(a, b, _SLACK_M):
                    if older not in taken and not self._has_changed(older, newer):
                        taken |= {older, newer}
                        yield (older, newer) if pair[0] is a else (newer, older)
                    break

    def _is_shifted(self, stay: Stay, *stamps: int) -> bool:
        """Whether the correction has moved a stay against what was seen at some times."""
        place = np.append(stay.summary.centre, 1)
        own, others = (
            np.array([self._warp(stamp, place[:3]) @ place for stamp in times])
            for times in ((stay.first_seen, stay.last_seen), stamps)
        )
        return bool(np.linalg.norm(own[:, None] - others, axis=2).max() > _DISCORD_M)

    def _has_changed(self, older: Stay, newer: Stay) -> bool:
        """Whether the thing did go and come back, or was pushed a little."""
        if older.gone is None and newer.vacant is None:
            return False
        trials = (older, older.last_seen, newer.first_seen + SECOND), (newer, older.last_seen, newer.first_seen - 1)
        return any(verdict is Verdict.GONE for trial in trials for _, verdict in self._verdicts(*trial))

    def _verdicts(self, stay: Stay, since: int, until: int) -> Iterator[tuple[Keyframe, Verdict]]:
        """Those of the keyframes of a period that are most like the stay's own viewpoints, oldest first."""
        showing = [
            k for k in self._keyframes.showing(stay.summary.centre, self._range_m) if since <= k.anchor.stamp <= until
        ]
        showing.sort(key=lambda keyframe: self._watch.novelty(stay, keyframe.anchor.world_from_camera))
        for keyframe in sorted(showing[:_MOST_WITNESSES], key=lambda keyframe: keyframe.anchor.stamp):
            frame = self._keyframes.frame(keyframe)
            yield keyframe, self._watch.verdict(stay, frame, Placed(frame.world_from_camera, _SLACK_M, 0))

    def _merge(self, dropped: Stay, kept: Stay) -> None:
        first = min(kept, dropped, key=lambda stay: stay.first_seen)
        last = max(kept, dropped, key=lambda stay: (stay.last_seen, stay.gone or END_OF_TIME))
        self._loosened |= {kept.id, kept.previous, dropped.previous}
        kept.vacant, kept.previous, kept.gone = first.vacant, first.previous, last.gone
        evidence.add(self._db, Evidence(dropped.id, "same", self._now, _SOURCE, kept.id))
        stays.merge(self._db, dropped.id, kept.id)
        evidence.add(self._db, Evidence(kept.id, "follows", self._now, _SOURCE, kept.previous))
        withdraw(self._db, kept)
        self.merged += 1

    def _revive(self, stay: Stay) -> bool:
        """A going is withdrawn if keyframes show the thing there afterwards. It may have gone later."""
        if stay.gone is None or not self._is_shifted(stay, stay.gone):
            return False
        replaced = any(s.first_seen > stay.last_seen and shares_space(s.summary, stay.summary) for s in self._stays)
        there = empty = None
        for keyframe, verdict in self._verdicts(stay, stay.gone - SECOND, END_OF_TIME):
            if verdict is Verdict.GONE:
                empty = keyframe.anchor
                break
            if verdict is Verdict.THERE or (verdict is Verdict.LIKELY and not replaced):
                there = keyframe.anchor
        if there is None or there.stamp < stay.gone:
            return False
        stay.last_seen, stay.gone = there.stamp, empty.stamp if empty else None
        evidence.add(self._db, Evidence(stay.id, "present", there.stamp, there.camera))
        if empty:
            evidence.add(self._db, Evidence(stay.id, "gone", empty.stamp, empty.camera))
        for heir in (s for s in self._stays if s.previous == stay.id and not empty):
            evidence.add(self._db, Evidence(heir.id, "follows", self._now, _SOURCE))
            self._loosened.add(heir.id)
        return True

    def _unvacate(self, stay: Stay) -> bool:
        """A coming is withdrawn if no keyframe shows the place empty any more, and nothing else stood there."""
        if stay.vacant is None or not self._is_shifted(stay, stay.vacant):
            return False
        ended = (s for s in self._stays if s.gone is not None and s.last_seen < stay.first_seen)
        early = (seen for seen in self._ledger.sightings(stay) if seen[0].stamp - stay.first_seen < _NEW_FOR)
        if any(shares_space(stay.summary, old.summary) for old in ended) or any(
            last_vacant(self._keyframes, seen, stay.first_seen, _SLACK_M) is not None for seen in early
        ):
            return False
        stay.vacant = None
        return True

    def _link(self) -> None:
        """A true move may have been linked to a duplicate, or not at all."""
        if not self._loosened:
            return
        pairs = successions(self._ledger.absent, [s for s in self._stays if not s.previous and has_lasted(s)])
        links = [(old, new) for old, new in pairs if self._loosened & {old.id, new.id}]
        for old, new in links:
            evidence.add(self._db, Evidence(new.id, "follows", self._now, _SOURCE, old.id))
        if links:
            retrace(self._db)
