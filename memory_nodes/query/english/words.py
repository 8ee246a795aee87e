"""The words that a question can be made of, and what a mistyped one was meant to be."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable

from memory_nodes.graph.room_names import room_kinds
from memory_nodes.perception.vocabulary import Word
from memory_nodes.query.meaning import COLOUR_WORDS
from memory_nodes.query.names import stems

_TOKEN = re.compile(r"\d{4}-\d\d-\d\d|\d+(?:[:./]\d+)+|\d+(?=[ap]m\b)|[^\W_]+(?:'[^\W_]+|(?<=s)'(?!\w))?|[,.;?!]")
_SHORT_FORMS = {
    r"\b([ap])\.m\b\.?": r"\1m",
    r"(?<=\d)t(?=\d\d:)": " ",
    r"(?<=:\d\d)z\b": " utc",
    r"\b(where|what|who|when|how|there|that)'?s\b|\b(it)'s\b": r"\1\2 is",
    r"\b(where|what|who|when|how)'d\b": r"\1 did",
    r"\b(where|what|they|we|you)'re\b": r"\1 are",
    r"\b(i|we|you|where)'ve\b": r"\1 have",
    r"\bi'?m\b": "i am",
    r"\bcan'?t\b|\bcannot\b": "can not",
    r"\b(is|was|are|were|did|do|does|has|have|could)n'?t\b": r"\1 not",
    r"^\W*(?:were|wear|ware) (?=is|are|did|was)": "where ",
    r"\b(colo)u?r": r"\1ur",
    r"\b(?:on|in|at) the (?:top|upper|above) (?:floor|storey|level)\b": "upstairs",
    r"\b(?:on|in|at) the (?:ground|bottom|lower) (?:floor|storey|level)\b": "downstairs",
    r"\bgray": "grey",
    r"\bu\b": "you",
    r"(?<=where )r\b": "are",
    "&": " and ",
}
_LONGEST_NAME = 6
_KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


class Words:
    """The names of things and rooms. `is_english` tells a word that the memory has no use for from a typo."""

    def __init__(
        self, vocabulary: Iterable[Word], taught: Iterable[str], rooms: Iterable[str], is_english: Callable[[str], bool]
    ) -> None:
        self.rooms = {name for kind in room_kinds() for name in (kind.name, *kind.synonyms)}
        self.rooms |= {"upstairs", "downstairs", *(" ".join(tokens(name)) for name in rooms)}
        names = [name for word in vocabulary for name in (word.name, *word.synonyms)]
        names += [" ".join(tokens(name)) for name in taught]
        self._names = {stems(name) for name in names}
        self._joined = {stems(name.replace(" ", "")).strip(): name for name in (*self.rooms, *names)}
        self._spelt = sorted({word for name in (*names, *self.rooms) for word in name.split()})
        self._stems, self._is_english = {stems(word) for word in self._spelt}, is_english

    def is_name(self, text: str) -> bool:
        """Whether some words are the name of a kind of thing, or one that was taught."""
        return stems(text) in self._names

    def corrected(self, words: list[str], grammar: frozenset[str]) -> list[str]:
        """With typos mended, and "hair brush" or "waterbottle" written as the vocabulary has them."""
        mended: list[str] = []
        for word in words:
            pair = mended and not {mended[-1], word} & grammar and not self.is_name(f"{mended[-1]} {word}")
            if pair and (name := self._joined.get(stems(mended[-1] + word).strip())):
                mended[-1:] = name.split()
            elif word in grammar or stems(word) in self._stems or not word.isalpha() or len(word) < 3:
                mended.append(word)
            else:
                # After an article comes a thing, so "the coke" is no slip for "the come".
                choices = frozenset(COLOUR_WORDS) if mended and mended[-1] in ("the", "a", "an", "my") else grammar
                mended += (self._joined.get(stems(word).strip()) or self._meant(word, choices)).split()
        return mended

    def glued(self, words: list[str]) -> list[str]:
        """With each name of several words as one item, so that the "can" of a watering can is not read as a verb."""
        glued, at = [], 0
        while at < len(words):
            phrases = (" ".join(words[at : at + n]) for n in range(_LONGEST_NAME, 1, -1))
            glued.append(
                next(
                    (p for p in phrases if p[0].isalnum() and p[-1].isalnum() and (self.is_name(p) or p in self.rooms)),
                    words[at],
                )
            )
            at += glued[-1].count(" ") + 1
        return glued

    def _meant(self, word: str, grammar: frozenset[str]) -> str:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        choices = [*sorted(grammar), *self._spelt, *(f"{name}s" for name in self._spelt)]
        found = process.extract(word, choices, scorer=OSA.distance, score_cutoff=1 + (len(word) > 9), limit=None)
        close = [(distance, choice) for choice, distance, _ in found if _is_slip(word, choice)]
        if not close or self._is_english(word):
            return word
        # Letters are more often swapped or left out than replaced, and the first is seldom wrong.
        return min(close, key=lambda c: (c[0], sorted(c[1]) != sorted(word), c[1][0] != word[0], -len(c[1])))[1]


def _is_slip(typed: str, meant: str) -> bool:
    """One letter for another is a slip only if they are neighbours on a keyboard, or sound alike in a long word."""
    pairs = [(a, b) for a, b in zip(typed, meant, strict=False) if a != b]
    if len(typed) != len(meant) or len(pairs) != 1:
        return True
    ours, theirs = (
        next(((r, row.index(c) + r / 2) for r, row in enumerate(_KEYS) if c in row), (9, 9)) for c in pairs[0]
    )
    sounds_alike = any(set(pairs[0]) <= set(alike) for alike in ("aeiouy", "ck", "csz"))
    return math.dist(ours, theirs) < 1.2 or (sounds_alike and len(typed) > 4)


def tokens(text: str) -> list[str]:
    """Words, numbers and stops, in lower case and with short forms written out."""
    text = re.sub("[\N{RIGHT SINGLE QUOTATION MARK}\N{MODIFIER LETTER APOSTROPHE}`\N{ACUTE ACCENT}]", "'", text)
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    for short, long in _SHORT_FORMS.items():
        text = re.sub(short, long, text)
    return _TOKEN.findall(text)
