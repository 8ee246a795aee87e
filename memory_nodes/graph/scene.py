"""Keeping the scene graph true: check what is known, identify what a look found, and link up moves."""

import math

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.arrivals import held_until, last_vacant
from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.identity import coincidence, may_cover, resemblance, shares_space
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.matching import Matcher, Matches
from memory_nodes.graph.moves import Moves
from memory_nodes.graph.passers import is_worn
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.ranges import can_wait
from memory_nodes.graph.reported import last_move
from memory_nodes.graph.states import new_states
from memory_nodes.graph.summaries import has_lasted, is_listed, may_have_left, summarise
from memory_nodes.graph.watch import IN_SIGHT_FOR, LIKE_VIEW, Watch, may_be_swapped, share_in_view
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.records import SECOND, Anchor, Frame, Keyframe, Remark, Sighting, Stay, Track

_GONE_FOR = 0.5 * SECOND
"""How long a place must be seen empty."""
_MUCH_CLOSER = 0.6
_REJECTED_LIKE = -3
_NEW_FOR = 60 * SECOND
"""For this long, each further view of a thing asks again whether it has arrived."""


class Scene:
    """The objects, as frames and looks revise them."""

    def __init__(self, ledger: Ledger, keyframes: Keyframes, range_m: float) -> None:
        self._ledger, self._keyframes, self._watch = ledger, keyframes, Watch(ledger, keyframes, range_m)
        self._matcher = Matcher(ledger, self._watch)
        self._verdicts: dict[Stay, Verdict] = {}
        self._empty_since: dict[Stay, int] = {}
        self._looked_into: set[Stay] = set()  # Doubtful things that a look has been spent on.
        self._recognised: dict[str, set[Stay]] = {}  # By each camera's last frame.
        self._behind: set[Stay] = set()  # Found by late looks. The looks that still wait tell what became of them.
        self._missing: dict[Stay, tuple[int, str]] = {}  # When, and by which camera, a good look did not find each.
        self._moves = Moves(ledger, self._found_elsewhere)

    def check(self, frame: Frame, placed: Placed) -> Array:
        """Re-check the known things in view. Gives the places (n, 3) where a look would settle a doubt."""
        self._verdicts, doubts = self._watch.verdicts(frame, placed), []
        for stay, verdict in self._verdicts.items():
            if self._shows(stay, frame):
                self._confirm(stay, frame.stamp, frame.camera)
                self._behind.discard(stay)
            elif stay in self._behind:
                continue
            elif verdict.suggests_presence:
                self._empty_since.pop(stay, None)
            elif verdict is Verdict.GONE:
                self._moves.changed(frame.stamp)
                if frame.stamp - self._empty_since.setdefault(stay, frame.stamp) >= _GONE_FOR:
                    self._end(stay, frame.stamp, frame.camera)
                    continue
            unasked = is_listed(stay) and not verdict.suggests_presence and stay not in self._looked_into
            if unasked and (verdict is Verdict.GONE or self._is_in_doubt(stay, frame)):
                doubts.append(stay.summary.centre)
        self._recognised[frame.camera] = {s for s, verdict in self._verdicts.items() if verdict is Verdict.THERE}
        return np.reshape(doubts, (-1, 3))

    def recall(self, frame: Frame, placed: Placed) -> None:
        """Check an earlier frame, whose look has only now come back. Newer evidence stands."""
        self._verdicts = self._watch.verdicts(frame, placed)
        for stay in self._verdicts:
            if stay.last_seen < frame.stamp and self._shows(stay, frame):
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

    def unshown(self, frame: Frame) -> list[tuple[Stay, Seen]]:
        """The portable things that the frame checked last should have shown and did not, with their nearest views."""
        return [
            (stay, self._watch.views(stay, frame.world_from_camera)[0])
            for stay, verdict in self._verdicts.items()
            if not verdict.suggests_presence and stay.summary.is_portable and may_have_left(stay)
        ]

    def carried(self, stay: Stay, track: Track) -> None:
        """Something like the thing was seen to move off from its place."""
        self._ledger.follow(stay, track)
        self._moves.changed(track.end)

    def has_better_view(self, frame: Frame) -> bool:
        """Whether the frame checked last shows an uncertain thing whole, and much closer than any look did."""
        return any(
            verdict.suggests_presence
            and 0.15 < stay.summary.confidence < 0.6
            and not stay.summary.elusive
            and len(self._ledger.sightings(stay)) < 5
            and share_in_view(stay.summary, frame) == 1
            and self._watch.range_ratio(stay, frame.world_from_camera) < _MUCH_CLOSER
            for stay, verdict in self._verdicts.items()
        )

    def identify(self, anchor: Anchor, sightings: list[Sighting], frame: Frame, placed: Placed) -> Matches:
        """Match the sightings of the frame checked last to known things, jointly."""
        things = [s for s in sightings if s.role != "animate" and not can_wait((anchor, s), self._keyframes)]
        things = [s for s in things if not is_worn(s, sightings)]
        matches = self._matcher.match(anchor, things, frame, placed, self._verdicts)
        return [(s, stay) for s, stay in matches if stay or not self._is_rejected((anchor, s), placed.slack_m)]

    def learns_from(self, anchor: Anchor, matches: Matches) -> bool:
        """Whether a look shows a new thing, or a change of state."""
        if any(stay is None for _, stay in matches):
            return True
        states = (self._new_states(stay, (anchor, s)) for s, stay in matches if stay and stay.gone is None)
        return any(remark.kind == "switched" for remarks in states for remark in remarks)

    def revise(self, anchor: Anchor, matches: Matches, slack_m: float, kept: bool) -> None:
        """Take in a look. Unless its picture is `kept`, it only confirms."""
        found = [stay for _, stay in matches if stay]
        unfound = [stay for stay in self._verdicts if stay not in found and stay.gone is None]
        for sighting, match in matches:
            if match is None:
                found.append(self._begin(anchor, sighting, slack_m, unfound))
            elif match.gone is None:
                self._see_again(match, (anchor, sighting), slack_m, kept)
        for stay in unfound:
            if stay.gone is None:
                self._not_found(stay, anchor, kept)
        for stay in found:
            if stay in self._ledger.present:
                self._merge_duplicates(stay, anchor.stamp, slack_m)

    @property
    def is_settling(self) -> bool:
        """Whether something has changed since moves were last linked."""
        return self._moves.pending

    def unsettle(self, stamp: int) -> None:
        """Moves are still to be linked, as they were when the last writer was cut off."""
        self._moves.changed(stamp)

    def link_moves(self, stamp: int, now: bool = False) -> None:
        """Join things that left to look-alikes that arrived, if it is time to."""
        if (heard := self._ledger.hear()) is not None:
            self._moves.changed(min(heard, stamp))
        self._moves.link(stamp, [*self._missing, *(s for s in self._ledger.reported() if s.gone is None)], now)

    def _is_rejected(self, seen: Seen, slack_m: float) -> bool:
        """Whether something new is like what a user rejected, and in its place."""
        if not self._ledger.rejected:
            return False
        new = summarise([seen])
        return any(
            coincidence(new, [seen], old, sightings, slack_m + 0.05) > 0 and resemblance(new, old) > _REJECTED_LIKE
            for old, sightings in self._ledger.rejected
        )

    def _found_elsewhere(self, stay: Stay) -> None:
        deed = last_move(stay)
        self._end(stay, *((deed.stamp, deed.source) if deed else self._missing[stay]))

    def _shows(self, stay: Stay, frame: Frame) -> bool:
        """A likeness is enough for a thing that has been in sight all along. Any other must be recognised twice."""
        verdict, stamp = self._verdicts[stay], frame.stamp
        if verdict is Verdict.THERE:
            return stay in self._recognised.get(frame.camera, ()) or not may_be_swapped(stay, stamp)
        return verdict is Verdict.LIKELY and stamp - stay.last_seen <= IN_SIGHT_FOR

    def _is_in_doubt(self, stay: Stay, camera: Anchor | Frame) -> bool:
        return self._watch.doubts(stay, self._verdicts.get(stay), camera)

    def _begin(self, anchor: Anchor, sighting: Sighting, slack_m: float, unfound: list[Stay]) -> Stay:
        """Open a stay, and end those whose place the new thing has taken."""
        new = self._ledger.begin(anchor, sighting)
        for old in unfound:
            if (
                self._is_in_doubt(old, anchor)
                and shares_space(new.summary, old.summary)
                and not may_cover(new.summary, old.summary)
            ):
                self._end(old, anchor.stamp, anchor.camera)
        self._date_arrival(new, (anchor, sighting), slack_m)
        self._read_state(new, (anchor, sighting))
        return new

    def _see_again(self, stay: Stay, seen: Seen, slack_m: float, kept: bool) -> None:
        anchor = seen[0]
        self._confirm(stay, anchor.stamp, anchor.camera)
        if kept:
            self._read_state(stay, seen)
        if kept and (self._verdicts.get(stay) is not Verdict.THERE or self._watch.adds_to(stay, seen)):
            self._ledger.sight(stay, *seen)
            if stay.vacant is None and anchor.stamp - stay.first_seen < _NEW_FOR:
                self._date_arrival(stay, seen, slack_m)

    def _new_states(self, stay: Stay, seen: Seen) -> list[Remark]:
        eye = seen[0].world_from_camera[:3, 3]
        reach_m = LIKE_VIEW * math.dist(eye, stay.summary.centre)
        alike = [s for s in self._ledger.sightings(stay) if math.dist(s[0].world_from_camera[:3, 3], eye) < reach_m]
        return new_states(stay, seen, alike, self._verdicts.get(stay) is Verdict.THERE)

    def _read_state(self, stay: Stay, seen: Seen) -> None:
        for remark in self._new_states(stay, seen):
            self._ledger.remark(stay, remark)

    def _not_found(self, stay: Stay, anchor: Anchor, kept: bool) -> None:
        """The thing is missing from its place, or else it may never have been a thing."""
        verdict, pose, in_doubt = self._verdicts[stay], anchor.world_from_camera, self._is_in_doubt(stay, anchor)
        if in_doubt or verdict is Verdict.GONE:
            self._looked_into.add(stay)
        if in_doubt and is_listed(stay):
            self._missing.setdefault(stay, (anchor.stamp, anchor.camera))
            self._moves.changed(anchor.stamp)
        # That its place is empty now says nothing against a small listed thing's having been there.
        excused = verdict is Verdict.HIDDEN or (verdict is Verdict.GONE and is_listed(stay) and stay.summary.is_handy)
        unproven = len(self._ledger.sightings(stay)) == 1 and not excused
        in_sight = (unproven or verdict.suggests_presence) and share_in_view(stay.summary, anchor) > 0.8
        if kept and in_sight and self._watch.novelty(stay, pose) > 0.02 and self._watch.range_ratio(stay, pose) < 1.3:
            self._ledger.miss(stay, anchor)

    def _date_arrival(self, stay: Stay, seen: Seen, slack_m: float) -> None:
        """A thing came after its place was last seen empty, or taken by another."""
        before = (s for s in self._ledger.ended if s.last_seen < stay.first_seen and is_listed(s))
        times = [
            old.gone if old.gone and stay.first_seen - old.gone > _NEW_FOR else old.last_seen
            for old in before
            if shares_space(stay.summary, old.summary)
        ]
        if (vacant := last_vacant(self._keyframes, seen, stay.first_seen, slack_m)) is not None:
            times.append(vacant)
        if times:
            self._ledger.vacate(stay, max(times), seen[0].camera)
            self._moves.changed(seen[0].stamp)

    def _merge_duplicates(self, stay: Stay, stamp: int, slack_m: float) -> None:
        """Views from two sides start as two stays, until a third joins them."""
        for other in self._ledger.around(stay.summary.low, stay.summary.high, 0.1):
            if (
                other is stay
                or other not in self._ledger.present
                or other in self._empty_since
                or other.id in stay.apart
            ):
                continue
            if pair := self._matcher.as_one(stay, other, slack_m):
                dropped, kept = pair
                self._ledger.merge(dropped, kept, stamp)
                self._missing.pop(dropped, None)
                self._missing.pop(kept, None)
                stay = kept

    def _confirm(self, stay: Stay, stamp: int, camera: str) -> None:
        if not has_lasted(stay):
            self._moves.changed(stamp)
        if self._empty_since.get(stay, stamp) <= stamp:
            self._empty_since.pop(stay, None)
        self._looked_into.discard(stay)
        self._missing.pop(stay, None)
        self._ledger.confirm(stay, stamp, camera)

    def _end(self, stay: Stay, stamp: int, camera: str) -> None:
        self._ledger.end(stay, self._empty_since.pop(stay, stamp), camera)
        self._looked_into.discard(stay)
        self._missing.pop(stay, None)
        self._behind.discard(stay)
        self._moves.changed(stamp)
