"""One RGB-D camera of a robot: turns its paired messages into frames."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.geometry.transform_buffer import TransformBuffer, TransformError
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.records import Frame
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.body import Body
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.images.files import to_metres
from memory_nodes.sources.images.lens import Lens
from memory_nodes.sources.images.rig import implausibility, register, same_shape
from memory_nodes.sources.optical_axes import BODY_FROM_OPTICAL
from memory_nodes.sources.recording import Capture
from memory_nodes.sources.ros.camera_info import read_lens
from memory_nodes.sources.ros.cameras import CameraTopics
from memory_nodes.sources.ros.image_messages import decode_colour, decode_depth, encoding_of
from memory_nodes.sources.ros.localisation import Localisation
from memory_nodes.sources.ros.messages import Message

RECTIFIED = re.compile(r"(?<![a-z])(rect|undistorted)")


@dataclass(frozen=True)
class RgbdCamera:
    """A camera's topics and tf frames. Depth that is registered to colour has no `depth_frame`."""

    name: str
    topics: CameraTopics
    frame: str
    depth_frame: str | None
    localisation: Localisation
    settings: SourceSettings
    base: str = ""
    limbs: tuple[tuple[str, str], ...] = ()
    x_forward: bool = False
    """Whether `frame` has the axes of a body, not optical ones."""
    carrier: str = ""
    """The frame that a SLAM system would give the poses of."""

    def capture(
        self, pair: tuple[int, Message, Message], infos: Mapping[str, Message], tree: TransformBuffer, final: bool
    ) -> Capture:
        """Pose a stamp's colour and depth messages. Raises TransformError."""
        stamp, colour, depth = pair
        frame_from_camera = BODY_FROM_OPTICAL if self.x_forward else np.eye(4)

        def camera_from(frame: str) -> Array:
            return invert(frame_from_camera) @ tree.lookup(self.frame, frame, stamp, final)

        world_from_camera = self.localisation.world_from(self.frame, tree, stamp, final) @ frame_from_camera
        colour_from_depth = np.eye(4)
        if self.depth_frame:
            # Both sensors look the same way, which tells whether the depth's frame is optical.
            stated = camera_from(self.depth_frame)
            colour_from_depth = max(stated, stated @ BODY_FROM_OPTICAL, key=lambda transform: transform[2, 2])
        body = None
        if self.base or self.limbs:
            limbs = [(apply(camera_from(a), np.zeros(3)), apply(camera_from(b), np.zeros(3))) for a, b in self.limbs]
            base_from_camera = invert(camera_from(self.base or self.frame))
            body = Body(self.settings.body_box, base_from_camera, limbs, self.settings.body_link_radius_m)
        infos, camera_from_base = dict(infos), None
        with suppress(TransformError):
            camera_from_base = camera_from(self.carrier or self.frame)

        def decode() -> Frame:
            picture, metres, camera = self.images(colour, depth, infos, colour_from_depth)
            if body:
                body.blank(metres, camera)
            return Frame(stamp, picture, metres, camera, world_from_camera, self.name, camera_from_base)

        return Capture(stamp, world_from_camera, decode, self.name)

    def images(
        self, colour: Message, depth: Message, infos: Mapping[str, Message], colour_from_depth: Array
    ) -> tuple[Array, Array, Pinhole]:
        """Rectified colour, registered depth and their intrinsics. Raises FrameError."""
        topics = self.topics
        picture, metres = decode_colour(colour), to_metres(decode_depth(depth), self.settings.depth_scale)
        info = topics.colour_info or topics.depth_info
        colour_lens = _lens(topics.colour, info, infos) if info else self._given_lens(picture)
        _check_size(topics.colour, info, colour_lens, picture)
        depth_lens = _lens(topics.depth, topics.depth_info, infos) if topics.depth_info else colour_lens
        if topics.depth_info in (None, info):
            depth_lens = _scaled(depth_lens, metres)
        _check_size(topics.depth, topics.depth_info or info, depth_lens, metres)
        picture, metres = colour_lens.rectify_colour(picture), depth_lens.rectify_depth(metres)
        return register(picture, colour_lens.rectified, metres, depth_lens.rectified, colour_from_depth)

    def rays(self, pixels: Array, first: Mapping[str, Message]) -> Array:
        """Directions (n, 3) in the optical frame through pixels (n, 2) of the colour image as it was published."""
        info = self.topics.colour_info or self.topics.depth_info
        colour = self.topics.colour
        return (_lens(colour, info, first) if info else self._given_lens(decode_colour(first[colour]))).rays(pixels)

    def depth_scale(self, first: Mapping[str, Message]) -> float:
        """Depth units in a metre."""
        return self.settings.depth_scale or (1 if encoding_of(first[self.topics.depth]).endswith("FC1") else 1000)

    def description(self) -> Iterator[str]:
        """Short lines that say what was chosen."""
        topics = self.topics
        axes = " (x forward, turned to optical axes)" if self.x_forward else ""
        infos = topics.colour_info or topics.depth_info or "--intrinsics"
        yield f"colour: {topics.colour} with {infos}, in {self.frame}{axes}"
        reprojected = f", reprojected from {self.depth_frame}" if self.depth_frame else ""
        yield f"depth: {topics.depth} with {topics.depth_info or infos}{reprojected}"
        yield f"poses: {self.localisation}"
        if self.base or self.limbs:
            parts = [f"a box in {self.base}"] * bool(self.base) + [link for link, _ in self.limbs]
            yield f"not mapped: {', '.join(parts)}"

    def _given_lens(self, picture: Array) -> Lens:
        assert self.settings.intrinsics
        camera = Pinhole(*self.settings.intrinsics, picture.shape[1], picture.shape[0])
        if problem := implausibility(camera):
            raise FrameError("bad intrinsics", f"--intrinsics cannot be right for {self.topics.colour}: {problem}.")
        return Lens(camera)


def _lens(image_topic: str, info_topic: str, infos: Mapping[str, Message]) -> Lens:
    return read_lens(info_topic, infos[info_topic], rectified=bool(RECTIFIED.search(image_topic)))


def _scaled(lens: Lens, image: Array) -> Lens:
    """A lens for an image of the same view at another size."""
    size = image.shape[1], image.shape[0]
    own = lens.rectified.width, lens.rectified.height
    if size == own or not same_shape(size, own):
        return lens
    return replace(lens, rectified=lens.rectified.resized(*size), raw=lens.raw and lens.raw.resized(*size))


def _check_size(image_topic: str, info_topic: str | None, lens: Lens, image: Array) -> None:
    if image.shape[:2] != (lens.rectified.height, lens.rectified.width):
        raise FrameError(
            "CameraInfo of another size",
            f"{image_topic} is {image.shape[1]}x{image.shape[0]}, but {info_topic or '--intrinsics'} describes "
            f"{lens.rectified.width}x{lens.rectified.height}. Record the CameraInfo of this image, or choose it with "
            "--colour-info-topic or --depth-info-topic.",
        )
