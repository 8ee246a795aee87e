"""The real architectures with small random weights, saved as transformers saves them."""

import json
import string

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

_LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def save_siglip(folder, seed=0):
    torch.manual_seed(seed)
    tokens = ["<pad>", "<unk>", *string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    config = transformers.SiglipConfig(
        text_config=_LAYERS | {"vocab_size": len(tokens), "bos_token_id": 0, "eos_token_id": 0},
        vision_config=_LAYERS | {"image_size": 32, "patch_size": 8},
    )
    transformers.SiglipModel(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordPiece({token: i for i, token in enumerate(tokens)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "<pad>"}))
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3}))
    return folder


def bert_tokenizer():
    """Spells words letter by letter, with BERT's ids for the separators that Grounding DINO looks for."""
    tokens = [f"[unused{i}]" for i in range(1030)]
    for i, token in {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: ".", 1029: "?"}.items():
        tokens[i] = token
    tokens += [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase + string.digits]
    return transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)})


def save_grounding_dino(folder):
    torch.manual_seed(0)
    tokenizer = bert_tokenizer()
    config = transformers.GroundingDinoConfig(
        backbone_config=transformers.SwinConfig(
            embed_dim=8, depths=[1, 1, 1, 1], num_heads=[1, 1, 1, 1], window_size=2, out_indices=[2, 3, 4]
        ),
        text_config=transformers.BertConfig(vocab_size=len(tokenizer), **_LAYERS).to_dict(),
        d_model=32,
        num_queries=2,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=32,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
    )
    transformers.GroundingDinoForObjectDetection(config).save_pretrained(folder)
    pictures = transformers.GroundingDinoImageProcessorPil(size={"shortest_edge": 128, "longest_edge": 192})
    transformers.GroundingDinoProcessor(pictures, tokenizer).save_pretrained(folder)
    return folder
