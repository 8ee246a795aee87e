"""Grounding DINO (Liu et al., 2023) as the detector, with Segment Anything for masks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.captions import Caption, pack_captions
from memory_nodes.models.interfaces import Proposals
from memory_nodes.models.pictures import checked
from memory_nodes.models.precision import finite, inference
from memory_nodes.models.sam import Segmenter
from memory_nodes.models.weights import find_weights, load_pretrained, reading

FLOOR = 0.15
_CAPTIONS_AT_ONCE = 4
"""Each needs about half a gigabyte."""


class _OncePerPicture(torch.nn.Module):
    """Wraps the image backbone, which does not see the text, so that all captions share one run of it."""

    def __init__(self, backbone: torch.nn.Module) -> None:
        super().__init__()
        self.backbone = backbone
        self._last: tuple[torch.Tensor, Any] | None = None

    def forward(self, pixels: torch.Tensor, mask: torch.Tensor) -> Any:
        # The last picture is held, so another cannot have its address.
        last = self._last
        if last is None or last[0].data_ptr() != pixels.data_ptr():
            last = self._last = (pixels, self.backbone(pixels[:1], mask[:1]))
        return [tuple(part.expand(len(pixels), *part.shape[1:]) for part in level) for level in last[1]]


class GroundingDinoDetector:
    """A `Detector`. Each caption yields its own boxes, whose score is zero for the words of other captions."""

    sure = 0.35

    def __init__(self, weights: str, segmenter_weights: str, device: str, words: Sequence[str]) -> None:
        folder = find_weights("grounding-dino", weights)
        with reading(folder):
            from transformers import GroundingDinoProcessor

            self._processor = GroundingDinoProcessor.from_pretrained(folder, local_files_only=True)
            self._model = load_pretrained("grounding-dino", folder).to(device)
        backbone = self._model.model.backbone
        backbone.conv_encoder = _OncePerPicture(backbone.conv_encoder)
        self._captions = pack_captions(words, self._processor.tokenizer, self._model.config.max_text_len)
        self._segmenter = Segmenter(segmenter_weights, device)
        self._device = device

    def detect(self, rgb: Array) -> Proposals:
        """Proposes boxes in an RGB picture."""
        pixels = self._processor.image_processor(
            np.ascontiguousarray(checked(rgb)), input_data_format="channels_last", return_tensors="pt"
        )["pixel_values"].to(self._device)
        batches = (self._captions[n : n + _CAPTIONS_AT_ONCE] for n in range(0, len(self._captions), _CAPTIONS_AT_ONCE))
        boxes, scores = zip(*(found for batch in batches for found in self._ground(pixels, batch)), strict=True)
        return Proposals.best_of(np.concatenate(boxes), block_diag(*scores), rgb.shape, FLOOR)

    def segment(self, rgb: Array, boxes: Array) -> Array | None:
        """(N, H, W) bool masks."""
        return self._segmenter.segment(rgb, boxes)

    def _ground(self, pixels: torch.Tensor, captions: list[Caption]) -> Iterator[tuple[Array, Array]]:
        text = self._processor.tokenizer.pad({"input_ids": [caption.ids for caption in captions]}, return_tensors="pt")
        with inference(self._device):
            found = self._model(pixel_values=pixels.expand(len(captions), -1, -1, -1), **text.to(self._device))
            boxes, chances = finite(found.pred_boxes), finite(found.logits.float().sigmoid())
        for caption, own, tokens in zip(captions, boxes, chances, strict=True):
            # The mean, not the best token: "table" alone must not make a "table leg".
            scores = np.stack([tokens[:, span].mean(axis=1) for span in caption.spans], axis=1)
            hopeful = scores.max(axis=1) > FLOOR
            yield own[hopeful], scores[hopeful]
