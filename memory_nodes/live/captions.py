"""The thread that captions objects, whenever the detector has nothing to do."""

import logging
import threading
from collections.abc import Callable
from functools import partial

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.history.captions import Sitting
from memory_nodes.live.looker import step_back
from memory_nodes.live.status import Status
from memory_nodes.live.writer import Writer
from memory_nodes.models.captioners import load_captioner
from memory_nodes.settings import Settings
from memory_nodes.store import stays

log = logging.getLogger("memory_nodes")

_IDLE_S, _RETRY_S = 1.0, 60.0


class Captions:
    """A captioner that fails is tried again later, and holds up nothing."""

    def __init__(
        self, writer: Writer, status: Status, settings: Settings, sitting: Callable[[], Sitting | None]
    ) -> None:
        self._writer, self._status, self._settings, self._sitting = writer, status, settings, sitting
        self._stopped = threading.Event()
        self.paused = False
        self._thread = threading.Thread(target=self._work, name="captions", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """A caption that takes long is not waited for."""
        self._stopped.set()
        self._thread.join(3)

    def _work(self) -> None:
        step_back()
        captioner, done = None, -1
        while not self._stopped.wait(_IDLE_S):
            revision = self._writer.revision
            if self.paused or self._status.looks_waiting or revision == done:
                continue
            try:
                if (sitting := self._sitting()) is None:
                    done = revision
                    continue
                remark = sitting.caption(captioner := captioner or load_captioner(self._settings))
                self._writer.amend(partial(stays.add_remark, stay_id=sitting.stay_id, remark=remark))
            except Exception as error:
                if not self._stopped.is_set():
                    log.warning("No caption: %s", error, exc_info=not isinstance(error, SpatialMemoryError))
                    self._stopped.wait(_RETRY_S)
