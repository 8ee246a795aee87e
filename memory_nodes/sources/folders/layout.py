"""What every folder layout comes down to, and how that becomes a recording."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import invert
from memory_nodes.records import Frame
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.drops import FrameError, attempt, first_usable
from memory_nodes.sources.folders.calibration import Calibration, Size
from memory_nodes.sources.images.files import TOO_LARGE, UNREADABLE, decode_colour_file, decode_file, to_metres
from memory_nodes.sources.images.rig import register
from memory_nodes.sources.recording import Capture, Recording


@dataclass(frozen=True)
class Shot:
    """The files of one frame, and the pose of its depth camera."""

    stamp: int
    colour: Path
    depth: Path
    world_from_depth: Array


@dataclass(frozen=True)
class Layout:
    """A folder whose layout is known. `calibration` takes the sizes of the colour and the depth images."""

    name: str
    timing: str
    length: int
    depth_scale: float
    shots: Callable[[], Iterable[Shot | FrameError]]
    calibration: Callable[[Size, Size], Calibration]


def open_layout(folder: Path, layout: Layout, settings: SourceSettings) -> Recording:
    """The recording in a folder."""
    sizes = first_usable(folder, attempt(lambda shot: _sizes(*_read_images(shot)), layout.shots()), 1)[0]
    given = settings.intrinsics
    calibration = Calibration("--intrinsics", given) if given else layout.calibration(*sizes)
    colour_camera, depth_camera = calibration.cameras(*sizes)
    scale = settings.depth_scale or layout.depth_scale
    warnings = [calibration.warning] if calibration.warning else []
    if settings.body_box or settings.body_links:
        warnings.append(f"--body-box and --body-links need tf, so they have no effect on {folder}.")

    def capture(shot: Shot) -> Capture:
        world_from_camera = shot.world_from_depth @ invert(calibration.colour_from_depth)
        return Capture(shot.stamp, world_from_camera, partial(decode, shot, world_from_camera))

    def decode(shot: Shot, world_from_camera: Array) -> Frame:
        colour, depth = _read_images(shot)
        if _sizes(colour, depth) != sizes:
            raise FrameError("image of another size")
        images = register(colour, colour_camera, to_metres(depth, scale), depth_camera, calibration.colour_from_depth)
        return Frame(shot.stamp, *images, world_from_camera)

    return Recording(
        folder,
        lambda: attempt(capture, layout.shots()),
        description=[
            f"layout: {layout.name}, {layout.length} frames",
            f"stamps: {layout.timing}",
            f"intrinsics: {','.join(f'{value:g}' for value in calibration.colour)} from {calibration.origin}",
            f"depth scale: {scale:g} units a metre",
        ],
        warnings=warnings,
        length=layout.length,
        depth_scale=scale,
    )


def _read_images(shot: Shot) -> tuple[Array, Array]:
    return _read(shot.colour, decode_colour_file), _read(shot.depth, decode_file)


def _read(path: Path, decode: Callable[[Array], Array]) -> Array:
    try:
        return decode(np.frombuffer(path.read_bytes(), np.uint8))
    except FileNotFoundError:
        raise FrameError("missing image", f"{path} does not exist.") from None
    except (OSError, ValueError, FrameError) as error:
        if isinstance(error, FrameError) and error.reason == TOO_LARGE:
            raise
        raise FrameError(UNREADABLE, f"{path} cannot be read as an image.") from None


def _sizes(colour: Array, depth: Array) -> tuple[Size, Size]:
    return (colour.shape[1], colour.shape[0]), (depth.shape[1], depth.shape[0])
