"""Turns a robot's messages, in the order they arrive, into paired and posed captures."""

from collections import deque
from collections.abc import Iterator, Sequence

from memory_nodes.geometry.transform_buffer import TransformBuffer, TransformError, TransformPendingError
from memory_nodes.records import SECOND
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.pairing import MOST_WAITING, Pairer
from memory_nodes.sources.recording import Capture
from memory_nodes.sources.ros.messages import TRANSFORMS, Message, pose_frame, stamp_of, transforms_of
from memory_nodes.sources.ros.rgbd_camera import RgbdCamera
from memory_nodes.sources.ros.survey import Survey

STEP_BACK = SECOND // 4
"""A stream whose stamps go back by more than this has a new clock. Less is a message out of order."""
STRAGGLING = 3 * SECOND
"""How long after a clock has gone back a stream may still bring stamps of the old one."""
POSE_ADVICE = "Check that all nodes agree on use_sim_time, or choose other poses with --world-frame or --pose-topic."


class _Run:
    """The messages of one stretch of time in which the clock did not go back."""

    def __init__(self, cameras: Sequence[RgbdCamera], tree: TransformBuffer) -> None:
        self.tree = tree
        self.pairers: list[Pairer[Message]] = [Pairer(camera.settings.max_skew_s) for camera in cameras]
        self.first: dict[str, int] = {}
        self.latest: dict[str, int] = {}
        self._cameras = cameras
        self._waiting: list[deque[tuple[int, Message, Message]]] = [deque() for _ in cameras]

    def captures(self, infos: dict[str, Message], final: bool) -> Iterator[Capture | FrameError]:
        for pairer, waiting in zip(self.pairers, self._waiting, strict=True):
            for pair in pairer.pairs(final):
                if isinstance(pair, FrameError):
                    yield pair
                else:
                    waiting.append(pair)
        while heads := [(waiting[0][0], index) for index, waiting in enumerate(self._waiting) if waiting]:
            index = min(heads)[1]
            patient = not final and sum(map(len, self._waiting)) <= MOST_WAITING
            if patient and any(map(self._is_awaited, range(len(self._cameras)))):
                return
            try:
                yield self._cameras[index].capture(self._waiting[index][0], infos, self.tree, not patient)
            except TransformError as error:
                if patient and isinstance(error, TransformPendingError):
                    return
                yield FrameError(str(error), f"{error.link or 'tf'} does not cover the images' stamps. {POSE_ADVICE}")
            self._waiting[index].popleft()

    def _is_awaited(self, index: int) -> bool:
        """Whether a camera that has not fallen silent may yet bring an earlier frame."""
        heard = self.latest.get(self._cameras[index].topics.depth, min(self.first.values()))
        return not self._waiting[index] and max(self.latest.values()) - heard < STRAGGLING


class Assembler:
    """Holds a bounded number of images while their partners and poses arrive. Captures come out in stamp order."""

    def __init__(self, survey: Survey, cameras: Sequence[RgbdCamera]) -> None:
        self._cameras = cameras
        self._runs = [_Run(cameras, survey.tree.restarted())]
        self._infos = {t: survey.first[t] for c in cameras for t in (c.topics.colour_info, c.topics.depth_info) if t}
        poses = [camera.localisation.topic for camera in cameras if camera.localisation.topic]
        self._pose_topics = {*survey.topics(*TRANSFORMS), *poses}
        ends = [camera.frame for camera in cameras] + [pose_frame(topic) for topic in poses]
        ends += [limb[0] for camera in cameras for limb in camera.limbs]
        self._links = {link for end in ends for link in survey.tree.ancestry(end)}
        images = {topic for camera in cameras for topic in (camera.topics.colour, camera.topics.depth)}
        self.topics = {*images, *self._infos, *self._pose_topics}
        """The topics to pass to `add`."""

    @property
    def tree(self) -> TransformBuffer:
        """The latest transforms."""
        return self._runs[-1].tree

    def add(self, topic: str, message: Message) -> Iterator[Capture | FrameError]:
        """Take a message, and give whatever it completes."""
        if topic in self._infos:
            self._infos[topic] = message
        elif topic in self._pose_topics:
            for parent, child, stamp, pose in transforms_of(topic, message):
                timed = stamp is not None and child in self._links
                for run in [self._run_of(child, stamp or 0)] if timed else self._runs:
                    run.tree.add(parent, child, stamp, pose)
        else:
            run = self._run_of(topic, stamp_of(message))
            for camera, pairer in zip(self._cameras, run.pairers, strict=True):
                if topic in (camera.topics.colour, camera.topics.depth):
                    pairer.add(stamp_of(message), message, is_depth=topic == camera.topics.depth)
        while len(self._runs) > 1 and self._is_over(*self._runs[:2]):
            yield from self._runs.pop(0).captures(self._infos, final=True)
        yield from self._runs[0].captures(self._infos, final=False)

    def finish(self) -> Iterator[Capture | FrameError]:
        """Give all that was still waiting."""
        for run in self._runs:
            yield from run.captures(self._infos, final=True)

    def _run_of(self, stream: str, stamp: int) -> _Run:
        """The run that a stamp belongs to. Streams pass to a new clock one by one, as their messages arrive."""
        runs = self._runs
        index = max((i for i, run in enumerate(runs) if stream in run.latest), default=len(runs) - 1)
        if stamp < runs[index].latest.get(stream, stamp) - STEP_BACK:
            index += 1
        if index == len(runs):
            runs.append(_Run(self._cameras, self.tree.restarted()))
        runs[index].first.setdefault(stream, stamp)
        runs[index].latest[stream] = stamp
        return runs[index]

    def _is_over(self, old: _Run, new: _Run) -> bool:
        lasted = max(new.latest[stream] - first for stream, first in new.first.items())
        return old.latest.keys() <= new.latest.keys() or lasted > STRAGGLING or len(self._runs) > 3
