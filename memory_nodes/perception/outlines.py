"""Which pixels of a box are the thing: those that stand out from its surroundings in depth or in colour."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.shapes import area, shared_area
from memory_nodes.records import AROUND, FLAT, SOLID, UNRANGED, Frame

_GRID = 72
_OTHER = 255
_LEVEL = np.radians(20)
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
    support: Array | None
    """The colour of the plain surface around the thing, if there is one."""
    fill: float
    """The share of the box that the thing takes up."""
    isolation: float
    """From 0 to 1: how plainly the thing ends inside its box, standing on one level surface."""
    printed: bool
    """Whether it is flush with a wall, as a picture of a thing is."""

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


def depth_noise(depth: Array | float) -> Array:
    """How far a depth reading may be off, with room to spare; it grows with the square of the range."""
    return 0.008 + 0.006 * np.square(depth)


def contrast_with(colours: Array, support: Array, darkest: float) -> Array:
    """How far RGB colours (n, 3) lie from a support's, which may be in shade down to a share of its brightness."""
    shade = np.clip(colours @ support / (support @ support + 1), darkest, 1.1)
    return np.linalg.norm(colours - shade[:, None] * support, axis=1)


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
    solid, flat, support, isolation, tilt = ranged, np.zeros(depth.shape, bool), None, 0.0, None
    if ground is not None:
        level = ranged & (np.abs(depth - ground) < depth_noise(ground))
        around &= level
        support = np.median(colour[around], axis=0)
        contrast = np.linalg.norm(colour - support, axis=2)
        striking = contrast > max(_LEAST_CONTRAST, 1.5 * float(np.percentile(contrast[around], 75)))
        behind = ranged & ~level & (depth > ground)
        hollow = behind[inside].mean() > 0.4  # A sink or a doorway lies behind its surround.
        solid, flat = ranged & ~level & (hollow | ~behind), striking & (level | ~ranged)
        isolation = float(1 - (solid | flat)[~inside].mean())
        if around.sum() > 0.3 * (~inside).sum():
            normal = np.linalg.svd(np.cov(lens.lift(u[around], v[around], ground[around]).T))[2][2]
            normal *= -np.sign(normal @ lens.lift(u.mean(), v.mean(), 1.0))
            tilt = float(np.arccos(np.clip(normal @ frame.world_from_camera[2, :3], -1, 1)))
    centrality = np.exp(
        -(((2 * u - left - right) / (right - left)) ** 2) - ((2 * v - top - bottom) / (bottom - top)) ** 2
    )
    if mask is None:
        body = _enclosed(depth, solid & ~_on_supports(frame, u, v, depth, inside), flat & ranged, inside, centrality)
        body &= _main_layer(depth, body, centrality, longest / lens.fx)
        thing = body | (flat & inside)
        if ground is not None:
            thing &= ~_shadow(depth, ground, body, flat & inside)
    else:
        thing = mask[v, u] & inside
        thing &= _main_layer(depth, thing & ranged, centrality, longest / lens.fx) | ~ranged
    standing = tilt is not None and tilt < _LEVEL
    if (
        standing
        and mask is None
        and _is_scattered(thing, inside)
        and longest / lens.fx * np.median(depth[around]) > 0.6
    ):
        # Many things on one surface: the box holds the table that they stand on.
        thing, solid, isolation, support = inside & level, level, 0.0, None
    if thing.sum() < 8:
        return None

    # With little depth of its own, a thing can be placed only by the surface that it plainly stands on or hangs on.
    measured, unmeasured = ((centrality**2)[part & inside].sum() for part in (thing & ranged, ~ranged))
    if (
        measured < 0.5 * unmeasured
        and not (standing and isolation > 0.5)
        and not (tilt and around[~inside].mean() > 0.6)
    ):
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
    printed = tilt is not None and tilt > 3 * _LEVEL and bool(raised.sum() < 0.15 * thing.sum())
    kinds = np.select([thing & solid, thing & ranged, thing, around], [SOLID, FLAT, UNRANGED, AROUND], _OTHER)
    return Outline(
        box,
        u,
        v,
        depth,
        kinds.astype(np.uint8),
        support,
        float(thing.sum() / inside.sum()),
        isolation if standing else 0.0,
        printed,
    )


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


