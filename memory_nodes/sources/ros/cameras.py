"""Finds the RGB-D cameras among a robot's topics."""

import re
from dataclasses import dataclass

from memory_nodes.errors import InputError
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.ros.image_messages import DEPTH_TYPES, encoding_of, holds_depth, is_compressed
from memory_nodes.sources.ros.messages import CAMERA_INFO, IMAGES, frame_of
from memory_nodes.sources.ros.survey import Survey, listed

NOT_DEPTH = re.compile(r"(?<![a-z])(ir\b|ir_|infra|confidence|disparity|label|segment|semantic|mask|therm|amplitude)")
NOT_A_PHOTOGRAPH = re.compile(r"debug|annotat|overlay|marker|detect|segment|semantic|mask|colou?ri[sz]ed|preview")
TRANSPORT = re.compile(r"/compressed(Depth)?$")


@dataclass(frozen=True)
class CameraTopics:
    """One camera's topics. Either image may borrow the other's CameraInfo, or have none."""

    colour: str
    depth: str
    colour_info: str | None
    depth_info: str | None


def find_cameras(survey: Survey, settings: SourceSettings) -> list[CameraTopics]:
    """One choice of topics for each colour camera that has depth."""
    depths, colours = _depth_topics(survey, settings), _colour_topics(survey, settings)
    colours = [topic for topic in colours if topic not in depths]
    if not colours:
        raise InputError(f"There is no colour image. {record_advice(survey, None, depths[0])}")

    def fit(pair: tuple[str, str]) -> tuple[int, ...]:
        colour, depth = (survey.first[topic] for topic in pair)
        return (
            survey.same_housing(frame_of(colour), frame_of(depth)),
            not NOT_A_PHOTOGRAPH.search(pair[0]),
            not encoding_of(colour).startswith(("mono", "8UC1")),
            frame_of(colour) == frame_of(depth),
            all(_info_topic(survey, topic) for topic in pair),
            _shared_start(*pair).count("/"),
            "depth" in pair[1] or encoding_of(depth) != "mono16",
            -is_compressed(colour) - is_compressed(depth),
            "rect" in pair[0],
            len(_shared_start(*pair)),
        )

    cameras: dict[str, CameraTopics] = {}
    pairs = [max(((colour, depth) for colour in colours), key=fit) for depth in depths]
    for colour, depth in sorted(pairs, key=fit, reverse=True):
        infos = [
            survey.named(option, given, CAMERA_INFO) if given else _info_topic(survey, topic)
            for option, given, topic in (
                ("--colour-info-topic", settings.colour_info_topic, colour),
                ("--depth-info-topic", settings.depth_info_topic, depth),
            )
        ]
        cameras.setdefault(frame_of(survey.first[colour]), CameraTopics(colour, depth, *infos))
    if len(cameras) > 1 and (settings.colour_info_topic or settings.depth_info_topic or settings.camera_frame):
        raise InputError(f"An option is for one camera, but there are several. Choose --depth-topic: {listed(depths)}.")
    return sorted(cameras.values(), key=lambda camera: camera.depth)


def depth_without_colour(survey: Survey, settings: SourceSettings, cameras: list[CameraTopics]) -> list[str]:
    """The depth topics of sensors that belong to none of these cameras."""
    chosen = [frame_of(survey.first[camera.depth]) for camera in cameras]
    frames = {topic: frame_of(survey.first[topic]) for topic in _depth_topics(survey, settings)}
    others = [topic for topic, frame in frames.items() if not any(survey.same_housing(frame, c) for c in chosen)]
    return [] if settings.colour_topic else others


def record_advice(survey: Survey, colour: str | None, depth: str | None) -> str:
    """What there is, and the command that would record all that is needed."""
    images = [colour or "/camera/color/image_raw", depth or "/camera/aligned_depth_to_color/image_raw"]
    topics = dict.fromkeys([*images, *map(_sibling_info, images), "/tf", "/tf_static"])
    check = "" if colour and depth else " (with your camera's topic names)"
    return f"Topics found: {listed(sorted(survey.types))}. Record again{check}: ros2 bag record {' '.join(topics)}"


def _depth_topics(survey: Survey, settings: SourceSettings) -> list[str]:
    given = settings.depth_topic
    images = [survey.named("--depth-topic", given, *IMAGES)] if given else survey.topics(*IMAGES)
    depths = [topic for topic in images if holds_depth(survey.first[topic])]
    depths = [topic for topic in depths if given or not NOT_DEPTH.search(topic.lower().rsplit("depth", 1)[-1])]
    if depths:
        return depths
    colours = [topic for topic in _colour_topics(survey, settings) if topic != given]
    colour = min(colours, key=lambda topic: "depth" in topic, default=None)
    for topic in images:
        message = survey.first[topic]
        named_depth = "depth" in topic and topic != colour
        if is_compressed(message) and (given or named_depth or encoding_of(message) in DEPTH_TYPES):
            advice = record_advice(survey, colour, TRANSPORT.sub("", topic) + "/compressedDepth")
            raise InputError(f"{topic} was compressed to 8 bits, which destroys depth; use compressedDepth. {advice}")
    where = f"on {given}" if given else "(if a topic holds one, name it with --depth-topic)"
    raise InputError(f"There is no depth image as 16UC1 or 32FC1 {where}. {record_advice(survey, colour, None)}")


def _colour_topics(survey: Survey, settings: SourceSettings) -> list[str]:
    if settings.colour_topic:
        return [survey.named("--colour-topic", settings.colour_topic, *IMAGES)]
    return [
        topic
        for topic in survey.topics(*IMAGES)
        if not (holds_depth(message := survey.first[topic]) or encoding_of(message) in DEPTH_TYPES)
        and not topic.endswith("compressedDepth")
    ]


def _sibling_info(image: str) -> str:
    """The CameraInfo topic that image_transport pairs with an image topic."""
    return re.sub(r"[^/]*$", "camera_info", TRANSPORT.sub("", image), count=1)


def _info_topic(survey: Survey, image: str) -> str | None:
    message = survey.first[image]

    def fit(topic: str) -> tuple[int, ...]:
        info = survey.first[topic]
        same_width = info.width == getattr(message, "width", info.width)
        related = topic == _sibling_info(image), frame_of(info) == frame_of(message)
        return sum(related), related[0], same_width, len(_shared_start(topic, image))

    best = max(survey.topics(CAMERA_INFO), key=fit, default=None)
    return best if best and fit(best)[0] else None


def _shared_start(first: str, second: str) -> str:
    return next(first[:length] for length in range(len(first), -1, -1) if second.startswith(first[:length]))
