"""The floor plan: four rooms round the origin, their furniture, and the spots where things can stand."""

from dataclasses import dataclass

import cv2
import numpy as np

from benchmarks.home.catalogue import Kind, kinds
from benchmarks.home.furniture import size_of
from benchmarks.home.meshes import TEXTURE_PX, Mesh, block, joined
from memory_nodes.geometry.arrays import Array

ROOMS = ("kitchen", "living room", "office", "bedroom")
HEIGHT_M = 2.5
_QUADRANTS = ((1, 1), (-1, 1), (-1, -1), (1, -1))
_DOOR = (0.95, 1.85)
_WALL_M, _PITCH_M = 0.05, 0.335


@dataclass(frozen=True, eq=False)
class Station:
    """A surface or a stretch of floor, and where the robot stops to look at it."""

    name: str
    room: str
    centre: Array
    facing: Array
    """The level unit vector from it into the room."""
    front_m: float
    """From the centre to its front edge."""
    stand_off_m: float
    """From the centre to the robot."""


@dataclass(frozen=True, eq=False)
class Spot:
    """Room for one thing."""

    station: Station
    position: Array

    @property
    def on_floor(self) -> bool:
        """Whether it is for large things."""
        return bool(self.position[2] == 0)


@dataclass(frozen=True, eq=False)
class Room:
    """A furnished room."""

    name: str
    corner: Array
    """Its outer corner on the floor. The opposite one is the origin."""
    doors: tuple[Array, Array]
    """In the order in which a round passes them."""
    stations: list[Station]
    """In the same order."""
    spots: list[Spot]
    furniture: list[tuple[Kind, Array]]


@dataclass(frozen=True, eq=False)
class House:
    """Rooms in the order of a round."""

    rooms: list[Room]
    shell: Mesh


def build_house(random: np.random.Generator, rooms: int) -> House:
    """A house of which the first few rooms are furnished."""
    east, west, north, south = random.uniform(4.75, 5.2, 4)
    corners = [np.array([east if sx > 0 else -west, north if sy > 0 else -south, 0]) for sx, sy in _QUADRANTS]
    names = random.permutation(ROOMS).tolist()
    furnished = [_room(random, name, corner) for name, corner in zip(names[:rooms], corners, strict=False)]
    return House(furnished, joined([part for corner in corners for part in _shell(random, corner)]))


def standing(position: Array, heading: float) -> Array:
    """The pose of a model whose front faces a heading."""
    cosine, sine = np.cos(heading + np.pi / 2), np.sin(heading + np.pi / 2)
    return np.array(
        [[cosine, -sine, 0, position[0]], [sine, cosine, 0, position[1]], [0, 0, 1, position[2]], [0, 0, 0, 1]]
    )


def heading_of(direction: Array) -> float:
    """Radians anticlockwise from x."""
    return float(np.arctan2(direction[1], direction[0]))


