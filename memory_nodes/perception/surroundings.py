"""What lies round a box: the plane that a thing stands or hangs on, and what differs from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import SMALL_M, Frame

_GRID = 72
_LEAST_CONTRAST = 28
_LEVEL = np.cos(np.radians(20))


class Window:
    """A grid of a frame's pixels over a box and a margin round it."""

    def __init__(self, frame: Frame, box: tuple[int, ...]) -> None:
        left, top, right, bottom = box
        lens, longest = frame.intrinsics, max(right - left, bottom - top)
        margin, self.step = max(6, longest // 8), max(1, round(longest / _GRID))
        self.pixels = (
            slice(max(top - margin, 0), min(bottom + margin, lens.height), self.step),
            slice(max(left - margin, 0), min(right + margin, lens.width), self.step),
        )
        v, u = np.ogrid[self.pixels]
        self.frame, self._box = frame, box
        self.u, self.v = np.meshgrid(u, v)
        self.angle = longest / lens.fx
        """The box's longest side in metres, at a depth of one metre."""
        self.inside = ((u >= left) & (u < right)) & ((v >= top) & (v < bottom))
        depth = frame.depth[self.pixels]
        self.depth = np.where(np.isfinite(depth), depth, 0)
        self.ranged = self.depth > 0

    @cached_property
    def centrality(self) -> Array:
        """1 in the box's middle."""
        (left, top, right, bottom), u, v = self._box, self.u[:1], self.v[:, :1]
        return np.exp(
            -(((2 * u - left - right) / (right - left)) ** 2) - ((2 * v - top - bottom) / (bottom - top)) ** 2
        )

    @cached_property
    def points(self) -> Array:
        """In the camera frame."""
        return self.frame.intrinsics.lift(self.u, self.v, self.depth)

    @property
    def up(self) -> Array:
        """The world's up, in the camera frame."""
        return self.frame.world_from_camera[2, :3]


@dataclass(frozen=True, eq=False)
class Ground:
    """The plane that most of a window's margin lies on. The masks are over the window's grid."""

    depth: Array
    colour: Array
    level: Array
    """Measured on the plane."""
    solid: Array
    """Measured off the plane."""
    flat: Array
    """On the plane or without depth, and of another colour."""
    share: float
    """Of the margin, how much is measured on the plane."""
    upward: float
    """The cosine between the plane's normal and up."""

    @property
    def carries(self) -> bool:
        """Whether things can stand on it."""
        return self.share > 0.3 and self.upward > _LEVEL


def depth_noise(depth: Array | float) -> Array:
    """How far a depth reading may be off, with room to spare; it grows with the square of the range."""
    return 0.008 + 0.006 * np.square(depth)


def contrast_with(colours: Array, support: Array, darkest: float) -> Array:
    """How far RGB colours (n, 3) lie from a support's, which may be in shade down to a share of its brightness."""
    shade = np.clip(colours @ support / (support @ support + 1), darkest, 1.1)
    return np.linalg.norm(colours - shade[:, None] * support, axis=1)


def find_ground(w: Window) -> Ground | None:
    """The plane round a box, if there is one."""
    around = w.ranged & ~w.inside
    depth = _plane(w.u, w.v, w.depth, around)
    if depth is None:
        return None
    level = w.ranged & (np.abs(w.depth - depth) < depth_noise(depth))
    around &= level
    if around.sum() < 10:
        return None
    colours = w.frame.colour[w.pixels].astype(np.float32)
    colour = np.median(colours[around], axis=0)
    # The same as `norm`, which is slow along so short an axis.
    contrast = np.sqrt(np.square(colours - colour) @ np.ones(3, np.float32))
    striking = contrast > max(_LEAST_CONTRAST, 1.5 * float(np.percentile(contrast[around], 75)))
    behind = w.ranged & ~level & (w.depth > depth)
    hollow = behind[w.inside].mean() > 0.4  # A sink or a doorway lies behind its surround.
    points = w.frame.intrinsics.lift(w.u[around], w.v[around], depth[around])
    normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    upward = float(normal @ w.up * -np.sign(normal @ points[0]))
    solid, flat = w.ranged & ~level & (hollow | ~behind), striking & (level | ~w.ranged)
    return Ground(depth, colour, level, solid, flat, float(around[~w.inside].mean()), upward)


def find_standing(w: Window, solid: Array) -> tuple[Array, float] | None:
    """The pixels of a small thing that stands on a level surface at the box's foot, and from 0 to 1 how freely.

    This needs no plane all round the box, so it serves for a thing at the back of a table, seen against the wall.
    """
    margin = w.ranged & ~w.inside
    foot = margin & (w.v > w.v[w.inside].max()) & w.inside.any(axis=0)
    if foot.sum() < 10:
        return None
    depth = float(np.median(w.depth[foot]))
    if (size := w.angle * depth) > SMALL_M:
        return None
    heights, forward = w.points @ w.up, np.cross(w.up, [1, 0, 0])
    distances = w.points @ forward / np.linalg.norm(forward)
    rise, tolerance = heights - np.median(heights[foot]), 0.6 * depth_noise(depth)
    support = margin & (np.abs(rise) < tolerance)
    # A band of a cupboard's front is at one height too, but does not reach into the distance.
    if support.sum() < 0.15 * margin.sum() or np.ptp(np.percentile(distances[support], [5, 95])) < 0.04 + tolerance:
        return None
    beyond = distances - np.median(distances[foot])
    raised = solid & (rise > tolerance) & (beyond > -0.3 * size) & (beyond < 0.05 + 1.1 * size)
    body = raised & w.inside
    if body.sum() < 0.12 * w.inside.sum() or np.percentile(rise[body], 3) > tolerance + 0.03:
        return None
    return body, 1 - float(raised[~w.inside].mean())


def on_supports(w: Window) -> Array:
    """Pixels on level surfaces that run out of the box or lie beneath all else in it: the floor, or a table top."""
    heights, reach = w.points @ w.up, max(1, 6 // w.step)
    rise = np.roll(w.points, reach, axis=0) - np.roll(w.points, -reach, axis=0)
    level = w.ranged & (np.abs(rise @ w.up) < 0.3 * np.linalg.norm(rise, axis=2))
    supports, candidates, content = np.zeros_like(level), np.sort(heights[level]), w.ranged & w.inside
    while len(candidates):
        counts = np.searchsorted(candidates, candidates + 0.03) - np.arange(len(candidates))
        if counts.max() < 0.04 * level.size:
            break
        height = candidates[counts.argmax() + counts.max() // 2]
        surface = w.ranged & (np.abs(heights - height) < depth_noise(w.depth).clip(max=0.04))
        rest = heights[content & ~surface]
        beneath = len(rest) and (rest < height - 0.03).mean() < 0.05 and (rest > height + 0.15).mean() > 0.5
        if beneath or (surface & ~w.inside).sum() > 0.25 * (surface & w.inside).sum():
            supports |= surface
        candidates = candidates[np.abs(candidates - height) > 0.06]
    # If little is left, the box holds the table itself.
    return supports & ((content & ~supports).sum() > 0.15 * content.sum())


def _plane(u: Array, v: Array, depth: Array, around: Array) -> Array | None:
    """The depth, at every pixel, of the plane that most of the margin lies on, if there is one."""
    if around.sum() < 20:
        return None
    u, v, depths = u - u[0].mean(), v - v[:, 0].mean(), depth[around]
    pixels = np.column_stack([u[around], v[around], np.ones(len(depths))])
    triples = np.random.default_rng(0).integers(len(depths), size=(32, 3))
    triples = triples[np.abs(np.linalg.det(pixels[triples])) > 1]
    if not len(triples):
        return None
    planes = np.linalg.solve(pixels[triples], 1 / depths[triples, None])[..., 0]
    fits = np.abs(planes @ pixels.T - 1 / depths) < 0.6 * depth_noise(depths) / depths**2
    best = max(fits, key=np.count_nonzero)
    if best.mean() < 0.5:
        return None
    plane = np.linalg.lstsq(pixels[best], 1 / depths[best], rcond=None)[0]
    return 1 / np.maximum(plane[0] * u + plane[1] * v + plane[2], 0.02)
