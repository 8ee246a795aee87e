"""How well things fit a phrase. A label is a guess, so a thing's embedding has a say beside its words."""

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Encoder
from memory_nodes.perception.vocabulary import Word

FITS = 0.5
"""The score from which a thing is offered as an answer."""


class Meaning:
    """One phrase, beside the vocabulary's words as its rivals."""

    def __init__(self, phrase: str, words: tuple[Word, ...], encoder: Encoder) -> None:
        self.phrase, self.words, self.encoder = phrase, words, encoder
        self.kinds, self.is_plain = kinds_named(phrase, words)
        self._rivals = encoder.embed_texts([word.name for word in words], remember=True)
        self._vector = encoder.embed_texts([phrase])[0]

    def logit(self, embedding: Array) -> float:
        """The encoder's log odds that a picture shows the phrase."""
        return float(self.encoder.logits(embedding @ self._vector))

    def score(self, votes: dict[str, float], embedding: Array) -> float:
        """From 0 to 1: that a thing is what the phrase asks for, and not merely the nearest guess."""
        own, rivals = self.logit(embedding), self.encoder.logits(self._rivals @ embedding)
        support = sum(votes.get(name, 0) * weight for name, weight in self.kinds.items())
        margin = own - float(rivals.max())
        odds = margin + 0.5 * min(own + 4, 0)
        if self.kinds:
            odds = 0.5 * odds + np.log(support + 0.01) + 2.5
        return float(1 / (1 + np.exp(-odds / 2)))


def kinds_named(phrase: str, words: tuple[Word, ...]) -> tuple[dict[str, float], bool]:
    """The words that a phrase names, each with a weight; and whether it says nothing beyond such a name."""
    asked = _stems(phrase)
    names = [(word.name, _stems(name)) for word in words for name in (word.name, *word.synonyms)]
    exact = {word: 1.0 for word, name in names if name == asked}
    narrower = {word: 0.5 if exact else 1.0 for word, name in names if name.endswith(asked)}
    if narrower:
        return narrower | exact, True
    within = {word: len(name) for word, name in names if name in asked}
    return {word: 1.0 for word, length in within.items()}, False


def _stems(text: str) -> str:
    """Words between spaces, with singular and plural made alike."""
    stems = []
    for word in text.replace("-", " ").split():
        stem = word if len(word) < 4 or word.endswith("ss") else word.removesuffix("s")
        stem = stem.removesuffix("e") if len(stem) > 3 and stem[-2] in "sxhoivf" else stem
        stems.append(stem[:-1] + {"y": "i", "v": "f"}.get(stem[-1], stem[-1]))
    return f" {' '.join(stems)} "
