"""A ray-cast home that can be asked in another process."""

from dataclasses import replace

from memory_nodes import Settings, SpatialMemory
from memory_nodes.models.loading import load_encoder
from memory_nodes.perception.perceiver import Perceiver
from test.home import WORDS, Home


class NamedByTheEncoder:
    """Each true sighting gets the real encoder's vector of its name, so that the real encoder can be asked."""

    def __init__(self, networks):
        self.encoder, self.perceiver = load_encoder(Settings().models), Perceiver(networks, networks, WORDS, 5.0)
        self.model = self.encoder.name

    def look(self, frame):
        look = self.perceiver.look(frame)
        vectors = self.encoder.embed_texts(["room", *(next(iter(s.votes)) for s in look.sightings)], remember=True)
        sightings = [replace(s, embedding=vector) for s, vector in zip(look.sightings, vectors[1:], strict=True)]
        return replace(look, sightings=sightings, embedding=vectors[0])


def encoded_home(path):
    home = Home(path)
    home.memory.close()
    home.memory = SpatialMemory(home.path, write=True, eyes=NamedByTheEncoder(home.networks))
    return home
