"""From a running robot's messages to captures: find the cameras and poses, then pair and pose each image."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transform_buffer import TransformError
from memory_nodes.records import Frame
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.drops import FrameError, first_usable
from memory_nodes.sources.recording import Capture, check_depth_scale, decoded
from memory_nodes.sources.ros.assembler import Assembler
from memory_nodes.sources.ros.cameras import find_cameras
from memory_nodes.sources.ros.image_messages import holds_depth
from memory_nodes.sources.ros.listening import as_live_advice
from memory_nodes.sources.ros.localisation import MAP, find_base, map_above
from memory_nodes.sources.ros.messages import IMAGES, Message, is_static
from memory_nodes.sources.ros.rgbd_camera import RgbdCamera
from memory_nodes.sources.ros.robot import plan_cameras, with_axes
from memory_nodes.sources.ros.survey import Survey, listed

_SETTLING_S, _SETTLING_ALONE_S = 0.5, 2.0
"""How long further topics may take to be heard: if all is there, and if an image topic or the map frame is not."""
_PLAN_EVERY_S = 0.5
_POSE_WAIT_S = 2.0
_SILENCE_S = 3.0
_MOST_HELD_BYTES = 150_000_000
_SOURCE = "the live stream"


class Feed:
    """Knows nothing of rclpy. Times are seconds of a steady clock. Use it from one thread."""

    def __init__(
        self,
        settings: SourceSettings,
        begin: Callable[[str, list[Frame]], None],
        emit: Callable[[Capture | FrameError], None],
    ) -> None:
        """`begin` is given the world frame and a few frames before the first is emitted, and may refuse them."""
        self._settings, self._begin, self._emit = settings, begin, emit
        self._chose_world = bool(settings.world_frame)
        self._start_anew()

    def _start_anew(self) -> None:
        self.survey, self.cameras = Survey(), list[RgbdCamera]()
        self.problem: str | None = None
        """Why no frames come out, with the remedy."""
        self.warnings: list[str] = []
        self._assembler: Assembler | None = None
        self._candidates: set[str] = set()
        self._held: deque[tuple[str, Message, int]] = deque()  # Until there is a plan, so that the start is not lost.
        self._held_bytes = 0
        self._heard: dict[str, float] = {}
        self._unplanned: float | None = None  # Since when the plan has lacked a topic that was heard.
        self._started: float | None = None
        self._unanswered: float | None = None  # Since when a depth image has waited.
        self._planned = 0.0

    def advertise(self, types: Mapping[str, str], candidates: set[str]) -> set[str]:
        """Take the topics that exist and those that might be used; give those to subscribe to."""
        if candidates and (self._heard.keys() & types.keys()) - candidates:
            # Those stood in for the robot's own. Without subscriptions for a moment, what is latched comes again.
            self._start_anew()
            return set()
        self.survey.types, self._candidates = self.survey.types | dict(types), candidates
        unheard = candidates - self.survey.first.keys()
        if self._assembler and self._unplanned is None:
            return unheard | self._assembler.topics
        others = {topic for topic in candidates if types[topic] not in IMAGES}
        with suppress(InputError):
            others |= {t for camera in find_cameras(self.survey, self._settings) for t in (camera.colour, camera.depth)}
        return unheard | others

    def add(self, topic: str, message: Message, size: int, now: float) -> None:
        """Take a message that had this many bytes."""
        kind, assembler = self.survey.types[topic], self._assembler
        if topic not in self._heard and (kind in IMAGES or self._unplanned is not None or assembler):
            self._unplanned = now
        self._heard[topic] = now
        if self._unplanned is not None or not assembler or is_static(topic):
            self.survey.add(topic, kind, message)
            self.survey.first[topic] = message
        if self._unplanned is not None or not assembler:
            self._hold(topic, message, size)
        if assembler and topic in assembler.topics:
            if self._unanswered is None and any(topic == camera.topics.depth for camera in self.cameras):
                self._unanswered = now
            self._pass_on(assembler.add(topic, message))

    def tick(self, now: float) -> None:
        """Call this a few times a second."""
        self._started = now if self._started is None else self._started
        if self._assembler and self._unanswered is not None and now - self._unanswered > _POSE_WAIT_S:
            self._unanswered = None
            self._pass_on(self._assembler.finish())
        due = self._unplanned is not None or (not self._assembler and now - self._started > _SILENCE_S)
        if due and now - self._planned >= _PLAN_EVERY_S and now - (self._unplanned or 0) >= _SETTLING_S:
            try:
                self._plan(now)
            except InputError as error:
                self._planned = now
                if self._assembler:
                    self._rest()
                elif now - self._started > _SILENCE_S:
                    self.problem = self._explained(error)
        if self._assembler:
            self._notice_map(self._assembler)
            images = {topic for camera in self.cameras for topic in (camera.topics.colour, camera.topics.depth)}
            self.problem = _silence({topic for topic in images if now - self._heard.get(topic, 0) > _SILENCE_S})

    def robot(self) -> tuple[Array, Array]:
        """The latest poses of the robot's base and of its first camera."""
        if self._assembler is None:
            raise InputError(f"The robot's position is not known yet. {self.problem or ''}".strip())
        camera, tree = self.cameras[0], self._assembler.tree
        try:
            base = find_base(self.survey, camera.frame, self._settings) or camera.frame
            world_from = camera.localisation.world_from
            return world_from(base, tree, None, True), world_from(camera.frame, tree, None, True)
        except TransformError as error:
            raise InputError(f"The robot's position is not known: {error}.") from None

    def _plan(self, now: float) -> None:
        cameras, warnings = plan_cameras(self.survey, self._settings)
        world = cameras[0].localisation.world
        is_final = bool(self._settings.world_frame or MAP.search(world) or self._assembler)
        if not is_final and any(MAP.search(t) and "OccupancyGrid" in kind for t, kind in self.survey.types.items()):
            raise InputError(
                f"A map is published, but tf has no map frame above {world} yet. Give the localiser its initial "
                f"pose, or give --world-frame {world}."
            )
        silent = any(self.survey.types[topic] in IMAGES for topic in self._candidates - self._heard.keys())
        if (silent or not is_final) and now - (self._unplanned or 0) < _SETTLING_ALONE_S:
            return
        if [replace(camera, x_forward=False) for camera in self.cameras] != cameras:
            cameras = [with_axes(self.survey, camera, self._usable([camera])) for camera in cameras]
            captures = self._usable(cameras)
            sample = first_usable(_SOURCE, decoded(captures[:: len(captures) // 8 + 1]), 8)
            check_depth_scale(_SOURCE, sample, cameras[0].depth_scale(self.survey.first))
            self._begin(world, sample)
            self._settings = self._settings.model_copy(update={"world_frame": self._settings.world_frame or world})
            self.cameras = [replace(camera, settings=self._settings) for camera in cameras]
            restarted, self._assembler = self._assembler, Assembler(self.survey, self.cameras)
            for topic, message, _ in self._held:
                if topic in self._assembler.topics and not (restarted and self.survey.types[topic] in IMAGES):
                    self._pass_on(self._assembler.add(topic, message))
        self.warnings = [as_live_advice(warning) for warning in warnings]
        self._rest()

    def _notice_map(self, assembler: Assembler) -> None:
        world = self.cameras[0].localisation.world
        above = map_above(assembler.tree, world)
        warning = f"Poses are in {world}, though tf now has {above}. To use that, start another memory."
        if above and not self._chose_world and warning not in self.warnings:
            self.warnings.append(warning)

    def _rest(self) -> None:
        self._unplanned, self._held_bytes = None, 0
        self._held.clear()

    def _usable(self, cameras: Sequence[RgbdCamera]) -> list[Capture]:
        """The captures that the held messages make. Raises InputError if there is none."""
        trial = Assembler(self.survey, cameras)
        items = [
            item for topic, message, _ in self._held if topic in trial.topics for item in trial.add(topic, message)
        ]
        return first_usable(_SOURCE, [*items, *trial.finish()], len(self._held))

    def _hold(self, topic: str, message: Message, size: int) -> None:
        cost = size + 5000  # What the Python objects of a small message take.
        self._held.append((topic, message, cost))
        self._held_bytes += cost
        while self._held_bytes > _MOST_HELD_BYTES:
            oldest, _, cost = self._held.popleft()
            self._held_bytes -= cost
            if not self._assembler and self._is_depth(oldest):
                self._emit(FrameError("before cameras and poses were known"))

    def _is_depth(self, topic: str) -> bool:
        return self.survey.types[topic] in IMAGES and holds_depth(self.survey.first[topic])

    def _pass_on(self, items: Iterator[Capture | FrameError]) -> None:
        for item in items:
            self._unanswered = None
            self._emit(item)

    def _explained(self, error: InputError) -> str:
        """While no image at all arrives, that is the cause, and not the lack of depth or colour."""
        unheard = _silence(self._candidates - self._heard.keys())
        if (
            unheard
            and not self.survey.topics(*IMAGES)
            and any(self.survey.types[t] in IMAGES for t in self._candidates)
        ):
            return f"{unheard} Check that the driver runs, and that large messages get through."
        parts = [str(error), unheard or ""]
        parts += [f"Topics found: {listed(sorted(self.survey.types))}."] * ("Topics found" not in parts[0])
        parts += [f"tf frames: {self.survey.frames()}."] * ("tf frames" not in parts[0])
        return as_live_advice(" ".join(filter(None, parts)))


def _silence(topics: set[str]) -> str | None:
    return f"Nothing arrives on {listed(sorted(topics))}." if topics else None
