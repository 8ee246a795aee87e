"""Vectors of phrases, with a cache on disk so that a known word never loads a text tower."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from memory_nodes.errors import ModelError
from memory_nodes.geometry.arrays import Array
from memory_nodes.models.cache import cache_folder, writing
from memory_nodes.models.interfaces import Network

log = logging.getLogger("memory_nodes")

_WORTH_ANNOUNCING = 50


def embed_phrases(network: Network, template: str, phrases: Sequence[str], remember: bool) -> Array:
    """(N, D) unit vectors of `phrases` set into `template`. New ones are written to disk only with `remember`."""
    prompts = [template.format(_tidy(phrase)) for phrase in phrases]
    path = cache_folder() / f"{network.key}.words.npz"
    known = _read(path)
    missing = [prompt for prompt in dict.fromkeys(prompts) if prompt not in known]
    if len(missing) >= _WORTH_ANNOUNCING and remember:
        log.info("Preparing %d words. This happens once.", len(missing))
    outputs = network.run("text", [np.array(network.tokenizer.encode(prompt).ids, np.int64) for prompt in missing])
    new = {prompt: unit(own[0]) for prompt, own in zip(missing, outputs, strict=True)}
    if new and remember:
        network.release("text")
        with suppress(ModelError):  # A read-only cache costs time, not correctness.
            _add(path, new)
    known |= new
    return np.array([known[prompt] for prompt in prompts], np.float32).reshape(-1, network.facts.dimensions)


def unit(vector: Array) -> Array:
    """The vector at length one."""
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def _tidy(phrase: str) -> str:
    """Lower case and single spaces, without the lone surrogates that undecodable arguments become."""
    return " ".join(phrase.encode(errors="ignore").decode().lower().split())


def _read(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file, np.load(file) as saved:
            return dict(zip(saved["prompts"].tolist(), saved["vectors"], strict=True))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return {}


def _add(path: Path, new: dict[str, Array]) -> None:
    with writing(path):
        every = _read(path) | new
        draft = path.with_suffix(".draft.npz")
        np.savez(draft, prompts=np.array(list(every)), vectors=np.array(list(every.values())))
        draft.replace(path)
