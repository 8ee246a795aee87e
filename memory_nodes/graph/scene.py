"""Keeping the scene graph true: check what is known, identify what a look found, and link up moves."""

from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.arrivals import last_vacant
from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.identity import assign, coincidence, resemblance, successions
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.presence import Verdict, check
from memory_nodes.graph.summaries import has_lasted, is_listed, summarise
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.perception.pieces import is_nested
from memory_nodes.records import SECOND, Anchor, Frame, Sighting, Stay, Summary

_GONE_FOR = 0.5 * SECOND
"""How long a place must be seen empty."""
_QUIET_FOR = 0.5 * SECOND
_LINK_WITHIN = 3 * SECOND
"""Moves are linked jointly once the scene has been quiet, and at the latest after this."""
_SAME_VIEW = 0.15
"""Viewpoints count as one when they are this close, as a share of the distance to the thing."""


@dataclass(frozen=True, eq=False)
class Matches:
    """A look's sightings, each with the stay that it shows; None for a new thing."""

    pairs: list[tuple[Sighting, Stay | None]]
    informative: bool
    """Whether any of them adds to what is known."""


class Scene:
    """The objects, as frames and looks revise them."""

    def __init__(self, ledger: Ledger, keyframes: Keyframes, range_m: float) -> None:
        self._ledger, self._keyframes, self._range_m = ledger, keyframes, range_m
        self._verdicts: dict[Stay, Verdict] = {}
        self._empty_since: dict[Stay, int] = {}
        self._looked_into: set[Stay] = set()  # Doubtful things that a look has been spent on.
        self._unlinked: tuple[int, int] | None = None  # the first and last change since moves were linked

    def check(self, frame: Frame, placed: Placed) -> Array:
        """Re-check the known things in view. Gives the places (n, 3) where a look would settle a doubt."""
        self._verdicts = {stay: self._verdict(stay, frame, placed) for stay in self._in_view(frame)}
        doubts = []
        for stay, verdict in self._verdicts.items():
            if verdict is Verdict.THERE:
                lasted = has_lasted(stay)
                self._confirm(stay, frame.stamp, frame.camera)
                if not lasted:
                    self._changed(frame.stamp)
            elif verdict is Verdict.GONE:
                since = self._empty_since.setdefault(stay, frame.stamp)
                self._changed(frame.stamp)
                if frame.stamp - since >= _GONE_FOR:
                    self._end(stay, frame.stamp, frame.camera)
            altered = verdict is Verdict.ALTERED and self._has_view(stay, frame.world_from_camera)
            doubtful = verdict is Verdict.GONE or (altered and stay.summary.role != "restless")
            if doubtful and is_listed(stay) and stay not in self._looked_into:
                doubts.append(stay.summary.centre)
        return np.reshape(doubts, (-1, 3))

    def identify(self, anchor: Anchor, sightings: list[Sighting], slack_m: float) -> Matches:
        """Match the sightings of the frame checked last to known things, jointly."""
        sightings = [sighting for sighting in sightings if sighting.role != "animate"]
        seen = [summarise([(anchor, sighting)]) for sighting in sightings]
        known = list(dict.fromkeys(stay for s in seen for stay in self._ledger.around(s.low, s.high, 0.3)))
        scores = [
            [self._affinity(s, (anchor, sighting), stay, slack_m) for stay in known]
            for s, sighting in zip(seen, sightings, strict=True)
        ]
        chosen = dict(assign(np.reshape(scores, (len(seen), len(known)))))
        pairs = [(s, known[chosen[i]] if i in chosen else None) for i, s in enumerate(sightings)]
        return Matches(pairs, any(stay is None for _, stay in pairs))

    def revise(self, anchor: Anchor, matches: Matches, slack_m: float, kept: bool) -> None:
        """Take in a look. `kept` says whether its picture was stored."""
        found = []
        for sighting, stay in matches.pairs:
            if stay is None:
                stay = self._begin(anchor, sighting, slack_m, [s for _, s in matches.pairs])
            elif kept and not (
                self._verdicts.get(stay) is Verdict.THERE and self._has_view(stay, anchor.world_from_camera, 0.02)
            ):
                self._ledger.sight(stay, anchor, sighting)
            self._confirm(stay, anchor.stamp, anchor.camera)
            found.append(stay)
        self._looked_into |= {stay for stay in self._verdicts if stay not in found and stay.gone is None}
        for stay, verdict in self._verdicts.items():
            unfound = kept and stay not in found and stay.gone is None and verdict is Verdict.THERE
            if unfound and _is_plain(stay.summary, anchor) and not self._has_view(stay, anchor.world_from_camera, 0.02):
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

    def _in_view(self, frame: Frame) -> list[Stay]:
        boxes, lens = self._ledger.boxes, frame.intrinsics
        centres = apply(invert(frame.world_from_camera), boxes.mean(axis=1))
        radii = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1, keepdims=True) / 2
        slopes = np.array([max(lens.cx, lens.width - lens.cx) / lens.fx, max(lens.cy, lens.height - lens.cy) / lens.fy])
        inside = (np.abs(centres[:, :2]) < centres[:, 2:] * slopes + radii).all(axis=1)
        return [self._ledger.present[i] for i in np.flatnonzero(inside & (centres[:, 2] < self._range_m))]

    def _verdict(self, stay: Stay, frame: Frame, placed: Placed) -> Verdict:
        """By the sighting from the nearest viewpoint. Before a thing is called gone, the next nearest have a say."""
        verdicts = []
        for anchor, sighting in self._nearest_views(stay, frame.world_from_camera)[:3]:
            verdicts.append(check(sighting.imprint, anchor.world_from_camera, frame, placed))
            if verdicts[0] is not Verdict.GONE or verdicts[-1] is Verdict.THERE:
                return verdicts[-1]
        return Verdict.GONE

    def _nearest_views(self, stay: Stay, pose: Array) -> list[tuple[Anchor, Sighting]]:
        """Sightings by the nearness of their viewpoint. A newer one replaces those from its own viewpoint."""
        sightings = self._ledger.sightings(stay)[::-1]
        eyes = np.array([anchor.world_from_camera[:3, 3] for anchor, _ in sightings])
        replaced = np.triu(np.linalg.norm(eyes[:, None] - eyes, axis=2) < 0.03, 1).any(axis=0)
        return [sightings[i] for i in np.argsort(np.linalg.norm(eyes - pose[:3, 3], axis=1)) if not replaced[i]]

    def _has_view(self, stay: Stay, pose: Array, share: float = _SAME_VIEW) -> bool:
        eye = self._nearest_views(stay, pose)[0][0].world_from_camera[:3, 3]
        return bool(np.linalg.norm(eye - pose[:3, 3]) < share * np.linalg.norm(stay.summary.centre - eye))

    def _affinity(self, seen: Summary, view: Seen, stay: Stay, slack_m: float) -> float:
        anchor = view[0]
        score = coincidence(seen, [view], stay.summary, self._ledger.sightings(stay), _reach(seen, anchor, slack_m))
        verdict = self._verdicts.get(stay, Verdict.UNSURE)
        if score <= 0 or stay.summary.role == "restless":
            return score
        if verdict is Verdict.GONE:
            return (
                score
                if resemblance(seen, stay.summary) > 0
                and np.linalg.norm(seen.centre - stay.summary.centre) < 2 * slack_m
                else -1.0
            )
        # From the viewpoint of an earlier sighting, a thing must look as it did; else another has taken its place.
        if self._has_view(stay, anchor.world_from_camera, 0.05) and _is_plain(stay.summary, anchor):
            then = summarise(self._nearest_views(stay, anchor.world_from_camera)[:1])
            if resemblance(seen, then) < (-4 if verdict is Verdict.THERE else -1):
                return -1.0
        return score

    def _begin(self, anchor: Anchor, sighting: Sighting, slack_m: float, matched: list[Stay | None]) -> Stay:
        """Open a stay, and end those whose place the new thing has taken."""
        seen = summarise([(anchor, sighting)])
        vacant = last_vacant(self._keyframes, anchor, sighting, slack_m)
        for stay in self._ledger.around(seen.low, seen.high, 0.02):
            verdict = self._verdicts.get(stay)  # None for those that this look has just begun.
            if (
                verdict
                and stay not in matched
                and self._has_view(stay, anchor.world_from_camera, 0.05)
                and _displaces(seen, stay.summary, verdict)
            ):
                vacant = max(vacant or 0, stay.last_seen)
                self._end(stay, anchor.stamp, anchor.camera)
        return self._ledger.begin(anchor, sighting, vacant)

    def _merge_duplicates(self, stay: Stay, stamp: int, slack_m: float) -> None:
        """Views from two sides start as two stays, until a third joins them. Things seen together never merge."""
        for other in self._ledger.around(stay.summary.low, stay.summary.high, 0.1):
            kept, dropped = sorted((stay, other), key=lambda s: (s.previous is None, s.first_seen))
            arrived = dropped.vacant is not None and dropped.vacant >= kept.first_seen
            if (
                other is stay
                or other not in self._ledger.present
                or dropped.previous
                or arrived
                or other in self._empty_since
            ):
                continue
            both = stay.summary, self._ledger.sightings(stay), other.summary, self._ledger.sightings(other)
            if not _seen_apart(*both) and coincidence(*both, slack_m + 0.02) > 0:
                self._ledger.merge(dropped, kept, stamp)
                self._verdicts.pop(dropped, None)
                stay = kept

    def _confirm(self, stay: Stay, stamp: int, camera: str) -> None:
        self._empty_since.pop(stay, None)
        self._looked_into.discard(stay)
        self._ledger.confirm(stay, stamp, camera)

    def _end(self, stay: Stay, stamp: int, camera: str) -> None:
        self._ledger.end(stay, self._empty_since.pop(stay, stamp), camera)
        self._looked_into.discard(stay)
        self._changed(stamp)

    def _changed(self, stamp: int) -> None:
        self._unlinked = (self._unlinked[0] if self._unlinked else stamp), stamp


