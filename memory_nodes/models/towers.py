"""The two halves of each image-text network, as torch modules with plain inputs and outputs.

Image towers take RGB bytes (N, height, width, 3) and text towers take token ids (N, length). The same modules run on
a GPU and are converted for a CPU, so both give the same vectors.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch.nn.functional import normalize

from memory_nodes.models.interfaces import Facts, Family
from memory_nodes.models.weights import load_pretrained


class _Pixels(torch.nn.Module):
    """Turns RGB bytes into the standardised planes that the weights were trained on."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = json.loads((folder / "preprocessor_config.json").read_text())
        self.register_buffer("mean", 255 * torch.tensor(config["image_mean"]).view(1, 3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(config["image_std"]).view(1, 3, 1, 1))

    def forward(self, rgb: torch.Tensor) -> torch.Tensor:
        return (rgb.float().permute(0, 3, 1, 2) - self.mean) / self.std


class _SiglipImage(torch.nn.Module):
    def __init__(self, model: Any, folder: Path) -> None:
        super().__init__()
        self.pixels, self.vision = _Pixels(folder), model.vision_model

    def forward(self, rgb: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.vision(self.pixels(rgb)).pooler_output,)


class _SiglipText(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.text = model.text_model

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        states = self.text.encoder(inputs_embeds=self.text.embeddings(input_ids=ids)).last_hidden_state
        return (self.text.head(self.text.final_layer_norm(states[:, -1])),)


class _OwlImage(torch.nn.Module):
    """Gives, per patch, a box (cx, cy, w, h in 0..1), and a key and offset: a word's logit is key . word + offset.

    The picture is the top left of the network's square, in whole patches. Boxes are in units of that square.
    """

    def __init__(self, model: Any, folder: Path) -> None:
        super().__init__()
        self.pixels, self.model = _Pixels(folder), model
        self.side = model.num_patches_width
        self.register_buffer("box_bias", model.compute_box_bias(self.side, self.side))

    def forward(self, rgb: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        vision, head = self.model.owlvit.vision_model, self.model.class_head
        grid, positions = (
            vision.embeddings.patch_embedding(self.pixels(rgb)),
            vision.embeddings.position_embedding.weight,
        )
        rows, columns = (torch.arange(count, device=rgb.device) for count in grid.shape[2:])
        cells = (rows[:, None] * self.side + columns).flatten()
        first = (vision.embeddings.class_embedding + positions[0]).expand(grid.shape[0], 1, -1)
        tokens = torch.cat([first, grid.flatten(2).transpose(1, 2) + positions[1:][cells]], dim=1)
        states = vision.post_layernorm(vision.encoder(inputs_embeds=vision.pre_layernorm(tokens)).last_hidden_state)
        patches = self.model.layer_norm(states[:, 1:] * states[:, :1])
        scale = head.elu(head.logit_scale(patches)) + 1
        keys = normalize(head.dense0(patches), dim=-1) * scale
        return (self.model.box_head(patches) + self.box_bias[cells]).sigmoid(), keys, head.logit_shift(patches) * scale


class _OwlText(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.text, self.projection = model.owlvit.text_model, model.owlvit.text_projection

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor]:
        # Attention is causal and the end token, which has the highest id, is pooled. So padding needs no mask.
        causal = torch.full((1, 1, ids.shape[1], ids.shape[1]), -1e4, device=ids.device).triu(1)
        states = self.text.encoder(inputs_embeds=self.text.embeddings(input_ids=ids), attention_mask=causal)
        end = ids.argmax(dim=1).view(-1, 1, 1).expand(-1, 1, self.projection.in_features)
        return (self.projection(self.text.final_layer_norm(states.last_hidden_state.gather(1, end)[:, 0])),)


@dataclass(frozen=True)
class Towers:
    """A network taken apart. The tokenizer pads and cuts to the text tower's length."""

    image: torch.nn.Module
    text: torch.nn.Module
    tokenizer: Tokenizer
    facts: Facts


def load_towers(family: Family, folder: Path) -> Towers:
    """Reads a network of the given family from a folder of weights."""
    model = load_pretrained(family, folder)
    vision, tokenizer = model.config.vision_config, _tokenizer(folder, model.config.text_config.max_position_embeddings)
    sizes = vision.image_size, vision.patch_size
    if family == "owlvit":
        facts = Facts(*sizes, model.config.projection_dim)
        return Towers(_OwlImage(model, folder).eval(), _OwlText(model).eval(), tokenizer, facts)
    facts = Facts(*sizes, vision.hidden_size, model.logit_scale.exp().item(), model.logit_bias.item())
    return Towers(_SiglipImage(model, folder).eval(), _SiglipText(model).eval(), tokenizer, facts)


def _tokenizer(folder: Path, length: int) -> Tokenizer:
    if (folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True).backend_tokenizer
    pad = json.loads((folder / "tokenizer_config.json").read_text())["pad_token"]
    pad = pad["content"] if isinstance(pad, dict) else pad
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(pad), pad_token=pad)
    tokenizer.enable_truncation(length)
    return tokenizer
