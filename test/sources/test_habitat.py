"""Each test that takes `habitat` runs against a stand-in, and again against the real Habitat where it is installed."""

import json
import math
import struct
import subprocess
import sys
from dataclasses import dataclass, replace
from itertools import product
from types import SimpleNamespace as Bag

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from memory_nodes import HabitatSource, Pinhole, Settings, SpatialMemory
from memory_nodes.errors import InputError
from memory_nodes.geometry.transforms import apply
from memory_nodes.records import SECOND
from test.home import BACKPACK, FRONT, MUG
from test.scenes import ROOM, START, cast, look_at, orbit, render
from test.sources.samples import SMALL, assert_same, clean, restamped

HFOV = math.degrees(2 * math.atan(80 / 140))
FIRST_EGL_DEVICE = -1
ACROSS = look_at((-2.2, -1.7, 1.3), (2.0, 1.5, 0.9))


@dataclass(frozen=True)
class Sensor:
    name: str
    kind: str
    width: int = SMALL.width
    height: int = SMALL.height
    hfov: float = HFOV
    position: tuple = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    model: str = "PINHOLE"
    near_m: float = 0.0
    far_m: float = 10.0
    normalised: bool = True

    @property
    def lens(self):
        focal = self.width / 2 / math.tan(math.radians(self.hfov / 2))
        return Pinhole(focal, focal, self.width / 2 - 0.5, self.height / 2 - 0.5, self.width, self.height)

    @property
    def lab(self):
        """Its entry in habitat-lab's `sim_sensors`."""
        model = "" if self.model == "PINHOLE" else self.model.title()
        entry = Config(type=f"HabitatSim{model}{'RGB' if self.kind == 'COLOR' else 'Depth'}Sensor")
        entry.update(
            width=self.width, height=self.height, position=list(self.position), orientation=[0.0, self.yaw, 0.0]
        )
        entry.update({} if model else {"hfov": self.hfov, "sensor_subtype": self.model})
        entry.update({} if self.name in ("rgb", "depth") else {"uuid": self.name})
        if self.kind == "DEPTH":
            entry.update(min_depth=self.near_m, max_depth=self.far_m, normalize_depth=self.normalised)
        return entry


RGB, DEPTH = Sensor("rgb", "COLOR"), Sensor("depth", "DEPTH")


class Config(dict):
    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


def y_up(vector):
    return np.array([vector[0], vector[2], -vector[1]])


def z_up(vector):
    return np.array([vector[0], -vector[2], vector[1]])


class StandIn:
    """The parts of a simulator, and of its one agent, that the source reads."""

    def __init__(self, boxes, sensors):
        self.boxes, self.own = boxes, sensors
        self.config, self.agents = Bag(sim_cfg=Bag(scene_id="room.glb")), [self]
        self.scene_node = Bag(subtree_sensors={sensor.name: self.mounted(sensor) for sensor in sensors})
        self.move(np.zeros(3), [0, 0, 0, 1])

    @staticmethod
    def mounted(sensor):
        spec = Bag(sensor_type=Bag(name=sensor.kind), sensor_subtype=Bag(name=sensor.model))
        spec.resolution = [sensor.height, sensor.width]
        camera = Bag(projection_matrix=[[1 / math.tan(math.radians(sensor.hfov / 2))]])
        return Bag(specification=lambda: spec, render_camera=camera)

    def move(self, position, quaternion):
        turn = Rotation.from_quat(quaternion)
        self.poses = {
            s.name: (position + turn.apply(s.position), turn * Rotation.from_euler("y", s.yaw)) for s in self.own
        }

    def get_agent(self, number):
        return self.agents[number]

    def get_state(self):
        return Bag(
            sensor_states={
                name: Bag(position=position, rotation=Bag(**dict(zip("xyzw", turn.as_quat(), strict=True))))
                for name, (position, turn) in self.poses.items()
            }
        )

    def get_sensor_observations(self):
        images = {}
        for sensor in self.own:
            (position, turn), pose = self.poses[sensor.name], np.eye(4)
            axes = turn.apply([(1, 0, 0), (0, -1, 0), (0, 0, -1)])
            pose[:3] = np.column_stack([z_up(vector) for vector in (*axes, position)])
            depth, index = cast(self.boxes, pose, sensor.lens)
            rgba = np.array([(*box.colour, 255) for box in self.boxes] + [(0, 0, 0, 255)], np.uint8)[index]
            images[sensor.name] = rgba if sensor.kind == "COLOR" else np.where(index < 0, 0, depth)
        return images


