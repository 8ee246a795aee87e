"""The lifecycle memory node. Configured, it answers; active, it also watches and publishes."""

import ctypes
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import cv2
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from spatial_memory.action import Find, GoTo
from std_msgs.msg import Header
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

from memory_nodes import upkeep
from memory_nodes.errors import InputError, SpatialMemoryError, StoreError
from memory_nodes.frontends.ros import services, standard
from memory_nodes.frontends.ros.alerts import Alerts
from memory_nodes.frontends.ros.crew import Crew
from memory_nodes.frontends.ros.diagnostics import Diagnostics
from memory_nodes.frontends.ros.errands import Errands
from memory_nodes.frontends.ros.find import find
from memory_nodes.frontends.ros.go_to import go_to
from memory_nodes.frontends.ros.looks import RemoteEyes
from memory_nodes.frontends.ros.parameters import Parameters, memory_path
from memory_nodes.frontends.ros.paths import Paths
from memory_nodes.frontends.ros.running import log_through, program, spinning
from memory_nodes.frontends.ros.topics import LATCHED, Topics
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert
from memory_nodes.live.memory import LiveMemory
from memory_nodes.settings import LanguageSettings, ModelSettings, NodeSettings, RobotSettings, Settings, SourceSettings
from memory_nodes.sources.ros.feed import Feed

log = logging.getLogger("memory_nodes")

_TICK_S, _TIDY_S = 0.1, 10


class MemoryNode(LifecycleNode):
    """What each state has opened is held in a stack, which the way back closes."""

    def __init__(self) -> None:
        super().__init__("spatial_memory", automatically_declare_parameters_from_overrides=True)
        log_through(self)
        self.options = Parameters(
            self,
            Settings,
            SourceSettings,
            ModelSettings,
            LanguageSettings,
            RobotSettings,
            NodeSettings,
            without=("rate_hz", "align"),
        )
        self._memory: LiveMemory | None = None
        self._intake: Crew | None = None
        self._configured, self._active, self._watching = ExitStack(), ExitStack(), ExitStack()
        self._is_active = self._paused = False
        self._changing = threading.RLock()
        self._errands = Errands(self, {"go_to": (GoTo, go_to), "find": (Find, find)})
        self._diagnostics = Diagnostics(self)
        services.offer(self)
        self.create_service(SetBool, "~/pause", self._pause)
        self.add_on_set_parameters_callback(self._check_change)

    @property
    def memory(self) -> LiveMemory:
        """The open memory."""
        if self._memory is None:
            raise StoreError("The memory node is not configured yet.")
        return self._memory

    def header(self) -> Header:
        """The present ROS time, and the frame of the memory's positions."""
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self.memory.frame)

    def robot(self) -> Array:
        """The x and y of the robot, and the height of its camera."""
        return self.memory.robot(self._feed)

    def pan(self) -> float:
        """How far the camera is turned to the left of the base, in radians."""
        return self.memory.pan(self._feed)

    def require_erasing(self) -> None:
        """Anyone on the network can call a service."""
        if not self.memory.settings.node.allow_erasing:
            raise InputError("Services that erase or correct are off. Start the node with allow_erasing:=true.")

    @property
    def _feed(self) -> Feed:
        if (intake := self._intake) is None:
            raise InputError("The memory node is paused or inactive, so it does not know where the robot is.")
        return intake.feed

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Read the parameters and open the file."""
        return self._transition(self._open, self._configured)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Subscribe and publish."""
        return self._transition(self._start, self._active)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Drop all subscriptions and topics. The services go on."""
        return self._transition(self._active.close)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Save and close the file."""
        return self._transition(self.close)

    on_shutdown = on_error = on_cleanup

    def close(self) -> None:
        """Stop the robot if it is on its way, and save all."""
        with self._changing:
            self._active.close()
            self._configured.close()

    def _transition(self, step: Callable[[], object], undo: ExitStack | None = None) -> TransitionCallbackReturn:
        with self._changing:
            try:
                step()
                return TransitionCallbackReturn.SUCCESS
            except Exception as error:
                log.error("%s", error, exc_info=not isinstance(error, SpatialMemoryError))
                (undo or ExitStack()).close()
                return TransitionCallbackReturn.FAILURE

    def _open(self) -> None:
        settings, stack = self.options.settings(), self._configured
        _step_back(settings.node.niceness)
        remote = RemoteEyes(self, settings) if settings.node.perception == "remote" else None
        if remote:
            stack.callback(self.destroy_client, remote.client)
        log.info(
            "Opening %s. The first start after an installation takes a minute.", path := memory_path(self, settings)
        )
        self._memory = LiveMemory(path, settings, remote.for_memory if remote else None, self._nanoseconds)
        self._memory.pause(True)
        stack.callback(self._memory.close)
        stack.callback(setattr, self, "_memory", None)
        stack.enter_context(_repeating(self._report, 5 * _TICK_S))
        stack.enter_context(_repeating(_trim_heaps, _TIDY_S))

    def _nanoseconds(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def _start(self) -> None:
        topics, stack = Topics(self), self._active
        stack.callback(topics.close)
        stack.enter_context(_repeating(topics.publish_objects, _TICK_S, self.memory.writer.changed))
        stack.enter_context(_repeating(topics.publish_maps, 2 * _TICK_S))
        stack.enter_context(_repeating(self._tidy, _TIDY_S))
        stack.callback((alerts := Alerts(self)).close)
        stack.enter_context(_repeating(alerts.publish, 3 * _TICK_S))
        if topic := self.memory.settings.node.path_topic:
            stack.callback((paths := Paths(self, topic)).close)
            stack.enter_context(_repeating(paths.follow, _TICK_S))
        self._is_active = True
        stack.callback(setattr, self, "_is_active", False)
        stack.callback(self._watching.close)
        self._watch()

    def _watch(self) -> None:
        if not self._is_active or self._paused or self._intake:
            return
        memory, stack = self.memory, self._watching
        intake = Crew(self, memory)
        stack.enter_context(intake.running())
        self._intake, self._levelled = intake, False
        memory.pause(False)
        stack.callback(memory.pause, True)
        stack.callback(self._errands.halt)
        stack.callback(setattr, self, "_intake", None)

    def _pause(self, request: SetBool.Request, reply: SetBool.Response) -> SetBool.Response:
        self._paused = request.data
        outcome = self._transition(self._watching.close if request.data else self._watch, self._watching)
        reply.success = outcome == TransitionCallbackReturn.SUCCESS
        reply.message = "Paused." if request.data else "Resumed." if reply.success else "The log says why not."
        return reply

    def _tidy(self) -> None:
        """It holds up the frames for some seconds, so the routine waits until the robot is at rest."""
        upkeep.tidy(self.memory.memory(), routinely=self.memory.writer.is_at_rest and not self._errands.is_running)

    def _report(self) -> None:
        memory, intake = self.memory, self._intake
        memory.tick()
        self._diagnostics.update(memory, intake.feeds if intake else {})
        if intake and not self._levelled and memory.world_frame not in (None, memory.frame):
            self._levelled, header = True, Header(frame_id=memory.world_frame)
            level = standard.transform(header, memory.frame, invert(memory.world_from_source))
            self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[level]))

    def _check_change(self, changes: list[Parameter]) -> SetParametersResult:
        fixed = self._memory is not None and any(change.name in self.options for change in changes)
        reason = "Parameters are read on configuring. Deactivate and clean up the node first." * fixed
        return SetParametersResult(successful=not fixed, reason=reason)


