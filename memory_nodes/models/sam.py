"""Segment Anything (Kirillov et al., 2023): a mask for each box."""

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.pictures import checked
from memory_nodes.models.precision import finite, inference
from memory_nodes.models.weights import find_weights, load_pretrained, reading

_BOXES_AT_ONCE = 32
"""The mask decoder needs about 50 MB for each box."""


class Segmenter:
    """Runs through transformers on any torch device."""

    def __init__(self, weights: str, device: str) -> None:
        folder = find_weights("sam", weights)
        with reading(folder):
            from transformers import SamProcessor

            self._processor = SamProcessor.from_pretrained(folder, local_files_only=True, backend="pil")
            self._model = load_pretrained("sam", folder).to(device)
        self._device = device

    def segment(self, rgb: Array, boxes: Array) -> Array:
        """(N, H, W) bool masks for (N, 4) boxes in pixels. The picture is encoded once for them all."""
        if not len(boxes):
            return np.zeros((0, *checked(rgb).shape[:2]), bool)
        inputs = self._processor(
            images=np.ascontiguousarray(checked(rgb)),
            input_boxes=[boxes.astype(float).tolist()],
            input_data_format="channels_last",
            return_tensors="pt",
        )
        masks = []
        with inference(self._device):
            features = self._model.get_image_embeddings(inputs["pixel_values"].to(self._device))
            for prompts in inputs["input_boxes"].float().to(self._device).split(_BOXES_AT_ONCE, dim=1):
                found = self._model(image_embeddings=features, input_boxes=prompts, multimask_output=False)
                finite(found.iou_scores)
                [full] = self._processor.post_process_masks(
                    found.pred_masks, inputs["original_sizes"], inputs["reshaped_input_sizes"]
                )
                masks.append(full[:, 0].cpu().numpy())
        return np.concatenate(masks)
