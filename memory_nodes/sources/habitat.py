"""Frames from habitat-sim and habitat-lab. Neither is imported: their objects are read by attribute.

Habitat's world has y up, and its cameras look down -z with y up.
"""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from memory_nodes.errors import InputError
from memory_nodes.geometry import poses
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.geometry.transforms import apply, invert, separation
from memory_nodes.records import SECOND, Frame
from memory_nodes.settings import Settings
from memory_nodes.sources.images.rig import register

WORLD_FROM_HABITAT = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
SENSOR_FROM_OPTICAL = np.diag([1.0, -1, -1, 1])
TELEPORT = 20 * SECOND
"""Long enough to have walked there, so the memory trusts the pose; short enough to stay in the same visit."""
_LONGEST_STEP = (1.0, math.radians(60))
_ONE_CAMERA = (0.3, math.radians(20))
"""How far apart a colour and a depth sensor may be, to be paired without being named."""
_ROUNDING = 1e-6


@dataclass(frozen=True)
class _Clip:
    """What habitat-lab does to depth."""

    near_m: float
    far_m: float
    normalised: bool

    @classmethod
    def of(cls, config: Any) -> "_Clip | None":
        return cls(config.min_depth, config.max_depth, config.normalize_depth) if "max_depth" in config else None

    def undone(self, name: str, depth: Array, range_m: float) -> Array:
        """Metres. The far limit is "no return" only if the memory will clear no space beyond it."""
        low, high = (0, 1) if self.normalised else (self.near_m, self.far_m)
        near, far = depth <= low + _ROUNDING * high, depth >= high - _ROUNDING * high
        if (depth > 1.001 * high).any():
            raise InputError(
                f"habitat-lab's settings end {name!r} at {high:g}, but it reaches {np.nanmax(depth):g}. "
                "Give the observations as the environment returned them."
            )
        metres = depth * (self.far_m - self.near_m) + self.near_m if self.normalised else depth
        metres[near], metres[far] = 0, np.inf if self.far_m >= range_m else 0
        return metres


@dataclass(frozen=True)
class _Sensor:
    kind: str
    """Such as "pinhole depth" or "fisheye color", in Habitat's words."""
    lens: Pinhole | None
    clip: _Clip | None


_COLOUR, _DEPTH = "pinhole color", "pinhole depth"


