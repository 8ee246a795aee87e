"""Chooses where a camera's poses come from."""

import re
from dataclasses import dataclass

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transform_buffer import TransformBuffer
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.ros.messages import POSES, frame_name, frame_of, pose_frame
from memory_nodes.sources.ros.survey import Survey, listed

MAP = re.compile(r"(^|[/_])map$")
FIXED = re.compile(r"(?<![a-z])(map|odom|world|earth)")
ON_THE_ROBOT = re.compile(r"base|body|link|camera|chassis")
NOT_THE_ROBOT = re.compile(r"goal|initial|target|setpoint|waypoint|marker|dock|object")


@dataclass(frozen=True)
class Localisation:
    """Poses in the frame `world`: through tf alone, or from a topic that gives the pose of the frame `carrier`."""

    world: str
    topic: str | None = None
    carrier: str = ""

    def world_from(self, frame: str, tree: TransformBuffer, stamp: int | None, final: bool) -> Array:
        """The pose of a frame. Raises TransformError."""
        if self.topic is None:
            return tree.lookup(self.world, frame, stamp, final)
        world_from_carrier = tree.lookup(self.world, pose_frame(self.topic), stamp, final)
        return world_from_carrier @ tree.lookup(self.carrier, frame, stamp, final)

    def __str__(self) -> str:
        return f"{self.topic}, as the pose of {self.carrier} in {self.world}" if self.topic else f"tf, in {self.world}"


def find_localisation(survey: Survey, camera: str, settings: SourceSettings) -> Localisation:
    """tf if it follows the camera from a fixed frame, or else the likeliest pose topic."""
    tree, chain = survey.tree, survey.tree.ancestry(camera)
    given = frame_name(settings.world_frame) if settings.world_frame else None
    if settings.pose_topic:
        return _from_topic(survey, survey.named("--pose-topic", settings.pose_topic, *POSES), camera, settings)
    if given and tree.connects(given, camera):
        return Localisation(given)
    world = _world(chain)
    moves, fixed = any(map(tree.moves, chain[: chain.index(world)])), len(chain) > 1 and FIXED.search(world)
    topics = [
        topic
        for topic in survey.topics(*POSES)
        if not NOT_THE_ROBOT.search(topic)
        and frame_of(survey.first[topic]) not in chain
        and (not given or tree.connects(given, pose_frame(topic)))
    ]
    if topics and (given or not (moves and fixed)):
        return _from_topic(survey, _best_topic(survey, topics, camera), camera, settings)
    if not given and (fixed or (moves and not ON_THE_ROBOT.search(world))):
        return Localisation(world)
    remedy = "Record /tf and /tf_static, or name an Odometry or PoseStamped topic with --pose-topic."
    if camera not in tree.frames and tree.frames:
        remedy += " If tf has the camera under another name, give it with --camera-frame."
    elif not given:
        remedy += f" If {world} stands still, give --world-frame {world}."
    raise InputError(
        f"Nothing gives the pose of the camera frame {camera!r} in {given or 'a fixed frame'}. "
        f"tf frames: {survey.frames()}. Pose topics: {listed(survey.topics(*POSES))}. {remedy}"
    )


def find_base(survey: Survey, camera: str, settings: SourceSettings) -> str | None:
    """The frame of the robot that carries a camera."""
    if not settings.base_frame:
        chain = survey.tree.ancestry(camera)
        bases = (frame for name in ("base_link", "base_footprint") for frame in chain if frame.split("/")[-1] == name)
        return next(bases, None)
    return joined_frame(survey, "--base-frame", settings.base_frame, camera)


def find_carrier(survey: Survey, camera: str, settings: SourceSettings) -> str:
    """The base; or else the outermost frame that moves with the camera."""
    own = [frame for frame in survey.tree.ancestry(camera) if frame == camera or not FIXED.search(frame)]
    return find_base(survey, camera, settings) or own[-1]


def map_above(tree: TransformBuffer, world: str) -> str | None:
    """The map frame, if tf has one at the root above the frame that poses are taken in."""
    root = tree.ancestry(world)[-1]
    return root if root != world and MAP.search(root) else None


def joined_frame(survey: Survey, option: str, name: str, camera: str) -> str:
    """The frame that an option names, which tf must join to the camera."""
    if not survey.tree.connects(frame_name(name), camera):
        raise InputError(f"{option} {name} is not joined to {camera!r} in tf. tf frames: {survey.frames()}.")
    return frame_name(name)


def _world(chain: list[str]) -> str:
    return next((frame for frame in chain[1:] if MAP.search(frame)), chain[-1])


def _child(survey: Survey, topic: str) -> str:
    return frame_name(getattr(survey.first[topic], "child_frame_id", ""))


def _best_topic(survey: Survey, topics: list[str], camera: str) -> str:
    odometry = [topic for topic in topics if _child(survey, topic)]
    if ours := [topic for topic in odometry if survey.tree.connects(_child(survey, topic), camera)]:
        return max(ours, key=lambda topic: (bool(MAP.search(frame_of(survey.first[topic]))), "filtered" in topic))
    if len(topics) > 1:
        raise InputError(f"Several topics could be the robot's pose: {listed(topics)}. Choose one with --pose-topic.")
    return topics[0]


def _from_topic(survey: Survey, topic: str, camera: str, settings: SourceSettings) -> Localisation:
    tree, carrier = survey.tree, _child(survey, topic)
    if not carrier or not tree.connects(carrier, camera):
        if carrier and not settings.base_frame:
            raise InputError(
                f"{topic} gives the pose of {carrier}, but tf does not join that to the camera frame {camera!r}. "
                f"tf frames: {survey.frames()}. Record /tf_static, or name the frame it is the pose of: --base-frame."
            )
        carrier = find_carrier(survey, camera, settings)
    if settings.world_frame:
        return Localisation(
            joined_frame(survey, "--world-frame", settings.world_frame, pose_frame(topic)), topic, carrier
        )
    return Localisation(_world(tree.ancestry(pose_frame(topic))), topic, carrier)
