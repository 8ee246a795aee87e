"""Which pixels of a box are the thing: those that stand out from its surroundings in depth or in colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import AROUND, FLAT, SOLID, UNRANGED, Frame

_GRID = 72
_OTHER = 255
_LEAST_CONTRAST = 28


@dataclass(frozen=True, eq=False)
class Outline:
    """A grid of pixels over a box and its margin."""

    box: tuple[int, ...]
    u: Array
    v: Array
    depth: Array
    """Measured, or guessed where the kind is UNRANGED."""
    kinds: Array
    fill: float
    """The share of the box that the thing takes up."""
    isolation: float
    """From 0 to 1: how plainly the thing ends inside its box, on one even surface."""

    @property
    def thing(self) -> Array:
        """The mask on the grid."""
        return (self.kinds != AROUND) & (self.kinds != _OTHER)

    def covers(self, u: Array, v: Array) -> Array:
        """Which of some pixels lie on the thing."""
        step = max(int(self.u[0, 1] - self.u[0, 0]), 1)
        column, row = (u - self.u[0, 0] + step // 2) // step, (v - self.v[0, 0] + step // 2) // step
        inside = (column >= 0) & (column < self.u.shape[1]) & (row >= 0) & (row < self.u.shape[0])
        return inside & self.thing[row * inside, column * inside]

    def without(self, others: list["Outline"]) -> "Outline":
        """Less the pixels of other things in front of it, unless those would leave too little."""
        kinds = self.kinds.copy()
        for other in others:
            kinds[other.covers(self.u, self.v)] = _OTHER
        rest = Outline(self.box, self.u, self.v, self.depth, kinds, self.fill, self.isolation)
        return rest if rest.thing.sum() >= max(0.2 * self.thing.sum(), 8) else self


def depth_noise(depth: Array | float) -> Array:
    """How far a depth reading may be off, with room to spare; it grows with the square of the range."""
    return 0.008 + 0.006 * np.square(depth)


def outline(frame: Frame, box: tuple[int, ...], range_m: float, mask: Array | None = None) -> Outline | None:
    """Find the thing in a box, within a segmenter's mask if there is one. None if it has no depth within range."""
    left, top, right, bottom = box
    lens, longest = frame.intrinsics, max(right - left, bottom - top)
    margin, step = max(6, longest // 8), max(1, round(longest / _GRID))
    columns = np.arange(max(left - margin, 0), min(right + margin, lens.width), step)
    u, v = np.meshgrid(columns, np.arange(max(top - margin, 0), min(bottom + margin, lens.height), step))
    inside = (u >= left) & (u < right) & (v >= top) & (v < bottom)
    depth, colour = np.nan_to_num(frame.depth[v, u], posinf=0), frame.colour[v, u].astype(np.float32)
    ranged = depth > 0
    around = ranged & ~inside

    ground = _surrounding_plane(u, v, depth, around)
    if ground is None:
        level = _on_support(frame, u, v, depth, around)
        thing, solid, isolation = inside & ranged & ~level, ranged, 0.0
    else:
        level = ranged & (np.abs(depth - ground) < depth_noise(ground))
        contrast = np.linalg.norm(colour - np.median(colour[around & level], axis=0), axis=2)
        striking = contrast > max(_LEAST_CONTRAST, 1.5 * float(np.percentile(contrast[around & level], 75)))
        solid = ranged & ~level
        hollow = (solid & (depth > ground))[inside].mean() > 0.4  # A sink or a doorway lies behind its surround.
        distinct = (solid & ((depth < ground) | hollow)) | (striking & ~solid)
        thing, around = inside & distinct, around & level
        isolation = float(1 - distinct[~inside].mean())
    if mask is not None:
        thing = mask[v, u] & inside
    if ground is None or (thing & solid).sum() > 0.3 * (thing & ranged).sum():
        thing &= _main_layer(depth, thing & solid, u, v, box, longest / lens.fx) | ~solid
    if thing.sum() < 8:
        return None

    raised = thing & solid
    if raised.sum() >= max(4, 0.15 * (thing & ranged).sum()):
        guess = cv2.blur(depth * raised, (9, 9)) / np.maximum(cv2.blur(raised.astype(np.float32), (9, 9)), 1e-6)
        guess = np.where(guess > 0.05, guess, np.median(depth[raised]))
    elif ground is not None:
        guess = ground
    else:
        return None
    depth = np.where(ranged, depth, guess)
    if np.median(depth[thing]) > range_m:
        return None
    kinds = np.select([thing & solid, thing & ranged, thing, around], [SOLID, FLAT, UNRANGED, AROUND], _OTHER)
    return Outline(box, u, v, depth, kinds.astype(np.uint8), float(thing.sum() / inside.sum()), isolation)


def _surrounding_plane(u: Array, v: Array, depth: Array, around: Array) -> Array | None:
    """The depth, at every pixel, of the plane that most of the margin lies on, if there is one."""
    if around.sum() < 20:
        return None
    grid = np.stack([u - u.mean(), v - v.mean(), np.ones_like(u)], axis=-1)
    pixels, depths = grid[around], depth[around]
    triples = np.random.default_rng(0).integers(len(depths), size=(32, 3))
    triples = triples[np.abs(np.linalg.det(pixels[triples])) > 1]
    if not len(triples):
        return None
    planes = np.linalg.solve(pixels[triples], 1 / depths[triples, None])[..., 0]
    fits = np.abs(planes @ pixels.T * depths - 1) * depths < 0.6 * depth_noise(depths)
    best = fits[fits.sum(axis=1).argmax()]
    if best.mean() < 0.5:
        return None
    plane = np.linalg.lstsq(pixels[best], 1 / depths[best], rcond=None)[0]
    return 1 / np.maximum(grid @ plane, 0.02)


def _on_support(frame: Frame, u: Array, v: Array, depth: Array, around: Array) -> Array:
    """Pixels on a level surface that runs out of the box and lies below most of what is in it."""
    up = frame.world_from_camera[2, :3]
    heights, ranged = frame.intrinsics.lift(u, v, depth) @ up, depth > 0
    if around.sum() < 20 or not (ranged & ~around).any():
        return np.zeros(depth.shape, bool)
    ordered = np.sort(heights[around])
    counts = np.searchsorted(ordered, ordered + 0.03) - np.arange(len(ordered))
    level = ordered[counts.argmax()] + 0.015
    is_support = counts.max() > 0.15 * len(ordered) and np.percentile(heights[ranged & ~around], 75) > level + 0.02
    return is_support & (heights < level + 0.01 + 0.008 * depth)


def _main_layer(depth: Array, thing: Array, u: Array, v: Array, box: tuple[int, ...], angle: float) -> Array:
    """Pixels in the run of depths that holds most of the box's middle, and is no deeper than the thing is large."""
    if not thing.any():
        return thing
    left, top, right, bottom = box
    offset = ((2 * u[thing] - left - right) / (right - left)) ** 2 + (
        (2 * v[thing] - top - bottom) / (bottom - top)
    ) ** 2
    order = np.argsort(depth[thing])
    depths = depth[thing][order]
    weights = np.exp(-offset[order]) / depths**2  # What shows through the gaps of a chair is further away.
    layers = np.cumsum(np.diff(depths, prepend=depths[0]) > 0.04 + 0.08 * angle * depths)
    main = layers == np.bincount(layers, weights).argmax()
    depths, shares = depths[main], np.cumsum(weights[main])
    middle = depths[np.searchsorted(shares, shares[-1] / 2)]
    reach = 0.03 + 0.7 * angle * middle
    return (depth >= max(depths[0], middle - reach)) & (depth <= min(depths[-1], middle + reach))
