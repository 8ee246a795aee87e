"""The default CPU networks, with their published weights."""

import numpy as np
import pytest
from PIL import Image

from memory_nodes.errors import InputError
from memory_nodes.models import owlvit, siglip
from memory_nodes.models.calibration import dead_leaves
from memory_nodes.models.interfaces import Proposals
from memory_nodes.models.loading import OWLVIT_WEIGHTS, load_detector, load_encoder
from memory_nodes.models.on_torch import TorchNetwork
from memory_nodes.models.weights import find_weights, load_pretrained
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.settings import ModelSettings
from test.models.conftest import box_of, noise, python

CPU = ModelSettings(device="cpu")
WORDS = [word.name for word in vocabulary()]
KINDS = {"can": "soda can", "juice": "juice box", "milk": "milk carton", "pringles": "tube of chips"}

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(CPU)


@pytest.fixture(scope="module")
def detector():
    return load_detector(CPU, WORDS)


def overlaps(boxes, box):
    shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])).clip(0).prod(axis=1)
    return shared / ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) + (box[2:] - box[:2]).prod() - shared)


def test_the_detector_is_sure_of_the_things_on_a_table(detector, tables):
    boxed = []
    for rgb, masks in tables:
        found = detector.detect(rgb)
        sure = found.boxes[found.scores.max(axis=1) >= detector.sure]
        assert len(sure) < 50
        boxed += [overlaps(sure, box_of(mask)).max() > 0.4 for mask in masks.values()]
    assert np.mean(boxed) > 0.9


def test_crops_are_named_from_the_whole_vocabulary(encoder, tables):
    words, right = encoder.embed_texts(WORDS, remember=True), []
    for rgb, masks in tables:
        for name, mask in masks.items():
            x0, y0, x1, y1 = (box_of(mask) + np.array([-5, -5, 5, 5])).clip(0)
            kind = name.split("_")[0]
            right.append(
                WORDS[np.argmax(words @ encoder.embed_images([rgb[y0:y1, x0:x1]])[0])] == KINDS.get(kind, kind)
            )
    assert np.mean(right) > 0.45


def test_detection_repeats_exactly_and_leaves_masks_to_depth(detector, monkeypatch):
    monkeypatch.setattr(owlvit, "FLOOR", 0)
    rgb = dead_leaves(300, seed=100)[:200, ::-1]
    first, again = detector.detect(rgb), load_detector(CPU, WORDS).detect(rgb)
    assert len(first.boxes) > 0
    assert first.scores.shape == (len(first.boxes), len(WORDS))
    np.testing.assert_array_equal(first.boxes, again.boxes)
    np.testing.assert_array_equal(first.scores, again.scores)
    assert detector.segment(rgb, first.boxes) is None


def test_a_vector_is_of_unit_length_and_does_not_depend_on_its_batch(encoder):
    pictures = [noise(1, 1), noise(3, 500), noise(700, 900)]
    vectors = encoder.embed_images(pictures)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(vectors[1:2], encoder.embed_images(pictures[1:2]))
    assert encoder.embed_images([]).shape == encoder.embed_texts([]).shape == (0, vectors.shape[1])


def test_any_text_has_a_vector(encoder):
    vectors = encoder.embed_texts(["Red  Mug", "red mug", "", "mug " * 500, "杯子 \udcff"])
    np.testing.assert_array_equal(vectors[0], vectors[1])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("picture", [noise(0, 5), noise(5, 5)[..., 0], noise(5, 5) / 255])
def test_what_is_no_picture_is_refused(encoder, picture):
    with pytest.raises(InputError, match="uint8"):
        encoder.embed_images([picture])


def test_a_detector_needs_words():
    with pytest.raises(InputError, match="at least one word"):
        load_detector(CPU, [])


def test_a_question_needs_neither_torch_nor_transformers_nor_an_image_tower(encoder):
    done = python(
        "import sys\n"
        "from memory_nodes.models.loading import ModelSettings, load_encoder\n"
        "encoder = load_encoder(ModelSettings())\n"
        "encoder.embed_texts(['chipped blue mug'])\n"
        "towers = [tower for tower, _ in encoder._network._requests]\n"
        "print({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules), towers)",
        {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert (done.stdout, done.stderr) == ("set() ['text']\n", "")


def test_both_encoder_back_ends_agree_with_transformers(encoder):
    from transformers import PreTrainedTokenizerFast, SiglipImageProcessorPil

    folder, rgb, phrases = find_weights("siglip", CPU.encoder_weights), dead_leaves(150, seed=101), ["red disc", "dog"]
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"), pad_token="</s>")
    prompts = [siglip.TEMPLATE.format(phrase) for phrase in phrases]
    expected = load_pretrained("siglip", folder)(
        input_ids=tokenizer(prompts, padding="max_length", max_length=64, return_tensors="pt").input_ids,
        **SiglipImageProcessorPil.from_pretrained(folder)(Image.fromarray(rgb), return_tensors="pt"),
    )
    in_torch = siglip.SiglipEncoder(encoder.name, TorchNetwork("siglip", CPU.encoder_weights, "cpu"))
    for back_end, cosine, logit_error in [(in_torch, 0.9999, 0.01), (encoder, 0.97, 1.5)]:
        image, texts = back_end.embed_images([rgb]), back_end.embed_texts(phrases)
        assert image[0] @ expected.image_embeds[0].numpy() > cosine
        assert (texts * expected.text_embeds.numpy()).sum(axis=1).min() > cosine
        np.testing.assert_allclose(back_end.logits(image @ texts.T), expected.logits_per_image, atol=logit_error)


@pytest.mark.parametrize("shape", [(480, 640), (640, 480), (360, 640), (500, 500)])
def test_a_thing_is_boxed_where_it_is_in_a_picture_of_any_shape(detector, tables, shape):
    rgb, masks = tables[0]
    found = detector.detect(np.array(Image.fromarray(rgb).resize(shape[::-1])))
    scale = np.tile(np.divide(shape, rgb.shape[:2])[::-1], 2)
    assert np.median([overlaps(found.boxes, box_of(mask) * scale).max() for mask in masks.values()]) > 0.75


def test_the_detector_in_torch_agrees_with_transformers(monkeypatch):
    from transformers import OwlViTProcessor

    monkeypatch.setattr(owlvit, "FLOOR", 0)
    folder, rgb, words = find_weights("owlvit", OWLVIT_WEIGHTS), dead_leaves(300, seed=100), WORDS[::6]
    prompts = [[owlvit.TEMPLATE.format(word) for word in words]]
    inputs = OwlViTProcessor.from_pretrained(folder)(text=prompts, images=rgb, return_tensors="pt")
    raw = load_pretrained("owlvit", folder)(**inputs)
    expected = Proposals.best_of(raw.pred_boxes[0].numpy(), raw.logits[0].sigmoid().numpy(), rgb.shape, owlvit.FLOOR)
    found = owlvit.OwlDetector(TorchNetwork("owlvit", OWLVIT_WEIGHTS, "cpu"), words, remember=False).detect(rgb)
    assert len(found.boxes) > 0
    np.testing.assert_allclose(found.boxes[:5], expected.boxes[:5], atol=0.1)
    np.testing.assert_allclose(found.scores[:5], expected.scores[:5], rtol=0.01)
