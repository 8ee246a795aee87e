"""OWL-ViT (Minderer et al., 2022) as the detector. Words meet the picture in one product, so many cost little."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Network, Proposals
from memory_nodes.models.phrases import embed_phrases
from memory_nodes.models.pictures import squared

TEMPLATE = "a photo of a {}"
FLOOR = 0.02


class OwlDetector:
    """A `Detector` without masks."""

    sure = 0.1

    def __init__(self, network: Network, words: Sequence[str], remember: bool) -> None:
        self._network = network
        self._words = embed_phrases(network, TEMPLATE, words, remember)

    def detect(self, rgb: Array) -> Proposals:
        """Proposes boxes in an RGB picture."""
        [(boxes, keys, offsets)] = self._network.run("image", [squared(rgb, self._network.facts.side_px)])
        logits = keys @ self._words.T + offsets
        return Proposals.best_of(boxes, 1 / (1 + np.exp(-logits.clip(min=-60))), rgb.shape, FLOOR)

    def segment(self, rgb: Array, boxes: Array) -> Array | None:
        """None: masks come from depth."""
        return None
