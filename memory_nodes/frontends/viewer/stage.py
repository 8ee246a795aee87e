"""One visitor's 3D scene. A few batched nodes hold all objects, so that a thousand cost no more than ten."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import viser

from memory_nodes.export.tableau import Tableau
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.atlas import Room

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_EDGES = np.array([(a, b) for a in range(8) for b in range(a) if np.abs(_CORNERS[a] - _CORNERS[b]).sum() == 1])
_MOST_LABELS, _LETTER_PX, _LINE_PX = 60, 8, 22
_CLEAR_M = 0.045
"""A thing's voxels reach beyond its box, and would hide that."""
_ROOM, _RELATION, _CHOSEN = (70, 110, 200), (120, 120, 130), (255, 110, 0)


class Stage:
    """Positions are sent from an `origin` near the map, since a browser draws in single precision."""

    def __init__(self, client: viser.ClientHandle, origin: Array) -> None:
        self._scene, self._camera, self.origin = client.scene, client.camera, origin
        self._labels: dict[tuple[object, ...], viser.LabelHandle] = {}
        self._nodes: dict[str, viser.SceneNodeHandle] = {}
        self._named = 0

    def draw_map(self, points: Array, colours: Array, voxel_m: float) -> None:
        """The voxels."""
        # Discs, since squares face the camera and so smear every slanted surface.
        self._nodes["map"] = self._scene.add_point_cloud(
            "/map",
            points - self.origin,
            colours,
            point_size=0.85 * voxel_m,
            point_shape="circle",
            precision="float32",
            point_shading="flat",
        )

    def draw_objects(self, shown: Tableau) -> None:
        """Boxes, and a line to what each is on, in or under."""
        self._lines("objects", _outlines(shown.boxes), np.repeat(shown.colours, len(_EDGES), axis=0)[:, None], 1.6)
        self._lines("relations", shown.boxes.mean(axis=1)[shown.relations], _RELATION, 1)

    def draw_rooms(self, rooms: Sequence[Room]) -> None:
        """Their outlines, on the floor."""
        rings = ([(x, y, room.position[2] + 0.08) for x, y in (*room.outline, *room.outline[:1])] for room in rooms)
        self._lines("rooms", np.array([leg for ring in rings for leg in pairwise(ring)]), _ROOM, 2)

    def mark(self, boxes: Array, trail: Array) -> None:
        """What was asked for or clicked on."""
        self._lines("chosen", np.concatenate([_outlines(boxes), _arched(trail)]), _CHOSEN, 4)

    def label(self, names: Sequence[str], places: Array) -> None:
        """As many as do not cover each other from where the camera is; earlier ones go first."""
        camera, taken, wanted = self._camera, list[tuple[float, float, float]](), {}
        local = (places - self.origin - camera.position) @ viser.transforms.SO3(camera.wxyz).as_matrix()
        pixels = local[:, :2] / np.maximum(local[:, 2:], 1e-6) * camera.image_height / 2 / np.tan(camera.fov / 2)
        inside = (local[:, 2] > 0) & (np.abs(pixels) < np.array([camera.image_width, camera.image_height]) / 2).all(
            axis=1
        )
        for n in np.flatnonzero(inside).tolist():
            (u, v), half = pixels[n].tolist(), _LETTER_PX * len(names[n]) / 2 + 5
            if len(taken) < _MOST_LABELS and all(abs(u - a) > half + w or abs(v - b) > _LINE_PX for a, b, w in taken):
                taken.append((u, v, half))
                wanted[(names[n], *places[n].round(2).tolist())] = n
        for key in self._labels.keys() - wanted.keys():
            self._labels.pop(key).remove()
        for key, n in wanted.items():
            if key not in self._labels:
                self._named += 1
                self._labels[key] = self._scene.add_label(
                    f"/labels/{self._named}", names[n], position=places[n] - self.origin, anchor="bottom-center"
                )

    def view(self, target: Array, offset: Array) -> None:
        """Put the camera at an offset from what it looks at."""
        self._camera.position = target - self.origin + offset
        self._camera.look_at = target - self.origin

    @property
    def viewing(self) -> tuple[Array, Array]:
        """The camera's target and its offset from that."""
        return self._camera.look_at + self.origin, self._camera.position - self._camera.look_at

    def _lines(self, name: str, legs: Array, colours: Array | tuple[int, int, int], width_px: float) -> None:
        if len(legs):
            # The page takes a line's colours to be linear.
            painted = np.broadcast_to((255 * np.divide(colours, 255) ** 2.2).astype(np.uint8), legs.shape)
            self._nodes[name] = self._scene.add_line_segments(
                f"/{name}", legs - self.origin, painted, thickness=width_px, thickness_units="screen"
            )
        elif name in self._nodes:
            self._nodes.pop(name).remove()


def _arched(legs: Array) -> Array:
    """A long leg was not seen, and is drawn as a hop over the walls."""
    shares, ways = np.linspace(0, 1, 17)[:, None], legs[:, 1:] - legs[:, :1]
    heights = np.clip(0.3 * (np.linalg.norm(ways, axis=2, keepdims=True) - 0.5), 0, 1.6)
    points = legs[:, :1] + shares * ways + heights * np.sin(np.pi * shares) * (0, 0, 1)
    return np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 3)


def _outlines(boxes: Array) -> Array:
    corners: Array = (boxes + np.array([[-_CLEAR_M], [_CLEAR_M]]))[:, _CORNERS, np.arange(3)]
    return corners[:, _EDGES].reshape(-1, 2, 3)
