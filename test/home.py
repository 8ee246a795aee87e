"""A memory of ray-cast scenes, with the true boxes in place of the networks' guesses.

Outlines, naming, presence, identity and the file are the real ones, so a failure here is the memory's own.
"""

import zlib
from dataclasses import replace

import cv2
import numpy as np

from memory_nodes import SpatialMemory
from memory_nodes.models.interfaces import Proposals
from memory_nodes.perception.perceiver import Perceiver
from memory_nodes.perception.vocabulary import vocabulary
from test.scenes import Box, look_at, render

MUG = Box("mug", (0.2, 0.1, 0.72), (0.29, 0.19, 0.83), (200, 30, 30))
PHONE = Box("phone", (-0.3, -0.2, 0.72), (-0.15, -0.12, 0.728), (20, 20, 25))
BOOK = Box("book", (-0.35, 0.08, 0.72), (-0.15, 0.23, 0.735), (30, 90, 200))
BACKPACK = Box("backpack", (1.0, 0.1, 0.0), (1.3, 0.35, 0.45), (30, 140, 60))
FRONT = look_at((0.0, -1.15, 1.55), (0.15, 0.1, 0.65))
WORDS = vocabulary()
NAMES = [word.name for word in WORDS]


class TrueNetworks:
    """Finds boxes by their colours. Embeddings are fixed by the colour in the middle of the crop."""

    sure, name = 0.065, "true-colours"

    def __init__(self, tolerance=0):
        """Pictures that were JPEG need a tolerance."""
        self.names, self.runs, self.tolerance = {}, 0, tolerance

    def detect(self, rgb):
        self.runs += 1
        boxes, scores = [], []
        for colour, name in self.names.items():
            rows, columns = np.nonzero(cv2.inRange(rgb, *np.add(colour, [[-self.tolerance], [self.tolerance]])))
            if len(rows) > 30:
                boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
                scores.append([0.8 if word == name else 1e-6 for word in NAMES])
        return Proposals(np.float32(boxes).reshape(-1, 4), np.float32(scores).reshape(-1, len(NAMES)))

    def segment(self, rgb, boxes):
        return None

    def embed_images(self, images):
        middles = (image[len(image) // 2, image.shape[1] // 2] for image in images)
        vectors = [np.random.default_rng(zlib.crc32(pixel.tobytes())).normal(size=64) + 1 for pixel in middles]
        return np.float32([vector / np.linalg.norm(vector) for vector in vectors]).reshape(-1, 64)

    def embed_texts(self, texts, remember=False):
        return np.zeros((len(texts), 64), np.float32)

    def is_word(self, word):
        return False

    def expect_pictures(self):
        pass

    def logits(self, cosines):
        return cosines


class Home:
    """Visits are ten minutes apart, and frames a tenth of a second."""

    def __init__(self, path):
        self.path, self.networks, self.seconds = path, TrueNetworks(), 0.0
        self.memory = None
        self.reopen()

    def reopen(self):
        if self.memory:
            self.memory.close()
        self.memory = SpatialMemory(self.path, write=True, eyes=Perceiver(self.networks, self.networks, WORDS, 5.0))

    def frames(self, boxes, poses):
        self.networks.names |= {
            box.colour: box.name for box in boxes if box.name in NAMES and box.name not in ("floor", "wall")
        }
        rendered = {}
        for pose in poses:
            if pose.tobytes() not in rendered:
                rendered[pose.tobytes()] = render(boxes, pose)
            frame = rendered[pose.tobytes()]
            yield replace(frame, stamp=frame.stamp + round(self.seconds * 1e9))
            self.seconds += 0.1

    def watch(self, boxes, poses=(FRONT,) * 16, alter=lambda frame: frame):
        return [self.memory.observe(alter(frame)) for frame in self.frames(boxes, poses)]

    def visit(self, *arguments, **options):
        self.seconds += 600
        return self.watch(*arguments, **options)

    def present(self, at=None):
        return sorted(thing.label for thing in self.memory.objects(at) if thing.status == "present")

    def the(self, label, at=None):
        (thing,) = [thing for thing in self.memory.objects(at) if thing.label == label]
        return thing

    def story(self):
        return [(event.kind, event.label) for event in self.memory.events()]
