"""Fitting one view to stored keyframes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, are_within, invert, separation
from memory_nodes.mapping.corners import Corners, rigid
from memory_nodes.mapping.views import View

Reference = tuple[View, Array]
"""A keyframe's view and its world_from_camera."""

NEARBY = (0.10, 0.06, 0.05)
WIDE = (0.5, 0.4, 0.3, 0.3, 0.2, 0.2, 0.15, 0.12, 0.10, 0.08, 0.06, 0.05, 0.05)
"""Per round of ICP, how far off its surface a point may lie and still pull."""
MOST_DRIFT = (0.8, np.radians(10))
"""The largest error that is corrected. Beyond it, a pose is wrong."""
_LEAST_SHARE = 0.018
"""A direction that fewer of the points constrain is left alone: a few moved things must not drag the pose."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A pose, and how the view's surfaces compare with the keyframes' there, as shares of the view."""

    world_from_camera: Array
    loose: Array
    """(6, n): the twists that the surfaces leave open."""
    agreeing: float
    upright: float
    """The agreeing share that is not floor or table top; those agree under most wrong poses too."""
    intruding: float
    """Surface where a keyframe saw through."""
    missing: float
    """Seen through where a keyframe had a surface."""

    @property
    def firm(self) -> bool:
        """Whether all six degrees of freedom are fixed."""
        return not self.loose.size

    @property
    def quality(self) -> float:
        """Higher is better."""
        return self.agreeing + 2 * self.upright - self.intruding - self.missing


def register(view: View, guess: Array, references: list[Reference], gates: tuple[float, ...]) -> Fit:
    """Point-to-plane ICP with projective matching, moving only in directions that the surfaces constrain."""
    pose, loose = guess, np.eye(6)
    targets = [(other.depth, other.lens.vector, invert(world_from_other)) for other, world_from_other in references]
    for gate in gates:
        system = np.zeros((7, 7))
        for depth, lens, other_from_world in targets:
            _accumulate(view.surfels, other_from_world @ pose, depth, lens, gate, system)
        if system[6, 6] < 20:
            break
        strengths, directions = np.linalg.eigh(system[:6, :6])
        kept = strengths > _LEAST_SHARE * system[6, 6]
        twist = directions[:, kept] @ (directions[:, kept].T @ system[:6, 6] / -strengths[kept])
        pose, loose = twisted(pose, twist), directions[:, ~kept]
        if gate <= NEARBY[0] and np.abs(twist).max() < 0.002:
            break
    states = np.zeros(len(view.surfels), np.int8)
    for depth, lens, other_from_world in targets:
        _judge(view.surfels, other_from_world @ pose, depth, lens, states)
    _, missing, intruding, agreeing = np.bincount(states, minlength=4) / max(len(states), 1)
    upright = ((states == 3) & (np.abs(view.surfels[:, 3:] @ pose[2, :3]) < 0.7)).sum() / max(len(states), 1)
    return Fit(pose, loose, agreeing, float(upright), intruding, missing)


def twisted(pose: Array, twist: Array) -> Array:
    """A pose after a small turn and shift in its own frame."""
    step = np.eye(4)
    step[:3, :3], step[:3, 3] = cv2.Rodrigues(twist[:3])[0], twist[3:]
    return pose @ step


def search(view: View, guesses: list[Array], references: list[Reference], best: Fit) -> Fit:
    """Fit from further off. A far fit has to be clearly better than the one at hand."""
    for i, guess in enumerate(guesses):
        if not any(np.allclose(guess, tried) for tried in guesses[:i]):
            fit = register(view, guess, references, WIDE)
            if fit.quality > best.quality + (0.03 if best.agreeing < 0.6 else 0.08) and are_within(
                fit.world_from_camera, guess, MOST_DRIFT
            ):
                best = fit
    return best


