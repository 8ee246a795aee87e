"""Routing a question: first the objects, then what looks glimpsed, then the keyframes."""

from collections.abc import Iterator
from functools import cached_property, lru_cache, partial

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.relations import relate
from memory_nodes.graph.summaries import is_real
from memory_nodes.history.objects import Thing, things
from memory_nodes.models.interfaces import Encoder
from memory_nodes.models.loading import load_encoder
from memory_nodes.perception.loading import encoder_for, models_for, words_for
from memory_nodes.perception.vocabulary import Word
from memory_nodes.query.answers import Answer, answer_with, fitting
from memory_nodes.query.meaning import Lexicon, Meaning
from memory_nodes.query.question import thing_asked_for
from memory_nodes.records import END_OF_TIME
from memory_nodes.settings import ModelSettings, Settings
from memory_nodes.store import keyframes
from memory_nodes.store.database import Database

_SAME_PICTURE = 0.78
"""The cosine from which two crops are more often than not of one thing."""


class Search:
    """Answers questions from one memory. It keeps the encoder loaded between them."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._lexicon = lru_cache(1)(lambda words: Lexicon(words, self._encoder))
        self._meanings = lru_cache(256)(Meaning)

    def ask(self, question: str, now: int | None, image: Array | None, thorough: bool) -> Answer:
        """Where is X, as known at `now`?"""
        phrase = thing_asked_for(question)
        if phrase is None:
            return Answer("unclear", 'I can answer "where is X?", where X names a thing, with no further condition.')
        if self._db.fact("encoder") is None:
            return Answer("unknown", "This memory holds a map only. Build it without --no-objects to find things.")
        known = things(self._db, now)
        real = [thing for thing in known if thing.listed or is_real(thing.latest)]
        if image is not None:
            return answer_with("thing in the picture", fitting(real, partial(likeness, self._embed(image))))
        if not phrase:
            return Answer("unclear", "Name the thing, or give a picture of it.")
        meaning = self._meaning(phrase)
        found = fitting(real, meaning.odds, meaning.largeness)
        if thorough and not any(thing.listed for thing, _ in found):
            found += self._unlisted(meaning, known, END_OF_TIME if now is None else now)
            found.sort(key=lambda pair: -pair[1])
        return answer_with(phrase, found)

    def prepare(self, models: ModelSettings, words: tuple[Word, ...]) -> None:
        """Load the encoder and its text tower ahead of the first question."""
        self._encoder = load_encoder(models)
        self._meanings("something new", self._lexicon(words))

    def rankings(self, known: list[Thing], text: str, image: Array | None) -> Iterator[list[tuple[Thing, float]]]:
        """The things that fit a picture, and those that fit a name, for whichever is given."""
        phrase = thing_asked_for(text)
        if phrase is None or (text.strip() and not phrase and image is None):
            raise InputError(f"{text!r} is not the name of a thing. Give places and times as a region and a time.")
        if image is not None and known:
            yield fitting(known, partial(likeness, self._embed(image)))
        if phrase and known:
            meaning = self._meaning(phrase)
            yield fitting(known, meaning.odds, meaning.largeness)

    def _meaning(self, phrase: str) -> Meaning:
        return self._meanings(phrase, self._lexicon(words_for(self._db, self._settings)))

    @cached_property
    def _encoder(self) -> Encoder:
        return encoder_for(self._db, self._settings)

    def _embed(self, image: Array) -> Array:
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise InputError(f"The picture must be (height, width, 3) uint8 RGB, not {image.shape} {image.dtype}.")
        return self._encoder.embed_images([image])[0]

    def _unlisted(self, meaning: Meaning, known: list[Thing], now: int) -> list[tuple[Thing, float]]:
        """Look for the phrase itself in the keyframes that most likely show it."""
        from memory_nodes.query.pictures import search_pictures

        glimpses = fitting([thing for thing in known if not thing.listed], meaning.odds)
        hints = [thing.latest.summary.keyframe for thing, _ in glimpses]
        promise = {key: meaning.logit(vector) for key, vector in keyframes.embeddings(self._db).items()}
        found = search_pictures(self._db, meaning, promise, hints, now, models_for(self._db, self._settings))
        neighbours = [thing.latest for thing in known if thing.listed and thing.latest.gone is None]
        for stay, _ in found:
            stay.relations = relate(stay, neighbours)
        return [(Thing([stay]), odds) for stay, odds in found]


def likeness(wanted: Array, votes: dict[str, float], embedding: Array) -> float:
    """Above 0 if a thing may be the one in a picture."""
    return float(20 * (wanted @ embedding - _SAME_PICTURE))
