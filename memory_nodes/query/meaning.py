"""How well things fit a phrase. A label is a guess, so a thing's embedding has a say beside its words."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import ReadingEncoder
from memory_nodes.perception.colours import COLOURS, colour_shares
from memory_nodes.perception.vocabulary import Word
from memory_nodes.query.names import is_headed, kinds_named

SIZE_WORDS = dict.fromkeys(("big", "large", "tall", "long", "biggest", "largest", "tallest"), 1)
SIZE_WORDS |= dict.fromkeys(("small", "little", "tiny", "short", "mini", "smallest"), -1)
COLOUR_WORDS = {colour: colour for colour in COLOURS} | {"silver": "grey", "beige": "brown", "tan": "brown"}
COLOUR_WORDS |= {"gold": "yellow", "golden": "yellow", "violet": "purple", "navy": "blue", "turquoise": "blue"}
COLOUR_WORDS |= {"teal": "green", "cream": "white", "maroon": "red"}
GENERIC = frozenset("thing things object objects item items stuff something anything everything one ones".split())
SURE = 2.0
"""The odds from which an answer is not hedged."""
_SHADES = ("dark", "light", "bright", "pale", "and", "coloured")
_NEIGHBOURS = "black-grey grey-white red-orange red-pink orange-brown orange-yellow red-brown blue-purple pink-purple"
"""Colours that shade or lamplight turn into each other."""


class Looks(Protocol):
    """What is known of a thing's appearance."""

    @property
    def votes(self) -> dict[str, float]:
        """Words with their probabilities."""

    @property
    def embedding(self) -> Array:
        """From the image-text encoder."""

    @property
    def palette(self) -> Array:
        """Its colours."""


class Lexicon:
    """The vocabulary's words with their vectors."""

    def __init__(self, words: tuple[Word, ...], encoder: ReadingEncoder) -> None:
        self.words, self.encoder = words, encoder
        self.vectors = encoder.embed_texts([word.name for word in words], remember=True)
        self.rows = {word.name: n for n, word in enumerate(words)}
        tinted = encoder.embed_texts(["object", *(f"{colour} object" for colour in COLOURS)], remember=True)
        self.tints = tinted[1:] - tinted[1:].mean(axis=0)
        """What each of COLOURS adds to a phrase's vector."""
        self._best = WeakKeyDictionary[Looks, tuple[Array, float]]()

    def best_logits(self, things: Sequence[Looks]) -> Array:
        """The encoder's log odds for the word that suits each thing best."""
        if new := [t for t in things if (known := self._best.get(t)) is None or known[0] is not t.embedding]:
            logits = self.encoder.logits(self.cosines(new, self.vectors).max(axis=1)).tolist()
            self._best.update({thing: (thing.embedding, best) for thing, best in zip(new, logits, strict=True)})
        return np.array([self._best[thing][1] for thing in things])

    def colours(self, things: Sequence[Looks]) -> Array:
        """Per thing, the chance of each of COLOURS being the word for it, by its pixels and by the encoder."""
        said = self.encoder.logits(self.cosines(things, self.tints))
        shares = colour_shares(np.array([thing.palette for thing in things]))
        odds = (shares + 0.02) * np.exp(0.5 * (said - said.max(axis=1, keepdims=True)))
        return odds / odds.sum(axis=1, keepdims=True)

    def cosines(self, things: Sequence[Looks], vectors: Array) -> Array:
        """(things, vectors). Each thing has its own product, so that its rounding does not depend on the others."""
        return (vectors @ np.reshape([thing.embedding for thing in things], (-1, vectors.shape[1], 1)))[..., 0]


