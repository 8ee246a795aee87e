"""The thread that waits for the detector, so that nothing else has to."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from memory_nodes.errors import ModelError, SpatialMemoryError
from memory_nodes.live.status import Status
from memory_nodes.live.writer import Writer
from memory_nodes.perception.perceiver import Eyes, Look, Perceiver
from memory_nodes.records import Frame

log = logging.getLogger("memory_nodes")

_RETRY_S, _RELOAD_S = 1.0, 30.0


def step_back() -> None:
    """Take the lowest priority. On Linux this holds for the one thread, and for those that it starts."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)


class Looker:
    """Works through the backlog. While perception fails or is missing, the backlog waits."""

    def __init__(self, writer: Writer, status: Status, load: Callable[[], Eyes]) -> None:
        self._writer, self._status, self._load = writer, status, load
        self._urgent: SimpleQueue[tuple[Frame, Future[Look]]] = SimpleQueue()
        self._stopped = threading.Event()
        self.paused = False
        status.perception = "The networks are being loaded."
        self._thread = threading.Thread(target=self._work, name="looks", daemon=True)
        self._thread.start()

    def look_now(self, frame: Frame) -> "Future[Look]":
        """A look that goes ahead of the backlog, and leaves the memory as it is."""
        future: Future[Look] = Future()
        self._urgent.put((frame, future))
        self._writer.has_work.set()
        return future

    def close(self) -> None:
        """A look that takes long is not waited for. Its keyframe is in the file, and is looked at next time."""
        self._stopped.set()
        self._writer.has_work.set()
        self._thread.join(3)

    def _work(self) -> None:
        step_back()
        eyes = None
        while not self._stopped.is_set():
            try:
                if eyes is None:
                    eyes, self._status.perception = self._load(), None
                self._writer.has_work.clear()
                if not self._look(eyes):
                    self._writer.has_work.wait(1)
            except Exception as error:
                if self._stopped.is_set():
                    return
                if not isinstance(error, SpatialMemoryError):
                    log.exception("Unexpected failure.")
                self._status.perception = str(error)
                self._writer.run(lambda: self._writer.pipeline.scene.catch_up())
                self._stopped.wait(_RETRY_S if eyes else _RELOAD_S)

    def _look(self, eyes: Eyes) -> bool:
        if not self._urgent.empty():
            frame, future = self._urgent.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(eyes.look(frame))
                except SpatialMemoryError as error:
                    future.set_exception(error)
            return True
        job = None if self.paused else self._writer.run(lambda: self._writer.backlog.first()).result()
        if job is None:
            return False
        try:
            if job.detections is not None and isinstance(eyes, Perceiver):
                look = eyes.adopt(job.request.frame, job.detections)
            else:
                look = eyes.look(job.request.frame)
        except ModelError:
            raise
        except Exception:  # The frame is at fault, and must not hold up those behind it.
            self._writer.run(partial(self._writer.revise, job, None))
            raise
        self._status.perception = None
        self._writer.run(partial(self._writer.revise, job, look)).result()
        return True
