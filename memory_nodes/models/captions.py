"""Packs words into Grounding DINO's captions. It drops text past its token limit in silence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memory_nodes.errors import InputError


@dataclass(frozen=True)
class Caption:
    """The token ids of "[CLS] word . word . [SEP]", and the tokens of each word."""

    ids: list[int]
    spans: list[slice]


def pack_captions(words: Sequence[str], tokenizer: Any, limit: int) -> list[Caption]:
    """Captions of at most `limit` tokens that hold every word, whole and in order."""
    stop, question = tokenizer.convert_tokens_to_ids([".", "?"])
    separators = {stop, question, tokenizer.cls_token_id, tokenizer.sep_token_id}
    captions = [Caption([tokenizer.cls_token_id], [])]
    for word in words:
        tokens = [t for t in tokenizer.encode(word.lower(), add_special_tokens=False) if t not in separators]
        if not 0 < len(tokens) <= limit - 3:
            raise InputError(f"Grounding DINO cannot look for {word[:40]!r}. A word needs 1 to {limit - 3} tokens.")
        if len(captions[-1].ids) + len(tokens) + 2 > limit:
            captions.append(Caption([tokenizer.cls_token_id], []))
        last = captions[-1]
        last.spans.append(slice(len(last.ids), len(last.ids) + len(tokens)))
        last.ids.extend([*tokens, stop])
    return [Caption([*caption.ids, tokenizer.sep_token_id], caption.spans) for caption in captions]
