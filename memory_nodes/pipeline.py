"""The path of a frame. Owns the order of the steps and the transactions."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import are_within
from memory_nodes.graph.claims import Claims
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.motion import Motion
from memory_nodes.graph.passers import Passers
from memory_nodes.graph.robots import robot_of
from memory_nodes.graph.scene import Scene
from memory_nodes.history.album import Album
from memory_nodes.history.clock import KNOWN, Clock, fingerprint
from memory_nodes.history.privacy import Zones, only_thing, people_in, without_people
from memory_nodes.history.surveyor import Surveyor
from memory_nodes.history.trail import Trail
from memory_nodes.mapping.alignment import Placed, Tracker
from memory_nodes.mapping.comparison import compare
from memory_nodes.mapping.paging import PagedMap
from memory_nodes.mapping.trust import is_elsewhere
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import MapChange
from memory_nodes.perception.attention import Attention, Reason
from memory_nodes.perception.perceiver import Eyes, Look
from memory_nodes.perception.upright import turned, turns_to_upright
from memory_nodes.records import END_OF_TIME, SECOND, Anchor, Frame, Keyframe
from memory_nodes.settings import Settings
from memory_nodes.store import blocks, visits
from memory_nodes.store.database import Database
from memory_nodes.store.visits import Visit

COMMIT_EVERY_S = 0.5
CHECK_EVERY = 0.19 * SECOND
_CHECK_AFTER = (0.3, np.radians(12))
_AT_REST = (0.015, np.radians(0.6))


@dataclass(frozen=True, eq=False)
class Outcome:
    """What became of one frame."""

    dropped: str | None = None
    """Why the frame was not used, if it was not."""
    change: MapChange | None = None
    looked: Reason | None = None
    """Why the detector ran, if it did."""
    clock_offset: int = 0
    """What was added to the stamp to keep history in order."""


@dataclass(frozen=True, eq=False)
class Glance:
    """A frame that is in the map: upright, on the memory's clock, and with its pose corrected."""

    frame: Frame
    view: View
    placed: Placed
    reported: Array
    """The upright frame's pose as the robot gave it."""
    upright_from_given: Array
    """The 3x3 turn between the two optical frames."""
    visit: Visit
    content: int
    change: MapChange
    checked: bool
    """Whether the known things in it were checked."""


@dataclass(frozen=True, eq=False)
class Request:
    """A frame that the detector should see."""

    anchor: Anchor
    frame: Frame
    placed: Placed
    keyframe: Keyframe | None
    """Its own; for a stale view that seems unchanged, the one that showed it before; none for a look at a passer-by."""
    reason: Reason
    sequel: list[tuple[Frame, Placed]] = field(default_factory=list)
    """Live, the next checked frame. It has passed when the look comes back, and confirms what that found."""


@dataclass(eq=False)
class _Camera:
    visit: Visit
    tracker: Tracker
    attention: Attention
    motion: Motion
    trail: Trail
    checked: tuple[int, Array] | None = None
    doubts: Array = field(default_factory=lambda: np.zeros((0, 3)))
    turns: int = 0
    resting: bool = False
    asked: Request | None = None

    def is_overdue(self, frame: Frame) -> bool:
        """Every frame is mapped; things are checked about five times a second."""
        return self.checked is None or frame.stamp - self.checked[0] >= CHECK_EVERY

    def is_due(self, frame: Frame) -> bool:
        """In haste, they are checked more often."""
        hasty = self.checked is not None and not are_within(self.checked[1], frame.world_from_camera, _CHECK_AFTER)
        return hasty or self.is_overdue(frame)

    def note_check(self, frame: Frame) -> None:
        """The camera is resting if it has hardly moved since the check before."""
        last, self.checked = self.checked, (frame.stamp, frame.world_from_camera)
        self.resting = last is not None and are_within(last[1], frame.world_from_camera, _AT_REST)


