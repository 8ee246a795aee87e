"""What is kept out of the file: all that is in a keep-out zone, and how people look."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.passers import may_be_body
from memory_nodes.mapping.masks import at_size, blanked, showing
from memory_nodes.mapping.views import View
from memory_nodes.records import Frame, Sighting
from memory_nodes.store import zones
from memory_nodes.store.database import Database

_BLUR_M = 0.12
"""A face then spans two cells."""
_DEPTH_SLACK_M = 0.3


class Zones:
    """The keep-out zones of a memory that is being written."""

    def __init__(self, db: Database) -> None:
        self._boxes = np.reshape([box for zone in zones.read(db) for box in zone.boxes], (-1, 2, 3))

    def hold(self, pose: Array) -> bool:
        """Whether a camera is inside one."""
        return bool(((self._boxes[:, 0] <= pose[:3, 3]) & (pose[:3, 3] <= self._boxes[:, 1])).all(axis=1).any())

    def cut_from(self, frame: Frame, view: View) -> tuple[Frame, View]:
        """A frame and its view, blank where they may show one."""
        if (
            not len(self._boxes)
            or (mask := showing(self._boxes, view.depth, view.lens, frame.world_from_camera)) is None
        ):
            return frame, view
        colour, depth = blanked(frame.colour, frame.depth, mask)
        return (frame := replace(frame, colour=colour, depth=depth)), View.of(frame)


def people_in(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Those that may be a person, or a part of one."""
    return [s for s in sightings if may_be_body(s)]


def without_people(view: View, pose: Array, followed: Array, sightings: Sequence[Sighting] = ()) -> View:
    """A view in which people are blurred: those that a look found, or else those in the `followed` boxes."""
    people = people_in(sightings)
    masks: list[Array | None] = [_outline(view, person) for person in people]
    if len(followed) > len(people):
        masks.append(showing(followed, view.depth, view.lens, pose, behind=False))
    for mask in masks:
        view = view if mask is None else _blurred(view, mask)
    return view


def only_thing(view: View, pose: Array, box: Array) -> View:
    """A view that is blurred but for a carried thing. No look says where its carrier is."""
    mask = showing(box[None], view.depth, view.lens, pose, behind=False)
    return _blurred(view, np.ones(view.depth.shape, bool) if mask is None else ~mask)


def _outline(view: View, person: Sighting) -> Array:
    """Their box with room to spare, but for what lies well behind them."""
    left, top, right, bottom = (edge * view.lens.width // view.picture.shape[1] for edge in person.box)
    mask, spare = np.zeros(view.depth.shape, np.uint8), max(right - left, bottom - top) // 8 + 1
    window = np.s_[max(top - spare, 0) : bottom + spare, max(left - spare, 0) : right + spare]
    mask[window] = view.depth[window] < person.points[:, 2].max() + _DEPTH_SLACK_M
    return cv2.dilate(mask, np.ones((5, 5), np.uint8)).view(bool)


def _blurred(view: View, mask: Array) -> View:
    picture, lens, ranges = view.picture, view.lens, view.depth[mask & (view.depth > 0)]
    cell = max(_BLUR_M * lens.fx / (np.percentile(ranges, 10) if len(ranges) else 1), 3)
    coarse = cv2.resize(
        picture, [max(int(side / cell), 1) for side in (lens.width, lens.height)], None, 0, 0, cv2.INTER_AREA
    )
    coarse = cv2.resize(coarse, picture.shape[1::-1])
    return replace(view, picture=np.where(at_size(mask, picture)[..., None], coarse, picture))
