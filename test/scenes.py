"""A tiny ray caster of coloured boxes, so that tests know the truth about every pixel."""

from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.camera import Pinhole
from memory_nodes.records import SECOND, Frame

CAMERA = Pinhole(280.0, 280.0, 159.5, 119.5, 320, 240)
START = 1_700_000_000 * SECOND


@dataclass(frozen=True)
class Box:
    name: str
    low: tuple
    high: tuple
    colour: tuple

    @property
    def centre(self):
        return (np.array(self.low) + self.high) / 2

    def shifted(self, *offset):
        return Box(self.name, tuple(np.add(self.low, offset)), tuple(np.add(self.high, offset)), self.colour)


SHELL = [
    Box("floor", (-3, -3, -0.1), (3, 3, 0.0), (150, 140, 120)),
    Box("wall", (2.52, -3, 0), (2.62, 3, 2.5), (200, 200, 190)),
    Box("wall", (-2.62, -3, 0), (-2.52, 3, 2.5), (190, 200, 200)),
    Box("wall", (-3, 2.02, 0), (3, 2.12, 2.5), (205, 195, 185)),
    Box("wall", (-3, -2.12, 0), (3, -2.02, 2.5), (185, 195, 205)),
]
TABLE = Box("table", (-0.61, -0.41, 0.0), (0.61, 0.41, 0.72), (170, 125, 80))
CABINET = Box("cabinet", (1.41, 1.21, 0.0), (2.21, 2.01, 1.32), (60, 70, 120))
ROOM = [*SHELL, TABLE, CABINET]


def look_at(eye, target):
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, [0, 0, 1])
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])
    return pose


def orbit(count, radius=1.6, height=1.4, turn=2 * np.pi, first=0.0):
    angles = first + np.linspace(0, turn, count, endpoint=False)
    return [look_at((radius * np.cos(a), radius * np.sin(a), height), (0, 0, 0.7)) for a in angles]


def cast(boxes, pose, camera=CAMERA):
    """Depth (inf where nothing is hit) and the index of the box that each pixel shows (-1 for none)."""
    rays = (camera.lift_image(np.ones((camera.height, camera.width), np.float32)) @ pose[:3, :3].T).astype(np.float32)
    inverse = 1 / np.where(np.abs(rays) < 1e-9, np.float32(1e-9), rays).transpose(2, 0, 1).copy()
    depth, index = np.full(rays.shape[:2], np.inf, np.float32), np.full(rays.shape[:2], -1)
    for i, box in enumerate(boxes):
        a, b = (np.float32(corner - pose[:3, 3])[:, None, None] * inverse for corner in (box.low, box.high))
        near, far = np.minimum(a, b).max(0), np.maximum(a, b).min(0)
        hit = (near <= far) & (near > 0) & (near < depth)
        depth[hit], index[hit] = near[hit], i
    return depth, index


def render(boxes, pose, seconds=0.0, camera=CAMERA):
    """A frame with depth in whole millimetres, as a sensor gives it; 0 where nothing is hit."""
    depth, index = cast(boxes, pose, camera)
    colour = np.array([box.colour for box in boxes] + [(0, 0, 0)], np.uint8)[index]
    depth = np.where(index < 0, 0, np.round(depth * 1000)).astype(np.float32) / np.float32(1000)
    return Frame(START + round(seconds * SECOND), colour, depth, camera, pose)
