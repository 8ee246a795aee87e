"""Taking what is forgotten out of the pictures, and out of what was computed from them."""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np

from memory_nodes.errors import ModelError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.mapping.masks import BLANK, at_size, blanked, showing
from memory_nodes.perception import appearance
from memory_nodes.perception.loading import encoder_for
from memory_nodes.records import Anchor, Imprint, Sighting
from memory_nodes.settings import Settings
from memory_nodes.store import evidence, keyframes, purging
from memory_nodes.store.database import Database
from memory_nodes.store.erasures import Volume

_MARGIN_M, _MARGIN_PER_M = 0.03, 0.025
"""For the error of a picture's pose."""
_LEAST_POINTS = 8


def is_inside(boxes: Array, points: Array, margin_m: float) -> Array:
    """For each point (n, 3), whether one of some boxes (m, 2, 3) holds it."""
    within: Array = (points[:, None] >= boxes[:, 0] - margin_m) & (points[:, None] <= boxes[:, 1] + margin_m)
    return np.asarray(np.any(within.all(axis=2), axis=1))


def retouch(
    db: Database, settings: Settings, volumes: list[Volume], ids: Collection[str], takes_all: bool
) -> tuple[int, set[str]]:
    """Blank some volumes, and the boxes of some ids' sightings. Gives how many pictures and whose sightings changed."""
    boxes = np.reshape([volume[:2] for volume in volumes], (-1, 2, 3))
    times = np.array([volume[2:] for volume in volumes], np.int64).reshape(-1, 2)
    count, stale = 0, list[tuple[int, str, Sighting, Array]]()
    own = {anchor.id for key in ids for anchor, _ in evidence.given_to(db, key)}
    for anchor in keyframes.pictured(db):
        then = boxes[(times[:, 0] <= anchor.stamp) & (anchor.stamp <= times[:, 1])]
        if not len(then := _ahead(then, anchor)) and anchor.id not in own:
            continue
        colour, depth = keyframes.read_picture(db, anchor.id)
        seen = purging.sightings_in(db, anchor.id)
        outlined = [sighting.box for _, key, _, sighting in seen if key in ids]
        wide, narrow = (_mask(anchor, depth, each, outlined) for each in (_widened(then, anchor), then))
        if not wide.any() or _is_blank(colour, depth, wide):
            continue
        colour, depth = blanked(colour, depth, wide)
        keyframes.replace_picture(db, anchor.id, colour, depth)
        purging.readings_of(db, anchor.id)
        count, shown = count + 1, at_size(narrow, colour)
        for number, key, _, sighting in seen:
            if key not in ids and appearance.crop(shown, sighting.box).any():
                crop = appearance.crop(appearance.balanced(colour), sighting.box).copy()
                stale.append((number, key, _without(sighting, anchor, then, takes_all), crop))
    for (number, _, sighting, _), embedding in zip(stale, _embeddings(db, settings, stale), strict=True):
        kept = len(sighting.points) >= _LEAST_POINTS
        evidence.replace_sighting(db, number, replace(sighting, embedding=embedding) if kept else None)
    return count, {key for _, key, _, _ in stale}


def _widened(boxes: Array, anchor: Anchor) -> Array:
    eye = anchor.world_from_camera[:3, 3]
    ranges = np.linalg.norm(np.clip(eye, boxes[:, 0], boxes[:, 1]) - eye, axis=1)
    return boxes + (_MARGIN_M + _MARGIN_PER_M * ranges)[:, None, None] * [[-1], [1]]


def _ahead(boxes: Array, anchor: Anchor) -> Array:
    """Those that may reach into a field of view."""
    lens, wide = anchor.intrinsics, _widened(boxes, anchor)
    centres, radii = (
        apply(invert(anchor.world_from_camera), wide.mean(axis=1)),
        np.linalg.norm(np.ptp(wide, axis=1), axis=1),
    )
    slopes = np.array([max(lens.cx, lens.width - lens.cx) / lens.fx, max(lens.cy, lens.height - lens.cy) / lens.fy])
    return boxes[
        (np.abs(centres[:, :2]) < centres[:, 2:] * slopes + radii[:, None] / 2 * np.hypot(1, slopes)).all(axis=1)
    ]


def _mask(anchor: Anchor, depth: Array, boxes: Array, outlined: list[tuple[int, ...]]) -> Array:
    mask = showing(boxes, depth, anchor.intrinsics, anchor.world_from_camera)
    mask = np.zeros(depth.shape, bool) if mask is None else mask
    for box in outlined:
        left, top, right, bottom = (round(edge * depth.shape[1] / anchor.intrinsics.width) for edge in box)
        mask[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2] = True
    return mask


def _is_blank(colour: Array, depth: Array, mask: Array) -> bool:
    """JPEG smears an edge, and a mask may be drawn a little wider the second time."""
    inner = cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    core = cv2.erode(at_size(inner, colour).view(np.uint8), np.ones((9, 9), np.uint8)).view(bool)
    return (
        not depth[inner].any() and bool((np.abs(colour[core].astype(int) - BLANK) < 24).all()) and not depth[mask].all()
    )


def _without(sighting: Sighting, anchor: Anchor, boxes: Array, takes_all: bool) -> Sighting:
    """A thing that lies within a forgotten one, as keys do in a bowl, keeps what is its own."""
    imprint, pose = sighting.imprint, anchor.world_from_camera
    kept = ~is_inside(boxes, apply(pose, imprint.points), 0)
    if takes_all:
        sighting = replace(sighting, points=sighting.points[~is_inside(boxes, apply(pose, sighting.points), 0)])
    elif kept.mean() < 0.5:
        return sighting
    return replace(sighting, imprint=Imprint(imprint.points[kept], imprint.colours[kept], imprint.kinds[kept]))


def _embeddings(db: Database, settings: Settings, stale: list[tuple[int, str, Sighting, Array]]) -> list[Array]:
    """Of the retouched crops. Without the encoder, they are vectors that say nothing."""
    if not stale:
        return []
    try:
        encoder = encoder_for(db, settings)
    except ModelError:
        if db.fact("weights"):
            raise
        return [np.full(len(s.embedding), len(s.embedding) ** -0.5, np.float32) for _, _, s, _ in stale]
    return list(encoder.embed_images([crop for *_, crop in stale]))
