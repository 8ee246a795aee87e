"""OWL-ViT (Minderer et al., 2022) as the detector. Words meet the picture in one product, so many cost little."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Network, Proposals
from memory_nodes.models.phrases import embed_phrases
from memory_nodes.models.pictures import checked, stretched

TEMPLATE = "a photo of a {}"
FLOOR = 0.02
_NARROWEST = 0.75
"""A wider picture is stretched to 4:3, so that small things keep their rows."""


class OwlDetector:
    """A `Detector` without masks."""

    sure = 0.085

    def __init__(self, network: Network, words: Sequence[str], remember: bool) -> None:
        self._network = network
        network.expect("image", (*self._size_for(3, 4), 3))
        self._words = embed_phrases(network, TEMPLATE, words, remember)

    def detect(self, rgb: Array) -> Proposals:
        """Proposes boxes in an RGB picture. It fills the top left of the network's square; the rest is not run."""
        height, width = self._size_for(*checked(rgb).shape[:2])
        [(boxes, keys, offsets)] = self._network.run("image", [stretched(rgb, width, height)])
        boxes = boxes * self._network.facts.side_px / np.tile([width, height], 2)
        logits = keys @ self._words.T + offsets
        return Proposals.best_of(boxes, 1 / (1 + np.exp(-logits.clip(min=-60))), rgb.shape, FLOOR)

    def segment(self, rgb: Array, boxes: Array) -> Array | None:
        """None: masks come from depth."""
        return None

    def _size_for(self, *sides: int) -> list[int]:
        side, patch = self._network.facts.side_px, self._network.facts.patch_px
        return [patch * round(max(own / max(sides), _NARROWEST) * side / patch) for own in sides]
