"""What this machine can run."""

import os
from pathlib import Path
from typing import Literal

from memory_nodes.errors import ModelError

_DRIVER_FILES = ("/dev/nvidiactl", "/dev/dxg", "/dev/nvgpu", "/dev/nvhost-gpu")
"""Made by NVIDIA's driver on Linux, on WSL, and on newer and older Jetsons."""


def choose_device(wanted: Literal["auto", "cpu", "cuda"]) -> Literal["cpu", "cuda"]:
    """Settles `auto`. Importing torch takes seconds, so it is asked only where there may be a GPU."""
    if wanted == "cpu":
        return "cpu"
    if _may_have_gpu():
        import torch

        if torch.cuda.is_available():
            return "cuda"
    if wanted == "cuda":
        raise ModelError("The device is cuda, but torch finds no NVIDIA GPU. Choose cpu, or install torch for CUDA.")
    return "cpu"


def _may_have_gpu() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return os.name == "nt" or any(Path(path).exists() for path in _DRIVER_FILES)