def _on_supports(frame: Frame, u: Array, v: Array, depth: Array, inside: Array) -> Array:
    """Pixels on level surfaces that run out of the box or lie beneath all else in it: the floor, or a table top."""
    points, step = frame.intrinsics.lift(u, v, depth), max(int(u[0, 1] - u[0, 0]), 1)
    heights, ranged, reach = points @ frame.world_from_camera[2, :3], depth > 0, max(1, 6 // step)
    rise = np.roll(points, reach, axis=0) - np.roll(points, -reach, axis=0)
    level = ranged & (np.abs(rise @ frame.world_from_camera[2, :3]) < 0.3 * np.linalg.norm(rise, axis=2))
    supports, candidates = np.zeros(depth.shape, bool), np.sort(heights[level])
    while len(candidates):
        counts = np.searchsorted(candidates, candidates + 0.03) - np.arange(len(candidates))
        if counts.max() < 0.04 * depth.size:
            break
        height = np.median(candidates[counts.argmax() :][: counts.max()])
        surface = ranged & (np.abs(heights - height) < depth_noise(depth).clip(max=0.04))
        rest = heights[ranged & inside & ~surface]
        beneath = len(rest) and (np.percentile(rest, [5, 50]) > height + np.array([-0.03, 0.15])).all()
        if beneath or (surface & ~inside).sum() > 0.25 * (surface & inside).sum():
            supports |= surface
        candidates = candidates[np.abs(candidates - height) > 0.06]
    # If little is left, the box holds the table itself.
    return supports & ((ranged & inside & ~supports).sum() > 0.15 * (ranged & inside).sum())


def _is_scattered(thing: Array, inside: Array) -> bool:
    sizes = cv2.connectedComponentsWithStats(thing.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return len(sizes) > 3 and sizes.sum() < 0.35 * inside.sum() and sizes.max() < 0.6 * sizes.sum()


def _shadow(depth: Array, ground: Array, body: Array, flat: Array) -> Array:
    """What contrasts with the support beside a raised thing is its shadow or its reflection."""
    flat = flat & (depth > 0)
    is_raised = body.sum() > 0.3 * flat.sum() and np.median((ground - depth)[body]) > 0.02
    return flat & is_raised


def _enclosed(depth: Array, solid: Array, flat: Array, inside: Array, centrality: Array) -> Array:
    """The solid pixels of the box, less surfaces that mostly run out of it, unless those are its main content."""
    kernel = np.ones((3, 3), np.uint8)
    jumps = cv2.dilate(depth * solid, kernel) - cv2.erode(np.where(solid, depth, np.float32(99)), kernel)
    closed = cv2.morphologyEx(solid.view(np.uint8), cv2.MORPH_CLOSE, kernel).view(bool)
    count, labels = cv2.connectedComponents((closed & (jumps < 0.03 + 0.035 * depth)).view(np.uint8), connectivity=4)
    within, beyond = (np.bincount(labels[solid & part], minlength=count) for part in (inside, ~inside))
    leaks = beyond > 0.3 * within
    leaks[0] = False
    rest = solid & inside & ~cv2.dilate(leaks[labels].view(np.uint8), kernel).view(bool)
    return (
        rest
        if centrality[rest | (flat & inside)].sum() > 0.3 * centrality[(solid | flat) & inside].sum()
        else solid & inside
    )


def _main_layer(depth: Array, thing: Array, centrality: Array, angle: float) -> Array:
    """Pixels in the run of depths that holds most of the box's middle, and is no deeper than the thing is large."""
    if not thing.any():
        return thing
    order = np.argsort(depth[thing])
    depths, weights = depth[thing][order], centrality[thing][order]
    layers = np.cumsum(np.diff(depths, prepend=depths[0]) > 0.04 + 0.08 * angle * depths)
    main = layers == np.bincount(layers, weights).argmax()
    depths, shares = depths[main], np.cumsum(weights[main])
    middle = depths[np.searchsorted(shares, shares[-1] / 2)]
    reach = 0.03 + 0.7 * angle * middle
    return (depth >= max(depths[0], middle - reach)) & (depth <= min(depths[-1], middle + reach))
