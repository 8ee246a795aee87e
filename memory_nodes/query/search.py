"""The router: from a question, by way of a typed query, to the part of the memory that can answer it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from memory_nodes.errors import ModelError
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.sentences import listed
from memory_nodes.models.interfaces import ReadingEncoder
from memory_nodes.models.loading import load_encoder
from memory_nodes.perception.loading import encoder_for, models_for, words_for
from memory_nodes.perception.vocabulary import Word
from memory_nodes.query import happenings, qualities, whereabouts
from memory_nodes.query.answers import Answer, answer_with, ranked, told_apart
from memory_nodes.query.english.questions import read_question
from memory_nodes.query.english.words import Words, tokens
from memory_nodes.query.likeness import Likeness, portrait_of
from memory_nodes.query.meaning import Lexicon, Meaning
from memory_nodes.query.names import owner_and_name
from memory_nodes.query.notes import with_notes
from memory_nodes.query.recognition import Recognition
from memory_nodes.query.selection import Selection
from memory_nodes.query.typed import Asks, Query
from memory_nodes.records import Portrait, Stay
from memory_nodes.settings import ModelSettings, Settings
from memory_nodes.store import keyframes, lessons
from memory_nodes.store.database import Database

_ROUTES: dict[Asks, Callable[[Selection], Answer]] = {
    "where": whereabouts.answer_where,
    "last seen": whereabouts.answer_where,
    "usually": whereabouts.answer_usually,
    "list": whereabouts.answer_list,
    "count": whereabouts.answer_list,
    "exists": whereabouts.answer_list,
    "colour": qualities.answer_quality,
    "size": qualities.answer_quality,
    "state": qualities.answer_quality,
    "changes": happenings.answer_changes,
    "when": happenings.answer_when,
    "how long": happenings.answer_how_long,
    "who": happenings.answer_who,
    "why": happenings.answer_why,
    "story": happenings.answer_story,
    "people": happenings.answer_people,
}
_OF_ANYTHING = ("list", "count", "exists", "changes", "people")
_UNSURE_SCORE = 0.5


class Search:
    """Answers questions from one memory. It keeps the encoder loaded between them."""

    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._settings = db, settings
        self._vocabularies = lru_cache(1)(lambda own: words_for(db, settings))
        self._meanings = lru_cache(256)(Meaning)
        self._word_lists = lru_cache(2)(
            lambda words, names, rooms: Words(words, names, rooms, lambda word: self.encoder.is_word(word))
        )
        self._last_lexicon: Lexicon | None = None

    def read(self, known: Catalogue, question: str, now: int) -> Query:
        """A question as a typed query."""
        return read_question(question, now, self.words(known))

    def words(self, known: Catalogue) -> Words:
        """The names that a text can use."""
        taught = [*(thing.name or "" for thing in known.named), *lessons.read(self._db)]
        names, rooms = (owner_and_name(name)[1] for name in taught), (room.name for room in known.atlas.current)
        return self._word_lists(self.vocabulary, frozenset(names), frozenset(rooms))

    def ask(
        self, known: Catalogue, question: str | Query, now: int, image: Array | None, thorough: bool, agent: str = ""
    ) -> Answer:
        """`now` is the time of asking, which is no earlier than the catalogue's. An `agent` sees its private notes."""
        answer = self._from_graph(known, question, now, image, thorough)
        words = question if isinstance(question, str) else question.thing
        return with_notes(self._db, known, answer, words, self.vocabulary, agent)

    def _from_graph(
        self, known: Catalogue, question: str | Query, now: int, image: Array | None, thorough: bool
    ) -> Answer:
        query = self.read(known, question, now) if isinstance(question, str) else question
        if self._db.fact("encoder") is None:
            return Answer("unknown", "This memory holds a map only. Build it without --no-objects to find things.")
        likeness = None if image is None else Likeness(self.portrait(image), self._lexicon)
        if query.unused and isinstance(question, str) and self._settings.language.language_url:
            query, failure = self._interpreted(question, query, now)
        else:
            failure = ""
        parts = [query, *(_of_other(query, name) for name in query.also)]
        answers = [self._answer(known, part, now, likeness, thorough, question) for part in parts]
        answer = answers[0] if len(answers) == 1 else _joined(answers)
        return replace(answer, text=f"{answer.text} {failure}".strip(), query=query)

    def select(self, known: Catalogue, query: Query, now: int, likeness: Likeness | None = None) -> Selection:
        """The things that a query is about."""
        recognition = Recognition(known, query, likeness, self._meaning, self._lessons)
        return Selection(known, query, now, query.window, recognition, lambda stay: self._eye(known, stay))

    def portrait(self, image: Array) -> Portrait:
        """How the thing in a picture looks."""
        return portrait_of(image, self.encoder)

    def likeness(self, portrait: Portrait) -> Likeness:
        """For comparing things with a picture."""
        return Likeness(portrait, self._lexicon)

    def prepare(self, models: ModelSettings, words: tuple[Word, ...]) -> None:
        """Load the encoder and its text tower ahead of the first question."""
        self.encoder = load_encoder(models)
        self._last_lexicon = Lexicon(words, self.encoder)
        self.encoder.embed_texts(["something new"])

    def _answer(
        self, known: Catalogue, query: Query, now: int, likeness: Likeness | None, thorough: bool, words: str | Query
    ) -> Answer:
        selection = self.select(known, query, now, likeness)
        recognition = selection.recognition
        if query.unused:
            return self._by_meaning(selection, words)
        if query.asks in ("where", "list", "count", "exists") and (rooms := whereabouts.answer_rooms(selection)):
            return rooms
        if recognition.takes_all and query.asks not in _OF_ANYTHING and not (query.places or selection.is_by_past):
            return Answer("unclear", "Name the thing, or give a picture of it.")
        if unseen := self._relate(selection):
            return unseen
        answer = _ROUTES["people" if selection.animates else query.asks](selection)
        plain = query.asks in ("where", "last seen", "exists") and not (query.places or query.state)
        searchable = plain and recognition.is_specific and not (selection.is_timed or selection.is_by_past)
        if thorough and searchable and recognition.meaning and not answer.passers:
            answer = answer if any(match.object_id for match in answer.matches) else self._in_keyframes(selection)
        unused = [*dict.fromkeys(selection.unused), *[f"{query.owner.title()}'s"] * (not recognition.knows_owner)]
        if not unused or not (answer.matches or answer.passers):
            return answer
        cause = "I could not use" if recognition.knows_owner else "I have not been taught"
        return _doubted(answer, f"{cause} {listed([repr(words) for words in unused])}. {answer.text}", unused)

    def _relate(self, selection: Selection) -> Answer | None:
        """Narrow the time to before, after or during another change; or say that there was none."""
        query = selection.query
        for side, other in (("before", query.before), ("after", query.after), ("during", query.during)):
            if other is None:
                continue
            if is_same := not (other.thing or other.object_id or other.owner):
                other = other.model_copy(update=query.model_dump(include={"thing", "owner", "object_id"}))
            inner = self.select(
                selection.known, other, selection.now, None if other.thing else selection.recognition.likeness
            )
            answer = self._relate(inner) or happenings.answer_when(inner)

            selection.unused += [*other.unused, *inner.unused]
            if not answer.events:
                return answer
            if is_same and not selection.recognition.takes_all:
                selection.recognition.chosen = {selection.known.things[answer.events[0].object_id]}
            event, (start, end) = answer.events[0], selection.window
            of_changes = query.asks in ("changes", "when", "who", "story") or selection.is_by_past
            edges = {
                "before": (start if of_changes else event.after, event.after),
                "after": (event.before, end if of_changes else event.before),
                "during": (event.after, event.before),
            }
            selection.window = edges[side]
        return None

    def _by_meaning(self, selection: Selection, question: str | Query) -> Answer:
        """For a question that was not read whole: the things that its words come closest to."""
        query, known = selection.query, selection.known
        found = ranked(selection, selection.things()) if selection.recognition.is_specific else []
        if not found and isinstance(question, str):
            phrase = " ".join(word for word in tokens(question) if word[0].isalnum())[:200]
            selection = self.select(known, Query(thing=phrase), selection.now)
            found = ranked(selection, selection.things()) if phrase else []
        text = f"I could not use {listed([repr(words) for words in query.unused])}"
        text += (
            f"; closest in meaning: {told_apart(selection, found)}."
            if found
            else ", and nothing that I saw comes close."
        )
        return _doubted(answer_with(selection, "unclear", text, found), text, list(query.unused))

    def _in_keyframes(self, selection: Selection) -> Answer:
        from memory_nodes.query.pictures import search_pictures

        finds = search_pictures(self._db, selection, models_for(self._db, self._settings))
        return whereabouts.answer_where(selection, [*selection.things(), *finds])

    def _interpreted(self, question: str, query: Query, now: int) -> tuple[Query, str]:
        from memory_nodes.query.interpreter import interpret

        try:
            return interpret(question, now, self._settings.language), ""
        except ModelError as error:
            return query, str(error)

    @property
    def vocabulary(self) -> tuple[Word, ...]:
        """Read anew, since a live memory learns the words of the user's own detector."""
        return self._vocabularies(tuple(self._db.fact("vocabulary") or ()))

    @property
    def _lexicon(self) -> Lexicon:
        if self._last_lexicon is None or self._last_lexicon.words != self.vocabulary:
            self._last_lexicon = Lexicon(self.vocabulary, self.encoder)
        return self._last_lexicon

    @cached_property
    def encoder(self) -> ReadingEncoder:
        """The one whose vectors the memory holds. It is loaded when a question first needs it."""
        return encoder_for(self._db, self._settings)

    def _meaning(self, phrase: str) -> Meaning:
        return self._meanings(phrase, self._lexicon)

    def _lessons(self) -> dict[str, Likeness]:
        return {name: self.likeness(portrait) for name, portrait in lessons.read(self._db).items()}

    def _eye(self, known: Catalogue, stay: Stay | None) -> Array:
        """Where the camera was for a stay's picture; or where it is."""
        return keyframes.camera_position(self._db, stay.summary.keyframe) if stay else known.robot


def _of_other(query: Query, name: str) -> Query:
    owner, thing = owner_and_name(name)
    return query.model_copy(update={"thing": thing, "owner": owner, "object_id": ""})


def _joined(answers: list[Answer]) -> Answer:
    """Its status is that of the least answered part."""
    status = max((answer.status for answer in answers), key=["answered", "absent", "unknown", "unclear"].index)
    lists: dict[str, Any] = {
        key: tuple(item for a in answers for item in getattr(a, key))
        for key in ("matches", "events", "passers", "unused")
    }
    return Answer(status, " ".join(a.text for a in answers), count=sum(a.count for a in answers), **lists)


def _doubted(answer: Answer, text: str, unused: list[str]) -> Answer:
    """No robot moves on such an answer."""
    matches = tuple(replace(match, score=min(match.score, _UNSURE_SCORE)) for match in answer.matches)
    return replace(answer, status="unclear", text=text, matches=matches, unused=tuple(unused))
