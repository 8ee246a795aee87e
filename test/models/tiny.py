"""The real architectures with small random weights."""

import transformers

from benchmarks import untrained

_LAYERS = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def save_siglip(folder, seed=0):
    return untrained.save_siglip(folder, seed, _LAYERS, _LAYERS | {"image_size": 32, "patch_size": 8})


def save_grounding_dino(folder):
    tokenizer = untrained.bert_tokenizer()
    return untrained.save_grounding_dino(
        folder,
        tokenizer,
        {"shortest_edge": 128, "longest_edge": 192},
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