def _seen_apart(a: Summary, seen_a: list[Seen], b: Summary, seen_b: list[Seen]) -> bool:
    """Whether one look found both under their own names, and not as a whole and its piece."""
    ours, theirs = (
        {anchor.id: s for anchor, s in seen if s.votes.get(thing.label, 0) >= 0.5 * thing.votes[thing.label]}
        for thing, seen in ((a, seen_a), (b, seen_b))
    )
    return any(a.label != b.label or not is_nested(ours[key], theirs[key]) for key in ours.keys() & theirs.keys())


def _reach(seen: Summary, anchor: Anchor, slack_m: float) -> float:
    return slack_m + 0.01 * float(np.linalg.norm(seen.centre - anchor.world_from_camera[:3, 3]))


def _is_plain(thing: Summary, anchor: Anchor) -> bool:
    """Whether nearly all of a thing lies in the picture."""
    return bool(anchor.intrinsics.sees(apply(invert(anchor.world_from_camera), thing.points)).mean() > 0.8)


def _displaces(new: Summary, old: Summary, verdict: Verdict) -> bool:
    """Whether a new thing fills the space of an old one, and is not large enough to be covering it."""
    shared = np.maximum(np.minimum(new.high, old.high) - np.maximum(new.low, old.low) + 0.01, 0).prod()
    ratio = np.linalg.norm(new.size) / max(np.linalg.norm(old.size), 1e-3)
    could_cover = ratio > (2.2 if new.role == "thing" and old.size[2] > 0.04 else 1.4)
    return bool(
        verdict is not Verdict.HIDDEN and shared > 0.3 * (old.size + 0.01).prod() and ratio > 0.6 and not could_cover
    )
