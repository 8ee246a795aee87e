"""Writing an export in the format that its name asks for."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memory_nodes.errors import InputError
from memory_nodes.export import graphs, maps
from memory_nodes.history.atlas import Room
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object
from memory_nodes.store.database import Database

if TYPE_CHECKING:
    from memory_nodes.mapping.voxels import VoxelMap


def export(
    out: Path,
    db: Database,
    voxels: "Callable[[], VoxelMap] | None",
    objects: list[Object],
    events: list[Event],
    rooms: list[Room],
) -> None:
    """Write `out`, and for a Nav2 map its picture beside it."""
    picture = out.with_suffix(".pgm") if out.name else out

    def mapped() -> "VoxelMap":
        if voxels is None:
            raise InputError("The voxel map keeps no past. Leave out the time, or export the graph.")
        return voxels()

    formats: dict[str, Callable[[], dict[Path, bytes]]] = {
        ".ply": lambda: {out: (maps.mesh if out.name.lower().endswith("mesh.ply") else maps.ply)(mapped())},
        ".png": lambda: {out: _plan(mapped(), objects, events, rooms)},
        ".csv": lambda: {out: graphs.as_csv(events)},
        ".yaml": lambda: dict(zip((picture, out), maps.nav2(mapped(), picture.name), strict=True)),
        ".json": lambda: {out: graphs.as_json(objects, events, rooms, db.fact("world_frame"))},
        ".graphml": lambda: {out: graphs.graphml(objects)},
        ".md": lambda: {out: graphs.markdown(objects, events)},
    }
    if out.suffix.lower() not in formats:
        raise InputError(f"Cannot tell a format from the name {out}. End it in one of {', '.join(formats)}.")
    for path, content in formats[out.suffix.lower()]().items():
        write_file(path, content, db.path)


def _plan(voxels: "VoxelMap", objects: list[Object], events: list[Event], rooms: list[Room]) -> bytes:
    from memory_nodes.export.overview import floor_plan
    from memory_nodes.export.pictures import encoded

    return encoded(floor_plan(voxels, objects, events, rooms), ".png")


def write_file(path: Path, content: bytes, memory: Path) -> None:
    """Through a draft."""
    with drafting(path, memory) as draft:
        draft.write_bytes(content)


@contextmanager
def drafting(path: Path, memory: Path) -> Iterator[Path]:
    """An empty file that takes a name once it is whole: for its owner only, as the memory is, and never over that."""
    try:
        if path.exists() and path.samefile(memory):
            raise InputError(f"{path} is the memory itself. Choose another name.")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            yield draft
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def make_folder(path: Path) -> Path:
    """Unless it is there."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
    return path
