"""Runs a two-tower network with OpenVINO. Neither torch nor transformers is imported into this process."""

import json
import logging
import mmap
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from memory_nodes.errors import ModelError
from memory_nodes.geometry.arrays import Array
from memory_nodes.models import avx2
from memory_nodes.models.cache import cache_folder, seal, verified, writing
from memory_nodes.models.interfaces import Facts, Family, Shape, Tower
from memory_nodes.models.telemetry import import_openvino
from memory_nodes.models.weights import cache_key, find_weights, first_line

log = logging.getLogger("memory_nodes")

_OPTIONS = {
    # What is not int8 would otherwise run in bf16 on some CPUs and f16 on others, and scores would differ with them.
    "INFERENCE_PRECISION_HINT": "f32",
    # The cores are shared with the map's threads.
    "ENABLE_CPU_PINNING": False,
}


class CpuNetwork:
    """A `Network`, converted on first use and cached."""

    def __init__(self, family: Family, weights: str, threads: int = 0) -> None:
        self.key, self._threads = cache_key(family, weights, "cpu"), threads
        self._folder = cache_folder() / self.key
        self._requests: dict[tuple[Tower, Shape], tuple[Any, Any]] = {}
        """Each with its weights, which have to outlive it."""
        self._lock = threading.Lock()
        if not self._folder.is_dir():
            _convert(family, weights, self._folder)
        with self._reading():
            self.facts = Facts(**json.loads(verified(self._folder / "facts.json").read_text()))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """Pads and cuts to the text tower's length."""
        with self._reading():
            return Tokenizer.from_file(str(verified(self._folder / "tokenizer.json")))

    def run(self, tower: Tower, items: Sequence[Array]) -> list[list[Array]]:
        """The outputs of a tower for each item, which depend on that item alone."""
        return [self._run(tower, item) for item in items]

    def _run(self, tower: Tower, item: Array) -> list[Array]:
        with self._lock:
            return [np.array(output[0]) for output in self._request(tower, item.shape).infer([item[None]]).values()]

    def expect(self, tower: Tower, shape: Shape) -> None:
        """Load a tower on another thread. If that fails, its first use tries again and says why."""

        def load() -> None:
            with self._lock, suppress(ModelError):
                self._request(tower, shape)

        import_openvino()
        threading.Thread(target=load, name="loading").start()

    def release(self, tower: Tower) -> None:
        """Frees a tower's memory."""
        with self._lock:
            self._requests = {key: request for key, request in self._requests.items() if key[0] != tower}

    def _request(self, tower: Tower, shape: Shape) -> Any:
        if (tower, shape) not in self._requests:
            self._requests[tower, shape] = self._load(tower, shape)
        return self._requests[tower, shape][0]

    def _load(self, tower: Tower, shape: Shape) -> tuple[Any, Any]:
        """For one shape of input, which runs a fifth faster than a network that takes any."""
        openvino = import_openvino()
        core = openvino.Core()
        with self._reading(), verified(self._folder / f"{tower}.bin").open("rb") as file:
            weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            shared = openvino.Tensor(np.frombuffer(weights, np.uint8), shared_memory=True)
            model = core.read_model(verified(self._folder / f"{tower}.xml").read_text(), shared)
        model.reshape([1, *shape])
        if tower == "image" and avx2.pays_here():
            avx2.rewrite(model)
        compiled = core.compile_model(model, "CPU", _OPTIONS | {"INFERENCE_NUM_THREADS": self._threads})
        request = compiled.create_infer_request()
        # OpenVINO has made its own copy of nearly all of them. The few that it still uses are read in again.
        weights.madvise(mmap.MADV_DONTNEED)
        return request, shared

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # tokenizers raises the bare base class.
            raise ModelError(
                f"The cached network {self._folder} is damaged ({first_line(error)}). "
                "Delete that folder, and it will be made again."
            ) from error


def _convert(family: Family, weights: str, target: Path) -> None:
    """Converts in a child process, whose gigabytes are given back when it ends. The folder appears whole or not."""
    source = find_weights(family, weights)
    log.info("Preparing %s for this CPU. This happens once and takes about a minute.", weights)
    with writing(target):
        if target.is_dir():
            return
        draft = Path(f"{target}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            child = subprocess.run(
                [sys.executable, "-m", "memory_nodes.models.convert", family, str(source)],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(os.path.realpath(path) for path in sys.path)},
                cwd=draft,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
            if child.returncode:
                raise ModelError(_failure(weights, draft, child))
            seal(draft)
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _failure(weights: str, draft: Path, child: subprocess.CompletedProcess[str]) -> str:
    if (report := draft / "error.txt").is_file():
        return report.read_text()
    log.debug("The conversion's output:\n%s", child.stderr)
    cause = (child.stderr.strip().splitlines() or [""])[-1][:200]
    if child.returncode < 0:
        cause = f"ended by signal {-child.returncode}"
    return f"Preparing {weights} for this CPU failed ({cause}). It needs about 3 GB of memory and 1 GB of disk."