def match_features(view: View, guess: Array, reference: Reference) -> Array | None:
    """The pose at which the pictures' corners coincide, if it is clearly better than the guess.

    This finds a shift along a bare table or wall, which depth cannot. The corners must be spread over the view,
    or one textured thing that was moved would pass for a moved camera.
    """
    other, world_from_other = reference
    corners, their_corners = (Corners.of(each, count=400, levels=2, contrast=10) for each in (view, other))
    ours, theirs = corners.paired(their_corners)
    theirs = apply(world_from_other, theirs)
    plausible = np.linalg.norm(apply(guess, ours) - theirs, axis=1) < 0.6
    ours, theirs = ours[plausible], theirs[plausible]
    if len(ours) < 12:
        return None

    def support(pose: Array) -> Array:
        return np.linalg.norm(apply(pose, ours) - theirs, axis=1) < 0.01 + 0.01 * ours[:, 2]

    def spread(chosen: Array) -> int:
        return len(np.unique(np.floor(ours[chosen, :2] / ours[chosen, 2:] / 0.12), axis=0))

    triples = np.random.default_rng(0).integers(len(ours), size=(60, 3))
    best = max((support(rigid(ours[t], theirs[t])) for t in triples), key=spread)
    if best.sum() < max(12, 2 * support(guess).sum()) or spread(best) < max(8, 1.5 * spread(support(guess))):
        return None
    pose = rigid(ours[best], theirs[best])
    return pose if separation(pose, guess)[1] < MOST_DRIFT[1] else None


@njit(cache=True, nogil=True, error_model="numpy")
def look_up(x: float, y: float, z: float, m: Array, depth: Array, lens: Array) -> tuple[int, int, float, float]:
    """A point in another camera: its column and row, its depth, and the depth measured there (0 for none)."""
    along = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
    u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / along * lens[0] + lens[2] + 0.5
    v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / along * lens[1] + lens[3] + 0.5
    # With no early return, Numba need not count references to the arrays, which took longer than all the rest.
    inside = (along >= 0.05) & (u >= 0) & (u < depth.shape[1]) & (v >= 0) & (v < depth.shape[0])
    column, row = int(u if inside else -1.0), int(v if inside else -1.0)
    measured = np.float64(depth[row, column])
    return column, row, along, measured if inside else 0.0


@njit(cache=True, nogil=True, error_model="numpy")
def _facing(s: Array, m: Array) -> float:
    """The surfel's distance in front of the other camera along its normal; not above 0 if that sees its back."""
    facing = 0.0
    for axis in range(3):
        eye = -(m[0, axis] * m[0, 3] + m[1, axis] * m[1, 3] + m[2, axis] * m[2, 3])
        facing += (eye - s[axis]) * s[3 + axis]
    return facing


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _accumulate(surfels: Array, m: Array, depth: Array, lens: Array, gate: float, system: Array) -> None:
    """Add to the normal equations: columns 0-5 are the twist's, column 6 the residual's, and [6, 6] the weight."""
    for i in range(len(surfels)):
        s = surfels[i]
        _, _, along, measured = look_up(s[0], s[1], s[2], m, depth, lens)
        facing = _facing(s, m)
        if measured <= 0 or facing <= 0 or abs(measured - along) > 3 * gate:
            continue
        residual = (measured / along - 1) * facing
        if abs(residual) < gate:
            weight = (1 - (residual / gate) ** 2) ** 2
            row = (s[1] * s[5] - s[2] * s[4], s[2] * s[3] - s[0] * s[5], s[0] * s[4] - s[1] * s[3], s[3], s[4], s[5])
            for a in range(6):
                for b in range(6):
                    system[a, b] += weight * row[a] * row[b]
                system[a, 6] += weight * row[a] * residual
            system[6, 6] += weight


@njit(cache=True, nogil=True, error_model="numpy")
def _judge(surfels: Array, m: Array, depth: Array, lens: Array, states: Array) -> None:
    """Raise each surfel's state to 1 (behind a surface that is not there now), 2 (intruding) or 3 (agreeing)."""
    close = m[0, 3] ** 2 + m[1, 3] ** 2 + m[2, 3] ** 2 < 0.5**2  # From elsewhere, behind is merely hidden.
    for i in range(len(surfels)):
        s = surfels[i]
        _, _, along, measured = look_up(s[0], s[1], s[2], m, depth, lens)
        if measured > 0:
            residual, tolerance = (measured / along - 1) * _facing(s, m), 0.02 + 0.01 * along
            if abs(residual) < tolerance and abs(measured - along) < 4 * tolerance:
                states[i] = 3
            elif measured > along + 4 * tolerance:
                states[i] = max(states[i], 2)
            elif close and measured < along - 4 * tolerance:
                states[i] = max(states[i], 1)