class Pretended:
    def simulator(self, boxes, *sensors):
        return StandIn(boxes, sensors)

    def environment(self, boxes, *sensors):
        sim = StandIn(boxes, sensors)
        sim.sensor_suite = Bag(sensors={sensor.name: Bag(config=sensor.lab) for sensor in sensors})
        agents = {"main_agent": Bag(sim_sensors={sensor.name: sensor.lab for sensor in sensors})}
        config = Bag(habitat=Bag(simulator=Bag(scene="room.glb", agents=agents, agents_order=list(agents))))
        return Bag(sim=sim), config

    def move(self, sim, position, quaternion):
        sim.move(position, quaternion)

    def see(self, sim, pose):
        """Raw observations, with the agent's eye at a pose of an optical frame in the z-up world."""
        right, down, forward, eye = (y_up(column) for column in pose[:3].T)
        self.move(sim, eye, Rotation.from_matrix(np.column_stack([right, -down, -forward])).as_quat())
        return sim.get_sensor_observations()

    def see_in_lab(self, env, pose):
        images = self.see(env.sim, pose)
        for sensor in env.sim.own:
            if sensor.kind == "COLOR":
                images[sensor.name] = images[sensor.name][..., :3]
            else:
                depth = np.clip(images[sensor.name], sensor.near_m, sensor.far_m)[..., None]
                images[sensor.name] = (
                    (depth - sensor.near_m) / (sensor.far_m - sensor.near_m) if sensor.normalised else depth
                )
        return images


class Real(Pretended):
    def __init__(self, folder):
        self.library = pytest.importorskip("habitat_sim", reason="needs habitat-sim")
        self.folder, self.opened = folder, []

    def scene(self, boxes):
        """A GLB of unlit boxes. Habitat takes a bare GLB to have z up."""
        corners = np.array(list(product((0, 1), repeat=3)), np.float32)
        hull = ConvexHull(corners)
        a, b, c = corners[hull.simplices].transpose(1, 0, 2)
        outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(1) > 0
        cube = corners[np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])].reshape(-1, 3)
        data = np.float32([box.low + cube * np.subtract(box.high, box.low) for box in boxes]).tobytes()
        each = range(len(boxes))
        tree = {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": list(each)}],
            "nodes": [{"mesh": i} for i in each],
            "meshes": [{"primitives": [{"attributes": {"POSITION": i}, "material": i}]} for i in each],
            "materials": [
                {"pbrMetallicRoughness": {"baseColorFactor": [*np.divide(box.colour, 255), 1]}} for box in boxes
            ],
            "accessors": [
                {"bufferView": 0, "byteOffset": i * cube.nbytes, "componentType": 5126, "count": 36, "type": "VEC3"}
                for i in each
            ],
            "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
            "buffers": [{"byteLength": len(data)}],
        }
        text = json.dumps(tree).encode()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
        path = self.folder / f"room{len(list(self.folder.glob('*.glb')))}.glb"
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path

    def simulator(self, boxes, *sensors):
        agent, backend = self.library.AgentConfiguration(), self.library.SimulatorConfiguration()
        for sensor in sensors:
            if sensor.model == "EQUIRECTANGULAR":
                spec = self.library.EquirectangularSensorSpec()
            else:
                spec = self.library.CameraSensorSpec()
                spec.hfov, spec.sensor_subtype = sensor.hfov, getattr(self.library.SensorSubType, sensor.model)
            spec.uuid, spec.sensor_type = sensor.name, getattr(self.library.SensorType, sensor.kind)
            spec.resolution = [sensor.height, sensor.width]
            spec.position, spec.orientation = list(sensor.position), [0.0, sensor.yaw, 0.0]
            agent.sensor_specifications.append(spec)
        backend.scene_id, backend.gpu_device_id = str(self.scene(boxes)), FIRST_EGL_DEVICE
        self.close()
        self.opened.append(self.library.Simulator(self.library.Configuration(backend, [agent])))
        return self.opened[-1]

    def environment(self, boxes, *sensors):
        lab = pytest.importorskip("habitat.config", reason="needs habitat-lab")
        from habitat import Dataset, Env
        from habitat.tasks.nav.nav import NavigationEpisode, NavigationGoal
        from omegaconf import OmegaConf

        config = OmegaConf.to_container(lab.get_config("benchmark/nav/pointnav/pointnav_habitat_test.yaml"))
        simulator = config["habitat"]["simulator"]
        simulator["habitat_sim_v0"]["gpu_device_id"] = FIRST_EGL_DEVICE
        simulator["agents"]["main_agent"]["sim_sensors"] = {s.name: dict(s.lab) for s in sensors}
        config, dataset = OmegaConf.create(config), Dataset()
        place = {"start_position": [-1.5, 0.0, 1.0], "start_rotation": [0, 0, 0, 1]}
        goals = [NavigationGoal(position=[1.5, 0.0, 1.0])]
        dataset.episodes = [NavigationEpisode(episode_id="0", scene_id=str(self.scene(boxes)), goals=goals, **place)]
        self.close()
        self.opened.append(Env(config, dataset))
        return self.opened[-1], config

    def move(self, sim, position, quaternion):
        sim.get_agent(0).set_state(self.library.AgentState(position, quaternion))

    def see_in_lab(self, env, pose):
        self.see(env.sim, pose)
        return env.sim.get_observations_at()

    def close(self):
        while self.opened:
            self.opened.pop().close()


