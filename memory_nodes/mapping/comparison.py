"""What a view shows that the keyframes do not: new surface, changed shape or changed colour."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, are_within
from memory_nodes.mapping.keyframes import Keyframes, keyframe_from_camera
from memory_nodes.mapping.registration import look_up
from memory_nodes.mapping.views import View
from memory_nodes.records import TILES, Keyframe

_COARSE = 4
_CLOSE = (0.5, np.radians(25))
"""Pictures from viewpoints further apart differ too much, by parallax and gloss, to be compared pixel by pixel."""
_UNSEEN, _SAME, _NEARER, _FARTHER = range(4)
_LEAST_PATCH = 12
_STILL_M = 0.05
_SHARPER = 1.2


@dataclass(frozen=True, eq=False)
class Comparison:
    """A view against the keyframes."""

    novelty: float
    """The share of the view that no keyframe shows about as well."""
    changes: Array
    """(n, 3): the world positions of patches whose shape or colour changed."""
    nearest: Keyframe | None
    revisited: bool
    """Whether a keyframe was taken from just about this viewpoint."""
    sharper: bool
    """Whether the view is much sharper than any keyframe from about here."""
    unchanged: Array
    """(TILES, TILES) bool: the tiles of the nearest keyframe that were seen whole and the same."""


def compare(view: View, pose: Array, keyframes: Keyframes, references: list[Keyframe], range_m: float) -> Comparison:
    """Compare a view with keyframes that are ordered by likeness."""
    coarse = np.ascontiguousarray(view.depth[::_COARSE, ::_COARSE])
    unseen = (coarse > 0) & (coarse < range_m)
    for keyframe in references[:10]:
        other, other_from_camera = keyframes.view(keyframe), keyframe_from_camera(keyframe, pose)
        _cover(coarse, view.lens.vector / _COARSE, other_from_camera, other.depth, other.lens.vector, unseen)
        if unseen.mean() < 0.05:
            break
    novelty = float(unseen.sum() / max(int((coarse > 0).sum()), 0.4 * coarse.size))

    close = [k for k in references[:4] if are_within(k.anchor.world_from_camera, pose, _CLOSE)][:2]
    if not close:
        return Comparison(novelty, np.zeros((0, 3)), None, False, True, np.zeros((TILES, TILES), bool))
    depth = _filled(view.depth)
    results = [_differences(view, depth, keyframes.view(k), keyframe_from_camera(k, pose)) for k in close]
    changed = np.any([seen & differs for seen, differs, _ in results], axis=0)
    changed &= ~np.any([seen & ~differs for seen, differs, _ in results], axis=0) & (depth < range_m)
    count, labels, stats, centres = cv2.connectedComponentsWithStats(changed.view(np.uint8))
    patches = [i for i in range(1, count) if stats[i, cv2.CC_STAT_AREA] >= _LEAST_PATCH]
    distances = np.bincount(labels[changed], depth[changed], count)[patches] / stats[patches, cv2.CC_STAT_AREA]
    changes = apply(pose, view.lens.lift(centres[patches, 0], centres[patches, 1], distances))

    seen, differs, tiles = results[0]
    same, different = (np.bincount(tiles[seen & (differs == d)], minlength=TILES**2) for d in (False, True))
    unchanged = (same > 0.6 * depth.size / TILES**2) & (different < _LEAST_PATCH / 2)
    revisited = any(are_within(k.anchor.world_from_camera, pose, np.divide(_CLOSE, 2)) for k in close)
    sharper = all(view.sharpness > _SHARPER * keyframes.view(k).sharpness for k in close)
    return Comparison(novelty, changes, close[0], revisited, sharper, unchanged.reshape(TILES, TILES))


def _filled(depth: Array) -> Array:
    """Small holes closed, because dark and shiny things are just the ones that return no depth."""
    return np.where(depth > 0, depth, cv2.dilate(depth, np.ones((9, 9), np.uint8)))


def _differences(view: View, depth: Array, other: View, other_from_camera: Array) -> tuple[Array, Array, Array]:
    """Per pixel: whether the other view shows its place, whether that differs, and the other's tile."""
    states, colours, tiles = _warp(
        view.depth, depth, view.lens.vector, other_from_camera, other.depth, other.lens.vector, other.colour_range
    )
    # Light and exposure vary slowly over the picture, so they are divided out over a wide window.
    same = (states == _SAME).view(np.uint8)[::_COARSE, ::_COARSE, None]
    ours, theirs = (
        cv2.blur(np.float32(image[::_COARSE, ::_COARSE] * same), (15, 15)) for image in (view.colour, colours[:, :, 1])
    )
    # From another viewpoint, gloss shows elsewhere and edges shift, which leaves thin slivers.
    baseline_m = float(np.linalg.norm(other_from_camera[:3, 3]))
    differs = _differs(view.colour, colours, (ours + 2) / (theirs + 2), states, 25 + 150 * baseline_m)
    if baseline_m > _STILL_M:
        differs = cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)).view(bool)
    return states != _UNSEEN, differs, tiles


