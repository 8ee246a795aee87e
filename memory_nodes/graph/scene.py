"""Keeping the scene graph true: check what is known, identify what a look found, and link up moves."""

from typing import TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.arrivals import held_until, last_vacant
from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.identity import assign, coincidence, displaces, resemblance, seen_apart, successions
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.summaries import has_lasted, is_listed, summarise
from memory_nodes.graph.watch import Watch
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import SECOND, Anchor, Frame, Keyframe, Sighting, Stay, Summary

_GONE_FOR = 0.5 * SECOND
"""How long a place must be seen empty."""
_QUIET_FOR, _LINK_WITHIN = 0.5 * SECOND, 3 * SECOND
"""Moves are linked jointly once the scene has been quiet, and at the latest after the second of these."""
_SAME_VIEW = 0.05
_SWAP_TAKES = SECOND

Matches: TypeAlias = list[tuple[Sighting, Stay | None]]
"""A look's sightings, each with the stay that it shows; None for a new thing."""


class Scene:
    """The objects, as frames and looks revise them."""

    def __init__(self, ledger: Ledger, keyframes: Keyframes, range_m: float) -> None:
        self._ledger, self._keyframes, self._watch = ledger, keyframes, Watch(ledger, keyframes, range_m)
        self._verdicts: dict[Stay, Verdict] = {}
        self._empty_since: dict[Stay, int] = {}
        self._looked_into: set[Stay] = set()  # Doubtful things that a look has been spent on.
        self._behind: set[Stay] = set()  # Found by late looks. The looks that still wait tell what became of them.
        self._unlinked: tuple[int, int] | None = None  # The first and last change since moves were linked.

    def check(self, frame: Frame, placed: Placed) -> Array:
        """Re-check the known things in view. Gives the places (n, 3) where a look would settle a doubt."""
        self._verdicts, doubts = self._watch.verdicts(frame, placed), []
        for stay, verdict in self._verdicts.items():
            if verdict is Verdict.THERE:
                self._confirm(stay, frame.stamp, frame.camera)
                self._behind.discard(stay)
            elif stay in self._behind:
                continue
            elif verdict is Verdict.GONE:
                self._changed(frame.stamp)
                if frame.stamp - self._empty_since.setdefault(stay, frame.stamp) >= _GONE_FOR:
                    self._end(stay, frame.stamp, frame.camera)
                    continue
            doubtful = verdict is Verdict.GONE or self._is_altered(stay, frame.world_from_camera, frame.stamp)
            if doubtful and is_listed(stay) and stay not in self._looked_into:
                doubts.append(stay.summary.centre)
        return np.reshape(doubts, (-1, 3))

    def recall(self, frame: Frame, placed: Placed) -> None:
        """Check an earlier frame, whose look has only now come back. Newer evidence stands."""
        self._verdicts = self._watch.verdicts(frame, placed)
        for stay, verdict in self._verdicts.items():
            if verdict is Verdict.THERE and stay.last_seen < frame.stamp:
                self._confirm(stay, frame.stamp, frame.camera)

    def follow_up(self, keyframe: Keyframe, matches: Matches) -> None:
        """After a late look: the frames that followed it are past, so the keyframe has to speak for them."""
        anchor, found = keyframe.anchor, {stay for _, stay in matches}
        for stay in self._ledger.present[:]:
            if stay.first_seen == anchor.stamp:
                self._behind.add(stay)
                until = min(held_until(keyframe, stay.summary.points), anchor.stamp + int(_GONE_FOR))
                self._confirm(stay, until, anchor.camera)
            elif stay in self._behind and stay not in found and self._verdicts.get(stay) is Verdict.GONE:
                self._end(stay, anchor.stamp, anchor.camera)

    def catch_up(self) -> None:
        """No look is to be waited for, so each new frame speaks for all things again."""
        self._behind.clear()

    def verdict(self, stay: Stay, frame: Frame, placed: Placed) -> Verdict:
        """What a frame says of one thing. Nothing is revised."""
        return self._watch.verdict(stay, frame, placed)

    def has_better_view(self, frame: Frame) -> bool:
        """Whether the frame checked last shows an uncertain thing whole, and much closer than any look did."""
        return any(
            verdict is Verdict.THERE
            and 0.05 < stay.summary.confidence < 0.6
            and len(self._ledger.sightings(stay)) < 5
            and _share_in_view(stay.summary, frame) == 1
            and self._watch.range_ratio(stay, frame.world_from_camera) < 0.8
            for stay, verdict in self._verdicts.items()
        )

    def identify(self, anchor: Anchor, sightings: list[Sighting], slack_m: float) -> Matches:
        """Match the sightings of the frame checked last to known things, jointly."""
        found = [(summarise([(anchor, s)]), s) for s in sightings if s.role != "animate"]
        known = list(dict.fromkeys(stay for s, _ in found for stay in self._ledger.around(s.low, s.high, 0.3)))
        known += [stay for stay in self._ledger.ended if (stay.gone or 0) > anchor.stamp >= stay.first_seen]
        scores = [[self._affinity(summary, (anchor, s), stay, slack_m) for stay in known] for summary, s in found]
        chosen = dict(assign(np.reshape(scores, (len(found), len(known)))))
        return [(s, known[chosen[i]] if i in chosen else None) for i, (_, s) in enumerate(found)]

    def revise(self, anchor: Anchor, matches: Matches, slack_m: float, kept: bool) -> None:
        """Take in a look. Unless its picture is `kept`, it only confirms."""
        found, pose = [stay for _, stay in matches if stay], anchor.world_from_camera
        unfound = [stay for stay in self._verdicts if stay not in found and stay.gone is None]
        self._looked_into.update(unfound)
        for sighting, stay in matches:
            if stay is None:
                found.append(self._begin(anchor, sighting, slack_m, unfound))
                continue
            if stay.gone is not None:
                continue
            self._confirm(stay, anchor.stamp, anchor.camera)
            if kept and (self._verdicts.get(stay) is not Verdict.THERE or self._watch.novelty(stay, pose) > 0.02):
                self._ledger.sight(stay, anchor, sighting)
        for stay in unfound:
            unproven = len(self._ledger.sightings(stay)) == 1 and self._verdicts[stay] is not Verdict.HIDDEN
            in_sight = (
                (unproven or self._verdicts[stay] is Verdict.THERE)
                and stay.gone is None
                and _share_in_view(stay.summary, anchor) > 0.8
            )
            if (
                kept
                and in_sight
                and self._watch.novelty(stay, pose) > 0.02
                and self._watch.range_ratio(stay, pose) < 1.3
            ):
                self._ledger.miss(stay, anchor)
        for stay in found:
            if stay in self._ledger.present:
                self._merge_duplicates(stay, anchor.stamp, slack_m)

    def link_moves(self, stamp: int, now: bool = False) -> None:
        """Join things that left to look-alikes that arrived, if it is time to."""
        if self._unlinked is None:
            return
        first, last = self._unlinked
        if now or stamp - last >= _QUIET_FOR or stamp - first >= _LINK_WITHIN:
            self._unlinked = None
            earliest = min((stay.last_seen for stay in self._ledger.absent), default=stamp)
            begun = [s for s in self._ledger.present if not s.previous and s.first_seen > earliest and has_lasted(s)]
            for old, new in successions(self._ledger.absent, begun):
                self._ledger.link(old, new, stamp)

    def _is_altered(self, stay: Stay, pose: Array, stamp: int) -> bool:
        """Whether a thing has come to look different from a viewpoint that it was sighted from."""
        differs = self._verdicts.get(stay) is Verdict.ALTERED and stay.summary.role != "restless"
        return differs and stamp - stay.last_seen > _SWAP_TAKES and self._watch.novelty(stay, pose) < _SAME_VIEW

    def _affinity(self, new: Summary, seen: Seen, stay: Stay, slack_m: float) -> float:
        anchor, old = seen[0], stay.summary
        slack_m += 0.01 * float(np.linalg.norm(new.centre - anchor.world_from_camera[:3, 3]))
        score = coincidence(new, [seen], old, self._ledger.sightings(stay), slack_m)
        if score > 0 and self._verdicts.get(stay) is Verdict.GONE:
            in_place = np.linalg.norm(new.centre - old.centre) < slack_m + 0.2 * old.length
            return score if in_place and resemblance(new, old) > -2 else -1.0
        if score > 0 and self._is_altered(stay, anchor.world_from_camera, anchor.stamp):
            then = summarise(self._watch.views(stay, anchor.world_from_camera)[:1])
            return score if resemblance(new, then) > -2 or _share_in_view(old, anchor) < 0.8 else -1.0
        return score

    def _begin(self, anchor: Anchor, sighting: Sighting, slack_m: float, unfound: list[Stay]) -> Stay:
        """Open a stay, and end those whose place the new thing has taken."""
        new, vacant = summarise([(anchor, sighting)]), last_vacant(self._keyframes, anchor, sighting, slack_m)
        for stay in unfound:
            if (
                stay.gone is None
                and self._is_altered(stay, anchor.world_from_camera, anchor.stamp)
                and displaces(new, stay.summary)
            ):
                vacant = max(vacant or 0, stay.last_seen)
                self._end(stay, anchor.stamp, anchor.camera)
        return self._ledger.begin(anchor, sighting, vacant)

    def _merge_duplicates(self, stay: Stay, stamp: int, slack_m: float) -> None:
        """Views from two sides start as two stays, until a third joins them. Things seen together never merge."""
        for other in self._ledger.around(stay.summary.low, stay.summary.high, 0.1):
            if other is stay or other not in self._ledger.present or other in self._empty_since:
                continue
            kept, dropped = sorted((stay, other), key=lambda s: (s.previous is None, s.first_seen))
            arrived = dropped.previous or (dropped.vacant is not None and dropped.vacant >= kept.first_seen)
            both = stay.summary, self._ledger.sightings(stay), other.summary, self._ledger.sightings(other)
            if not arrived and not seen_apart(*both) and coincidence(*both, slack_m + 0.02) > 0:
                self._ledger.merge(dropped, kept, stamp)
                stay = kept

    def _confirm(self, stay: Stay, stamp: int, camera: str) -> None:
        if not has_lasted(stay):
            self._changed(stamp)
        if self._empty_since.get(stay, stamp) <= stamp:
            self._empty_since.pop(stay, None)
        self._looked_into.discard(stay)
        self._ledger.confirm(stay, stamp, camera)

    def _end(self, stay: Stay, stamp: int, camera: str) -> None:
        self._ledger.end(stay, self._empty_since.pop(stay, stamp), camera)
        self._looked_into.discard(stay)
        self._behind.discard(stay)
        self._changed(stamp)

    def _changed(self, stamp: int) -> None:
        first, last = self._unlinked or (stamp, stamp)
        self._unlinked = first, max(last, stamp)


def _share_in_view(thing: Summary, camera: Anchor | Frame) -> float:
    return float(camera.intrinsics.sees(apply(invert(camera.world_from_camera), thing.points)).mean())
