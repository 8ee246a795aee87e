"""Works out a robot's cameras, with their frames and poses, from a survey."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.transforms import separation
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.images.files import UNREADABLE
from memory_nodes.sources.optical_axes import BODY_FROM_OPTICAL, has_body_axes
from memory_nodes.sources.recording import Capture
from memory_nodes.sources.ros.cameras import CameraTopics, depth_without_colour, find_cameras, record_advice
from memory_nodes.sources.ros.localisation import find_base, find_carrier, find_localisation, joined_frame
from memory_nodes.sources.ros.messages import frame_name, frame_of
from memory_nodes.sources.ros.rgbd_camera import RgbdCamera
from memory_nodes.sources.ros.survey import Survey


def plan_cameras(survey: Survey, settings: SourceSettings) -> tuple[list[RgbdCamera], list[str]]:
    """The cameras that can be used, and why any other cannot. Raises InputError if there is none."""
    cameras: list[RgbdCamera] = []
    problems: dict[str, InputError] = {}
    found = find_cameras(survey, settings)
    for topics in found:
        try:
            camera = _plan(survey, topics, settings)
            if cameras and camera.localisation.world != cameras[0].localisation.world:
                raise InputError(f"Its poses are in another frame, {camera.localisation.world}.")
            cameras.append(camera)
        except InputError as error:
            problems[topics.depth] = error
    if not cameras:
        raise InputError(str(next(iter(problems.values()))))
    if len(cameras) > 1:
        cameras = [replace(camera, name=camera.frame) for camera in cameras]
    for topic in depth_without_colour(survey, settings, found):
        problems[topic] = InputError("No colour camera of its own was found.")
    return cameras, [f"{topic} is not used. {error}" for topic, error in problems.items()]


def with_axes(survey: Survey, camera: RgbdCamera, captures: Iterable[Capture | FrameError]) -> RgbdCamera:
    """The camera, with the axes of its frame settled. A frame that an option names is taken to be optical."""
    x_forward = False if camera.settings.camera_frame else _x_forward_in_tf(survey, camera.frame)
    return replace(camera, x_forward=has_body_axes(captures) if x_forward is None else x_forward)


def _x_forward_in_tf(survey: Survey, frame: str) -> bool | None:
    """Whether a camera's frame has a body's axes, if its name or an optical frame beside it tells."""
    if "optical" in frame.lower():
        return False
    beside = [other for other in survey.tree.frames if "optical" in other.lower() and survey.same_housing(frame, other)]
    offsets = [offset for other in beside if (offset := survey.offset(frame, other)) is not None]
    verdicts = {
        x_forward
        for x_forward, axes in ((False, np.eye(4)), (True, BODY_FROM_OPTICAL))
        if any(separation(offset, axes)[1] < 0.1 for offset in offsets)
    }
    return verdicts.pop() if len(verdicts) == 1 else None


def _plan(survey: Survey, topics: CameraTopics, settings: SourceSettings) -> RgbdCamera:
    colour, depth = survey.first[topics.colour], survey.first[topics.depth]
    frame = frame_name(settings.camera_frame or "") or frame_of(colour) or frame_of(depth) or "camera"
    depth_frame = _depth_frame(survey, topics, frame)
    infos = (topics.colour_info, topics.depth_info)
    if not (all(infos) if depth_frame else any(infos) or settings.intrinsics):
        lacking = topics.depth if topics.colour_info else topics.colour
        raise InputError(f"There is no CameraInfo for {lacking}. {record_advice(survey, topics.colour, topics.depth)}")
    camera = RgbdCamera("camera", topics, frame, depth_frame, find_localisation(survey, frame, settings), settings)
    try:
        camera.images(colour, depth, survey.first, np.eye(4))
    except FrameError as error:
        if error.reason != UNREADABLE:
            raise
    camera = replace(camera, carrier=find_carrier(survey, frame, settings))
    return replace(camera, base=_box_frame(survey, frame, settings), limbs=_limbs(survey, frame, settings))


def _depth_frame(survey: Survey, topics: CameraTopics, camera: str) -> str | None:
    """The depth sensor's frame, or None if the depth is seen from the colour camera."""
    colour, depth = (frame_of(survey.first[topic]) for topic in (topics.colour, topics.depth))
    if depth in (colour, camera, ""):
        return None
    if survey.tree.connects(camera, depth):
        offset = survey.offset(camera, depth)
        return None if offset is not None and np.allclose(offset, np.eye(4), atol=1e-6) else depth
    infos = [survey.first[topic] for topic in (topics.colour_info, topics.depth_info) if topic]
    matrices = {tuple(info.k if hasattr(info, "k") else info.K) for info in infos}
    if len(infos) == 2 and len(matrices) == 1:
        return None
    raise InputError(
        f"{topics.depth} is not aligned to colour, and tf does not join its frame {depth} to {camera}. "
        f"tf frames: {survey.frames()}. Record /tf_static too, or depth that is aligned to colour."
    )


def _box_frame(survey: Survey, camera: str, settings: SourceSettings) -> str:
    if not settings.body_box:
        return ""
    if not np.less(settings.body_box[:3], settings.body_box[3:]).all():
        raise InputError("--body-box must be XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX, with each minimum below its maximum.")
    if base := find_base(survey, camera, settings):
        return base
    raise InputError(f"--body-box needs the robot's frame. Give one of these with --base-frame: {survey.frames()}.")


def _limbs(survey: Survey, camera: str, settings: SourceSettings) -> tuple[tuple[str, str], ...]:
    """Each named link, with its nearest ancestor that is named too, or else with itself."""
    links = [joined_frame(survey, "--body-links", link, camera) for link in settings.body_links]
    return tuple((link, next((up for up in survey.tree.ancestry(link)[1:] if up in links), link)) for link in links)
