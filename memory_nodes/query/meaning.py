"""How well things fit a phrase. A label is a guess, so a thing's embedding has a say beside its words."""

from functools import lru_cache

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Encoder
from memory_nodes.perception.vocabulary import Word

_SIZES = dict.fromkeys(("big", "large", "tall", "long"), 1) | dict.fromkeys(("small", "little", "tiny", "short"), -1)


class Lexicon:
    """The vocabulary's words with their vectors."""

    def __init__(self, words: tuple[Word, ...], encoder: Encoder) -> None:
        self.words, self.encoder = words, encoder
        self._vectors = encoder.embed_texts([word.name for word in words], remember=True)
        self._best = lru_cache(8192)(lambda vector: (self._vectors @ np.frombuffer(vector, np.float32)).max())

    def best_logit(self, embedding: Array) -> float:
        """The encoder's log odds for the word that suits a picture best."""
        return float(self.encoder.logits(self._best(embedding.astype(np.float32).tobytes())))


class Meaning:
    """One phrase, beside the vocabulary's words as its rivals."""

    def __init__(self, phrase: str, lexicon: Lexicon) -> None:
        first, _, rest = phrase.partition(" ")
        self.largeness = _SIZES.get(first, 0) if rest else 0
        """1 for "big X" and -1 for "small X". A crop does not show size, but the thing's points do."""
        self.phrase, self.words, self.encoder = rest if self.largeness else phrase, lexicon.words, lexicon.encoder
        self.kinds, self.is_plain = kinds_named(self.phrase, self.words)
        self._lexicon, self.vector = lexicon, self.encoder.embed_texts([self.phrase])[0]

    def logit(self, embedding: Array) -> float:
        """The encoder's log odds that a picture shows the phrase."""
        return float(self.encoder.logits(embedding @ self.vector))

    def odds(self, votes: dict[str, float], embedding: Array) -> float:
        """Above 0 if a thing may be what the phrase asks for, and is not merely the nearest guess.

        The phrase has to come close to the word that suits the thing best, whichever that is.
        """
        margin = self.logit(embedding) - self._lexicon.best_logit(embedding)
        if not self.kinds:
            return margin + 2.5
        support = sum(votes.get(name, 0) * weight for name, weight in self.kinds.items())
        if self.is_plain and support > 0.99:  # Only the user's own detector is this sure, and it knows its classes.
            margin = max(margin, -2)
        return float(0.5 * margin + np.log(0.003 + min(support / max(0.4, *votes.values()), 1)) + 3.7)


def kinds_named(phrase: str, words: tuple[Word, ...]) -> tuple[dict[str, float], bool]:
    """The words that a phrase names, each with a weight; and whether it says nothing beyond such a name."""
    asked = _stems(phrase)
    names = [(word.name, _stems(name)) for word in words for name in (word.name, *word.synonyms)]
    exact = {word: 1.0 for word, name in names if name == asked}
    narrower = {word: 0.5 if exact else 1.0 for word, name in names if name.endswith(asked)}
    if narrower:
        return ({} if exact else {word: 0.5 for word, name in names if asked in name}) | narrower | exact, True
    within = {name: word for word, name in names if name in asked}
    heads = [name for name in within if asked.endswith(name)] or list(within)
    longest = max(heads, key=len, default=None)
    return (kinds_named(longest, words)[0] if longest else {}), False


@lru_cache(8192)
def _stems(text: str) -> str:
    """Words between spaces, with singular and plural made alike."""
    stems = []
    for word in text.replace("-", " ").split():
        stem = word if len(word) < 4 or word.endswith("ss") else word.removesuffix("s")
        stem = stem.removesuffix("e") if len(stem) > 3 and stem[-2] in "sxhoivf" else stem
        stems.append(stem[:-1] + {"y": "i", "v": "f"}.get(stem[-1], stem[-1]))
    return f" {' '.join(stems)} "
