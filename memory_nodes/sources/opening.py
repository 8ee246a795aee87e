"""Tells what kind of recording a path is, and opens it."""

from pathlib import Path

from memory_nodes.errors import InputError
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.folders.data_sets import hololens, replica, scannet, seven_scenes
from memory_nodes.sources.folders.layout import open_layout
from memory_nodes.sources.folders.tum import tum
from memory_nodes.sources.recording import Recording

LAYOUTS = (tum, seven_scenes, replica, scannet, hololens)
KINDS = "a ROS bag (MCAP, sqlite3 or ROS 1) or a folder in the TUM, 7-Scenes, Replica, ScanNet or HoloLens layout"


def open_recording(path: Path, settings: SourceSettings) -> Recording:
    """Open a bag or a data-set folder. Raises InputError for whatever can be known to be wrong before it is played."""
    try:
        return _open(path.parent if path.name == "metadata.yaml" and path.is_file() else path, settings)
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def _open(path: Path, settings: SourceSettings) -> Recording:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give {KINDS}.")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        for recognise in LAYOUTS:
            if layout := recognise(path, settings):
                return open_layout(path, layout, settings)
    from memory_nodes.sources.bags.playing import open_bag

    if (path.is_dir() or path.is_file()) and (recording := open_bag(path, settings)):
        return recording
    raise InputError(f"{path} {_what_it_is(path)} Give {KINDS}.")


def _what_it_is(path: Path) -> str:
    if path.is_dir():
        names = sorted(entry.name for entry in path.iterdir())
        return f"holds no recording, only {', '.join(names[:8])}{', ...' * (len(names) > 8)}." if names else "is empty."
    if path.suffix == ".sens":
        return "is a packed ScanNet scan: export its colour, depth, poses and intrinsics with ScanNet's SensReader."
    if path.suffix in (".zip", ".tgz", ".tar", ".gz"):
        return "is an archive: unpack it."
    return "is not a recording." if path.stat().st_size else "is empty."
