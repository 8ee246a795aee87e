"""What a thing looks like: the crop for the encoder, its colours, and the samples that it is re-checked by."""

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.perception.colours import palette_of
from memory_nodes.perception.outlines import Outline
from memory_nodes.perception.surroundings import contrast_with
from memory_nodes.records import AROUND, UNRANGED, Frame, Imprint


def balanced(picture: Array) -> Array:
    """The picture without most of its lamp's tint, by shades of grey (Finlayson and Trezzi, 2004)."""
    tint = ((picture[::8, ::8].reshape(-1, 3) + 1.0) ** 6).mean(axis=0) ** (1 / 6)
    return cv2.transform(picture, np.diag(np.clip((tint.mean() / tint) ** 0.8, 0.75, 1.33)))


def crop(picture: Array, box: tuple[int, ...]) -> Array:
    """The box with a little context. A thin one is widened, so that the encoder does not see it stretched too far."""
    left, top, right, bottom = box
    longest = max(right - left, bottom - top)
    across, down = (
        round(0.05 * longest + max(0.6 * longest - side, 0) / 2) + 1 for side in (right - left, bottom - top)
    )
    return picture[max(top - down, 0) : bottom + down, max(left - across, 0) : right + across]


def palette(frame: Frame, outline: Outline) -> Array:
    """A thing's colours, without those of its support."""
    colours = frame.colour[outline.v[outline.thing], outline.u[outline.thing]].astype(np.float32)
    weights = np.ones(len(colours))
    if outline.support is not None:
        # Depth and colour never line up exactly, so the mask holds some of the support, which also tells the light.
        weights = np.clip(contrast_with(colours, outline.support, 0.5) / 50, 0.01, 1) ** 2
        colours *= np.clip(np.sqrt(180 / (outline.support.max() + 1)), 0.8, 1.25)
    return palette_of(colours, weights)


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
