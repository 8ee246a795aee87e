"""The array type used in annotations. Each use states its own shape, frame and unit."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