@njit(cache=True, nogil=True, error_model="numpy")
def _cover(depth: Array, lens: Array, m: Array, other: Array, other_lens: Array, unseen: Array) -> None:
    """Strike from `unseen` the pixels whose surface the other view shows at no less than half the resolution."""
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            if unseen[v, u]:
                d = np.float64(depth[v, u])
                x, y = (u - lens[2]) / lens[0] * d, (v - lens[3]) / lens[1] * d
                _, _, along, measured = look_up(x, y, d, m, other, other_lens)
                if measured > 0 and abs(measured - along) < 0.08 + 0.04 * along and along < 1.8 * max(d, 0.6):
                    unseen[v, u] = False


@njit(cache=True, nogil=True, error_model="numpy")
def _warp(
    measured_depth: Array, depth: Array, lens: Array, m: Array, other: Array, other_lens: Array, colour_range: Array
) -> tuple[Array, Array, Array]:
    """Per pixel: how its depth compares in the other view, and that view's colour range and tile there."""
    states, tiles = np.zeros(depth.shape, np.uint8), np.zeros(depth.shape, np.uint8)
    colours = np.zeros((depth.shape[0], depth.shape[1], 3, 3), np.uint8)
    height, width = other.shape
    tile_rows, tile_columns = np.arange(height) * TILES // height * TILES, np.arange(width) * TILES // width
    theirs, warped = colour_range.reshape(-1, 9), colours.reshape(-1, 9)
    still = m[0, 3] ** 2 + m[1, 3] ** 2 + m[2, 3] ** 2 < _STILL_M**2
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            d = np.float64(depth[v, u])
            if d <= 0 or not (still or measured_depth[v, u] > 0):
                continue
            x, y = (u - lens[2]) / lens[0] * d, (v - lens[3]) / lens[1] * d
            column, row, along, measured = look_up(x, y, d, m, other, other_lens)
            if not (3 <= column < width - 3 and 3 <= row < height - 3):
                continue
            tolerance = 0.015 + 0.015 * along * along
            state = _SAME
            if measured <= 0 or measured_depth[v, u] <= 0:
                state = _SAME if still else _UNSEEN
            elif abs(measured - along) > tolerance:
                low = high = measured
                for dv in (-3, 0, 3):
                    for du in (-3, 0, 3):
                        beside = other[row + dv, column + du]
                        low, high = min(low, beside), max(high, beside)
                if along < low - tolerance:
                    state = _NEARER
                else:  # From another viewpoint, what lies behind was merely hidden.
                    state = _FARTHER if still and along > high + tolerance else _UNSEEN
            states[v, u], tiles[v, u] = state, tile_rows[row] + tile_columns[column]
            here, there = np.uint32(v * depth.shape[1] + u), np.uint32(row * width + column)
            for n in range(9):
                warped[here, n] = theirs[there, n]
    return states, colours, tiles


@njit(cache=True, nogil=True, error_model="numpy")
def _differs(colour: Array, colours: Array, gains: Array, states: Array, gloss: float) -> Array:
    """Changed shape, or a colour well outside the range nearby. Darkness and glare show no colour."""
    differs = states > _SAME
    for v in range(colour.shape[0]):
        for u in range(colour.shape[1]):
            if states[v, u] == _SAME:
                for channel in range(3):
                    gain = gains[v // _COARSE, u // _COARSE, channel]
                    low, high = colours[v, u, 0, channel] * gain, colours[v, u, 2, channel] * gain
                    if 0.4 < gain < 2.5 and not 0.75 * min(low, 255) - 15 < colour[v, u, channel] < 1.15 * high + gloss:
                        differs[v, u] = True
    return differs
