"""Tells what kind of recording a path is, and opens it."""

from pathlib import Path

from memory_nodes.errors import InputError
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.folders.data_sets import hololens, replica, scannet, seven_scenes
from memory_nodes.sources.folders.layout import open_layout
from memory_nodes.sources.folders.tum import tum
from memory_nodes.sources.recording import Recording

LAYOUTS = (tum, seven_scenes, replica, scannet, hololens)


def open_recording(path: Path, settings: SourceSettings) -> Recording:
    """Open a bag or a data-set folder. Raises InputError for whatever can be known to be wrong before it is played."""
    try:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        for recognise in LAYOUTS if path.is_dir() else ():
            if layout := recognise(path, settings):
                return open_layout(path, layout, settings)
        raise InputError(f"{path} is not a recording.")
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
