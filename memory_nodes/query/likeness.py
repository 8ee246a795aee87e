"""Whether a thing is the very one in a user's picture."""

import math

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Encoder
from memory_nodes.models.phrases import unit
from memory_nodes.perception.colours import palette_of
from memory_nodes.perception.naming import kinship
from memory_nodes.query.meaning import Lexicon, Looks
from memory_nodes.records import Portrait

_SIDE = 64
_SAME_CROP = 0.97
"""From this cosine, the picture is all but one of the memory's own."""


def portrait_of(picture: Array, encoder: Encoder) -> Portrait:
    """The thing is what differs from the picture's border, and lies towards its middle."""
    if picture.ndim != 3 or picture.shape[2] != 3 or picture.dtype != np.uint8 or not picture.size:
        raise InputError(f"The picture must be (height, width, 3) uint8 RGB, not {picture.shape} {picture.dtype}.")
    rows, columns = (np.linspace(0, side - 1, _SIDE).astype(int) for side in picture.shape[:2])
    small = picture[np.ix_(rows, columns)].astype(np.float32)
    border = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    apart = np.linalg.norm(small - np.median(border, axis=0), axis=2)
    central = np.hanning(_SIDE + 2)[1:-1] ** 0.5
    weights = np.clip(apart / 50, 0.03, 1) ** 2 * central * central[:, None]
    return Portrait(encoder.embed_images([picture])[0], palette_of(small.reshape(-1, 3), weights.ravel()))


class Likeness:
    """One picture, to be compared with many things."""

    def __init__(self, portrait: Portrait, lexicon: Lexicon) -> None:
        self.portrait, self._tints = portrait, lexicon.tints
        logits = lexicon.encoder.logits(lexicon.vectors @ portrait.embedding)
        odds = np.exp(0.7 * (logits - logits.max()))
        self.votes = {lexicon.words[n].name: float(odds[n] / odds.sum()) for n in np.argsort(-odds)[:12]}
        """What the thing in the picture may be called."""
        self._tint = unit(self._tints @ portrait.embedding)

    def odds(self, thing: Looks) -> float:
        """Above 0 if a thing may be the one in the picture. The weights follow a logistic fit.

        A photograph and a robot's crop differ so much that the embedding alone says little.
        """
        shape, name = self.portrait.embedding @ thing.embedding, math.log(0.03 + kinship(self.votes, thing.votes))
        misfit, tint = math.sqrt(max(1 - self.portrait.palette @ thing.palette, 0)), unit(self._tints @ thing.embedding)
        fitted = 5 * shape + 1.65 * name - 6.8 * misfit + 2.8 * (self._tint @ tint) - 1.15
        return float(max(fitted, 100 * (shape - _SAME_CROP)))
