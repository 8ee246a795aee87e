"""A home's days, and the frames that its robot takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.home.catalogue import Kind
from benchmarks.home.furniture import mesh_of, size_of
from benchmarks.home.house import build_house, heading_of, standing
from benchmarks.home.life import CARRY_S, Carry, Life, Rest
from benchmarks.home.meshes import Mesh
from benchmarks.home.renderer import NOTHING, Light, Picture, Stage
from benchmarks.home.route import Patrol, patrol
from benchmarks.home.sensor import LENS, colour_of, depth_of
from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.records import SECOND, Frame

PERSON = NOTHING - 1
"""The owner of a person's pixels."""
HOUR = 3600 * SECOND
FIRST_DAY = 1_772_409_600 * SECOND
"""Midnight UTC on Monday, 2 March 2026."""
ROUNDS = (8, 13, 19)
"""The hours at which the robot patrols."""
MOST_PATROLS = 300
_NEAR_M = 2.6
_DAYLIGHT = ((0.85, (0.96, 1.0, 1.06)), (1.0, (1.0, 1.0, 1.0)), (0.62, (1.12, 0.97, 0.78)))
"""Per round: the brightness, and the light's colour."""


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, and the truth about its pixels."""

    frame: Frame
    owners: Array
    """uint8: the index of the thing that each pixel shows."""
    exposed: Array
    """Per rest of the life, whenever it was: whether its place is near and in plain view."""


class Simulation:
    """The same arguments give the same home, the same days and the same frames."""

    def __init__(self, seed: int, rooms: int = 4, patrols: int = 7, people: bool = True, rate_hz: int = 4) -> None:
        if seed < 0 or not 1 <= rooms <= 4 or not 1 <= patrols <= MOST_PATROLS:
            raise InputError(f"A home needs a seed from 0, 1 to 4 rooms, and 1 to {MOST_PATROLS} patrols.")
        self.seed, random = seed, np.random.default_rng(seed)
        self.name = f"{seed}-{rooms}-{patrols}-{rate_hz}{'-alone' * (not people)}"
        self.house = build_house(random, rooms)
        self.life = Life(random, self.house)
        self.patrols: list[Patrol] = []
        self._staged: tuple[list[Rest], Stage] | None = None
        for n in range(patrols):
            day, round_of_day = divmod(n, len(ROUNDS))
            start = FIRST_DAY + (24 * day + ROUNDS[round_of_day]) * HOUR + int(random.integers(600)) * SECOND
            if self.patrols:
                self.life.pass_time(int(self.patrols[-1].stamps[-1]) + HOUR // 6, start - HOUR // 6, round_of_day)
            watched = self.life.busy_station() if self.patrols and people else None
            self.patrols.append(patrol(random, self.house, start, watched, rate_hz))
            if watched:
                self.life.carry(watched, self.patrols[-1].stops[watched][0])

    def shots(self) -> Iterator[Shot]:
        """Every frame of every patrol. The time between patrols is skipped."""
        for n, round_ in enumerate(self.patrols):
            camera = self.camera(n)
            for moment in zip(round_.stamps.tolist(), round_.poses, round_.believed, round_.turn_rates, strict=True):
                yield camera(*moment)

    def camera(self, patrol_number: int) -> Callable[[int, Array, Array, float], Shot]:
        """In one patrol's light: from a stamp, the true and the believed pose, and the turn rate to a shot."""
        random, corners = (
            np.random.default_rng([self.seed, patrol_number]),
            np.array([r.corner for r in self.house.rooms]),
        )
        brightness, tint = _DAYLIGHT[patrol_number % len(ROUNDS)]
        brightness *= random.uniform(0.9, 1.1)
        lamp, strength = np.array([*random.uniform(0.3, 0.7, 2), 0]), brightness * np.array(tint)

        def shoot(stamp: int, pose: Array, believed: Array, turn_rate: float) -> Shot:
            # The light is that of the room that the camera looks into.
            corner = corners[np.argmax(np.sign(corners) @ (pose[:3, 3] + pose[:3, 2]))]
            light = Light(corner * lamp + [0, 0, 2.35], 0.5 * strength, 0.78 * strength)
            picture = self._stage(stamp).picture(LENS, pose, light)
            if moving := [part for carry in self.life.carries for part in self._moving(carry, stamp)]:
                picture = Stage(moving).picture(LENS, pose, light).before(picture)
            colour = colour_of(random, picture, turn_rate, brightness)
            frame = Frame(stamp, colour, depth_of(random, picture), LENS, believed)
            return Shot(frame, picture.owners, self._exposed(picture, pose))

        return shoot

    def _stage(self, stamp: int) -> Stage:
        resting = [rest for rest in self.life.rests if rest.began <= stamp < rest.ended]
        if self._staged is None or self._staged[0] != resting:
            parts = [(NOTHING, self.house.shell), *(self._placed(rest.thing, rest.pose) for rest in resting)]
            self._staged = resting, Stage(parts)
        return self._staged[1]

    def _exposed(self, picture: Picture, world_from_camera: Array) -> Array:
        """Four of five points in the place are in the picture, and nothing stands before the space that it takes."""
        samples, radii = self._places
        points = apply(invert(world_from_camera), samples)
        u, v = np.rint(LENS.project(points)).astype(int)
        depth = picture.depth[v.clip(0, LENS.height - 1), u.clip(0, LENS.width - 1)]
        clear = LENS.sees(points) & (points[..., 2] < _NEAR_M) & (depth > points[..., 2] - radii[:, None] - 0.02)
        return clear.sum(axis=1) >= 4

    @cached_property
    def _places(self) -> tuple[Array, Array]:
        shares = np.array([[0, 0, 0.5], [-0.25, 0, 0.3], [0.25, 0, 0.3], [0, -0.25, 0.7], [0, 0.25, 0.7]])
        sizes = [size_of(self.life.things[rest.thing]) for rest in self.life.rests]
        samples = [apply(rest.pose, shares * size) for rest, size in zip(self.life.rests, sizes, strict=True)]
        return np.array(samples), np.max(sizes, axis=1) / 2

    def _placed(self, thing: int, pose: Array) -> tuple[int, Mesh]:
        return thing, mesh_of(self.life.things[thing]).moved(pose)

    def _moving(self, carry: Carry, stamp: int) -> list[tuple[int, Mesh]]:
        """The person comes in from one side, moves the thing, and leaves by the other."""
        seconds, (lifted, put), end = (stamp - carry.stopped) / SECOND, CARRY_S, CARRY_S[1] + 1.5
        if not lifted - 1.5 < seconds < end:
            return []
        assert carry.origin.spot
        station, start = carry.origin.spot.station, carry.origin.pose[:3, 3]
        across = np.cross([0, 0, 1], station.facing)
        goal = carry.destination.pose[:3, 3] if carry.destination else start + 2 * across + station.facing * 0.5
        across *= np.sign((goal - start) @ across)
        offsets = [(place - station.centre) @ across + 0.45 for place in (start, goal)]
        offset = np.interp(seconds, [lifted - 1.5, lifted, put, end], [-1.3, *offsets, max(1.5, offsets[1])])
        feet = (station.centre + station.facing * (station.front_m + 0.25) + across * offset) * [1, 1, 0]
        parts = [(PERSON, mesh_of(carry.person).moved(standing(feet, heading_of(-station.facing - across))))]
        if lifted <= seconds < put:
            share, pose = (seconds - lifted) / (put - lifted), carry.origin.pose.copy()
            pose[:3, 3] = start + share * (goal - start) + [0, 0, 0.3 * np.sin(np.pi * share) ** 0.5]
            parts.append(self._placed(carry.origin.thing, pose))
        return parts


def portrait(kind: Kind, heading: float = 0.4) -> Picture:
    """A clean picture of one thing alone, from above and a little to one side."""
    size = size_of(kind)
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("x", -120, degrees=True).as_matrix()
    pose[:3, 3] = size * (0, 0, 0.5) - pose[:3, 2] * 2.4 * np.linalg.norm(size)
    light = Light(pose[:3, 3] + [0.5, 0, 1.5], np.full(3, 0.35), np.full(3, 0.8))
    mesh = mesh_of(kind).moved(standing(np.zeros(3), heading - np.pi / 2))
    return Stage([(0, mesh)]).picture(Pinhole(560, 560, 127.5, 127.5, 256, 256), pose, light)
