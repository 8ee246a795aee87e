"""Transformers' architectures with random weights, saved as the published ones are. Sizes default to the published."""

import json
import string
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers


def save_siglip(folder: Path, seed: int = 0, text: Any = None, vision: Any = None) -> Path:
    """Its tokenizer spells words letter by letter."""
    torch.manual_seed(seed)
    tokens = ["<pad>", "<unk>", *string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    text = (text or {}) | {"vocab_size": len(tokens), "bos_token_id": 0, "eos_token_id": 0}
    config = transformers.SiglipConfig(text_config=text, vision_config=vision)
    transformers.SiglipModel(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordPiece({token: i for i, token in enumerate(tokens)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "<pad>"}))
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3}))
    return folder


def bert_tokenizer(whole: Iterable[str] = ()) -> Any:
    """Spells all but the `whole` words letter by letter, with BERT's ids for Grounding DINO's separators."""
    tokens = [f"[unused{i}]" for i in range(1030)]
    for i, token in {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: ".", 1029: "?"}.items():
        tokens[i] = token
    tokens += [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase + string.digits]
    return transformers.BertTokenizer(vocab={token: i for i, token in enumerate(dict.fromkeys([*tokens, *whole]))})


def save_grounding_dino(folder: Path, tokenizer: Any, size: Any = None, **config: Any) -> Path:
    """`size` is that of the pictures."""
    torch.manual_seed(0)
    transformers.GroundingDinoForObjectDetection(transformers.GroundingDinoConfig(**config)).save_pretrained(folder)
    pictures = transformers.GroundingDinoImageProcessorPil(**({"size": size} if size else {}))
    transformers.GroundingDinoProcessor(pictures, tokenizer).save_pretrained(folder)
    return folder


def save_sam(folder: Path) -> Path:
    """With a ViT-B."""
    torch.manual_seed(0)
    transformers.SamModel(transformers.SamConfig(vision_config={"initializer_range": 0.02})).save_pretrained(folder)
    transformers.SamProcessor(transformers.SamImageProcessorPil()).save_pretrained(folder)
    return folder
