"""Serving the pages, and following the file."""

import io
import ipaddress
import logging
import queue
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import viser

from memory_nodes.errors import InputError, SpatialMemoryError
from memory_nodes.frontends.viewer.page import Page, Surface
from memory_nodes.mapping.grid import floor_heights
from memory_nodes.memory import SpatialMemory

log = logging.getLogger("memory_nodes")

_TICK_S, _FOLLOW_S, _MAP_S = 0.05, 0.5, 2.0


def is_own_page(headers: Mapping[str, str], host: str) -> bool:
    """A browser lets any site open a socket to this machine, also under a name that the site resolves to it."""
    origin = urlsplit(headers.get("Origin", ""))
    is_direct = origin.hostname in ("localhost", socket.gethostname().lower(), host.lower())
    with suppress(ValueError):
        is_direct = is_direct or bool(ipaddress.ip_address(origin.hostname or ""))
    return is_direct and origin.netloc == headers.get("Host")


class _Private(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a tunnel to a public server for any page that asks."""


class Viewer:
    """All that shows the memory is sent to each page alone, and only to one that this server gave out."""

    def __init__(self, memory: SpatialMemory, host: str, port: int) -> None:
        self._memory, self._host, self._pages = memory, host, dict[int, Page]()
        self._jobs = queue.SimpleQueue[Callable[[], None]]()
        self._surface: Surface | None = None
        self._followed: tuple[object, float] = None, 0.0
        self._mapped: tuple[object, float] = None, 0.0
        try:
            # viser would take the next free port in silence.
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot listen on {host}, port {port}: {cause}. See --host and --port.") from None
        with redirect_stdout(io.StringIO()):
            self._server = server = _Private(host, port, "spatial-memory", verbose=False)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{server.get_port()}"
        server.gui.configure_theme(
            control_layout="fixed", control_width="large", show_logo=False, show_share_button=False
        )
        server.scene.configure_default_lights(enabled=False)
        server.scene.configure_environment_map(None)
        server.on_client_connect(lambda client: self._jobs.put(partial(self._open, client)))
        server.on_client_disconnect(lambda client: self._jobs.put(partial(self._close, client.client_id)))

    def run(self, stopped: Callable[[], bool] = lambda: False) -> None:
        """Until it is stopped, or Ctrl-C."""
        try:
            while not stopped():
                due = time.monotonic() + _TICK_S
                with suppress(queue.Empty):
                    while (left := due - time.monotonic()) > 0:
                        self._guarded(self._jobs.get(timeout=left))
                for step in (self._follow, *(page.tick for page in self._pages.values())) if self._pages else ():
                    self._guarded(step)
        finally:
            with redirect_stdout(io.StringIO()):
                self._server.stop()

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except SpatialMemoryError as error:
            log.error("%s", error)

    def _open(self, client: viser.ClientHandle) -> None:
        connection: Any = self._server._websock_server._live_connections.get(client.client_id)
        if connection is None or not is_own_page(connection.request.headers, self._host):
            return
        page = self._pages[client.client_id] = Page(client, self._memory, self._jobs.put)
        page.follow()
        if self._surface:
            page.show_map(self._surface)

    def _close(self, client_id: int) -> None:
        self._pages.pop(client_id, None)

    def _follow(self) -> None:
        """Reading a large map takes a while, so it is done less often."""
        memory, now = self._memory, time.monotonic()
        if now > self._followed[1]:
            with memory.reading() as known:
                state = memory.db.edition, known.revision, known.time, known.atlas
            for page in self._pages.values() if state != self._followed[0] else ():
                page.follow()
            self._followed = state, time.monotonic() + max(_FOLLOW_S, 4 * (time.monotonic() - now))
        if now > self._mapped[1] and (version := memory.db.version) != self._mapped[0]:
            voxels = memory.voxels()
            self._surface = Surface(*voxels.surface(), voxels.voxel_m, floor_heights(voxels))
            for page in self._pages.values():
                page.show_map(self._surface)
            self._mapped = version, time.monotonic() + max(_MAP_S, 10 * (time.monotonic() - now))