@pytest.fixture
def real(tmp_path):
    habitat = Real(tmp_path)
    yield habitat
    habitat.close()


@pytest.fixture(params=["stand-in", "real"])
def habitat(request):
    return request.getfixturevalue("real") if request.param == "real" else Pretended()


def refusal(call, *arguments, **options):
    with pytest.raises(InputError) as caught:
        call(*arguments, **options)
    return str(caught.value)


def surface(path, frames, **settings):
    with SpatialMemory(path, Settings(objects=False, **settings), write=True) as memory:
        assert [memory.observe(frame).dropped for frame in frames] == [None] * len(frames)
        return {tuple(point) for point in memory.voxels().surface()[0].round(3)}


def assert_true(frame, pose, boxes=ROOM, depth=0.002, share=0.995):
    """The frame is what the ray caster sees from that pose through the frame's own lens."""
    truth = replace(render(boxes, pose, camera=frame.intrinsics), stamp=frame.stamp)
    assert_same([frame], [truth], colour=1, depth=depth, pose=1e-5, share=share)


@pytest.mark.parametrize("door", ["simulator", "environment", "config"])
def test_a_walk_gives_the_clean_memory(habitat, door, tmp_path):
    poses = [frame.world_from_camera for frame in clean()]
    if door == "simulator":
        sim = habitat.simulator(ROOM, RGB, DEPTH)
        source = HabitatSource(sim, start=START)
        frames = [frame for pose in poses for frame in source.frames(habitat.see(sim, pose))]
    else:
        env, config = habitat.environment(ROOM, RGB, DEPTH)
        source = HabitatSource(env if door == "environment" else config, start=START)
        frames = [
            f for pose in poses for f in source.frames(habitat.see_in_lab(env, pose), env.sim.get_agent(0).get_state())
        ]
    expected = restamped(clean(), START, SECOND // 2)
    for frame, pose in zip(frames, poses, strict=True):
        np.testing.assert_allclose(frame.intrinsics.vector, SMALL.vector, atol=1e-3)
        assert_true(frame, pose)
    assert [frame.stamp for frame in frames] == [frame.stamp for frame in expected]
    # The floor and the table's sides lie on no face of this grid, where rounding would choose the voxel.
    lifted = np.eye(4)
    lifted[2, 3] = 0.02
    got, want = (
        surface(tmp_path / name, [replace(f, world_from_camera=lifted @ f.world_from_camera) for f in walk])
        for name, walk in (("habitat.db", frames), ("clean.db", expected))
    )
    assert len(got & want) > 0.99 * len(got | want) > 3000


@given(
    size=st.tuples(st.integers(16, 70), st.integers(16, 70)),
    hfov=st.floats(30, 120),
    eye=st.tuples(st.floats(-2, 1), st.floats(0.9, 2.2), st.floats(-1, 1.5)),
    angles=st.tuples(st.floats(-3.1, 3.1), st.floats(-1.5, 0), st.floats(-3.1, 3.1)),
    limits=st.tuples(st.floats(0, 0.5), st.floats(2, 12)),
    normalised=st.booleans(),
)
def test_every_measured_pixel_lies_on_a_surface(size, hfov, eye, angles, limits, normalised):
    habitat, optics = Pretended(), {"width": size[0], "height": size[1], "hfov": hfov}
    depth = replace(DEPTH, **optics, near_m=limits[0], far_m=limits[1], normalised=normalised)
    env, _ = habitat.environment(ROOM, replace(RGB, **optics), depth)
    pose = np.eye(4)
    axes = Rotation.from_euler("YXZ", angles).apply([(1, 0, 0), (0, -1, 0), (0, 0, -1)])
    pose[:3] = np.column_stack([z_up(vector) for vector in (*axes, eye)])
    (frame,) = HabitatSource(env).frames(habitat.see_in_lab(env, pose))

    truth, measured = cast(ROOM, pose, depth.lens)[0], (frame.depth > 0) & np.isfinite(frame.depth)
    assert np.count_nonzero(measured != ((truth > limits[0]) & (truth < limits[1]))) <= 0.01 * truth.size
    points = apply(frame.world_from_camera, frame.intrinsics.lift_image(np.where(measured, frame.depth, 0))[measured])
    gaps = [np.abs(np.maximum(box.low - points, points - box.high).max(1)) for box in ROOM]
    assert (np.min(gaps, axis=0) < 1e-3).all()
    np.testing.assert_allclose(HabitatSource.to_habitat(frame.world_from_camera[:3, 3]), eye, atol=1e-5)
    np.testing.assert_allclose(HabitatSource.from_habitat(HabitatSource.to_habitat(points)), points, atol=1e-5)


@pytest.mark.parametrize("normalised", [True, False])
@pytest.mark.parametrize(("range_m", "beyond"), [(3.3, np.inf), (5.0, 0)])
def test_a_value_at_a_clip_limit_is_no_surface(habitat, normalised, range_m, beyond):
    env, _ = habitat.environment(ROOM, RGB, replace(DEPTH, near_m=2.3, far_m=3.3, normalised=normalised))
    (frame,) = HabitatSource(env, Settings(range_m=range_m)).frames(habitat.see_in_lab(env, ACROSS))
    truth = render(ROOM, ACROSS, camera=SMALL).depth
    for where, want in ((truth < 2.29, 0), (truth > 3.31, beyond), ((truth > 2.31) & (truth < 3.29), truth)):
        assert where.sum() > 500
        assert np.isclose(frame.depth, want, atol=0.002)[where].mean() > 0.99


def test_the_raw_images_of_an_environments_simulator_are_metres(habitat):
    env, _ = habitat.environment(ROOM, RGB, DEPTH)
    assert_true(*HabitatSource(env.sim).frames(habitat.see(env.sim, ACROSS)), ACROSS)


@pytest.mark.parametrize(
    "change",
    [
        {"width": 80, "height": 60},
        {"hfov": 90, "width": 256, "height": 256},
        {"position": (0.06, 0.02, 0.0), "yaw": 0.03},
    ],
)
def test_depth_is_brought_into_the_colour_camera(habitat, change):
    sim, pose = habitat.simulator(ROOM, RGB, replace(DEPTH, **change)), orbit(1)[0]
    (frame,) = HabitatSource(sim).frames(habitat.see(sim, pose))
    assert_true(frame, pose, depth=0.05, share=0.85)


def test_each_depth_sensor_takes_the_colour_sensor_beside_it(habitat):
    back = [replace(sensor, name=f"back_{sensor.name}", yaw=math.pi) for sensor in (RGB, DEPTH)]
    others = replace(RGB, name="wide", hfov=110), replace(DEPTH, name="arm", position=(0.5, 0.0, 0.0))
    sim = habitat.simulator(ROOM, *others, RGB, DEPTH, *back)
    source = HabitatSource(sim)
    frames = {frame.camera: frame for frame in source.frames(habitat.see(sim, FRONT))}
    assert source.cameras == {"depth": "rgb", "back_depth": "back_rgb"}
    assert_true(frames["depth"], FRONT)
    assert_true(frames["back_depth"], FRONT @ np.diag([-1.0, 1, -1, 1]))
    (chosen,) = HabitatSource(sim, cameras={"arm": "wide"}).frames(habitat.see(sim, FRONT))
    assert (chosen.camera, chosen.intrinsics.fx) == ("arm", pytest.approx(others[0].lens.fx))


@pytest.mark.parametrize(
    ("sensors", "message"),
    [
        ((RGB,), "needs a pinhole depth sensor. It has 'rgb' (pinhole color)."),
        ((DEPTH,), "needs a pinhole color sensor. It has 'depth' (pinhole depth)."),
        ((RGB, replace(DEPTH, model="EQUIRECTANGULAR")), "'depth' (equirectangular depth)"),
    ],
)
def test_an_agent_without_a_pinhole_pair_is_refused(habitat, sensors, message):
    assert message in refusal(HabitatSource, habitat.simulator(ROOM, *sensors))
    for door in habitat.environment(ROOM, *sensors):
        assert message in refusal(HabitatSource, door)


def test_an_orthographic_sensor_is_refused(habitat):
    sim = habitat.simulator(ROOM, RGB, DEPTH, replace(RGB, name="top", model="ORTHOGRAPHIC"))
    message = refusal(HabitatSource, sim, cameras={"depth": "top"})
    assert "needs a pinhole color sensor named 'top'" in message
    assert "'top' (orthographic color)" in message


def test_other_bad_input_is_refused_and_leaves_the_clock_alone():
    habitat = Pretended()
    env, config = habitat.environment(ROOM, RGB, DEPTH)
    source, seen, state = HabitatSource(env, start=START), habitat.see_in_lab(env, FRONT), env.sim.get_state()
    assert "not a str" in refusal(HabitatSource, "room.glb")
    assert "no agent 1" in refusal(HabitatSource, env, agent=1)
    assert "step_s" in refusal(HabitatSource, env, step_s=0)
    assert "holds no poses" in refusal(HabitatSource(config).frames, seen)
    assert "not a tuple" in refusal(source.frames, (seen, 0.0, False, {}))
    assert "no image 'depth'" in refusal(source.frames, {"rgb": seen["rgb"]})
    assert "(1, 120, 160, 3)" in refusal(source.frames, {name: image[None] for name, image in seen.items()})
    assert "'rgb' is float64" in refusal(source.frames, seen | {"rgb": seen["rgb"] / 255})
    assert "end 'depth' at 1," in refusal(source.frames, seen | {"depth": seen["depth"] * 10})
    assert "no pose of 'depth'" in refusal(source.frames, seen, Bag(sensor_states={}))
    state.sensor_states["rgb"].rotation = [0, 0, 0, 0]
    assert "unit quaternion" in refusal(source.frames, seen, state)
    assert source.frames(seen)[0].stamp == START
    env.sim.config.sim_cfg.scene_id = "garden.glb"
    assert "from room.glb to garden.glb" in refusal(source.frames, seen)
    apart = habitat.simulator(ROOM, RGB, replace(DEPTH, yaw=1))
    assert "cameras={'depth': 'rgb'}" in refusal(HabitatSource(apart).frames, habitat.see(apart, FRONT))


def test_rotations_of_every_type_give_one_pose(habitat):
    sim = habitat.simulator(ROOM, RGB, DEPTH)
    seen, state = habitat.see(sim, FRONT), sim.get_agent(0).get_state()
    turn = state.sensor_states["rgb"].rotation
    forms = [turn, [turn.x, turn.y, turn.z, turn.w], Bag(vector=(turn.x, turn.y, turn.z), scalar=turn.w)]
    position = state.sensor_states["rgb"].position
    if isinstance(habitat, Real):
        import magnum

        forms[2], position = magnum.Quaternion(forms[2].vector, turn.w), magnum.Vector3(position)
    seen = {name: image.copy() for name, image in seen.items()}
    habitat.see(sim, ACROSS)
    for form in forms:
        state = Bag(sensor_states=dict.fromkeys(("rgb", "depth"), Bag(position=position, rotation=form)))
        assert_true(*HabitatSource(sim).frames(seen, state), FRONT)


def test_tensors_give_the_same_frame_and_are_left_unchanged():
    import torch

    env, _ = Pretended().environment(ROOM, RGB, replace(DEPTH, far_m=3.0, normalised=False))
    seen = Pretended().see_in_lab(env, ACROSS)
    tensors = {name: torch.tensor(image) for name, image in seen.items()}
    source = HabitatSource(env)
    frames = source.frames(tensors, stamp=START)
    assert all(np.array_equal(tensors[name], seen[name]) for name in seen)
    for tensor in tensors.values():
        tensor.zero_()
    assert_same(frames, source.frames(seen, stamp=START))


def test_the_clock_counts_steps_and_teleports_and_can_be_set():
    habitat = Pretended()
    sim = habitat.simulator(ROOM, RGB, DEPTH)
    source = HabitatSource(sim, step_s=0.1, start=0)
    calls = [*[(FRONT, None)] * 2, *[(ACROSS, None)] * 3, (ACROSS, 600 * SECOND), (ACROSS, None)]
    stamps = [source.frames(habitat.see(sim, pose), stamp=stamp)[0].stamp for pose, stamp in calls]
    assert np.divide(stamps, SECOND).tolist() == [0, 0.1, 20.1, 40.1, 40.2, 600, 600.1]


def test_no_frame_is_lost_to_teleports(habitat, tmp_path):
    sim, random = habitat.simulator(ROOM, RGB, DEPTH), np.random.default_rng(0)
    source, frames = HabitatSource(sim), []
    for steps in (1, 1, 3, 1, 2, 3, 1, 3):
        eye, heading = random.uniform((-2, -1.5, 1.4), (1, 1.5, 1.4)), random.uniform(0, 2 * np.pi)
        for angle in heading + np.radians(30) * np.arange(steps):
            frames += source.frames(habitat.see(sim, look_at(eye, np.add(eye, (np.cos(angle), np.sin(angle), -0.3)))))
    assert len(surface(tmp_path / "home.db", frames)) > 10_000


def test_a_thing_is_found_where_habitat_has_it_and_missed_in_a_later_run(habitat, home):
    home.networks.names[MUG.colour] = "mug"
    sensors = [replace(sensor, width=320, height=240) for sensor in (RGB, DEPTH)]
    for boxes, present in (([*ROOM, MUG], ["mug"]), (ROOM, [])):
        sim = habitat.simulator(boxes, *sensors)
        source, seen = HabitatSource(sim), habitat.see(sim, FRONT)
        for _ in range(6):
            home.memory.observe(*source.frames(seen))
        assert home.present() == present
    np.testing.assert_allclose(source.to_habitat(home.the("mug").position), y_up(MUG.centre), atol=0.03)


def test_the_source_does_not_import_habitat_or_torch():
    code = "import sys; from memory_nodes import HabitatSource; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "memory_nodes.sources.habitat" in modules
    assert not {"habitat", "habitat_sim", "magnum", "quaternion", "torch"} & set(modules)


def test_a_real_camera_may_zoom(real):
    sim = real.simulator(ROOM, RGB, DEPTH)
    source = HabitatSource(sim)
    for sensor in sim.get_agent(0).scene_node.subtree_sensors.values():
        sensor.zoom(1.5)
    (frame,) = source.frames(real.see(sim, ACROSS))
    assert frame.intrinsics.fx == pytest.approx(1.5 * SMALL.fx)
    assert_true(frame, ACROSS)


def test_real_episodes_make_one_map(real, tmp_path):
    env, _ = real.environment(ROOM, *(replace(sensor, position=(0.0, 1.25, 0.0)) for sensor in (RGB, DEPTH)))
    source, frames = HabitatSource(env), []
    for turn in ("turn_left", "turn_right"):
        frames += source.frames(env.reset())
        for action in ["move_forward"] * 5 + [turn] * 12:
            frames += source.frames(env.step(action))
    for frame in frames:
        assert_true(frame, frame.world_from_camera, share=0.98)
    assert len(surface(tmp_path / "home.db", frames)) > 5000


def test_the_example_really_walks_to_the_answer(real, home, capsys, monkeypatch):
    from examples.habitat_loop import run, simulator

    monkeypatch.setattr("memory_nodes.query.search.encoder_for", lambda *_: home.networks)
    home.networks.names[BACKPACK.colour] = "backpack"
    with simulator(real.scene([*ROOM, BACKPACK]), seed=0, gpu=FIRST_EGL_DEVICE) as sim:
        run(sim, home.memory, "where is the backpack?", places=3)
        stopped = HabitatSource.from_habitat(sim.get_agent(0).get_state().position)
    assert "The backpack was last seen" in capsys.readouterr().out
    assert np.linalg.norm((stopped - BACKPACK.centre)[:2]) < 0.8
