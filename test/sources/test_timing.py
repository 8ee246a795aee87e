import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from memory_nodes.geometry.transform_buffer import TransformBuffer, TransformError, TransformPendingError
from memory_nodes.records import SECOND
from memory_nodes.sources.pairing import Pairer

MILLISECOND = SECOND // 1000
STILL = (0, 0, 0, 0, 0, 0, 1)
stamps = st.sets(st.integers(0, 600), max_size=20).map(sorted)
turns = st.tuples(*[st.floats(-0.8, 0.8)] * 3).map(Rotation.from_rotvec)


def paired(colours, depths, depth_first):
    pairer, queues, results = Pairer(0.05), [list(colours), list(depths)], []
    while any(queues):
        is_depth = bool(queues[1]) and (not queues[0] or depth_first(*queues))
        stamp = queues[is_depth].pop(0)
        pairer.add(stamp * MILLISECOND, stamp, is_depth)
        results += pairer.pairs()
    results += pairer.pairs(final=True)
    assert len(results) == len(depths)
    return [result[1:] for result in results if isinstance(result, tuple)]


@given(stamps, stamps, st.randoms(use_true_random=False))
def test_pairs_are_near_and_do_not_depend_on_the_order_of_arrival(colours, depths, random):
    pairs = paired(colours, depths, lambda *_: random.random() < 0.5)
    assert pairs == paired(colours, depths, lambda colour, depth: depth[0] < colour[0])
    assert all(abs(colour - depth) <= 50 for colour, depth in pairs)
    assert {(stamp, stamp) for stamp in set(colours) & set(depths)} <= set(pairs)


@given(turns, turns, st.integers(0, SECOND), st.sampled_from([1, -1]))
def test_interpolation_agrees_with_scipy(first, second, stamp, sign):
    buffer = TransformBuffer()
    buffer.add("map", "base", SECOND, (2, 0, 0, *sign * second.as_quat()))
    buffer.add("map", "base", 0, (0, 0, 0, *first.as_quat()))
    expected = np.eye(4)
    expected[:3, :3] = Slerp([0, SECOND], Rotation.concatenate([first, second]))(stamp).as_matrix()
    expected[0, 3] = 2 * stamp / SECOND
    np.testing.assert_allclose(buffer.lookup("map", "base", stamp), expected, atol=1e-9)
    np.testing.assert_allclose(buffer.lookup("base", "map", stamp), np.linalg.inv(expected), atol=1e-9)


def test_a_buffer_forgets_old_poses_and_tells_them_from_those_to_come():
    buffer = TransformBuffer(keep_ns=5 * SECOND)
    for stamp in range(0, 100 * SECOND, 10 * MILLISECOND):
        buffer.add("map", "base", stamp, STILL)
    np.testing.assert_allclose(buffer.lookup("map", "base", 96 * SECOND), np.eye(4))
    with pytest.raises(TransformError, match="no pose before"):
        buffer.lookup("map", "base", 90 * SECOND)
    with pytest.raises(TransformPendingError):
        buffer.lookup("map", "base", 100 * SECOND, final=False)


def test_a_link_that_would_close_a_loop_is_ignored():
    buffer = TransformBuffer()
    for parent, child in ("ab", "bc", "ca", "aa"):
        buffer.add(parent, child, None, STILL)
    assert buffer.ancestry("c") == ["c", "b", "a"]