class HabitatSource:
    """Turns the observations of a `habitat_sim.Simulator`, or of a habitat-lab environment or config, into frames.

    `settings` are the memory's. `cameras` gives the colour sensor for each depth sensor to be used; by default each
    depth sensor takes the colour sensor beside it. The clock begins at `start`, by default now, and each call of
    `frames` advances it by `step_s`.
    """

    def __init__(
        self,
        habitat: Any,
        settings: Settings | None = None,
        *,
        cameras: Mapping[str, str] | None = None,
        agent: int = 0,
        step_s: float = 0.5,
        start: int | None = None,
    ) -> None:
        if not 0.001 <= step_s <= TELEPORT / SECOND:
            raise InputError(f"step_s must be from 0.001 to {TELEPORT // SECOND} seconds, not {step_s!r}.")
        self._habitat, self._range_m = _opened(habitat, agent), (settings or Settings()).range_m
        self._scene, self._step = self._habitat.scene(), round(step_s * SECOND)
        self._recent: list[dict[str, Array]] = []  # The sensors' poses at the last two steps.
        self.cameras = dict(cameras or {})
        """The colour sensor of each depth sensor. Unless given, it is filled in by the first call of `frames`."""
        self.stamp = time.time_ns() if start is None else start
        """The time of the latest frames, in nanoseconds."""
        self._sensors()

    def frames(self, observations: Mapping[str, Any], state: Any = None, stamp: int | None = None) -> list[Frame]:
        """One frame for each camera, named after its depth sensor.

        `state` is the `AgentState` in which the observations were made; by default, the agent's present one.
        `stamp` sets the clock.
        """
        if (scene := self._habitat.scene()) != self._scene:
            raise InputError(
                f"The scene changed from {self._scene} to {scene}. Give each scene its own memory and HabitatSource."
            )
        sensors, state = self._sensors(), self._habitat.state() if state is None else state
        depths, colours = _of_kind(sensors, _DEPTH), _of_kind(sensors, _COLOUR)
        cameras = self.cameras or _paired(depths, colours, state)
        placed = {name: _world_from_sensor(state, name) for pair in cameras.items() for name in pair}
        recent = [*self._recent, placed]
        stamp = self.stamp + self._elapsed(recent) if stamp is None else stamp
        frames = []
        for name, colour_name in cameras.items():
            colour_lens, depth_lens, clip = colours[colour_name], depths[name], sensors[name].clip
            colour = _image(observations, colour_name, colour_lens, np.uint8, (3,), (4,))
            raw = _image(observations, name, depth_lens, np.floating, (), (1,))
            depth = np.array(raw.reshape(raw.shape[:2]), np.float32, order="C")
            # An environment's simulator still gives habitat-sim's own images: RGBA, and metres with no third axis.
            if clip and (colour.shape[2], raw.ndim) != (4, 2):
                depth = clip.undone(name, depth, self._range_m)
            depth[~(depth > 0)] = 0
            pose = placed[colour_name]
            images = register(colour[..., :3].copy(), colour_lens, depth, depth_lens, invert(pose) @ placed[name])
            frames.append(Frame(stamp, *images, pose, name))
        self.cameras, self.stamp, self._recent = cameras, stamp, recent[-2:]
        return frames

    @staticmethod
    def to_habitat(position: ArrayLike) -> Array:
        """Positions (..., 3) of the memory in Habitat's world, as float32, which its pathfinder takes."""
        return apply(invert(WORLD_FROM_HABITAT), np.asarray(position)).astype(np.float32)

    @staticmethod
    def from_habitat(position: ArrayLike) -> Array:
        """Positions (..., 3) of Habitat's world in the memory's."""
        return apply(WORLD_FROM_HABITAT, np.asarray(position))

    def _sensors(self) -> dict[str, _Sensor]:
        """Read at each step, since a camera can zoom and a reset can replace the sensors."""
        sensors = self._habitat.sensors()
        for kind, named in ((_DEPTH, self.cameras.keys()), (_COLOUR, self.cameras.values())):
            usable = _of_kind(sensors, kind)
            wrong = next((f" named {name!r}" for name in named if name not in usable), "")
            if wrong or not usable:
                present = ", ".join(f"{name!r} ({sensor.kind})" for name, sensor in sensors.items()) or "no sensors"
                raise InputError(f"The agent needs a {kind} sensor{wrong}. It has {present}.")
        return sensors

    def _elapsed(self, recent: list[dict[str, Array]]) -> int:
        """The step after a teleport is long too: the memory expects motion to go on, so stopping is a second jump."""
        moves = [separation(a[name], b[name]) for a, b in pairwise(recent) for name in a.keys() & b.keys()]
        if not moves:
            return 0
        return TELEPORT if np.greater(moves, _LONGEST_STEP).any() else self._step


@dataclass(frozen=True)
class _Simulator:
    """habitat-sim's simulator, or habitat-lab's, which derives from it."""

    sim: Any
    agent: int

    def scene(self) -> str:
        return self.sim.config.sim_cfg.scene_id

    def state(self) -> Any:
        return self._agent().get_state()

    def sensors(self) -> dict[str, _Sensor]:
        suite = self.sim.sensor_suite.sensors if hasattr(self.sim, "sensor_suite") else {}
        sensors = {}
        for name, sensor in self._agent().scene_node.subtree_sensors.items():
            spec, lens = sensor.specification(), None
            if spec.sensor_subtype.name == "PINHOLE":
                # The projection follows `zoom`, which the specification's hfov does not.
                lens = _lens(sensor.render_camera.projection_matrix[0][0], spec.resolution[1], spec.resolution[0])
            kind = f"{spec.sensor_subtype.name} {spec.sensor_type.name}".lower()
            sensors[name] = _Sensor(kind, lens, _Clip.of(suite[name].config) if name in suite else None)
        return sensors

    def _agent(self) -> Any:
        if self.agent not in range(count := len(self.sim.agents)):
            raise InputError(
                f"The simulator has no agent {self.agent!r}: " + (f"it has {count}." if count else "it is closed.")
            )
        return self.sim.agents[self.agent]


