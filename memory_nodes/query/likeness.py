"""Whether a thing is the very one in a user's picture."""

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Encoder
from memory_nodes.perception.colours import palette_of
from memory_nodes.query.meaning import Lexicon, Looks
from memory_nodes.records import Portrait

_SIDE = 64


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
        self.portrait, self._lexicon = portrait, lexicon

    def odds(self, thing: Looks) -> float:
        """Above 0 if a thing may be the one in the picture."""
        return float(20 * (self.portrait.embedding @ thing.embedding - 0.78))
