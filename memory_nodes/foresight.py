"""Starting looks before the pipeline asks for them.

Which frames get a look depends on earlier looks, so the coming ones can only be guessed. A look that was started is
used only for the very frame that it was given, so a wrong guess costs work and changes nothing.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert
from memory_nodes.mapping.comparison import compare
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.views import View
from memory_nodes.perception.cluster import Workers
from memory_nodes.perception.perceiver import Look
from memory_nodes.perception.upright import turned, turns_to_upright
from memory_nodes.pipeline import Pipeline
from memory_nodes.records import TILES, Anchor, Frame, Keyframe

_NO_DOUBTS = np.zeros((0, 3))
_KEPT_PER_WORKER = 8


class Foresight:
    """Eyes for one recording. `coming` gives the frames after the one that the pipeline is at."""

    def __init__(
        self, workers: Workers, pipeline: Pipeline, coming: Callable[[], Iterable[Frame]], range_m: float
    ) -> None:
        self.model, self._workers, self._pipeline = workers.model, workers, pipeline
        self._coming, self._range_m = coming, range_m
        self._started: dict[bytes, Future[Look]] = {}

    def look(self, frame: Frame) -> Look:
        """While this look is waited for, the other workers take the likely ones, and then the frames in between."""
        wanted, others, free = self._start(frame), list[Frame](), self._free()
        for guess in chain(self._likely(frame, others), others) if free > 0 else ():
            known = len(self._started)
            self._start(guess)
            if (free := free - (len(self._started) - known)) <= 0:
                break
        self._started = dict([*self._started.items()][-_KEPT_PER_WORKER * (self._workers.count + 1) :])
        return self._workers.finish(wanted)

    def _start(self, frame: Frame) -> "Future[Look]":
        if (key := _digest(frame)) not in self._started:
            self._started[key] = self._workers.start(frame)
        return self._started[key]

    def _free(self) -> int:
        return self._workers.count - sum(not started.done() for started in self._started.values())

    def _likely(self, now: Frame, others: list[Frame]) -> Iterator[Frame]:
        """The frames that attention will choose if no look raises a doubt. The other checked ones go to `others`."""
        pipeline, real = self._pipeline, self._pipeline.album.index
        cameras = {name: replace(c, attention=deepcopy(c.attention)) for name, c in pipeline.cameras.items()}
        checked = cameras[now.camera].checked
        assert checked
        correction, imagined = checked[1] @ invert(now.world_from_camera), dict[Keyframe, View]()
        index = Keyframes(real.read, [replace(keyframe) for keyframe in real.all if keyframe.superseded is None])
        index.view = cache(lambda keyframe: imagined.get(keyframe) or real.view(real.by_id[keyframe.anchor.id]))
        for given in map(pipeline.levelled, self._coming()):
            if (camera := cameras.get(given.camera)) is None:
                continue
            camera.turns = turns_to_upright(given.world_from_camera, camera.turns)
            frame = replace(turned(given, camera.turns), stamp=given.stamp + camera.visit.clock_offset)
            placed = replace(frame, world_from_camera=(pose := correction @ frame.world_from_camera))
            if not camera.is_due(placed):
                continue
            camera.note_check(placed)
            comparison = compare(view := View.of(frame), pose, index, index.like(view, pose), self._range_m)
            if camera.attention.reason(frame.stamp, view, comparison, _NO_DOUBTS, False, camera.resting):
                anchor = Anchor(str(len(imagined)), frame.stamp, 0, frame.camera, frame.intrinsics, pose)
                imagined[keyframe := Keyframe(anchor, frame.stamp, np.zeros((TILES, TILES)))] = view
                index.add(keyframe)
                yield frame
            else:
                others.append(frame)


def _digest(frame: Frame) -> bytes:
    """Of all that a look is given."""
    digest = hashlib.blake2b(repr((frame.stamp, frame.camera, frame.intrinsics)).encode())
    arrays: tuple[Array, ...] = frame.colour, frame.depth, frame.world_from_camera
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
