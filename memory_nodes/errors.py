"""Errors that a user can act on. Each message names the cause and, where there is one, the remedy."""


class SpatialMemoryError(Exception):
    """Base of every error that the library raises on purpose."""


class InputError(SpatialMemoryError):
    """A recording, frame, question or option cannot be used."""


class ModelError(SpatialMemoryError):
    """A network's weights cannot be had or loaded."""


class StoreError(SpatialMemoryError):
    """The memory file cannot be opened, read or written."""


class LostError(SpatialMemoryError):
    """A recording's poses contradict the stored map."""
