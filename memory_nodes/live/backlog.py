"""The looks that the detector has yet to take, oldest first."""

from collections import deque
from dataclasses import dataclass

from memory_nodes.mapping.alignment import Placed
from memory_nodes.pipeline import Pipeline, Request
from memory_nodes.records import Detection, Keyframe

MOST_IN_MEMORY, _MOST_PIXELS = 32, 24 * 640 * 480
MOST_WAITING = 1000
_SLACK_M = 0.04


@dataclass(frozen=True, eq=False)
class Job:
    """A request, with the user's boxes if those are what is looked at."""

    request: Request
    detections: list[Detection] | None = None


class Backlog:
    """About 100 MB of frames wait whole. Further ones, and those of an earlier run, wait as keyframes in the file."""

    def __init__(self, pipeline: Pipeline, resumes: bool) -> None:
        self._index = pipeline.album.index
        unlooked = (k for k in self._index.all if k.looked is None and k.anchor.stamp >= pipeline.awaited_from)
        self._waiting: deque[Job | Keyframe] = deque(unlooked if resumes else (), MOST_WAITING)

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, job: Job) -> bool:
        """False if a look had to be given up. Its place is asked for again when it is next seen."""
        request, has_room = job.request, len(self._waiting) < MOST_WAITING
        pixels = [other.request.frame.depth.size for other in self._waiting if isinstance(other, Job)]
        if len(pixels) < MOST_IN_MEMORY and sum(pixels) < _MOST_PIXELS:
            self._waiting.append(job)
        elif job.detections is None and request.keyframe and request.keyframe.anchor is request.anchor:
            self._waiting.append(request.keyframe)
        else:
            return False
        return has_room

    def first(self) -> Job | None:
        """The oldest. It stays until it is `done`, so a look that fails is tried again."""
        while self._waiting and isinstance(keyframe := self._waiting[0], Keyframe):
            self._waiting.popleft()
            if keyframe.superseded is None:
                frame = self._index.frame(keyframe)
                placed = Placed(frame.world_from_camera, _SLACK_M, 0)
                self._waiting.appendleft(Job(Request(keyframe.anchor, frame, placed, keyframe, "new surface")))
        return self._waiting[0] if self._waiting and isinstance(self._waiting[0], Job) else None

    def done(self, job: Job) -> bool:
        """Take a job off. False if it had been given up meanwhile."""
        return bool(self._waiting and self._waiting[0] is job and self._waiting.popleft())
