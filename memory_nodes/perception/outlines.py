"""Which pixels of a box are the thing: those that stand out from its surroundings in depth or in colour."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.shapes import area, shared_area
from memory_nodes.perception.surroundings import Ground, Window, find_ground, find_standing, on_supports
from memory_nodes.records import AROUND, FLAT, SMALL_M, SOLID, UNRANGED, Frame

_FREE = 0.7
_OTHER = 255
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Outline:
    """A grid of pixels over a box and its margin."""

    box: tuple[int, ...]
    u: Array
    v: Array
    depth: Array
    """Measured, or guessed where the kind is UNRANGED."""
    kinds: Array
    support: Array | None
    """The colour of the plain surface around the thing, if there is one."""
    fill: float
    """The share of the box that the thing takes up."""
    isolation: float
    """From 0 to 1: how plainly the thing ends inside its box, standing on one level surface."""
    printed: bool
    """Whether it is flush with a wall, as a picture of a thing is."""

    @cached_property
    def thing(self) -> Array:
        """The mask on the grid."""
        return (self.kinds != AROUND) & (self.kinds != _OTHER)

    @property
    def mask(self) -> Array:
        """The part of `thing` that lies in the box."""
        left, top, right, bottom = self.box
        columns, rows = self.u[0], self.v[:, 0]
        return self.thing[(rows >= top) & (rows < bottom)][:, (columns >= left) & (columns < right)]

    def covers(self, u: Array, v: Array) -> Array:
        """Which of some pixels lie on the thing."""
        step = max(int(self.u[0, 1] - self.u[0, 0]), 1)
        column, row = (u - self.u[0, 0] + step // 2) // step, (v - self.v[0, 0] + step // 2) // step
        inside = (column >= 0) & (column < self.u.shape[1]) & (row >= 0) & (row < self.u.shape[0])
        return inside & self.thing[row * inside, column * inside]

    def share_in(self, other: "Outline") -> float:
        """The share of this thing's pixels that lie on another too."""
        return float(other.covers(self.u[self.thing], self.v[self.thing]).mean())

    def without(self, others: list["Outline"]) -> "Outline":
        """Less the pixels of much smaller things, and of things that reach in before it; unless too little is left."""
        kinds = self.kinds.copy()
        for other in (other for other in others if shared_area(self.box, other.box)):
            covered = other.covers(self.u, self.v)
            shared, own = self.depth[covered & self.thing], self.depth[~covered & self.thing]
            before = 0 < len(shared) < 2 * len(own) and np.median(shared) < np.percentile(own, 25) - 0.05
            if area(other.box) < 0.5 * area(self.box) or (before and other.share_in(self) < 0.5):
                kinds[covered] = _OTHER
        rest = replace(self, kinds=kinds)
        return rest if rest.thing.sum() >= max(0.2 * self.thing.sum(), 8) else self


def outline(
    frame: Frame, box: tuple[int, ...], range_m: float, mask: Array | None = None, least_isolation: float = 0
) -> Outline | None:
    """Find the thing in a box, within a segmenter's mask if there is one.

    None if it cannot be placed within range, or if its surroundings show that it cannot be isolated enough.
    """
    w = Window(frame, box)
    ground = find_ground(w)
    solid = ground.solid if ground else w.ranged
    is_small = bool(ground and w.angle * np.median(ground.depth[w.inside]) < SMALL_M)
    standing = find_standing(w, solid)
    alone = 1 - float((ground.solid | ground.flat)[~w.inside].mean()) if ground and ground.carries else 0.0
    if _isolation(alone, is_small, standing) < least_isolation:
        return None
    if mask is None and standing and standing[1] > _FREE and not (ground and ground.carries):
        thing = standing[0]
    elif mask is None:
        thing = _standing_out(w, ground, solid)
        if ground and ground.carries and not is_small and _is_scattered(thing, w.inside):
            # Many things on one surface: the box holds the table that they stand on.
            thing, solid, ground, alone = w.inside & ground.level, ground.level, None, 0.0
    else:
        thing = mask[w.pixels] & w.inside
        thing &= _main_layer(w, thing & w.ranged) | ~w.ranged

    hangs = bool(ground and ground.share > 0.6 and abs(ground.upward) < 0.5)
    if not (hangs or (is_small and alone > 0.5)):
        # Nothing says where pixels without depth lie. If they are most of the box, the rest is something in front.
        thing &= w.ranged
        if (w.centrality[thing] ** 2).sum() < 0.5 * (w.centrality[w.inside & ~w.ranged] ** 2).sum():
            return None
    if thing.sum() < 8:
        return None
    raised = thing & solid
    is_flat = raised.sum() < max(4, 0.15 * (thing & w.ranged).sum())
    depth = np.where(w.ranged, w.depth, ground.depth if ground and is_flat else _spread(w.depth, raised))
    if np.median(depth[thing]) > range_m:
        return None
    around = (ground.level if ground else w.ranged) & ~w.inside
    kinds = np.select([raised, thing & w.ranged, thing, around], [SOLID, FLAT, UNRANGED, AROUND], _OTHER).astype(
        np.uint8
    )
    fill, isolation = float(thing.sum() / w.inside.sum()), _isolation(alone, is_small, standing)
    return Outline(
        box, w.u, w.v, depth, kinds, ground.colour if ground else None, fill, isolation, bool(hangs and is_flat)
    )