@contextmanager
def _repeating(step: Callable[[], None], every_s: float, sooner: threading.Event | None = None) -> Iterator[None]:
    """On a thread and a steady clock, since a timer would stand still with a simulator's time."""
    done, wake = threading.Event(), sooner or threading.Event()

    def repeat() -> None:
        while not done.is_set():
            wake.clear()
            try:
                step()
            except Exception as error:
                log.error("%s", error, exc_info=not isinstance(error, SpatialMemoryError))
                done.wait(10)
            wake.wait(every_s)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        wake.set()
        thread.join()


def _trim_heaps() -> None:
    """Each thread's heap would keep its own peak of pictures."""
    ctypes.CDLL(None).malloc_trim(0)


def _step_back(niceness: int) -> None:
    """On Linux each thread has its own priority. Only root can raise one again."""
    cv2.setNumThreads(1)
    for task in Path("/proc/self/task").glob("*"):
        with suppress(OSError):
            os.setpriority(
                os.PRIO_PROCESS, int(task.name), max(niceness, os.getpriority(os.PRIO_PROCESS, int(task.name)))
            )


def main() -> None:
    """Run until Ctrl-C."""
    with program() as stop:
        node = MemoryNode()
        with spinning(node):
            try:
                steps = (node.trigger_configure, node.trigger_activate) * node.options.settings().node.autostart
                if not all(step() == TransitionCallbackReturn.SUCCESS for step in steps):
                    raise SystemExit(1)
                stop.wait()
            finally:
                node.close()