@dataclass(frozen=True)
class _Config:
    """habitat-lab's `simulator` settings, for an environment that runs in another process."""

    simulator: Any

    def scene(self) -> str:
        return self.simulator.scene

    def state(self) -> Any:
        raise InputError("A config holds no poses. Give `frames` the agent's state, from `sim.get_agent_state()`.")

    def sensors(self) -> dict[str, _Sensor]:
        sensors = {}
        for config in (config for agent in self.simulator.agents.values() for config in agent.sim_sensors.values()):
            word = next((word for word in ("RGB", "Depth", "Semantic") if word in config.type), config.type).lower()
            model = next((word for word in ("Fisheye", "Equirectangular") if word in config.type), None)
            kind = f"{model or config.sensor_subtype} {word.replace('rgb', 'color')}".lower()
            lens = None if model else _lens(1 / math.tan(math.radians(config.hfov) / 2), config.width, config.height)
            sensors[config.get("uuid", word)] = _Sensor(kind, lens, _Clip.of(config))
        return sensors


def _opened(habitat: Any, agent: int) -> _Simulator | _Config:
    inner = habitat
    for wrapped in ("habitat_env", "sim", "habitat", "simulator"):
        inner = getattr(inner, wrapped, inner)
    if hasattr(inner, "get_agent"):
        return _Simulator(inner, agent)
    if hasattr(inner, "agents_order"):
        return _Config(inner)
    raise InputError(
        f"Give a habitat_sim.Simulator, or a habitat-lab environment or config, not a {type(habitat).__name__}."
    )


def _lens(magnification: float, width: int, height: int) -> Pinhole:
    """From 1 / tan(hfov / 2). OpenGL's axis meets the middle of the image, which is between pixel centres."""
    focal = magnification * int(width) / 2
    return Pinhole(focal, focal, (int(width) - 1) / 2, (int(height) - 1) / 2, int(width), int(height))


def _of_kind(sensors: dict[str, _Sensor], kind: str) -> dict[str, Pinhole]:
    return {name: sensor.lens for name, sensor in sensors.items() if sensor.kind == kind and sensor.lens}


def _paired(depths: dict[str, Pinhole], colours: dict[str, Pinhole], state: Any) -> dict[str, str]:
    """For each depth sensor with colour sensors beside it, the one whose view is most like its own."""
    cameras = {}
    for name, lens in depths.items():
        unlikeness = {}
        for other, other_lens in colours.items():
            apart = separation(_world_from_sensor(state, name), _world_from_sensor(state, other))
            if np.less(apart, _ONE_CAMERA).all():
                unlikeness[other] = sum(apart) + abs(lens.width / lens.fx - other_lens.width / other_lens.fx)
        if unlikeness:
            cameras[name] = min(unlikeness, key=unlikeness.__getitem__)
    if not cameras:
        example = {next(iter(depths)): next(iter(colours))}
        raise InputError(f"No colour sensor is beside a depth sensor. Pair them by name, as in cameras={example}.")
    return cameras


def _world_from_sensor(state: Any, name: str) -> Array:
    """Rotations come as numpy-quaternion's, as Magnum's, or as x, y, z, w."""
    if name not in getattr(state, "sensor_states", ()):
        raise InputError(f"The state has no pose of {name!r} in `sensor_states`. Give the agent's `get_state()`.")
    position, rotation = state.sensor_states[name].position, state.sensor_states[name].rotation
    if hasattr(rotation, "scalar"):
        rotation = (*rotation.vector, rotation.scalar)
    elif hasattr(rotation, "w"):
        rotation = (rotation.x, rotation.y, rotation.z, rotation.w)
    pose = [float(value) for value in (*position, *rotation)]
    if len(pose) != 7 or not poses.is_valid(pose):
        raise InputError(f"The pose of {name!r} is not a finite position and a unit quaternion: {pose}.")
    return WORLD_FROM_HABITAT @ poses.to_matrix(pose) @ SENSOR_FROM_OPTICAL


def _image(observations: Mapping[str, Any], name: str, lens: Pinhole, dtype: type, *channels: tuple[int, ...]) -> Array:
    if not isinstance(observations, Mapping):
        raise InputError(f"Observations are a dictionary of images, not a {type(observations).__name__}.")
    if (given := observations.get(name)) is None:
        raise InputError(f"The observations have no image {name!r}. Their keys are {list(observations)}.")
    image = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
    shapes = [(lens.height, lens.width, *last) for last in channels]
    if image.shape not in shapes or not np.issubdtype(image.dtype, dtype):
        raise InputError(
            f"{name!r} is {image.dtype} of shape {image.shape}, but its sensor gives {dtype.__name__} "
            f"of shape {shapes[0]} or {shapes[1]}. Give one agent's observations, before any batching or transform."
        )
    return image
