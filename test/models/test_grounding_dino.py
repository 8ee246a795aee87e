"""Grounding DINO's real architecture on small random weights; Segment Anything on its published ones."""

import numpy as np
import pytest
import torch

from benchmarks.untrained import bert_tokenizer
from memory_nodes.errors import InputError
from memory_nodes.models import grounding_dino, loading
from memory_nodes.models.captions import pack_captions
from memory_nodes.models.interfaces import Proposals
from memory_nodes.models.loading import load_detector
from memory_nodes.models.weights import load_pretrained
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.settings import ModelSettings
from test.models.conftest import noise
from test.models.tiny import save_grounding_dino

WORDS = [word.name for word in vocabulary()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_grounding_dino(tmp_path_factory.mktemp("grounding_dino"))


def load(folder, words):
    return load_detector(ModelSettings(detector="grounding-dino", device="cpu", detector_weights=str(folder)), words)


def test_captions_hold_every_word_whole_and_within_the_limit():
    tokenizer, words = bert_tokenizer(), [word for word in WORDS if "'" not in word]
    captions = pack_captions([*words, "No. 5?"], tokenizer, 256)
    assert max(len(caption.ids) for caption in captions) == 256
    assert [tokenizer.decode(caption.ids[span]) for caption in captions for span in caption.spans] == [*words, "no 5"]


@pytest.mark.parametrize("word", ["?", "x " * 254])
def test_a_word_that_fits_no_caption_is_refused(word):
    with pytest.raises(InputError, match="1 to 253 tokens"):
        pack_captions([word], bert_tokenizer(), 256)


@pytest.mark.slow
def test_every_word_up_to_the_last_is_scored_from_one_run_of_the_backbone(folder, monkeypatch):
    monkeypatch.setattr(grounding_dino, "FLOOR", -1)
    detector, runs = load(folder, WORDS), []
    detector._model.model.backbone.conv_encoder.backbone.register_forward_hook(lambda *_: runs.append(1))
    found = detector.detect(noise(90, 120))
    assert found.scores.shape == (len(found.boxes), len(WORDS))
    assert (found.scores.max(axis=0) > 0).all()
    assert len(runs) == 1
    assert not np.array_equal(detector.detect(noise(90, 120, seed=1)).scores, found.scores)


def test_a_caption_is_scored_as_transformers_scores_it(folder):
    from transformers import GroundingDinoProcessor

    rgb = noise(90, 120)
    inputs = GroundingDinoProcessor.from_pretrained(folder)(images=rgb, text="mug. ox.", return_tensors="pt")
    raw = load_pretrained("grounding-dino", folder)(**inputs)
    tokens = raw.logits[0].sigmoid()
    scores = torch.stack([tokens[:, 1:4].mean(1), tokens[:, 5:7].mean(1)], 1).numpy()
    expected = Proposals.best_of(raw.pred_boxes[0].numpy(), scores, rgb.shape, grounding_dino.FLOOR)
    found = load(folder, ["mug", "ox"]).detect(rgb)
    assert len(found.boxes) > 0
    np.testing.assert_allclose(found.boxes, expected.boxes, atol=1e-3)
    np.testing.assert_allclose(found.scores, expected.scores, atol=1e-5)


@pytest.mark.slow
def test_each_box_gets_the_mask_of_the_disc_in_it(folder):
    rows, columns = np.mgrid[:240, :320]
    centres = np.array([(x, y) for x in (60, 160, 260) for y in (45, 120, 195)])
    discs = np.array([np.hypot(columns - x, rows - y) < 25 for x, y in centres])
    rgb = np.where(discs.any(axis=0)[..., None], [200, 30, 30], [220, 220, 210]).astype(np.uint8)
    boxes, detector = np.hstack([centres - 26, centres + 26]).astype(np.float32), load(folder, ["mug"])
    masks = detector.segment(rgb, boxes)
    assert masks.dtype == bool
    assert ((masks & discs).sum(axis=(1, 2)) / (masks | discs).sum(axis=(1, 2))).min() > 0.9
    assert detector.segment(rgb, boxes[:0]).shape == (0, 240, 320)


def test_it_is_the_default_on_a_gpu(monkeypatch):
    monkeypatch.setattr(loading, "choose_device", lambda _: "cuda")
    monkeypatch.setattr(grounding_dino, "GroundingDinoDetector", lambda *arguments: arguments)
    chosen = load_detector(ModelSettings(), ["mug"])
    assert chosen == ("IDEA-Research/grounding-dino-tiny", "facebook/sam-vit-base", "cuda", ["mug"])
