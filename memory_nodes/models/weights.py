"""Finding weights, in a folder or on the hub, and reading them with transformers."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memory_nodes.errors import ModelError
from memory_nodes.models.hub import set_up_hub
from memory_nodes.models.interfaces import Family

log = logging.getLogger("memory_nodes")

_RECIPE = 3
"""Raise this when a change to the towers or their conversion makes existing caches stale."""

_CLASSES = {
    "owlvit": "OwlViTForObjectDetection",
    "siglip": "SiglipModel",
    "grounding-dino": "GroundingDinoForObjectDetection",
    "sam": "SamModel",
    "idefics3": "Idefics3ForConditionalGeneration",
}


def local_folder(weights: str) -> Path | None:
    """The folder that `weights` names, or None if it is a hub name."""
    with suppress(OSError, RuntimeError):  # A name too long for a path, or the home of an unknown user.
        if weights and (path := Path(weights).expanduser()).is_dir():
            return path.resolve()
    if not re.fullmatch(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", weights, re.ASCII):
        raise ModelError(f"The weights '{weights}' are neither a folder nor a hub name such as owner/model.")
    return None


def identity(weights: str) -> str:
    """A hub name as it is; for a folder, a digest of its files that survives copying and renaming."""
    folder = local_folder(weights)
    if folder is None:
        return weights
    digest = hashlib.sha256()
    try:
        for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
            size = path.stat().st_size
            with path.open("rb") as file:
                # Samples tell one training from another, and reading all would cost each question a second.
                for offset in range(0, size, max(size // 256, 4096)):
                    file.seek(offset)
                    digest.update(file.read(4096))
    except OSError as error:
        raise ModelError(f"{error.filename} cannot be read ({error.strerror}). Check the folder of weights.") from error
    return f"folder-{digest.hexdigest()[:16]}"


def cache_key(family: Family, weights: str, form: str) -> str:
    """A file name for what is derived from these weights in some form."""
    return f"{family}.{identity(weights).replace('/', '--')}.{form}.v{_RECIPE}"


def find_weights(family: Family, weights: str) -> Path:
    """The folder that holds the weights. The hub is asked only if they are not yet on this machine."""
    folder = local_folder(weights) or _cached(weights) or _download(family, weights)
    _check_family(family, weights, folder / "config.json")
    if not any(folder.glob("*.safetensors")):
        raise ModelError(f"'{weights}' holds no .safetensors file. Give weights in that format; pickles are not read.")
    return folder


def load_pretrained(family: Family, folder: Path) -> Any:
    """The transformers model in a folder, in float32 and with none of its weights left at random."""
    import transformers

    model, report = getattr(transformers, _CLASSES[family]).from_pretrained(
        folder, local_files_only=True, use_safetensors=True, output_loading_info=True, dtype="float32"
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"{len(missing)} tensors are missing, such as {missing[0]}")
    return model.eval().requires_grad_(False)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Keeps transformers quiet while it reads a folder, and turns whatever it raises into a ModelError."""
    set_up_hub()
    from transformers.utils import logging as noise

    verbosity, had_bars = noise.get_verbosity(), noise.is_progress_bar_enabled()
    noise.set_verbosity(logging.CRITICAL)
    noise.disable_progress_bar()
    try:
        yield
    except Exception as error:
        raise ModelError(
            f"The weights in {folder} cannot be loaded ({first_line(error)}). "
            "If they are damaged or incomplete, delete them and get them again."
        ) from error
    finally:
        noise.set_verbosity(verbosity)
        if had_bars:
            noise.enable_progress_bar()


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")


def _check_family(family: Family, weights: str, config: Path) -> None:
    try:
        found = json.loads(config.read_text())["model_type"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"'{weights}' has no readable config.json. Give a folder of {family} weights saved by transformers."
        ) from error
    if found != family:
        raise ModelError(f"'{weights}' is a model of type {found}. Give weights of type {family}.")


def _cached(name: str) -> Path | None:
    set_up_hub()
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, "preprocessor_config.json")
    except ValueError:  # Not a valid name, which the download will report.
        return None
    if not isinstance(found, str):
        return None
    folder = Path(found).parent
    return folder if (folder / "config.json").is_file() and any(folder.glob("*.safetensors")) else None


def _download(family: Family, name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    log.info("Downloading the weights of %s. This happens once.", name)
    noise = logging.getLogger("huggingface_hub")
    level = noise.level
    noise.setLevel(logging.CRITICAL)
    try:
        with disable_progress_bars():
            _check_family(family, name, Path(hf_hub_download(name, "config.json")))
            # The tensors come last, so that an interrupted download never looks complete.
            snapshot_download(name, allow_patterns=["*.json", "*.txt"])
            return Path(snapshot_download(name, allow_patterns=["*.safetensors"]))
    except ModelError:
        raise
    except Exception as error:
        refused = isinstance(error, (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError))
        cause = "the hub has no such model, or it needs a login" if refused else first_line(error.__cause__ or error)
        raise ModelError(
            f"The weights '{name}' are not on this machine and cannot be downloaded ({cause}). "
            "Check the name and the network, or give a folder that holds them."
        ) from error
    finally:
        noise.setLevel(level)
