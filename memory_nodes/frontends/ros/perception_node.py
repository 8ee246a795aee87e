"""The perception node: looks for memory nodes, on whichever host has the GPU."""

import logging
import os
from functools import lru_cache

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from spatial_memory import srv

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.frontends.ros import looks
from memory_nodes.frontends.ros.parameters import Parameters
from memory_nodes.frontends.ros.running import log_through, program, spinning
from memory_nodes.perception.loading import load_perceiver
from memory_nodes.perception.perceiver import Perceiver
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.settings import ModelSettings, NodeSettings, Settings

log = logging.getLogger("memory_nodes")


class PerceptionNode(Node):
    """Holds no state but its networks, so it can die and return at any time."""

    def __init__(self) -> None:
        super().__init__("spatial_memory_perception", automatically_declare_parameters_from_overrides=True)
        log_through(self)
        self._models = Parameters(self, ModelSettings).settings().models
        self._perceiver = lru_cache(2)(self._load)
        self._perceiver((), Settings().range_m)
        self.create_service(srv.Look, looks.SERVICE, self._look)
        log.info("Ready.")

    def _load(self, words: tuple[str, ...], range_m: float) -> Perceiver:
        return load_perceiver(self._models, vocabulary(words), range_m)

    def _look(self, request: srv.Look.Request, reply: srv.Look.Response) -> srv.Look.Response:
        try:
            perceiver = self._perceiver(tuple(request.vocabulary), request.range)
            look = perceiver.look(looks.frame_of(request.picture))
        except SpatialMemoryError as error:
            reply.error = str(error)
            return reply
        reply.model, reply.embedding = perceiver.model, looks.floats(look.embedding)
        reply.detections = [looks.detection(sighting) for sighting in look.sightings]
        return reply


def main() -> None:
    """Run until Ctrl-C."""
    os.nice(NodeSettings().niceness)
    with program() as stop, spinning(PerceptionNode(), SingleThreadedExecutor()):
        stop.wait()