def _isolation(alone: float, is_small: bool, standing: tuple[Array, float] | None) -> float:
    return max(alone * (1 if is_small else 0.5), (standing[1] - _FREE) / (1 - _FREE) if standing else 0)


def _standing_out(w: Window, ground: Ground | None, solid: Array) -> Array:
    flat = ground.flat if ground else np.zeros_like(solid)
    body = _enclosed(w, solid & ~on_supports(w), flat & w.ranged)
    body &= _main_layer(w, body)
    flat = flat & w.inside
    if ground and body.sum() > 0.3 * (flat & w.ranged).sum() and np.median((ground.depth - w.depth)[body]) > 0.02:
        flat &= ~w.ranged  # What contrasts with the support beside a raised thing is its shadow or its reflection.
    return body | flat


def _spread(depth: Array, known: Array) -> Array:
    """A depth for every pixel, from the known ones near it, or else from all of them."""
    near = cv2.blur(depth * known, (9, 9)) / np.maximum(cv2.blur(known.astype(np.float32), (9, 9)), 1e-6)
    return np.where(near > 0.05, near, np.median(depth[known]) if known.any() else 0)


def _is_scattered(thing: Array, inside: Array) -> bool:
    sizes = cv2.connectedComponentsWithStats(thing.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return len(sizes) > 3 and sizes.sum() < 0.35 * inside.sum() and sizes.max() < 0.6 * sizes.sum()


def _enclosed(w: Window, solid: Array, flat: Array) -> Array:
    """The solid pixels of the box, less surfaces that mostly run out of it, unless those are its main content."""
    jumps = cv2.dilate(w.depth * solid, _NEIGHBOURS) - cv2.erode(np.where(solid, w.depth, np.float32(99)), _NEIGHBOURS)
    closed = cv2.morphologyEx(solid.view(np.uint8), cv2.MORPH_CLOSE, _NEIGHBOURS).view(bool)
    count, labels = cv2.connectedComponents((closed & (jumps < 0.03 + 0.035 * w.depth)).view(np.uint8), connectivity=4)
    within, beyond = (np.bincount(labels[solid & part], minlength=count) for part in (w.inside, ~w.inside))
    leaks = beyond > 0.3 * within
    leaks[0] = False
    rest = solid & ~cv2.dilate(leaks[labels].view(np.uint8), _NEIGHBOURS).view(bool)
    kept, content = (w.centrality[(part | flat) & w.inside].sum() for part in (rest, solid))
    return (rest if kept > 0.3 * content else solid) & w.inside


def _main_layer(w: Window, thing: Array) -> Array:
    """Pixels in the run of depths that holds most of the box's middle, and is no deeper than the thing is large."""
    if not thing.any():
        return thing
    order = np.argsort(w.depth[thing])
    depths, weights = w.depth[thing][order], w.centrality[thing][order]
    layers = np.cumsum(np.diff(depths, prepend=depths[0]) > 0.04 + 0.08 * w.angle * depths)
    main = layers == np.bincount(layers, weights).argmax()
    depths, shares = depths[main], np.cumsum(weights[main])
    middle = depths[np.searchsorted(shares, shares[-1] / 2)]
    reach = 0.03 + 0.7 * w.angle * middle
    return (w.depth >= max(depths[0], middle - reach)) & (w.depth <= min(depths[-1], middle + reach))
