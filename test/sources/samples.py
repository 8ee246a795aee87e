"""The clean sample that the tests write again in other forms, and how frames are compared with it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from memory_nodes.errors import InputError
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.settings import SourceSettings
from memory_nodes.sources.opening import open_recording
from test.scenes import ROOM, START, orbit, render

SMALL = Pinhole(140.0, 140.0, 79.5, 59.5, 160, 120)
PERIOD = 200_000_001
"""Not a round number, so that a stamp that passed through a float would show."""


@cache
def clean(count=12):
    poses = orbit(count, turn=0.1 * count)
    return tuple(replace(render(ROOM, pose, camera=SMALL), stamp=START + i * PERIOD) for i, pose in enumerate(poses))


def restamped(frames, start, period=PERIOD):
    return [replace(frame, stamp=start + index * period) for index, frame in enumerate(frames)]


def opened(path, **options):
    return open_recording(path, SourceSettings(**options))


def read(path, **options):
    return list(opened(path, **options).frames())


def refusal(path, **options):
    with pytest.raises(InputError) as caught:
        opened(path, **options)
    return str(caught.value)


def assert_same(frames, expected, colour=0, depth=0, pose=1e-9, share=1.0):
    """Frames equal the expected ones, within these tolerances for this share of their pixels."""
    frames = list(frames)
    assert [frame.stamp for frame in frames] == [frame.stamp for frame in expected]
    for got, want in zip(frames, expected, strict=True):
        for array, dtype in ((got.colour, np.uint8), (got.depth, np.float32)):
            assert array.dtype == dtype
            assert array.flags.c_contiguous
            assert array.flags.writeable
        assert got.colour.shape == want.colour.shape
        assert got.depth.shape == (got.intrinsics.height, got.intrinsics.width) == want.depth.shape
        assert (np.abs(got.colour.astype(int) - want.colour).max(-1) <= colour).mean() >= share
        assert np.isclose(got.depth, want.depth, rtol=0, atol=depth).mean() >= share
        np.testing.assert_allclose(got.intrinsics.vector, want.intrinsics.vector, atol=1e-9)
        np.testing.assert_allclose(got.world_from_camera, want.world_from_camera, rtol=0, atol=pose)
