"""A simulation on disk: the bag, the owner of each pixel, and what was in sight when."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.home.bag import write_bag
from benchmarks.home.simulation import Simulation
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Frame
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.opening import open_recording

CACHE = Path(__file__).resolve().parents[2] / "build" / "homes"
_SIMULATOR = "bag catalogue furniture house life meshes renderer route sensor simulation"


@dataclass(frozen=True, eq=False)
class Recording:
    """A folder with `bag/` and `pixels.zip`."""

    simulation: Simulation
    folder: Path

    def frames(self) -> Iterator[tuple[Frame, Array]]:
        """Each frame as the bag gives it, with the owners of its pixels."""
        with zipfile.ZipFile(self.folder / "pixels.zip") as archive:
            for frame in open_recording(self.folder / "bag", SourceSettings()).frames():
                png = np.frombuffer(archive.read(f"{frame.stamp}.png"), np.uint8)
                yield frame, cv2.imdecode(png, cv2.IMREAD_UNCHANGED)

    def sight(self) -> tuple[Array, Array]:
        """Per frame: how many pixels each thing has, and which rests' places are in plain view."""
        with np.load(self.folder / "pixels.zip") as archive:
            return archive["counts"], archive["exposed"]


def record(simulation: Simulation, folder: Path) -> Recording:
    """Render into a new folder. It gets its name only once it is whole."""
    counts, exposed = [], []
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        with zipfile.ZipFile(draft / "pixels.zip", "w") as archive:

            def frames() -> Iterator[Frame]:
                for shot in simulation.shots():
                    archive.writestr(f"{shot.frame.stamp}.png", cv2.imencode(".png", shot.owners)[1].tobytes())
                    counts.append(np.bincount(shot.owners.ravel(), minlength=256))
                    exposed.append(shot.exposed)
                    yield shot.frame

            write_bag(draft / "bag", frames())
            for name, rows in (("counts", counts), ("exposed", exposed)):
                np.save(content := io.BytesIO(), rows)
                archive.writestr(f"{name}.npy", content.getvalue())
        draft.rename(folder)
    return Recording(simulation, folder)


def recorded(simulation: Simulation, cache: Path = CACHE) -> Recording:
    """The recording, rendered only if this version of the simulator has not made it before."""
    sources = sorted(path for name in _SIMULATOR.split() for path in Path(__file__).parent.glob(f"{name}.*"))
    version = hashlib.blake2b(b"".join(path.read_bytes() for path in sources), digest_size=4).hexdigest()
    folder = cache / f"{simulation.name}-{version}"
    return Recording(simulation, folder) if folder.exists() else record(simulation, folder)
