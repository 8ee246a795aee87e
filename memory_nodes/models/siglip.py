"""SigLIP (Zhai et al., 2023) and SigLIP 2 (Tschannen et al., 2025) as the image-text encoder."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Network
from memory_nodes.models.phrases import embed_phrases, unit
from memory_nodes.models.pictures import stretched

TEMPLATE = "a low resolution photo of a {}."


class SiglipEncoder:
    """A `ReadingEncoder`."""

    def __init__(self, name: str, network: Network) -> None:
        self.name = name
        self._network = network

    def expect_pictures(self) -> None:
        """Start to load the image tower."""
        self._network.expect("image", (self._network.facts.side_px, self._network.facts.side_px, 3))

    def embed_images(self, images: Sequence[Array]) -> Array:
        """(N, D) unit vectors of RGB pictures."""
        facts = self._network.facts
        squares = [stretched(rgb, facts.side_px, facts.side_px) for rgb in images]
        vectors = [unit(own[0]) for own in self._network.run("image", squares)]
        return np.array(vectors, np.float32).reshape(-1, facts.dimensions)

    def embed_texts(self, texts: Sequence[str], remember: bool = False) -> Array:
        """(N, D) unit vectors of bare noun phrases."""
        return embed_phrases(self._network, TEMPLATE, texts, remember)

    def is_word(self, word: str) -> bool:
        """Whether the tokenizer has a word whole, or but for a plural's ending."""
        forms = word, word.removesuffix("s"), word.removesuffix("es")
        return any(self._network.tokenizer.token_to_id(f"\N{LOWER ONE EIGHTH BLOCK}{form}") for form in forms)

    def logits(self, cosines: Array) -> Array:
        """The log odds of a match."""
        return cosines * self._network.facts.logit_scale + self._network.facts.logit_bias
