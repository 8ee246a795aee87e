"""Looking afresh at a thing that the robot has come up to."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.identity import resemblance
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.summaries import summarise
from memory_nodes.live.looker import Looker
from memory_nodes.live.writer import Writer
from memory_nodes.perception.outlines import outline
from memory_nodes.perception.perceiver import Look
from memory_nodes.pipeline import Glance
from memory_nodes.planning.grasp import Grasp, grasp_of
from memory_nodes.records import Anchor, Stay
from memory_nodes.store import stays

_SETTLE_S = 0.3
"""Frames that were on their way when the robot stopped are not fresh."""
_WATCH_S = 4.0
_SAME_THING = 2.0


class Arrival:
    """One check of one object."""

    def __init__(self, writer: Writer, looker: Looker | None, object_id: str, range_m: float) -> None:
        self._writer, self._looker, self._object_id, self._range_m = writer, looker, object_id, range_m
        self._seen: dict[str, Glance] = {}

    def inspect(self, timeout_s: float, cancelled: Callable[[], bool]) -> Grasp | Literal["gone", "not seen"]:
        """The detector outlines the thing. Without it, the known outline serves, if the thing is still in place."""
        time.sleep(_SETTLE_S)
        self._writer.run(self._fresh).result()
        watch_until, give_up = time.monotonic() + _WATCH_S, time.monotonic() + _WATCH_S + timeout_s
        asked: tuple[Glance, Future[Look]] | None = None
        looked, known = self._looker is None, None
        while not cancelled() and time.monotonic() < (give_up if asked else watch_until):
            time.sleep(0.05)
            stay, glance, verdict = self._writer.run(self._fresh).result()
            if glance and stay and verdict and verdict.suggests_presence:
                known = glance, stay
            if asked and asked[1].done():
                with suppress(SpatialMemoryError):
                    if grasp := self._writer.run(partial(self._found, asked[0], asked[1].result())).result():
                        return grasp
                asked, looked = None, True
            elif glance and self._looker and not (asked or looked):
                asked = glance, self._looker.look_now(glance.frame)
            if not asked and (stay is None or (looked and known)):
                break
        if asked:
            asked[1].cancel()
        if self._writer.run(self._stay).result() is None:
            return "gone"
        return (known and self._outlined(*known)) or "not seen"

    def _stay(self) -> Stay | None:
        current = stays.object_of(self._writer.db, self._object_id)
        return next((stay for stay in self._writer.pipeline.ledger.present if stay.object_id == current), None)

    def _fresh(self) -> tuple[Stay | None, Glance | None, Verdict | None]:
        """The thing unless it is gone; and a frame since the last call that has it in view, with its verdict."""
        self._writer.stir()
        stay, seen, self._seen = self._stay(), self._seen, dict(self._writer.glances)
        for camera, glance in self._seen.items():
            if stay and glance is not seen.get(camera):
                self._last, frame = stay, glance.frame
                if frame.intrinsics.sees(apply(invert(frame.world_from_camera), stay.summary.centre)):
                    return stay, glance, self._writer.pipeline.scene.verdict(stay, frame, glance.placed)
        return stay, None, None

    def _found(self, glance: Glance, look: Look) -> Grasp | None:
        """The sighting in the thing's place; or else the only one nearby that looks like it, if it was nudged."""
        frame, scene, stay = glance.frame, self._writer.pipeline.scene, self._stay() or self._last
        anchor = Anchor("", frame.stamp, glance.visit.id, frame.camera, frame.intrinsics, frame.world_from_camera)
        scene.recall(frame, glance.placed)
        matches = scene.identify(anchor, look.sightings, frame, glance.placed)
        found = [sighting for sighting, match in matches if match is stay] or [
            sighting
            for sighting, match in matches
            if match is None
            and scene.verdict(stay, frame, glance.placed) is Verdict.GONE
            and resemblance(summarise([(anchor, sighting)]), stay.summary) > _SAME_THING
        ]
        if len(found) != 1 or found[0].mask is None:
            return None
        return grasp_of(replace(frame, world_from_camera=glance.reported), found[0].box, found[0].mask)

    def _outlined(self, glance: Glance, stay: Stay) -> Grasp | None:
        frame, lens = glance.frame, glance.frame.intrinsics
        u, v = lens.project(apply(invert(glance.placed.world_from_camera), stay.summary.points))
        corners = np.clip([u.min() - 4, v.min() - 4, u.max() + 5, v.max() + 5], 0, [lens.width, lens.height] * 2)
        shape = outline(frame, tuple(corners.astype(int).tolist()), self._range_m)
        return grasp_of(replace(frame, world_from_camera=glance.reported), shape.box, shape.mask) if shape else None
