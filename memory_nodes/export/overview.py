"""Pictures of a memory from above: a floor plan, and one with the keyframes of what changed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from memory_nodes.export.pictures import outlined
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.atlas import Room
from memory_nodes.history.events import Event
from memory_nodes.history.listing import Object
from memory_nodes.history.sentences import moment

if TYPE_CHECKING:
    from memory_nodes.mapping.voxels import VoxelMap

_SIDE, _TILE, _MOST_EVENTS = 800, (266, 200), 4
_PAPER, _INK = (250, 250, 248), (30, 30, 35)
_COLOURS = {"moved": (0, 95, 220), "appeared": (0, 140, 60), "disappeared": (215, 40, 40), "changed": (150, 60, 190)}
_MOST_TRAILS = 12
_Captions: TypeAlias = list[tuple[tuple[int, int], str, tuple[int, int, int]]]


@dataclass(frozen=True)
class _Plan:
    """From metres in the world to pixels."""

    middle: Array
    scale: float
    side: int

    def pixel(self, position: Sequence[float] | Array) -> tuple[int, int]:
        x, y = self.pixels(np.array([position]))[0]
        return x, y

    def pixels(self, positions: Array) -> list[list[int]]:
        return (
            np.rint(self.side / 2 + (positions[:, :2] - self.middle) * (self.scale, -self.scale)).astype(int).tolist()
        )


def overview(
    voxels: "VoxelMap",
    objects_at: Callable[[int | None], list[Object]],
    events: list[Event],
    picture_of: Callable[[str], Array],
) -> Array:
    """An RGB picture. Beside the map, each of the latest events has a row: the old place, then the new."""
    canvas = np.full((_SIDE, _SIDE + 2 * _TILE[0], 3), _PAPER, np.uint8)
    plan, captions = _draw_map(canvas, voxels), []
    for row, event in enumerate(sorted(events, key=lambda event: event.kind == "moved")[-_MOST_EVENTS:][::-1]):
        for column, (place, time) in enumerate(((event.origin, event.after), (event.destination, event.before))):
            corner = _SIDE + column * _TILE[0], row * _TILE[1]
            then = (o for o in objects_at(time if column == 0 else None) if o.id == event.object_id)
            if place and (found := next(then, None)):
                canvas[corner[1] :, corner[0] :][: _TILE[1] - 2, : _TILE[0] - 2] = tile(
                    picture_of(found.keyframe_id), found.box
                )
            state = f"{event.label} {event.kind}" if column else event.label if place else "place seen empty"
            captions.append((corner, f"{moment(time)[11:16]}  {state}", _COLOURS[event.kind] if column else _INK))
    return _annotated(canvas, plan, objects_at(None), events, captions)


def floor_plan(voxels: "VoxelMap", objects: list[Object], events: list[Event], rooms: list[Room]) -> Array:
    """An RGB picture of the lowest floor, with its rooms, its objects, and the trails of the latest changes."""
    canvas = np.full((2 * _SIDE, 2 * _SIDE, 3), _PAPER, np.uint8)
    plan, upstairs = _draw_map(canvas, voxels), {room.id for room in rooms if room.floor}
    objects = [found for found in objects if found.room_id not in upstairs]
    own, rooms = {found.id for found in objects}, [room for room in rooms if room.id not in upstairs]
    image = Image.fromarray(canvas)
    for room in rooms:
        where, font = plan.pixel(np.array(room.position)), ImageFont.load_default(22)
        ImageDraw.Draw(image).text(where, room.name.upper(), (110, 110, 125), font, "mm")
    latest = [event for event in events if event.object_id in own][-_MOST_TRAILS:]
    return _annotated(np.array(image), plan, objects, latest, [])


def _annotated(canvas: Array, plan: _Plan, objects: list[Object], events: list[Event], captions: _Captions) -> Array:
    labels = {(plan.pixel(found.position), found.label): _INK for found in objects if found.status == "present"}
    for event in events:
        ends = [plan.pixel(place) for place in (event.origin, event.destination) if place]
        labels[ends[-1], event.label] = _COLOURS[event.kind]
        for colour, width in ((_PAPER, 6), (_COLOURS[event.kind], 3)) if len(ends) == 2 else ():
            cv2.arrowedLine(canvas, *ends, colour, width, cv2.LINE_AA, tipLength=18 / max(math.dist(*ends), 18))
    image = Image.fromarray(canvas)
    _write(ImageDraw.Draw(image), labels, captions, plan.side)
    return np.asarray(image)


def _draw_map(canvas: Array, voxels: "VoxelMap") -> _Plan:
    """The highest voxel of each column below head height."""
    points, colours = voxels.surface()
    low, high = np.percentile(points, [0.5, 99.5], axis=0) if len(points) else np.zeros((2, 3))
    plan = _Plan((low + high)[:2] / 2, len(canvas) / float((high - low)[:2].max() + 0.9), len(canvas))
    falling = np.argsort(-points[:, 2], kind="stable")
    falling = falling[points[falling, 2] < low[2] + 1.8]
    columns = np.floor(points[falling, :2] / voxels.voxel_m).astype(np.int64) @ (1 << 32, 1)
    tops = falling[np.sort(np.unique(columns, return_index=True)[1])[::-1]]
    corners, area = (plan.pixels(points[tops] + side * voxels.voxel_m / 2) for side in (-1, 1)), canvas[:, : plan.side]
    for first, second, colour in zip(*corners, (0.75 * colours[tops] + 60).tolist(), strict=True):
        cv2.rectangle(area, first, second, colour, cv2.FILLED)
    return plan


def tile(picture: Array, box: tuple[int, ...]) -> Array:
    """The part of a keyframe round a thing."""
    whole = np.array(picture.shape[1::-1])
    size = np.minimum(np.multiply(_TILE, max(1, 1.5 * (np.subtract(box[2:], box[:2]) / _TILE).max())), whole).astype(
        int
    )
    left, top = np.clip((np.add(box[:2], box[2:]) - size) // 2, 0, whole - size)
    part = outlined(picture, box)[top : top + size[1], left : left + size[0]]
    return cv2.resize(part, (_TILE[0] - 2, _TILE[1] - 2), interpolation=cv2.INTER_AREA)


def _write(
    draw: ImageDraw.ImageDraw,
    labels: dict[tuple[tuple[int, int], str], tuple[int, int, int]],
    captions: _Captions,
    side: int,
) -> None:
    """A label goes to the first side of its dot where it covers no other."""
    font = ImageFont.load_default(15)
    taken = np.reshape([(x - 4, y - 4, x + 4, y + 4) for (x, y), _ in labels], (-1, 4))
    for ((x, y), text), colour in labels.items():
        sides = [((x, y - 7), "md"), ((x, y + 7), "ma"), ((x + 8, y), "lm"), ((x - 8, y), "rm")]
        boxes = np.array([draw.textbbox(at, text, font, anchor) for at, anchor in sides])
        meets = (boxes[:, None, :2] < taken[:, 2:]) & (taken[:, :2] < boxes[:, None, 2:])
        best = int(np.argmin((meets[..., 0] & meets[..., 1]).sum(axis=1) + ((boxes[:, 0] < 0) | (boxes[:, 2] > side))))
        taken = np.vstack([taken, boxes[best]])
        draw.ellipse((x - 5, y - 5, x + 5, y + 5), colour, _PAPER, 2)
        draw.text(sides[best][0], text, colour, font, sides[best][1], stroke_width=2, stroke_fill=_PAPER)
    for (x, y), text, colour in captions:
        draw.rectangle((x, y, x + _TILE[0], y + 24), _PAPER)
        draw.text((x + 4, y + 4), text, colour, font)
