"""What the rest of the library sees of a network, whichever back end runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

import numpy as np

from memory_nodes.geometry.arrays import Array

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_PROPOSALS = 100

Family: TypeAlias = Literal["owlvit", "siglip", "grounding-dino", "sam", "idefics3"]
"""An architecture, by its `model_type` in transformers."""

Tower: TypeAlias = Literal["image", "text"]
Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Proposals:
    """Boxes that may hold a thing, best first. Overlapping boxes are all kept."""

    boxes: Array
    """(N, 4) float32: x0, y0, x1, y1 in pixels, within the picture."""
    scores: Array
    """(N, words) float32: the probability of each word."""

    @classmethod
    def best_of(cls, centred: Array, scores: Array, shape: tuple[int, ...], floor: float) -> "Proposals":
        """Keeps the best of a network's boxes (cx, cy, w, h in 0..1) above `floor`, for a picture of `shape`."""
        best = scores.max(axis=1, initial=0)
        order = np.argsort(-best, kind="stable")[:MAX_PROPOSALS]
        order = order[best[order] > floor]
        centres, halves = centred[order, :2], centred[order, 2:] / 2
        boxes = np.hstack([centres - halves, centres + halves]).clip(0, 1) * np.tile([shape[1], shape[0]], 2)
        return cls(boxes.astype(np.float32), scores[order].astype(np.float32))


class Detector(Protocol):
    """Finds things named by a fixed list of words."""

    sure: float
    """The best-word score from which this back end's boxes are usually real things."""

    def detect(self, rgb: Array) -> Proposals:
        """Proposes boxes in an upright (H, W, 3) uint8 picture."""

    def segment(self, rgb: Array, boxes: Array) -> Array | None:
        """One (H, W) bool mask per box, or None if this back end has no segmenter."""


class Encoder(Protocol):
    """Puts pictures and phrases into one vector space."""

    name: str
    """The identity of that space. It is the same on every device and at every precision."""

    def embed_images(self, images: Sequence[Array]) -> Array:
        """(N, D) float32 unit vectors of RGB uint8 pictures of any size, each stretched to the input square."""

    def embed_texts(self, texts: Sequence[str], remember: bool = False) -> Array:
        """(N, D) float32 unit vectors of bare noun phrases. Only with `remember` are they cached on disk."""

    def logits(self, cosines: Array) -> Array:
        """The log odds that a picture shows a phrase, from the cosine of their vectors."""


class ReadingEncoder(Encoder, Protocol):
    """The encoder that questions are read with."""

    def is_word(self, word: str) -> bool:
        """Whether a word is common enough to be no typo."""

    def expect_pictures(self) -> None:
        """Start to load the image tower, while the caller does other things."""


@dataclass(frozen=True)
class Facts:
    """What must be known of a two-tower network without loading it."""

    side_px: int
    patch_px: int
    dimensions: int
    logit_scale: float = 1.0
    logit_bias: float = 0.0


class Network(Protocol):
    """A two-tower network on some device. Each part loads when it is first used."""

    @property
    def key(self) -> str:
        """Names these weights in this form, for caches."""

    @property
    def facts(self) -> Facts:
        """Sizes and constants."""

    @property
    def tokenizer(self) -> "Tokenizer":
        """Pads and cuts to the text tower's length."""

    def run(self, tower: Tower, items: Sequence[Array]) -> list[list[Array]]:
        """The float32 outputs for each item. A GPU takes them in batches, which can change their rounding."""

    def expect(self, tower: Tower, shape: Shape) -> None:
        """Starts to load a tower for items of this shape, where that pays."""

    def release(self, tower: Tower) -> None:
        """Frees a tower's memory, where that pays. It loads again if it is used again."""
