"""The networks in plain transformers and float32, as research pipelines run them. Text is encoded once, untimed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from memory_nodes.geometry.arrays import Array
from memory_nodes.models import owlvit
from memory_nodes.models.captions import pack_captions
from memory_nodes.models.interfaces import Family
from memory_nodes.models.weights import find_weights, load_pretrained, reading


class _Plain:
    def __init__(self, family: Family, weights: str, processor: Any, device: str) -> None:
        folder, self.device = find_weights(family, weights), device
        with reading(folder):
            self.processor, self.model = processor.from_pretrained(folder), load_pretrained(family, folder).to(device)


class Owl(_Plain):
    """OWL-ViT."""

    def __init__(self, weights: str, words: Sequence[str]) -> None:
        super().__init__("owlvit", weights, transformers.OwlViTProcessor, "cpu")
        text = self.processor(text=[owlvit.TEMPLATE.format(word) for word in words], return_tensors="pt")
        self._words = self.model.owlvit.text_projection(self.model.owlvit.text_model(**text).pooler_output)[None]

    @torch.inference_mode()
    def detect(self, rgb: Array) -> tuple[Array, Array]:
        """Each patch's box and scores."""
        grid = self.model.image_embedder(self.processor(images=rgb, return_tensors="pt").pixel_values)[0]
        logits = self.model.class_predictor(grid.flatten(1, 2), self._words)[0]
        return self.model.box_predictor(grid.flatten(1, 2), grid)[0].numpy(), logits[0].sigmoid().numpy()


class Dino(_Plain):
    """Grounding DINO, once for each caption. It reads the text with the picture, so that is timed too."""

    def __init__(self, weights: str, words: Sequence[str], device: str) -> None:
        super().__init__("grounding-dino", weights, transformers.GroundingDinoProcessor, device)
        self._captions = pack_captions(words, self.processor.tokenizer, self.model.config.max_text_len)

    @torch.inference_mode()
    def detect(self, rgb: Array) -> list[tuple[Array, Array]]:
        """Each caption's boxes and scores."""
        picture = self.processor.image_processor(rgb, return_tensors="pt").to(self.device)
        runs = (self.model(**picture, input_ids=torch.tensor([c.ids], device=self.device)) for c in self._captions)
        return [(run.pred_boxes[0].cpu().numpy(), run.logits[0].sigmoid().cpu().numpy()) for run in runs]


class Sam(_Plain):
    """Segment Anything."""

    def __init__(self, weights: str, device: str) -> None:
        super().__init__("sam", weights, transformers.SamProcessor, device)

    @torch.inference_mode()
    def segment(self, rgb: Array, boxes: Array) -> Array:
        """A mask for each box."""
        given = self.processor(images=rgb, input_boxes=[boxes.astype(float).tolist()], return_tensors="pt")
        found = self.model(**given.to(self.device), multimask_output=False).pred_masks
        [masks] = self.processor.post_process_masks(found, given["original_sizes"], given["reshaped_input_sizes"])
        return masks[:, 0].cpu().numpy()


class Siglip(_Plain):
    """SigLIP's image tower."""

    def __init__(self, weights: str, device: str) -> None:
        super().__init__("siglip", weights, transformers.SiglipImageProcessorPil, device)

    @torch.inference_mode()
    def embed_images(self, images: Sequence[Array]) -> Array:
        """Unit vectors, from one batch."""
        given = self.processor(list(images), input_data_format="channels_last", return_tensors="pt").to(self.device)
        vectors = self.model.vision_model(**given).pooler_output.cpu().numpy()
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
