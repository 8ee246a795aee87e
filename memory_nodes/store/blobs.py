"""Arrays as little-endian bytes."""

import numpy as np

from memory_nodes.geometry.arrays import Array


def pack(array: Array, kind: str) -> bytes:
    """The array's values as a NumPy type such as `f2`."""
    return np.asarray(array, "<" + kind).tobytes()


def unpack(blob: bytes, kind: str, *shape: int) -> Array:
    """A writable array; half floats are widened."""
    return np.frombuffer(blob, "<" + kind).reshape(shape or -1).astype("f4" if kind == "f2" else kind)
