"""Looks on the workers of a Ray cluster. Ray is imported only when one is asked for."""

import logging
import os
import pickle
import socket
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, redirect_stdout
from copy import deepcopy
from functools import lru_cache, partial
from typing import Any, Protocol, runtime_checkable

from memory_nodes.errors import InputError, ModelError, SpatialMemoryError
from memory_nodes.models.devices import choose_device
from memory_nodes.perception.loading import enrol, load_eyes, load_perceiver
from memory_nodes.perception.perceiver import Eyes, Look
from memory_nodes.records import Frame
from memory_nodes.settings import Settings
from memory_nodes.store.database import Database

log = logging.getLogger("memory_nodes")

_THREADS = 4
_CONNECT_S, _POLL_S, _DESERTED_S = 5, 2, 60
_RETRIES = 8


@runtime_checkable
class Workers(Eyes, Protocol):
    """Eyes that can take several looks at once."""

    count: int

    def start(self, frame: Frame) -> "Future[Look]":
        """Begin a look."""

    def finish(self, started: "Future[Look]") -> Look:
        """Wait for it."""


class _Cluster:
    """A look is one Ray task, which Ray runs again elsewhere if its worker dies."""

    def __init__(self, ray: Any, model: str, load: Callable[[], Eyes], needs: dict[str, int]) -> None:
        self.model, self._ray, self._needs = model, ray, needs
        self._recipe = ray.put(ray.cloudpickle.dumps(load))
        self._task = ray.remote(num_cpus=needs["CPU"], num_gpus=needs.get("GPU", 0), max_retries=_RETRIES)(_look)
        self.count = self._room()

    def look(self, frame: Frame) -> Look:
        return self.finish(self.start(frame))

    def start(self, frame: Frame) -> "Future[Look]":
        return self._task.remote(self._recipe, self.model, frame).future()

    def finish(self, started: "Future[Look]") -> Look:
        staffed = time.monotonic()
        while not wait([started], _POLL_S).done:
            self.count = self._room()
            staffed = time.monotonic() if self.count else staffed
            if time.monotonic() - staffed > _DESERTED_S:
                raise ModelError(f"The Ray cluster has had no worker for {_DESERTED_S} s. Start one, and build again.")
        if (error := started.exception()) is None:
            return deepcopy(started.result())  # Ray lends its arrays read-only.
        cause = getattr(error, "cause", error)
        if isinstance(cause, SpatialMemoryError):
            raise ModelError(f"On a worker of the Ray cluster: {cause}")
        raise ModelError(
            f"A look failed on the Ray cluster: {_gist(cause)} Each node needs this release of spatial-memory."
        )

    def _room(self) -> int:
        return sum(int(min(has.get(kind, 0) // n for kind, n in self._needs.items())) for has in _nodes(self._ray))


@contextmanager
def cluster_eyes(address: str, db: Database, settings: Settings, own: Eyes | None) -> Iterator[Workers]:
    """A memory's built-in perception, or copies of one's `own`, on each worker. None is loaded in this process."""
    with _connected(address) as ray:
        largest = int(max((has.get("CPU", 0) for has in _nodes(ray)), default=0))
        needs = {"CPU": settings.models.threads or max(min(_THREADS, largest), 1)}
        if own:
            workers = _Cluster(ray, load_eyes(db, settings, own).model, lambda: own, needs)
        else:
            models, words = enrol(db, settings)
            # The device decides the detector, so it is chosen here, as it would be without a cluster.
            models = models.model_copy(update={"device": choose_device(models.device), "threads": needs["CPU"]})
            needs |= {"GPU": 1} if models.device == "cuda" else {}
            workers = _Cluster(ray, db.fact("encoder"), partial(load_perceiver, models, words, settings.range_m), needs)
        wanted = " and ".join(f"{n} {kind}" for kind, n in needs.items())
        if not workers.count:
            raise InputError(f"No node of the Ray cluster at {address} has {wanted}. See --threads and --device.")
        log.info("cluster: %s, with room for %d looks at once, on %s each", address, workers.count, wanted)
        yield workers


def import_ray() -> Any:
    """Ray, with the usage statistics of this process and its children off."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError("A cluster needs Ray. Install the extra: pip install 'spatial-memory[ray]'.") from None
    return ray


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    ray, (host, _, port) = import_ray(), address.rpartition(":")
    if not host or "/" in host or not (port.isascii() and port.isdigit() and 0 < int(port) < 1 << 16):
        raise InputError(f"--cluster {address!r}: give the head node as HOST:PORT, such as 10.0.0.1:6379.")
    if ray.is_initialized():
        raise InputError("This process is connected to Ray already. Call ray.shutdown() before building on a cluster.")
    try:
        # Ray itself would go on trying for many minutes.
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_S).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"No Ray cluster answers at {address}: {getattr(error, 'strerror', None) or error}. "
            "Start one with `ray start --head --disable-usage-stats`."
        ) from None
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints there when a node dies.
        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise InputError(
                f"Cannot join the Ray cluster at {address}: {_gist(error)} This machine must be one of its nodes "
                f"(`ray start --address {address}`), with the same Ray and Python."
            ) from None
        yield ray


def _nodes(ray: Any) -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _gist(error: BaseException) -> str:
    """Ray's messages hold whole tracebacks."""
    return (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".") + "."


@lru_cache(maxsize=1)
def _loaded(recipe: bytes) -> Eyes:
    return pickle.loads(recipe)()


def _look(recipe: bytes, model: str, frame: Frame) -> Look:
    if (eyes := _loaded(recipe)).model != model:
        raise ModelError(f"Its encoder is {eyes.model}, not {model}. Give each node the same weights.")
    return eyes.look(deepcopy(frame))
