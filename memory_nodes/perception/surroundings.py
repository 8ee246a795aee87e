"""What lies round a box: the plane that a thing stands or hangs on, and what differs from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import SMALL_M, Frame

"""Up to this size, a thing's place on its support is as good as its own depth."""
_GRID = 72
_LEAST_CONTRAST = 28
_LEVEL = np.cos(np.radians(20))


class Window:
    """A grid of a frame's pixels over a box and a margin round it."""

    def __init__(self, frame: Frame, box: tuple[int, ...]) -> None:
        left, top, right, bottom = box
        lens, longest = frame.intrinsics, max(right - left, bottom - top)
        margin, self.step = max(6, longest // 8), max(1, round(longest / _GRID))
        columns = np.arange(max(left - margin, 0), min(right + margin, lens.width), self.step)
        u, v = np.meshgrid(columns, np.arange(max(top - margin, 0), min(bottom + margin, lens.height), self.step))
        self.frame, self.u, self.v = frame, u, v
        self.angle = longest / lens.fx
        """The box's longest side in metres, at a depth of one metre."""
        self.inside = (u >= left) & (u < right) & (v >= top) & (v < bottom)
        self.centrality = np.exp(
            -(((2 * u - left - right) / (right - left)) ** 2) - ((2 * v - top - bottom) / (bottom - top)) ** 2
        )
        self.depth = np.nan_to_num(frame.depth[v, u], posinf=0, neginf=0)
        self.ranged = self.depth > 0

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
    colours = w.frame.colour[w.v, w.u].astype(np.float32)
    colour = np.median(colours[around], axis=0)
    contrast = np.linalg.norm(colours - colour, axis=2)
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
    heights, forward = w.points @ w.up, np.cross(w.up, [1, 0, 0])
    distances, depth = w.points @ forward / np.linalg.norm(forward), float(np.median(w.depth[foot]))
    rise, tolerance, size = heights - np.median(heights[foot]), 0.6 * depth_noise(depth), w.angle * depth
    support = margin & (np.abs(rise) < tolerance)
    # A band of a cupboard's front is at one height too, but does not reach into the distance.
    if (
        size > SMALL_M
        or support.sum() < 0.15 * margin.sum()
        or np.ptp(np.percentile(distances[support], [5, 95])) < 0.04 + tolerance
    ):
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
