"""Batches, and half precision on a GPU, against one item at a time in single precision on a CPU."""

import numpy as np
import pytest
import torch

from memory_nodes.errors import ModelError
from memory_nodes.models import grounding_dino
from memory_nodes.models.grounding_dino import GroundingDinoDetector
from memory_nodes.models.on_torch import TorchNetwork
from memory_nodes.models.siglip import SiglipEncoder
from test.models.conftest import noise
from test.models.tiny import save_grounding_dino

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
DEVICES = [("cpu", 1e-5), pytest.param("cuda", 0.02, marks=NO_GPU)]


@pytest.mark.parametrize(("device", "error"), DEVICES)
def test_a_batch_gives_each_item_its_own_vector(tiny_siglip, device, error):
    batched, single = (SiglipEncoder("tiny", TorchNetwork("siglip", str(tiny_siglip), on)) for on in (device, "cpu"))
    pictures, words = [noise(2 + n, 3, n) for n in range(40)], ["mug", "red sofa", "ox"]
    np.testing.assert_allclose(
        batched.embed_images(pictures), [single.embed_images([p])[0] for p in pictures], 0, error
    )
    np.testing.assert_allclose(batched.embed_texts(words), [single.embed_texts([w])[0] for w in words], 0, error)


@pytest.mark.parametrize(("device", "error"), DEVICES)
def test_captions_of_unlike_lengths_score_together_as_they_do_apart(tmp_path, monkeypatch, device, error):
    monkeypatch.setattr(grounding_dino, "FLOOR", -1)
    monkeypatch.setattr(grounding_dino, "Segmenter", lambda *_: None)
    weights, words, rgb = str(save_grounding_dino(tmp_path)), ["ab" * 40] * 3 + ["c" * 30], noise(90, 120)
    together = GroundingDinoDetector(weights, "", device, words)
    assert len(together._captions) == 2
    scores = together.detect(rgb).scores.max(axis=0)
    apart = [GroundingDinoDetector(weights, "", "cpu", part).detect(rgb).scores for part in (words[:3], words[3:])]
    np.testing.assert_allclose(scores, np.concatenate([each.max(axis=0) for each in apart]), atol=error)


def test_an_overflow_is_an_error_and_no_vector(tiny_siglip):
    network = TorchNetwork("siglip", str(tiny_siglip), "cpu")
    next(network._towers.image.parameters()).fill_(torch.inf)
    with pytest.raises(ModelError, match="not finite"):
        SiglipEncoder("tiny", network).embed_images([noise(8, 8)])
