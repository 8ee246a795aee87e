"""Naming a thing from the detector's scores, the encoder's view of its crop, and its measured size."""

from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Encoder
from memory_nodes.perception.vocabulary import Word

_DETECTOR_WEIGHT = 0.85
_ATTACHED_PENALTY = 6
_SIZE_SPREAD = 0.35
"""The natural logarithm of the factor by which things of one kind usually differ in size."""


class Namer:
    """Gives each word's probability."""

    def __init__(self, words: Sequence[Word], encoder: Encoder, remember: bool) -> None:
        self.words, self._encoder = words, encoder
        self._vectors = encoder.embed_texts([word.name for word in words], remember=remember)
        self._sizes = np.array([word.size_m or np.nan for word in words])
        self._attached = np.array([word.role in ("part", "background", "fixture") for word in words])

    def probabilities(self, scores: Array, embedding: Array, size_m: float, whole: bool, isolation: float) -> Array:
        """One per word. A thing that is cut off by the picture's edge may be larger than it was measured.

        What stands alone on a surface is hardly a part of something, the background, or built in.
        """
        excess = np.log(size_m / self._sizes) / _SIZE_SPREAD
        excess = np.where(excess < 0, excess * (0.7 if whole else 0.3), excess)
        misfit = np.nan_to_num(np.minimum(excess**2 / 2, 8), nan=0.5)
        logits = (
            _DETECTOR_WEIGHT * np.log(scores + 1e-3 * scores.max())
            - misfit
            - _ATTACHED_PENALTY * isolation**2 * self._attached
        )
        logits += self._encoder.logits(self._vectors @ embedding)
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()


def kinship(a: dict[str, float], b: dict[str, float]) -> float:
    """From 0 to 1: how far two things' words agree."""
    return float(sum((chance * b.get(word, 0)) ** 0.5 for word, chance in a.items()))
