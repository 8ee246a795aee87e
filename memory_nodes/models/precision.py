"""How torch runs a network: in half precision on a GPU, and in single precision on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from memory_nodes.errors import ModelError
from memory_nodes.geometry.arrays import Array


@contextmanager
def inference(device: str) -> Iterator[None]:
    """Products run in float16, which older GPUs have too. Sums, norms and softmax stay in float32."""
    with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=device == "cuda"):
        yield


def finite(output: torch.Tensor) -> Array:
    """An output in float32. An overflow must not pass for a picture with nothing in it."""
    values = output.float().cpu().numpy()
    if not np.isfinite(values).all():
        raise ModelError("A network gave values that are not finite. Check its weights, or choose the device cpu.")
    return values
