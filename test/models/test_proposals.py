import numpy as np

from memory_nodes.models.interfaces import MAX_PROPOSALS, Proposals


def test_boxes_above_the_floor_come_best_first_in_clipped_pixels():
    centred = np.array([[0.5, 0.5, 0.2, 0.4], [0.5, 0.5, 1, 1], [0.9, 0.1, 0.4, 0.4]])
    found = Proposals.best_of(centred, np.array([[0.3, 0], [0.01, 0.01], [0.1, 0.6]]), (100, 200, 3), floor=0.02)
    np.testing.assert_allclose(found.boxes, [[140, 0, 200, 30], [80, 30, 120, 70]], atol=1e-4)
    np.testing.assert_allclose(found.scores, [[0.1, 0.6], [0.3, 0]])
    assert found.boxes.dtype == found.scores.dtype == np.float32


def test_only_the_best_are_kept_and_none_is_a_result():
    centred, scores = np.full((300, 4), 0.5), np.linspace(0.1, 0.9, 300)[:, None]
    found = Proposals.best_of(centred, scores, (10, 10, 3), floor=0)
    np.testing.assert_allclose(found.scores, scores[::-1][:MAX_PROPOSALS], rtol=1e-6)
    nothing = Proposals.best_of(centred, scores, (10, 10, 3), floor=0.95)
    assert (nothing.boxes.shape, nothing.scores.shape) == ((0, 4), (0, 1))
