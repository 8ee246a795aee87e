"""The quick forms agree with NumPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from memory_nodes.geometry.statistics import covariance, mean, median


@given(arrays(float, st.tuples(st.integers(1, 40), st.integers(2, 3)), elements=st.floats(-50, 50)))
def test_they_give_what_numpy_gives(points):
    np.testing.assert_array_equal(median(points), np.median(points, axis=0))
    np.testing.assert_allclose(mean(points), points.mean(axis=0))
    assert mean(points[:, 0] > 0) == (points[:, 0] > 0).mean()
    np.testing.assert_allclose(covariance(points), np.cov(points, rowvar=False, bias=True), atol=1e-9)