class Pipeline:
    """Takes frames into one memory file. If it is `live`, looks come back later, in the order they were asked for."""

    def __init__(self, db: Database, settings: Settings, live: bool = False) -> None:
        self._db, self._settings, self._live = db, settings, live
        voxel_m = db.settle("voxel_m", settings.voxel_m)
        if voxel_m != settings.voxel_m and "voxel_m" in settings.model_fields_set:
            raise InputError(f"The memory has voxels of {voxel_m} m. Build another one for {settings.voxel_m} m.")
        with db.decoding():
            self.voxels = PagedMap(db, settings)
            self._clock, self.album, self.ledger = Clock(db), Album(db), Ledger(db)
            self._passers, self.surveyor, self._claims = Passers(db), Surveyor(db, self.voxels), Claims(self.ledger)
            self._zones = Zones(db)
        self.scene = Scene(self.ledger, self.album.index, settings.range_m)
        self.cameras: dict[str, _Camera] = {}
        self._committed, self._now = time.monotonic(), visits.latest_time(db) or 0
        self._vouched = False
        self._owed: list[str] = db.fact("owed") or []
        self.surveyor.is_behind |= "rooms" in self._owed
        if "moves" in self._owed:
            self.scene.unsettle(self._now)
        self.is_unsaved = False
        """Whether a frame has been taken in since the last commit."""
        looked = (keyframe.anchor.stamp for keyframe in self.album.index.all if keyframe.looked is not None)
        self.awaited_from = max(looked, default=0) if live else END_OF_TIME
        """The keyframes from this time on are waiting for their look, and need no second one."""

    def observe(self, given: Frame, eyes: Eyes | None) -> Outcome:
        """Take in one frame, and wait for the detector."""
        glance = self.take(given)
        if isinstance(glance, str):
            return Outcome(dropped=glance)
        request = self.attend(glance) if glance.checked else None
        if request and eyes:
            # A look uses a pose only to tell which way is up. With the reported one, it can be taken ahead of time.
            self.revise(request, eyes.look(replace(request.frame, world_from_camera=glance.reported)))
        if glance.checked:
            self.settle()
        self.commit(after_s=COMMIT_EVERY_S)
        return Outcome(None, glance.change, request.reason if request and eyes else None, glance.visit.clock_offset)

    def take(self, given: Frame) -> Glance | str:
        """Trust the pose, map, and check the known things; or give the reason to leave the frame out."""
        given = self.levelled(given)
        content = fingerprint(given)
        visit = self._clock.admit(given, content)
        if isinstance(visit, str):
            return self._refuse(given, content, visit)
        camera = self._camera(visit)
        camera.turns = turns_to_upright(given.world_from_camera, camera.turns)
        upright = replace(turned(given, camera.turns), stamp=visit.ended)
        view = View.of(upright)

        poses = camera.tracker.place(upright, view, afresh=camera.is_overdue(upright))
        if isinstance(poses, str):
            return self._refuse(given, content, poses)
        frame, placed, self._now = replace(upright, world_from_camera=poses[0]), poses[1], upright.stamp
        if self._zones.hold(frame.world_from_camera):
            return "in a keep-out zone"
        frame, view = self._zones.cut_from(frame, view)
        self._clock.record(given, content, visit)
        camera.trail.note(upright.stamp, given)
        self.is_unsaved = True
        if due := camera.is_due(frame):
            self._db.revise("camera", frame.world_from_camera[:3, 3].round(2).tolist())
            camera.note_check(frame)
            if camera.asked:
                camera.asked.sequel.append((frame, placed))
                camera.asked = None
            camera.doubts = self.scene.check(frame, placed)
            looks_done = all(keyframe.looked is not None for keyframe in self.album.index.all[-1:])
            self._claims.check(view, placed.world_from_camera, frame.stamp, frame.camera, looks_done)
        if self._settings.objects:
            camera.motion.step(frame, view, self.voxels, due)
        change = self.voxels.integrate(frame)
        self.surveyor.note(frame.stamp, frame.world_from_camera, change, robot_of(frame.camera))
        turn = upright.world_from_camera[:3, :3].T @ given.world_from_camera[:3, :3]
        return Glance(frame, view, placed, upright.world_from_camera, turn, visit, content, change, due)

    def attend(self, glance: Glance) -> Request | None:
        """Ask for a look if it pays, and keep the frame if it shows something new."""
        frame, view, camera, index = glance.frame, glance.view, self.cameras[glance.frame.camera], self.album.index
        references = [k for k in index.like(view, frame.world_from_camera) if self._is_covered(k)]
        comparison = compare(view, glance.placed.world_from_camera, index, references, self._settings.range_m)
        self.album.hold(comparison, frame.stamp)
        better_view = self.scene.has_better_view(frame)
        reason = camera.attention.reason(frame.stamp, view, comparison, camera.doubts, better_view, camera.resting)
        if reason is None and not self._passers.wants_look(frame.stamp):
            return None
        camera.trail.finish()
        anchor = self.album.anchor(frame, glance.content, glance.visit.id)
        if reason is None:
            return Request(anchor, frame, glance.placed, None, "motion")
        keyframe = comparison.nearest if reason == "stale" and comparison.nearest else self._keep(anchor, view)
        request = Request(anchor, frame, glance.placed, keyframe, reason)
        camera.asked = request if self._live else None
        return request

    def revise(self, request: Request, look: Look) -> None:
        """Identify what a look found, and revise what changed, as of the frame's own time."""
        anchor, keyframe, slack_m = request.anchor, request.keyframe, request.placed.slack_m
        self._passers.sight(anchor, look.sightings, kept=keyframe is not None and keyframe.anchor is anchor)
        if keyframe is None:
            return
        if self._live:
            self.scene.recall(request.frame, request.placed)
            self.awaited_from = max(self.awaited_from, anchor.stamp)
        matches = self.scene.identify(anchor, look.sightings, request.frame, request.placed)
        if keyframe.anchor is not anchor and self.scene.learns_from(anchor, matches):
            keyframe = self._keep(anchor, View.of(request.frame))
        kept = keyframe.anchor is anchor
        if kept:
            self._blur(request, look)
        self.album.looked_at(keyframe, anchor.stamp, look.embedding if kept else None)
        self.scene.revise(anchor, matches, slack_m, kept)
        if self._live and kept:
            self.scene.follow_up(keyframe, matches)
            for frame, placed in request.sequel:
                self.scene.recall(frame, placed)

    def settle(self, now: bool = False) -> None:
        """Link up moves, `now` or once the scene is quiet; and give new relations to what changed."""
        self.scene.link_moves(self._now, now)
        self.ledger.save()
        self._passers.save()
        self.surveyor.update(self._now, finished=now)

    def vouch_for(self, sample: Sequence[Frame]) -> bool:
        """Whether frames from all over a recording fit the map. If so, its visits need not wait for agreement."""
        self._vouched = not is_elsewhere([self.levelled(frame) for frame in sample], self.album.index)
        return self._vouched

    def commit(self, finished: bool = False, after_s: float = 0) -> bool:
        """Make map, graph and known frames durable together, if it is time. When `finished`, nothing is held back."""
        if time.monotonic() - self._committed < after_s:
            return False
        if finished:
            for camera in self.cameras.values():
                camera.motion.finish()
                camera.trail.finish()
            self.scene.link_moves(self._now, now=True)
            self.surveyor.update(self._now, finished=True)
            self._vouched = False
        self.ledger.save()
        self.album.save()
        self._passers.save()
        blocks.write(self._db, *self.voxels.unsaved(everything=finished))
        self._note_owed()
        self._db.commit()
        self._committed, self.is_unsaved = time.monotonic(), False
        return True

    def _refuse(self, frame: Frame, content: int, reason: str) -> str:
        """Only a recording comes again."""
        if reason != KNOWN and not self._live:
            self._clock.refuse(frame, content)
        return reason

    def _note_owed(self) -> None:
        """What is put off until later must not be lost to a kill."""
        owed = ["moves"] * self.scene.is_settling + ["rooms"] * self.surveyor.is_behind
        if owed != self._owed:
            self._owed = owed
            self._db.revise("owed", owed)

    def _is_covered(self, keyframe: Keyframe) -> bool:
        return keyframe.looked is not None or keyframe.anchor.stamp >= self.awaited_from or not self._settings.objects

    def _keep(self, anchor: Anchor, view: View) -> Keyframe:
        self.voxels.credit(int(anchor.id, 16))
        if self._settings.blur_people:
            view = without_people(view, anchor.world_from_camera, self._passers.people(anchor.stamp, suspected=True))
        return self.album.keep(anchor, view)

    def _blur(self, request: Request, look: Look) -> None:
        """A picture is stored with all blurred that may be a person. Its look then tells who is one."""
        anchor, people = request.anchor, self._passers.people
        if self._settings.blur_people and (len(people(anchor.stamp, suspected=True)) or people_in(look.sightings)):
            view = without_people(
                View.of(request.frame), anchor.world_from_camera, people(anchor.stamp), look.sightings
            )
            self.album.retouch(anchor, view)

    def _snap(self, visit: Visit, frame: Frame, box: Array) -> str:
        view = (
            only_thing(View.of(frame), frame.world_from_camera, box) if self._settings.blur_people else View.of(frame)
        )
        return self.album.snap(self.album.anchor(frame, fingerprint(frame), visit.id), view)

    @cached_property
    def _world_from_source(self) -> Array:
        return np.array(self._db.settle("world_from_source", np.eye(4).tolist()))

    def levelled(self, frame: Frame) -> Frame:
        """A frame with its pose in the memory's world."""
        return replace(frame, world_from_camera=self._world_from_source @ frame.world_from_camera)

    def _camera(self, visit: Visit) -> _Camera:
        camera = self.cameras.get(visit.camera)
        if camera is None or camera.visit is not visit:
            if camera:
                camera.motion.finish()
                camera.trail.finish()
            self.settle(now=True)
            tracker = Tracker(self.album.index, visit.started, self._vouched or self._starts_trusted(visit))
            motion = Motion(self.scene, self._passers, partial(self._snap, visit))
            trail = Trail(self._db, visit, self._world_from_source)
            camera = _Camera(visit, tracker, Attention(visit.started), motion, trail)
            self.cameras[visit.camera] = camera
        return camera

    def _starts_trusted(self, visit: Visit) -> bool:
        """Whether it is resumed, nothing is stored, or another camera has just been trusted with the same poses."""
        if visit.ended > visit.started:
            return True
        own = (name for name in self.cameras if name != visit.camera and robot_of(name) == robot_of(visit.camera))
        others = (self.cameras[name].checked for name in own)
        return not self.album.index.all or any(seen and abs(visit.started - seen[0]) < SECOND for seen in others)
