"""Re-checking the known things in view, frame after frame."""

import math
from dataclasses import replace
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.shapes import area
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.arrivals import check_keyframe
from memory_nodes.graph.hulls import Seen
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.presence import Verdict, check
from memory_nodes.graph.ranges import is_distant, telling
from memory_nodes.graph.robots import ROBOTS_APART, robot_of
from memory_nodes.graph.summaries import is_listed
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.edges import refitted
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.views import View
from memory_nodes.records import SECOND, Anchor, Frame, Stay, Summary

IN_SIGHT_FOR = SECOND
LIKE_VIEW = 0.35


class Watch:
    """Gives each thing in view its verdict."""

    def __init__(self, ledger: Ledger, keyframes: Keyframes, range_m: float) -> None:
        self._ledger, self._keyframes, self._range_m = ledger, keyframes, range_m
        self._refitted: tuple[Frame, View, dict[str, Array | None]] | None = None
        self._views = WeakKeyDictionary[Summary, tuple[list[Seen], Array]]()

    def verdicts(self, frame: Frame, placed: Placed) -> dict[Stay, Verdict]:
        """For the present stays that reach into the field of view."""
        boxes, lens = self._ledger.boxes, frame.intrinsics
        centres = apply(invert(frame.world_from_camera), boxes.mean(axis=1))
        radii = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1, keepdims=True) / 2
        slopes = np.array([max(lens.cx, lens.width - lens.cx) / lens.fx, max(lens.cy, lens.height - lens.cy) / lens.fy])
        inside = (np.abs(centres[:, :2]) < centres[:, 2:] * slopes + radii).all(axis=1) & (
            centres[:, 2] < self._range_m
        )
        return {
            stay: self.verdict(stay, frame, placed)
            for stay in (self._ledger.present[i] for i in np.flatnonzero(inside))
        }

    def views(self, stay: Stay, pose: Array) -> list[Seen]:
        """A stay's sightings by the nearness of their viewpoint. A newer one replaces those from its own."""
        # Each new sighting makes a new summary, so that is what the list is kept under.
        if stay.summary not in self._views:
            newest = telling(self._ledger.sightings(stay))[::-1]
            eyes = np.array([anchor.world_from_camera[:3, 3] for anchor, _ in newest])
            kept = ~np.triu(np.linalg.norm(eyes[:, None] - eyes, axis=2) < 0.03, 1).any(axis=0)
            self._views[stay.summary] = list(compress(newest, kept)), eyes[kept]
        sightings, eyes = self._views[stay.summary]
        return [sightings[i] for i in np.argsort(np.linalg.norm(eyes - pose[:3, 3], axis=1))]

    def novelty(self, stay: Stay, pose: Array) -> float:
        """How far a viewpoint is from the nearest that the thing was sighted from, as a share of the range."""
        eye = self.views(stay, pose)[0][0].world_from_camera[:3, 3]
        return math.dist(eye, pose[:3, 3]) / max(math.dist(stay.summary.centre, eye), 0.1)

    def range_ratio(self, stay: Stay, pose: Array) -> float:
        """A viewpoint's range over that of the closest sighting of the whole thing; 0 if there was none."""
        eyes = [a.world_from_camera[:3, 3] for a, s in self._ledger.sightings(stay) if a.intrinsics.frames(s.box)]
        own, *others = (math.dist(eye, stay.summary.centre) for eye in (pose[:3, 3], *eyes))
        return own / min(others, default=math.inf)

    def adds_to(self, stay: Stay, seen: Seen) -> bool:
        """Whether a sighting is from a new viewpoint, or shows much more of a thing that was cut off."""
        pose = seen[0].world_from_camera
        anchor, nearest = self.views(stay, pose)[0]
        fuller = not anchor.intrinsics.frames(nearest.box) and area(seen[1].box) > 1.3 * area(nearest.box)
        return fuller or self.novelty(stay, pose) > 0.02

    def doubts(self, stay: Stay, verdict: Verdict | None, camera: Anchor | Frame) -> bool:
        """Whether a portable thing is not recognised from a viewpoint that should show it as well as any did."""
        return (
            stay.gone is None
            and verdict is not Verdict.THERE
            and may_be_swapped(stay, camera.stamp)
            and self.novelty(stay, camera.world_from_camera) < LIKE_VIEW
            and not is_distant(self.views(stay, camera.world_from_camera)[0])
            and share_in_view(stay.summary, camera) > 0.8
        )

    def verdict(self, stay: Stay, frame: Frame, placed: Placed) -> Verdict:
        """By the sighting from the nearest viewpoint. Before a thing is called gone, others have a say."""
        nearest, *others = self.views(stay, frame.world_from_camera)
        verdict = check(nearest[1].imprint, nearest[0].world_from_camera, frame, placed)
        if (
            verdict in (Verdict.GONE, Verdict.ALTERED)
            and (pose := self.pose_beside(nearest[0], frame, placed)) is not None
        ):
            verdict = check(
                nearest[1].imprint, nearest[0].world_from_camera, frame, replace(placed, world_from_camera=pose)
            )
        if verdict is not Verdict.GONE:
            return verdict
        for anchor, sighting in others[:2]:
            if (other := check(sighting.imprint, anchor.world_from_camera, frame, placed)).suggests_presence:
                return other
        # What may be no thing at all has a doubtful shape too, which only a like viewpoint can find missing.
        if not is_listed(stay) and self.novelty(stay, frame.world_from_camera) > LIKE_VIEW:
            return Verdict.UNSURE
        return Verdict.UNSURE if self._misleads(stay, nearest, placed) else Verdict.GONE

    def pose_beside(self, anchor: Anchor, frame: Frame, placed: Placed) -> Array | None:
        """A frame's pose as one anchor's keyframe has it, if that differs from where the frame was placed."""
        if self._refitted is None or self._refitted[0] is not frame:
            self._refitted = frame, View.of(frame), {}
        _, view, poses = self._refitted
        if anchor.id not in poses and (keyframe := self._keyframes.by_id.get(anchor.id)):
            poses[anchor.id] = refitted(view, placed.world_from_camera, self._keyframes.reference(keyframe))
        return poses.get(anchor.id)

    def _misleads(self, stay: Stay, seen: Seen, placed: Placed) -> bool:
        """Whether the sighting also says gone of a keyframe from about here, taken while the thing was there."""
        showing = self._keyframes.showing(stay.summary.centre, self._range_m)
        margins = {k: ROBOTS_APART // 2 * bool(robot_of(k.anchor.camera)) for k in showing}  # Their clocks differ.
        during = [k for k, by in margins.items() if stay.first_seen + by <= k.anchor.stamp <= stay.last_seen - by]
        eye = placed.world_from_camera[:3, 3]
        ways = {k: np.linalg.norm(k.anchor.world_from_camera[:3, 3] - eye) for k in during}
        control = min(ways, key=ways.__getitem__, default=None)
        if control is None or ways[control] >= np.linalg.norm(seen[0].world_from_camera[:3, 3] - eye) - 0.03:
            return False
        return check_keyframe(self._keyframes, control, seen, placed.slack_m) is Verdict.GONE


def may_be_swapped(stay: Stay, stamp: int) -> bool:
    """Whether a portable thing has been out of sight, and so has to be recognised anew."""
    return stay.summary.is_portable and stamp - stay.last_seen > IN_SIGHT_FOR


def share_in_view(thing: Summary, camera: Anchor | Frame) -> float:
    """Of a thing's points, how many fall in the picture."""
    return float(camera.intrinsics.sees(apply(invert(camera.world_from_camera), thing.points)).mean())
