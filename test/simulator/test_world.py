from itertools import combinations, islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("open3d", reason="the simulator renders with Open3D")

from benchmarks.home.catalogue import kinds
from benchmarks.home.furniture import size_of
from benchmarks.home.renderer import Picture
from benchmarks.home.sensor import colour_of, depth_of
from benchmarks.home.simulation import HOUR, Simulation
from memory_nodes.errors import InputError
from memory_nodes.geometry.transforms import apply, invert, separation
from memory_nodes.perception.vocabulary import vocabulary

pytestmark = pytest.mark.usefixtures("furniture")
seeds = st.integers(0, 10**6)


def test_true_names_are_words_that_the_detector_has_too():
    assert {kind.label for kind in kinds()} <= {word.name for word in vocabulary()}


@settings(max_examples=10)
@given(seeds)
def test_a_home_has_many_things_with_twins_and_look_alikes_and_lives_for_days(seed):
    simulation = Simulation(seed)
    things = simulation.life.things
    assert len({rest.thing for rest in simulation.life.rests}) >= 80
    assert len(set(things)) < len(things)
    assert len({kind.label for kind in things if kind.use == "small"}) < len({k for k in things if k.use == "small"})
    assert simulation.patrols[-1].stamps[0] - simulation.patrols[0].stamps[0] > 47 * HOUR
    assert {"moved", "swapped", "carried", "habit", "taken away"} <= {rest.cause for rest in simulation.life.rests}


@settings(max_examples=15)
@given(seeds, st.integers(1, 4), st.integers(1, 12))
def test_a_thing_is_in_one_place_and_only_a_box_shares_a_spot(seed, rooms, patrols):
    life = Simulation(seed, rooms, patrols).life
    for a, b in combinations(life.rests, 2):
        if a.began < b.ended and b.began < a.ended:
            assert a.thing != b.thing
            assert a.spot is None or a.spot is not b.spot or a.covered or b.covered


@settings(max_examples=10)
@given(seeds)
def test_the_robot_keeps_clear_of_walls_and_its_pose_error_reaches_the_limit(seed):
    for patrol in Simulation(seed, patrols=2).patrols:
        errors = np.array([separation(*pair) for pair in zip(patrol.poses, patrol.believed, strict=True)])
        assert errors.max(axis=0) == pytest.approx([0.1, np.radians(3)])
        for before, after in pairwise(patrol.poses[:, :2, 3]):
            for axis in np.flatnonzero(before * after < 0):
                assert 0.95 < abs(after[1 - axis]) < 1.85


def test_things_get_hidden_and_put_inside():
    covered = [rest for seed in range(4) for rest in Simulation(seed).life.rests if rest.covered]
    assert {rest.covered[0][0] == rest.began for rest in covered} == {True, False}


def test_frames_repeat_and_each_pixel_lies_on_the_thing_that_owns_it():
    simulation = Simulation(3, rooms=1, patrols=1)
    shot, again = (next(islice(each.shots(), 1, None)) for each in (simulation, Simulation(3, rooms=1, patrols=1)))
    assert np.array_equal(shot.frame.colour, again.frame.colour)
    assert np.array_equal(shot.frame.depth, again.frame.depth)
    points = apply(simulation.patrols[0].poses[1], shot.frame.intrinsics.lift_image(shot.frame.depth))
    shown = [rest for rest in simulation.life.rests if (shot.owners == rest.thing).sum() > 500]
    assert len(shown) >= 2
    for rest in shown:
        local = apply(invert(rest.pose), points[(shot.owners == rest.thing) & (shot.frame.depth > 0)])
        half = size_of(simulation.life.things[rest.thing]) / 2
        assert (np.abs(local - half * (0, 0, 1)) < half + 0.03).all(axis=1).mean() > 0.85


def test_the_sensor_adds_noise_flying_pixels_and_blur():
    left = np.broadcast_to(np.arange(640) < 320, (480, 640))
    colour = np.uint8(np.where(left[..., None], (200, 200, 200), 60))
    step = Picture(colour, np.float32(np.where(left, 1, 3)), left.astype(np.uint8), np.ones(left.shape, np.float32))
    random = np.random.default_rng(0)
    depth = depth_of(random, step)
    assert 0.001 < depth[:, :300].std() < 0.004 < 0.01 < depth[:, 340:].std() < 0.025
    assert ((depth > 1.2) & (depth < 2.8)).sum() > 50
    still, turning = (colour_of(random, step, rate, 1.0).mean(axis=(0, 2)) for rate in (0, 1.5))
    assert ((still > 70) & (still < 190)).sum() <= 2 < 7 <= ((turning > 70) & (turning < 190)).sum()


@pytest.mark.parametrize("arguments", [(-1,), (0, 0), (0, 5), (0, 4, 0), (0, 4, 10**6)])
def test_a_home_that_cannot_be_is_refused(arguments):
    with pytest.raises(InputError, match="1 to 4 rooms"):
        Simulation(*arguments)
