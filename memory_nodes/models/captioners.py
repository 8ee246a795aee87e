"""Vision-language models that put a picture into words: a small local one, or the user's endpoint."""

import base64
import io
from typing import Protocol

from PIL import Image

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.models.devices import choose_device
from memory_nodes.models.endpoint import Endpoint
from memory_nodes.models.weights import find_weights, identity, load_pretrained, reading
from memory_nodes.settings import Settings

_MOST_TOKENS = 40


class Captioner(Protocol):
    """Whatever answers a prompt about a picture."""

    name: str

    def describe(self, rgb: Array, prompt: str) -> str:
        """A short text."""


class LocalCaptioner:
    """SmolVLM (Marafioti et al., 2025), or other weights of its architecture."""

    def __init__(self, weights: str, device: str) -> None:
        self.name, folder = identity(weights), find_weights("idefics3", weights)
        with reading(folder):
            from transformers import AutoProcessor

            self._model = load_pretrained("idefics3", folder).to(device)
            self._processor = AutoProcessor.from_pretrained(folder, local_files_only=True)

    def describe(self, rgb: Array, prompt: str) -> str:
        """A crop is small, so it is not split into tiles."""
        message = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
        text = self._processor.apply_chat_template([message], add_generation_prompt=True)
        inputs = self._processor(
            text=text, images=[Image.fromarray(rgb)], do_image_splitting=False, return_tensors="pt"
        )
        tokens = self._model.generate(**inputs.to(self._model.device), max_new_tokens=_MOST_TOKENS, do_sample=False)
        return str(self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))


class EndpointCaptioner:
    """Pictures leave the machine."""

    def __init__(self, url: str, model: str) -> None:
        self.name, self._endpoint = model or "endpoint", Endpoint(url, model)

    def describe(self, rgb: Array, prompt: str) -> str:
        """The picture goes as a JPEG."""
        Image.fromarray(rgb).save(jpeg := io.BytesIO(), "JPEG", quality=90)
        picture = {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"}
        content = [{"type": "text", "text": prompt}, {"type": "image_url", "image_url": picture}]
        return self._endpoint.chat([{"role": "user", "content": content}], _MOST_TOKENS)


def load_captioner(settings: Settings) -> Captioner:
    """The endpoint only if the settings ask for it by name; else the local one."""
    language = settings.language
    if language.captioner != "endpoint":
        return LocalCaptioner(language.captioner_weights, choose_device(settings.models.device))
    if not language.language_url:
        raise InputError("The captioner is the endpoint, but no language URL is given.")
    return EndpointCaptioner(language.language_url, language.language_model)
