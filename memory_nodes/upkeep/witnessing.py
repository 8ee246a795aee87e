"""What one robot's pictures say of the stays that another found, by the rules that new frames are judged by."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from memory_nodes.graph.arrivals import held_until
from memory_nodes.graph.identity import may_cover, resemblance, shares_space
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.matching import Matcher
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.summaries import has_lasted, is_listed, summarise
from memory_nodes.graph.watch import Watch
from memory_nodes.mapping.alignment import Placed, Tracker
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import END_OF_TIME, LATEST_STAMP, SECOND, Anchor, Evidence, Frame, Keyframe, Stay
from memory_nodes.store import conclusions, keyframes
from memory_nodes.store.batches import Lineage
from memory_nodes.store.database import Database
from memory_nodes.upkeep.fitness import pictured

SKEW = 2 * SECOND
"""What two robots saw within this time of each other is in no known order."""
_SLACK_M = 0.03
_MOST_WITNESSES, _GUIDES = 12, 3
_LIKE_VIEW, _EMPTY_FOR = 0.2, 0.5 * SECOND
_NOTICEABLE = 0.04
"""A thing's length over its range, from which its coming or going would have ended the time that a picture held."""
_STRANGER = -4


class Witness:
    """For the stays as each robot has them."""

    def __init__(self, db: Database, range_m: float) -> None:
        self._lineage, self._resumed, self._range_m = Lineage(db), conclusions.resumed(db), range_m
        self._keyframes = Keyframes(lambda keyframe: keyframes.read_picture(db, keyframe.anchor.id), pictured(db))
        self._db, self._ledger, self._fit = db, Ledger(db), cache(self._fitted)
        self._watch = Watch(self._ledger, self._keyframes, range_m)
        self._matcher = Matcher(self._ledger, self._watch)
        self._origin = cache(lambda stay: self._ledger.sightings(stay)[0][0])

    def are_strangers(self, a: Stay, b: Stay) -> bool:
        """Whether no robot has had the two before it."""
        return a.id in self._resumed or self._is_new_to(b, self._origin(a))

    def compare(self, older: Stay, newer: Stay) -> bool | list[Evidence]:
        """Whether two stays are one thing in one place; or else that the newer has taken the place of the older."""
        old, new = (replace(stay, vacant=None, gone=None, previous=None) for stay in (older, newer))
        if old.summary.is_portable and new.summary.is_portable and resemblance(old.summary, new.summary) < _STRANGER:
            are_one = False
        else:
            are_one = bool(self._matcher.as_one(old, new, _SLACK_M))
        shown = [seen for seen in self._ledger.sightings(newer) if seen[0].id in self._keyframes.by_id]
        if not shown:
            return are_one
        seen = min(shown, key=lambda each: self._watch.novelty(old, each[0].world_from_camera))
        frame, placed = self._aligned(self._keyframes.by_id[seen[0].id], old)
        anchor = replace(seen[0], world_from_camera=frame.world_from_camera)
        seen = anchor, seen[1]
        # Each has to be recognised anew, even if the two robots had it in sight at the same time.
        old = replace(old, last_seen=min(old.last_seen, anchor.stamp - SKEW))
        verdict = self._watch.verdict(old, frame, placed)
        if self._matcher.affinity(summarise([seen]), seen, old, frame, placed, verdict) > 0:
            return True
        if not self._watch.doubts(old, verdict, anchor):
            return are_one
        usurps = shares_space(new.summary, old.summary) and not may_cover(new.summary, old.summary)
        if not (usurps and is_listed(older) and older.last_seen < newer.first_seen):
            return False
        ours, theirs = self._origin(older), self._origin(newer)
        return [
            Evidence(older.id, "gone", newer.first_seen, theirs.camera, anchor.id),
            Evidence(newer.id, "vacant", older.last_seen, ours.camera, anchor.id),
        ]

    def absences(self, stay: Stay) -> Iterator[Evidence]:
        """When others saw its place without it: first after it was last seen, and last before it was first seen."""
        showing = self._keyframes.showing(stay.summary.centre, self._range_m)
        spans = {k: (k.anchor.stamp, self._held(k, stay)) for k in showing if self._is_new_to(stay, k.anchor)}
        last, first = stay.last_seen + SKEW, stay.first_seen - SKEW
        after = {k: began if began > last else held for k, (began, held) in spans.items()}
        before = {k: held if held < first else began for k, (began, held) in spans.items()}
        if gone := self._empty(stay, {k: t for k, t in after.items() if last < t < (stay.gone or END_OF_TIME)}):
            yield Evidence(stay.id, "gone", after[gone], gone.anchor.camera, gone.anchor.id)
        if vacant := self._empty(stay, {k: -t for k, t in before.items() if (stay.vacant or -1) < t < first}):
            yield Evidence(stay.id, "vacant", before[vacant], vacant.anchor.camera, vacant.anchor.id)

    def outings(self, stay: Stay, others: list[Stay]) -> Iterator[int]:
        """When its place was seen empty between two sights of it, while a look-alike turned up elsewhere."""
        arrivals = [
            other.first_seen
            for other in (others if stay.summary.is_portable else ())
            if stay.first_seen < other.first_seen < stay.last_seen
            and has_lasted(other)
            and self.are_strangers(stay, other)
            and resemblance(stay.summary, other.summary) > 0
        ]
        for (_, left), (back, _) in pairwise(conclusions.sights(self._db, stay.id) if arrivals else ()):
            if any(left < arrival < back for arrival in arrivals):
                away = replace(stay, last_seen=left, gone=back - SKEW, vacant=stay.first_seen)
                yield from (absence.stamp for absence in self.absences(away))

    def _empty(self, stay: Stay, order: dict[Keyframe, int]) -> Keyframe | None:
        """The first keyframe to show the place empty, of those after the last that shows the thing."""
        novelty = {k: self._watch.novelty(stay, k.anchor.world_from_camera) for k in order}
        # Those that are nearest in time date it, and those that are nearest in viewpoint tell best.
        timely, half = sorted(order, key=lambda k: (order[k], k.anchor.id)), _MOST_WITNESSES // 2
        chosen = {*timely[:half], *sorted(timely, key=novelty.__getitem__)[:half]}
        first, votes = None, 0
        for k in (keyframe for keyframe in timely if keyframe in chosen):
            verdict = self._watch.verdict(stay, *self._aligned(k, stay))
            if verdict is Verdict.THERE:
                first, votes = None, 0
            elif verdict is Verdict.GONE:
                lasted = held_until(k, stay.summary.points) - k.anchor.stamp >= _EMPTY_FOR
                first, votes = first or k, votes + 1 + (lasted or novelty[k] < _LIKE_VIEW)
        return first if votes >= 2 else None

    def _aligned(self, keyframe: Keyframe, stay: Stay) -> tuple[Frame, Placed]:
        """No robot's poses are exact, so a keyframe is fitted to those that show the stay, as a new frame would be."""
        views = self._watch.views(stay, keyframe.anchor.world_from_camera)
        guides = [self._keyframes.by_id[a.id] for a, _ in views if a.id in self._keyframes.by_id][:_GUIDES]
        placed = self._fit(keyframe, frozenset(guides))
        return replace(self._keyframes.frame(keyframe), world_from_camera=placed.world_from_camera), placed

    def _fitted(self, keyframe: Keyframe, guides: frozenset[Keyframe]) -> Placed:
        current = [replace(guide, superseded=None) for guide in sorted(guides, key=lambda guide: guide.anchor.id)]
        tracker = Tracker(Keyframes(self._keyframes.read, current), LATEST_STAMP, trusted=True)
        poses = tracker.place(
            replace(self._keyframes.frame(keyframe), stamp=LATEST_STAMP), self._keyframes.view(keyframe)
        )
        assert not isinstance(poses, str)
        return poses[1]

    def _held(self, keyframe: Keyframe, stay: Stay) -> int:
        range_m = np.linalg.norm(keyframe.anchor.world_from_camera[:3, 3] - stay.summary.centre)
        noticeable = stay.summary.length > _NOTICEABLE * range_m
        return held_until(keyframe, stay.summary.points) if noticeable else keyframe.anchor.stamp

    def _is_new_to(self, stay: Stay, anchor: Anchor) -> bool:
        return stay.id in self._resumed or self._lineage.are_strangers(self._origin(stay).id, anchor.id)
