"""Counting tokens without knowing the tokenizer."""

import re

_PIECES = re.compile(r"\b[0-9a-f]{12}\b|[a-z]+|[A-Z][a-z]*|\S|\n")


def count_tokens(text: str) -> int:
    """Meant to be no less than any common tokenizer's count. Each digit, mark and byte beyond ASCII is one."""
    return sum(map(_count, _PIECES.findall(text)))


def _count(piece: str) -> int:
    if piece.isascii() and piece.isalpha():
        return 1 + len(piece) // 6 + len(re.findall(r"[^aeiouy]{4}", piece))
    return len(piece.encode(errors="replace"))
