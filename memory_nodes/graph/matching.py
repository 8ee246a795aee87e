"""Which known thing does a sighting show, and which two stays are one?"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.identity import assign, coincidence, is_part, lies_within, resemblance, seen_apart
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.ranges import is_distant, range_of
from memory_nodes.graph.summaries import summarise
from memory_nodes.graph.watch import Watch, may_be_swapped
from memory_nodes.mapping.alignment import Placed
from memory_nodes.records import Anchor, Frame, Sighting, Stay, Summary

_UNLIKE, _STRANGER = -2, -4
"""Below these resemblances, two sightings are not of one thing: from like viewpoints, and from any."""
_DISCORD_M = 0.3
"""How far apart two keyframes may put one thing."""
_ASTRAY = np.radians(4)

Matches: TypeAlias = list[tuple[Sighting, Stay | None]]
"""A look's sightings, each with the stay that it shows; None for a new thing."""


class Matcher:
    """Goes by place first. Looks decide once a thing has been out of sight."""

    def __init__(self, ledger: Ledger, watch: Watch) -> None:
        self._ledger, self._watch = ledger, watch

    def match(
        self, anchor: Anchor, sightings: list[Sighting], frame: Frame, placed: Placed, verdicts: dict[Stay, Verdict]
    ) -> Matches:
        """All of a frame's sightings, jointly."""
        found = [summarise([(anchor, sighting)]) for sighting in sightings]
        known = list(dict.fromkeys(stay for s in found for stay in self._ledger.around(s.low, s.high, _DISCORD_M)))
        known += [stay for stay in self._ledger.ended if (stay.gone or 0) > anchor.stamp >= stay.first_seen]
        scores = [
            [self.affinity(new, (anchor, sighting), stay, frame, placed, verdicts.get(stay)) for stay in known]
            for new, sighting in zip(found, sightings, strict=True)
        ]
        chosen = dict(assign(np.reshape(scores, (len(found), len(known)))))
        return [(sighting, known[chosen[i]] if i in chosen else None) for i, sighting in enumerate(sightings)]

    def as_one(self, a: Stay, b: Stay, slack_m: float) -> tuple[Stay, Stay] | None:
        """If two stays are one thing: the one to drop, and the one to keep."""
        for piece, whole in ((a, b), (b, a)):
            covered = whole.vacant is not None and whole.vacant >= piece.first_seen
            if not (covered or piece.previous) and is_part(piece.summary, whole.summary):
                both = piece.summary, self._ledger.sightings(piece), whole.summary, self._ledger.sightings(whole)
                if piece.summary.label != whole.summary.label or not seen_apart(*both):
                    return piece, whole
        older, newer = sorted((a, b), key=lambda stay: stay.first_seen)
        return (newer, older) if self._are_one(older, newer, slack_m) else None

    def _are_one(self, older: Stay, newer: Stay, slack_m: float) -> bool:
        """Things seen together never merge, unless one is a doubtful piece of the other."""
        if newer.previous or (newer.vacant is not None and newer.vacant >= older.first_seen):
            return False
        if may_be_swapped(older, newer.first_seen) and resemblance(older.summary, newer.summary) < _STRANGER:
            return False
        for piece, whole in ((older, newer), (newer, older)):
            weaker = piece.summary.strength < whole.summary.strength and lies_within(piece.summary, whole.summary)
            if weaker and (piece.summary.confidence < 0.5 or self._ledger.misses(piece) > 1):
                return True
        both = older.summary, self._ledger.sightings(older), newer.summary, self._ledger.sightings(newer)
        return not seen_apart(*both) and coincidence(*both, slack_m + 0.02) > 0

    def affinity(
        self, new: Summary, seen: Seen, stay: Stay, frame: Frame, placed: Placed, verdict: Verdict | None
    ) -> float:
        """Above 0 if a frame's sighting may be of a stay. `verdict` is the frame's on that stay."""
        anchor, old = seen[0], stay.summary
        slack_m = placed.slack_m + 0.01 * float(np.linalg.norm(new.centre - anchor.world_from_camera[:3, 3]))
        score = coincidence(new, [seen], old, self._ledger.sightings(stay), slack_m)
        if score < 0 and (np.linalg.norm(new.centre - old.centre) > _DISCORD_M or resemblance(new, old) <= _STRANGER):
            return -1.0
        nearest = self._watch.views(stay, anchor.world_from_camera)[0]
        if score < 0 and (pose := self._watch.pose_beside(nearest[0], frame, placed)) is not None:
            seen = replace(anchor, world_from_camera=pose), seen[1]
            new = summarise([seen])
            score = coincidence(new, [seen], old, self._ledger.sightings(stay), slack_m)
        apart_m = np.linalg.norm(new.centre - old.centre)
        if score < 0:
            # From afar, a few degrees of pose error put a small thing beside itself.
            range_m = max((range_of(each) for each in (seen, nearest) if is_distant(each)), default=0)
            return 0.5 if apart_m < _ASTRAY * range_m and resemblance(new, old) > 0 else -1.0
        if verdict is Verdict.GONE:
            return score if apart_m < slack_m + 0.2 * old.length and resemblance(new, old) > _UNLIKE else -1.0
        if may_be_swapped(stay, anchor.stamp):
            bar = _UNLIKE if self._watch.doubts(stay, verdict, anchor) else _STRANGER
            return score if max(resemblance(new, old), resemblance(new, summarise([nearest]))) > bar else -1.0
        return score