def _room(random: np.random.Generator, name: str, corner: Array) -> Room:
    mirror, (width, depth, _) = np.copysign(1, corner), np.abs(corner)
    walls = [((width, 1.15, 0), (-1, 0, 0)), ((width, 2.95, 0), (-1, 0, 0)), ((width - 1.75, depth, 0), (0, -1, 0))]
    surfaces, stations, spots, furniture = kinds(f"{name} surface"), [], [], []
    for choice, (at, inward) in zip(random.permutation(len(surfaces)), walls, strict=True):
        kind, facing = surfaces[choice], mirror * inward
        size = size_of(kind)
        centre = mirror * at + facing * (size[1] / 2 + 2 * _WALL_M)
        furniture.append((kind, standing(centre, heading_of(facing))))
        stations.append(Station(kind.name, name, centre + size * (0, 0, 1), facing, size[1] / 2, size[1] / 2 + 1.05))
        spots += _spots(stations[-1], int(size[0] / _PITCH_M), int(size[1] / _PITCH_M), _PITCH_M)

    along, deepest, facing = 2 * _WALL_M, 0.0, mirror * (0, -1, 0)
    for kind in kinds(name):
        sideways = kind.label == "bed"
        across, deep = size_of(kind)[[1, 0] if sideways else [0, 1]]
        if along + across < 2.25:
            at, heading = (along + across / 2, depth - deep / 2 - 2 * _WALL_M, 0), heading_of(facing)
        else:
            at, heading = (0.45, 0.45, 0), heading_of(mirror * (1, 1, 0))
        furniture.append((kind, standing(mirror * at, heading + sideways * np.pi / 2)))
        along, deepest = along + across + 0.08, max(deepest, deep)
    stations.append(Station("floor", name, mirror * (1.15, depth - deepest - 0.5, 0), facing, 0.25, 1.75))
    spots += _spots(stations[-1], 3, 1, 0.55)
    doors, order = (mirror * (np.mean(_DOOR), 0, 0), mirror * (0, np.mean(_DOOR), 0)), int(mirror.prod())
    return Room(name, corner, (doors[::order][0], doors[::order][1]), stations[::order], spots, furniture)


def _spots(station: Station, columns: int, rows: int, pitch_m: float) -> list[Spot]:
    across = np.cross([0, 0, 1], station.facing)
    return [
        Spot(
            station,
            station.centre + pitch_m * (across * (c - (columns - 1) / 2) + station.facing * (r - (rows - 1) / 2)),
        )
        for c in range(columns)
        for r in range(rows)
    ]


def _shell(random: np.random.Generator, corner: Array) -> list[Mesh]:
    """One room's floor, ceiling and walls, with skirting boards and two doorways."""
    mirror, (width, depth, _) = np.copysign(1, corner), np.abs(corner)
    paint, white = (_grain(random, colour, 3) for colour in (random.uniform(185, 235, 3), np.full(3, 235)))
    parts = [
        ((0, 0, -0.1), (width, depth, 0), _flooring(random)),
        ((0, 0, HEIGHT_M), (width, depth, HEIGHT_M + 0.1), white),
        ((_DOOR[0], 0, 2.05), (_DOOR[1], _WALL_M, HEIGHT_M), paint),
        ((0, _DOOR[0], 2.05), (_WALL_M, _DOOR[1], HEIGHT_M), paint),
    ]
    for thick, top, texture in ((_WALL_M, HEIGHT_M, paint), (_WALL_M + 0.012, 0.09, white)):
        parts += [
            ((width - thick, 0, 0), (width, depth, top), texture),
            ((0, depth - thick, 0), (width, depth, top), texture),
        ]
        parts += [((a, 0, 0), (b, thick, top), texture) for a, b in ((0, _DOOR[0]), (_DOOR[1], width))]
        parts += [((0, a, 0), (thick, b, top), texture) for a, b in ((0, _DOOR[0]), (_DOOR[1], depth))]
    return [block(mirror * low, mirror * high, texture, 1.6) for low, high, texture in parts]


def _flooring(random: np.random.Generator) -> Array:
    """Boards or tiles, each of its own shade."""
    tiled = random.random() < 0.35
    colour = random.uniform(150, 205) * np.array([1, 0.98, 0.93] if tiled else [1, 0.76, 0.52])
    across, along = (4, 4) if tiled else (8, 1)
    shades = np.kron(random.normal(1, 0.05, (along, across)), np.ones((TEXTURE_PX // along, TEXTURE_PX // across)))
    shades[:: TEXTURE_PX // along], shades[:, :: TEXTURE_PX // across] = 0.75, 0.75
    return np.clip(_grain(random, colour, 7) * shades[..., None], 0, 255).astype(np.uint8)


def _grain(random: np.random.Generator, colour: Array, strength: float) -> Array:
    noise = cv2.resize(random.normal(0, strength, (12, 96)), (TEXTURE_PX, TEXTURE_PX))
    return np.clip(colour + noise[..., None], 0, 255).astype(np.uint8)