class Meaning:
    """One phrase, beside the vocabulary's words as its rivals.

    Sizes, colours and the vocabulary's names are understood apart, so that only other words need the text network.
    """

    def __init__(self, phrase: str, lexicon: Lexicon) -> None:
        self.words, self.encoder, self._lexicon = lexicon.words, lexicon.encoder, lexicon
        rest, self.largeness, colours = phrase.split(), 0, list[str]()
        while len(rest) > 1 and not kinds_named(" ".join(rest), self.words)[1]:
            if rest[0] in SIZE_WORDS:
                self.largeness = SIZE_WORDS[rest[0]]
            elif rest[0] in COLOUR_WORDS:
                colours.append(COLOUR_WORDS[rest[0]])
            elif rest[0] not in _SHADES or not (colours or rest[1] in COLOUR_WORDS):
                break
            rest.pop(0)
        self.name, self.phrase = " ".join(rest), " ".join([*colours, *rest])
        """Without sizes and colours; and without sizes, since a crop does not show them, but a thing's points do."""
        self.is_generic = not rest or self.name in GENERIC
        self.kinds, self.is_plain = ({}, False) if self.is_generic else kinds_named(self.name, self.words)
        self.is_loose = bool(self.kinds) and not self.is_plain and not is_headed(self.name, self.kinds, self.words)
        """Whether it only mentions those kinds, as "laptop sleeve" does. No answer to it is then sure."""
        self._colours = [_affinities(colour) for colour in colours]

    @cached_property
    def vector(self) -> Array:
        """Of the whole phrase."""
        return self.encoder.embed_texts([self.phrase])[0]

    @cached_property
    def _vectors(self) -> Array:
        if self.is_plain:
            return self._lexicon.vectors[[self._lexicon.rows[name] for name in self.kinds]]
        return self.vector[None]

    def role_of(self, name: str) -> str:
        """That of one of the vocabulary's words."""
        return self.words[self._lexicon.rows[name]].role

    def logit(self, embedding: Array) -> float:
        """The encoder's log odds that a picture shows such a thing."""
        return float(self.encoder.logits((self._vectors @ embedding).max()))

    def cosines(self, things: Sequence[Looks]) -> Array:
        """With the whole phrase."""
        return self._lexicon.cosines(things, self.vector[None])[:, 0]

    def margins(self, things: Sequence[Looks]) -> Array:
        """Above 0 where the phrase suits a thing better than any word of the vocabulary does."""
        logits = self.encoder.logits(self._lexicon.cosines(things, self._vectors).max(axis=1))
        return logits - self._lexicon.best_logits(things)

    def odds(self, things: Sequence[Looks]) -> Array:
        """Above 0 where a thing may be what the phrase asks for, and is not merely the nearest guess."""
        odds = np.minimum(self._kind_odds(things), SURE if self.is_loose else np.inf)
        if self._colours and (possible := np.flatnonzero(odds > -1)).size:
            chances = self._lexicon.colours([things[n] for n in possible.tolist()])
            fit = len(self._colours) * (chances[:, None] * self._colours).sum(axis=2).min(axis=1)
            odds[possible] += np.minimum(1.6 * np.log((fit + 0.01) / 0.45), 0.3) - 1.5 * self.is_generic
        return odds

    def _kind_odds(self, things: Sequence[Looks]) -> Array:
        """The phrase has to come close to the word that suits the thing best, whichever that is."""
        if self.is_generic:
            return np.full(len(things), 2 * SURE)
        margins = self.margins(things)
        if not self.kinds:
            return margins + 2.5
        kinds, votes = self.kinds, [thing.votes for thing in things]
        support = np.array([sum([own[name] * kinds[name] for name in own if name in kinds]) for own in votes])
        if self.is_plain:  # Only the user's own detector is this sure, and it knows its classes.
            margins = np.where(support > 0.99, np.maximum(margins, -2), margins)
        shares = support / [max(0.4, *own.values()) for own in votes]
        return 0.5 * margins + np.log(0.003 + np.minimum(shares, 1)) + 3.7


def _affinities(colour: str) -> Array:
    pairs = [pair.split("-") for pair in _NEIGHBOURS.split()]
    return np.array(
        [1 if other == colour else 0.25 * (sorted((colour, other)) in map(sorted, pairs)) for other in COLOURS]
    )
