"""The GPU's networks beside plain transformers. They have the published sizes and random weights."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks import plain, untrained
from benchmarks.figures import Figure, at_least, noted
from benchmarks.timing import milliseconds
from memory_nodes.models.calibration import dead_leaves
from memory_nodes.models.devices import choose_device
from memory_nodes.models.loading import load_detector, load_encoder
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.settings import ModelSettings

_BOXES, _CROPS, _ROUNDS = 24, 12, 9


def run(data: Path, seed: int) -> list[Figure]:
    """One 640x480 picture, the whole vocabulary, and as many boxes and crops as a full table gives."""
    device, words = choose_device("cuda"), [word.name for word in vocabulary()]
    rgb, corners = dead_leaves(640, seed)[:480], np.random.default_rng(seed).integers(0, 360, (_BOXES, 2))
    boxes = np.hstack([corners, corners + 120])
    crops = [rgb[top:bottom, left:right] for left, top, right, bottom in boxes[:_CROPS]]
    with TemporaryDirectory() as folder:
        tokenizer = untrained.bert_tokenizer(" ".join(words).split())
        dino = str(untrained.save_grounding_dino(Path(folder, "dino"), tokenizer))
        sam, siglip = str(untrained.save_sam(Path(folder, "sam"))), str(untrained.save_siglip(Path(folder, "siglip")))
        settings = ModelSettings(device=device, detector_weights=dino, segmenter_weights=sam, encoder_weights=siglip)
        detector, encoder = load_detector(settings, words), load_encoder(settings)
        torch.cuda.reset_peak_memory_stats()
        detector.detect(rgb)
        masks, vectors = detector.segment(rgb, boxes), encoder.embed_images(crops)
        figures = [noted("peak GPU memory, GB", torch.cuda.max_memory_allocated() / 1e9)]
        theirs = plain.Dino(dino, words, device), plain.Sam(sam, device), plain.Siglip(siglip, device)
    return [
        *figures,
        *_compared("Grounding DINO", partial(detector.detect, rgb), partial(theirs[0].detect, rgb)),
        *_compared("SAM", partial(detector.segment, rgb, boxes), partial(theirs[1].segment, rgb, boxes)),
        *_compared("SigLIP", partial(encoder.embed_images, crops), partial(theirs[2].embed_images, crops)),
        at_least("SAM: share of pixels as in float32", np.mean(masks == theirs[1].segment(rgb, boxes)), 0.99),
        at_least("SigLIP: least cosine to float32", (vectors * theirs[2].embed_images(crops)).sum(axis=1).min(), 0.99),
    ]


def _compared(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> list[Figure]:
    """Both end by copying their results from the GPU, so nothing is still running."""
    our_ms, their_ms = (median(milliseconds(call) for _ in range(_ROUNDS)) for call in (ours, theirs))
    return [
        noted(f"{name}, ms", our_ms),
        noted(f"{name} in plain transformers, ms", their_ms),
        at_least(f"{name}: times as fast", their_ms / our_ms, 2),
    ]
