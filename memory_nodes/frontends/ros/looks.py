"""Perception over the Look service: the messages of both sides, and the side that asks."""

import threading
import time
from array import array

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from spatial_memory import msg, srv
from std_msgs.msg import Header

from memory_nodes.errors import InputError, ModelError
from memory_nodes.frontends.ros import messages, standard
from memory_nodes.geometry import poses
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.mapping.validation import checked
from memory_nodes.perception.perceiver import Look
from memory_nodes.perception.vocabulary import Word, vocabulary
from memory_nodes.records import Frame, Imprint, Sighting
from memory_nodes.settings import Settings
from memory_nodes.store.pictures import decompress

SERVICE = "spatial_memory_perception/look"


class RemoteEyes:
    """Asks a perception node, and raises ModelError while there is none that answers."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.client = node.create_client(srv.Look, SERVICE, callback_group=ReentrantCallbackGroup())
        self._name, self._settings = node.resolve_service_name(SERVICE), settings
        self.model, self._words = "", list[str]()

    def for_memory(self, model: str, words: tuple[Word, ...]) -> "RemoteEyes":
        """Settle the vector space and the words."""
        self.model, self._words = model, [word.name for word in words[len(vocabulary()) :]]
        return self

    def look(self, frame: Frame) -> Look:
        """Find the things in an upright frame."""
        if not self.client.service_is_ready():
            raise ModelError(f"No perception node serves {self._name}. Mapping goes on, and looks wait for it.")
        picture = messages.keyframe("", frame)
        future = self.client.call_async(
            srv.Look.Request(picture=picture, vocabulary=self._words, range=float(self._settings.range_m))
        )
        done, give_up = threading.Event(), time.monotonic() + self._settings.node.look_timeout_s
        future.add_done_callback(lambda _: done.set())
        while not (done.wait(0.2) or future.done()):
            if time.monotonic() > give_up or not self.client.service_is_ready():
                self.client.remove_pending_request(future)
                raise ModelError(f"{self._name} did not answer. Mapping goes on, and the look is tried again.")
        reply = future.result()
        if reply.error:
            raise ModelError(f"{self._name} failed: {reply.error}")
        if reply.model != self.model:
            raise ModelError(f"The memory holds vectors of {self.model}, but {self._name} uses {reply.model}.")
        return Look([_sighting(found) for found in reply.detections], np.array(reply.embedding, np.float32))


def frame_of(picture: msg.Keyframe) -> Frame:
    """The frame that a request carries."""
    images, info = decompress(bytes(picture.colour.data), bytes(picture.depth.data)), picture.camera_info
    if images is None:
        raise InputError("The picture or its depth cannot be decoded.")
    at, turn = picture.pose.pose.position, picture.pose.pose.orientation
    lens = Pinhole(info.k[0], info.k[4], info.k[2], info.k[5], info.width, info.height)
    return checked(Frame(0, *images, lens, poses.to_matrix((at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w))))


def detection(s: Sighting) -> msg.Detection:
    """One sighting."""
    assert s.mask is not None
    return msg.Detection(
        box=standard.region(s.box),
        words=list(s.votes),
        probabilities=list(s.votes.values()),
        role=s.role,
        strength=float(s.strength),
        embedding=floats(s.embedding),
        palette=floats(s.palette),
        points=floats(s.points),
        sample_points=floats(s.imprint.points),
        sample_colours=array("B", s.imprint.colours.tobytes()),
        sample_kinds=array("B", s.imprint.kinds.tobytes()),
        mask=standard.image(Header(), s.mask * np.uint8(255), "mono8"),
    )


def floats(values: Array) -> "array[float]":
    """As a float32[] field takes them."""
    return array("f", values.astype(np.float32).tobytes())


def _sighting(d: msg.Detection) -> Sighting:
    box = d.box.x_offset, d.box.y_offset, d.box.x_offset + d.box.width, d.box.y_offset + d.box.height
    points, samples, colours = (np.array(part).reshape(-1, 3) for part in (d.points, d.sample_points, d.sample_colours))
    imprint, mask = (
        Imprint(samples, colours, np.array(d.sample_kinds)),
        np.array(d.mask.data).reshape(d.mask.height, -1),
    )
    votes = dict(zip(d.words, d.probabilities, strict=True))
    return Sighting(
        box, votes, d.role, d.strength, np.array(d.embedding), np.array(d.palette), points, imprint, mask > 0
    )
