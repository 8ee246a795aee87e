"""Opens a bag as a recording."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from memory_nodes.errors import InputError
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.bags.bag import Bag, bag_paths
from memory_nodes.sources.bags.bag_file import BagFile
from memory_nodes.sources.bags.surveying import survey_bag
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.images.files import UNREADABLE
from memory_nodes.sources.recording import Capture, Recording
from memory_nodes.sources.ros.assembler import Assembler
from memory_nodes.sources.ros.localisation import map_above
from memory_nodes.sources.ros.rgbd_camera import RgbdCamera
from memory_nodes.sources.ros.robot import plan_cameras, with_axes
from memory_nodes.sources.ros.survey import Survey, listed


def open_bag(path: Path, settings: SourceSettings) -> Recording | None:
    """The recording in a bag file or folder, or None if the path is neither."""
    paths = bag_paths(path) if path.is_dir() else [path]
    files = [BagFile(each) for each in paths]
    if not any(file.storage for file in files):
        if path.is_dir() and paths:
            raise InputError(f"{paths[0]} is empty, or is not a bag. Copy or record it again.")
        return None
    bag = Bag(files)
    survey = survey_bag(bag, settings)
    try:
        cameras, problems = plan_cameras(survey, settings)
    except InputError as error:
        raise InputError(" ".join([*bag.warnings, f"{path}: {error}"])) from None
    bag.warnings += problems + _missing_parts(path, paths)
    cameras = [with_axes(survey, camera, _captures(bag, survey, [camera])) for camera in cameras]
    counts = [min(bag.index.get(t, ("", 0))[1] for t in (c.topics.colour, c.topics.depth)) for c in cameras]
    scale = cameras[0].depth_scale(survey.first)
    return Recording(
        path,
        lambda: _captures(bag, survey, cameras),
        description=[
            f"bag: {bag.storage}" + (f", {len(files)} files" if len(files) > 1 else ""),
            *(line for camera in cameras for line in camera.description()),
            f"depth scale: {scale:g} units a metre",
        ],
        warnings=bag.warnings,
        length=sum(counts) if bag.indexed else None,
        depth_scale=scale,
        world_frame=cameras[0].localisation.world,
    )


def _captures(bag: Bag, survey: Survey, cameras: Sequence[RgbdCamera]) -> Iterator[Capture | FrameError]:
    assembler = Assembler(survey, cameras)
    for record in bag.records(assembler.topics):
        if record.kind == survey.types[record.topic] and (message := bag.parse(record)) is not None:
            yield from assembler.add(record.topic, message)
        elif any(record.topic == camera.topics.depth for camera in cameras):
            yield FrameError(UNREADABLE, f"The messages on {record.topic} are damaged.")
    yield from assembler.finish()
    world = cameras[0].localisation.world
    if (above := map_above(assembler.tree, world)) and not cameras[0].settings.world_frame:
        bag.warn(f"Poses are in {world}, since {above} appears only later. To use it, give --world-frame {above}.")


def _missing_parts(path: Path, present: list[Path]) -> list[str]:
    """A warning if a split bag's metadata names files that are not there."""
    metadata = path / "metadata.yaml"
    if not metadata.is_file():
        return []
    named = set(re.findall(r"_\d+(?=\.(?:mcap|db3))", metadata.read_text(encoding="utf-8", errors="replace")))
    missing = sorted(part[1:] for part in named if not any(f"{part}." in each.name for each in present))
    return [f"{path} lacks these of its numbered files: {listed(missing)}. The rest are used."] if missing else []
