"""Fitting a view by its picture's edges, along the directions that its surfaces leave open.

Facing a table by a wall, depth says nothing of a step to the side; the table's ends and the things on it do.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import are_within, invert, separation
from memory_nodes.mapping.registration import NEARBY, Fit, Reference, look_up, register, twisted
from memory_nodes.mapping.views import View

_STEPS = 0.008 * np.arange(-32, 33)
_CENTRE = len(_STEPS) // 2
_NOTICEABLE_M = 0.02
_BETWEEN_KEYFRAMES = (0.25, 0.2, 0.15, *NEARBY)
_MOST_DISCORD = (0.35, np.radians(7))
_LEAST_EDGES = 8
_COST_PER_M = 40
"""In edges. Of places that fit alike, as on a tiled floor, the nearest wins."""


def slid(view: View, fit: Fit, references: list[Reference]) -> Fit:
    """A fit to surfaces, completed by the edges."""
    if not 0 < fit.loose.shape[1] <= 3:
        return fit
    pose, fixed = _slide(view, fit.world_from_camera, fit.loose, references)
    if separation(pose, fit.world_from_camera)[0] > _NOTICEABLE_M:
        fit = register(view, pose, references, NEARBY)
        pose = fit.world_from_camera
    return replace(fit, world_from_camera=pose, loose=fit.loose[:, :0] if fixed else fit.loose)


def refitted(view: View, pose: Array, reference: Reference) -> Array | None:
    """The pose at which a view fits one keyframe, if that is plainly not the given one.

    Keyframes are stored with the errors that their poses had, so no one pose fits them all.
    """
    fit = slid(view, register(view, pose, [reference], _BETWEEN_KEYFRAMES), [reference])
    ours, theirs = (matching_edges(view, each, [reference]) for each in (pose, fit.world_from_camera))
    is_near = are_within(pose, fit.world_from_camera, _MOST_DISCORD)
    return fit.world_from_camera if is_near and theirs > 1.3 * ours + _LEAST_EDGES else None


def _slide(view: View, pose: Array, loose: Array, references: list[Reference]) -> tuple[Array, bool]:
    """The pose after the best step along each loose twist (6, n), and whether the edges fix all of them."""
    fixed = True
    for twist in loose.T:
        matches = _matches(view, pose, twist, _STEPS, references)
        best = int(np.argmax(matches.sum(axis=1) - _COST_PER_M * np.abs(_STEPS)))
        # The edges that single out this step have to be spread over the view, or one moved thing would drag the pose.
        rival = _CENTRE if abs(best - _CENTRE) > 3 else None
        telling = matches[best] > 0.4 + (np.median(matches, axis=0) if rival is None else matches[rival])
        rays = view.edges[telling, :2] / view.edges[telling, 2:3]
        if len(rays) >= _LEAST_EDGES and np.ptp(np.percentile(rays, [15, 85], axis=0), axis=0).max() > 0.3:
            pose = twisted(pose, _STEPS[best] * twist)
        else:
            fixed = False
    return pose, fixed


def matching_edges(view: View, pose: Array, references: list[Reference]) -> float:
    """How many of the view's edges the keyframes show in the same place."""
    return float(_matches(view, pose, np.zeros(6), np.zeros(1), references).sum())


def _matches(view: View, pose: Array, twist: Array, steps: Array, references: list[Reference]) -> Array:
    """Per step and edge, from 0 to 1."""
    matches = np.zeros((len(steps), len(view.edges)), np.float32)
    for other, world_from_other in references:
        other_from_camera = invert(world_from_other) @ pose
        _match(
            view.edges,
            np.ascontiguousarray(twist),
            steps,
            other_from_camera,
            other.depth,
            other.shade,
            other.lens.vector,
            matches,
        )
    return matches


@njit(cache=True, nogil=True, error_model="numpy")
def _match(
    edges: Array, twist: Array, steps: Array, m: Array, depth: Array, shade: Array, lens: Array, out: Array
) -> None:
    """Raise `out` to how alike the contrast across each edge is in the other view, if the edge's surface is there."""
    for i in range(len(edges)):
        x, y, z, across, down, contrast = edges[i]
        dx = twist[1] * z - twist[2] * y + twist[3]
        dy = twist[2] * x - twist[0] * z + twist[4]
        dz = twist[0] * y - twist[1] * x + twist[5]
        for n, step in enumerate(steps):
            a, b, c = x + step * dx, y + step * dy, z + step * dz
            u0, v0, along, first = look_up(a - across, b - down, c, m, depth, lens)
            u1, v1, _, second = look_up(a + across, b + down, c, m, depth, lens)
            if u0 >= 0 and u1 >= 0 and min(abs(first - along), abs(second - along)) < 0.04 + 0.03 * along:
                theirs = shade[v1, u1] - shade[v0, u0]
                out[n, i] = max(out[n, i], min(theirs, contrast) / max(theirs, contrast))
