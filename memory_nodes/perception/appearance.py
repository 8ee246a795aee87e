"""What a thing looks like: the crop for the encoder, its colours, and the samples that it is re-checked by."""

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.perception.outlines import Outline
from memory_nodes.records import AROUND, UNRANGED, Frame, Imprint

PALETTE_BINS = (4, 9, 9)
_CHROMA_EDGES = np.array([-48, -28, -14, -4.5, 4.5, 14, 28, 48])


def crop(picture: Array, box: tuple[int, ...]) -> Array:
    """The box with some context, nearly square so that the encoder does not see it stretched."""
    left, top, right, bottom = box
    longest = max(right - left, bottom - top)
    half_width, half_height = (0.6 * max(side, 0.75 * longest) + 2 for side in (right - left, bottom - top))
    u, v = (left + right) / 2, (top + bottom) / 2
    return picture[
        max(round(v - half_height), 0) : round(v + half_height), max(round(u - half_width), 0) : round(u + half_width)
    ]


def palette(colours: Array) -> Array:
    """Square roots of a smoothed Lab histogram of RGB pixels (n, 3), so that a dot product compares two."""
    lab = cv2.cvtColor(colours[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    chroma = lab[:, 1:] * 60 / (lab[:, :1] + 16)  # Shade scales chroma with lightness; this undoes most of that.
    steps = np.arange(len(_CHROMA_EDGES)) + 0.5
    places = [lab[:, 0] / 25 - 0.5, *(np.interp(channel, _CHROMA_EDGES, steps, 0, 8) for channel in chroma.T)]
    light, a, b = (np.exp(-((p[:, None] - np.arange(n)) ** 2)) for p, n in zip(places, PALETTE_BINS, strict=True))
    histogram = (light[:, :, None] * a[:, None]).reshape(len(lab), -1).T @ b
    return np.sqrt(histogram.ravel() / histogram.sum()).astype(np.float32)


def points(frame: Frame, outline: Outline) -> Array:
    """Up to 256 camera-frame points of the thing; those with measured depth, if there are enough."""
    measured = outline.thing & (outline.kinds != UNRANGED)
    chosen = _spread(measured if measured.sum() > 0.6 * outline.thing.sum() else outline.thing, 256)
    return _lift(frame, outline, chosen)


def imprint(frame: Frame, outline: Outline) -> Imprint:
    """Samples from well inside the thing, where a small pose error does not move them off it, and from beside it."""
    core = cv2.erode(outline.thing.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    inner = core if core.sum() > 0.35 * outline.thing.sum() else outline.thing
    chosen = np.concatenate([_spread(inner, 96), _spread(outline.kinds == AROUND, 64)])
    colours = frame.colour[outline.v.flat[chosen], outline.u.flat[chosen]]
    return Imprint(_lift(frame, outline, chosen), colours, outline.kinds.flat[chosen])


def _spread(mask: Array, most: int) -> Array:
    return np.random.default_rng(0).permutation(np.flatnonzero(mask))[:most]


def _lift(frame: Frame, outline: Outline, chosen: Array) -> Array:
    u, v, depth = outline.u.flat[chosen], outline.v.flat[chosen], outline.depth.flat[chosen]
    return frame.intrinsics.lift(u, v, depth).astype(np.float32)
