"""What is left of a question without its opening and its time: a thing, its places, and what happened to it."""

import re
from dataclasses import dataclass, field
from typing import Any

from memory_nodes.query.english.grammar import (
    AMOUNTS,
    DETERMINERS,
    EVERYWHERE,
    FILLERS,
    JOINERS,
    MARKS,
    NEGATIONS,
    PAST,
    PEOPLE,
    UNPLACEABLE,
)
from memory_nodes.query.english.words import Words
from memory_nodes.query.meaning import COLOUR_WORDS, GENERIC
from memory_nodes.query.typed import Place


@dataclass
class _Phrase:
    """A run of words, and the preposition before it."""

    relation: str = ""
    role: str = "places"
    words: list[str] = field(default_factory=list)
    owner: str = ""
    has_article: bool = False
    sibling: bool = False
    """It follows an "and"."""
    before_change: bool = True
    follows_did: bool = False
    is_nearest: bool = False

    def owned(self, text: str) -> str:
        return f"my {text}" if self.owner == "me" else f"{self.owner}'s {text}" if self.owner else text


class Clause:
    """`fields` are those of a Query. Whatever fits none of them is in its `unused`."""

    def __init__(self, text: str, words: Words, asks_what: bool) -> None:
        self._asks_what = asks_what
        self._words, self._phrases, self._open = words, list[_Phrase](), False
        self._verb, self._past, self._relative = "", False, False
        self.fields: dict[str, Any] = {"unused": []}
        items = self._marked(text)
        for before, item, after in zip(["", *items], items, [*items[1:], ""], strict=False):
            self._take(before, item, after)
        self._assign()

    def _marked(self, text: str) -> list[str]:
        """Words and names, with a mark such as "place:on" for each phrase of the grammar."""
        text = " ".join(item.replace(" ", "_") for item in self._words.glued(text.split()))
        text = re.sub(r"\b(the|a|my) (left|right|missing|open|closed|lit) (?!of\b|side\b)", r"\1 \2~ ", text)
        for mark, pattern in MARKS:
            text = pattern.sub(mark.replace(" ", "_"), text)
        return [item.replace("_", " ") for item in text.split()]

    def _take(self, before: str, item: str, after: str) -> None:
        sort, _, name = item.partition(":")
        current = self._phrases[-1] if self._open else None
        if sort == "place" and name:
            self._begin(name, sibling=before == "and")
        elif sort == "change" and name:
            self._verb, self._open = self._verb if self._verb and name in ("moved", "any") else name, False
            if name == "left" and any(phrase.words for phrase in self._phrases if not phrase.relation):
                self._begin("from")
        elif (sort == "state" and name) or item in ("open~", "closed~", "lit~"):
            self.fields["state"] = name or item.strip("~").replace("lit", "on")
            self._open &= not (current and current.words)
        elif item in ("nearest", "closest"):
            if current and current.relation:
                current.is_nearest = True
            else:
                self._phrases.insert(0, _Phrase("nearest", words=["me"]))
        elif item in ("upstairs", "downstairs"):
            waiting = self._phrases.pop().relation if current and current.relation and not current.words else "in"
            self._begin(waiting).words.append(item)
            self._open = False
        elif item in NEGATIONS:
            self._phrases.append(_Phrase(role="unused", words=[item]))
            self._open = True
        elif current and current.words and self._continues(current, before, item, after):
            current.words += [item] * (item not in DETERMINERS)
        elif current and current.relation and not current.words and item in ("me", "you", "us", "here", "robot"):
            current.words, self._open = ["me"], False
        elif item in DETERMINERS or item in ("my", "our") or (item == "that" and not (current and current.words)):
            phrase = current if current and not current.words else self._begin("", sibling=before == "and")
            phrase.has_article, phrase.owner = True, "me" if item in ("my", "our") else phrase.owner
        elif (item in FILLERS or item in PAST or item == "and") and not self._is_noun(before, item, current):
            self._relative |= item in ("that", "which", "who") and bool(self._phrases)
            self._past |= item in PAST and self._relative
            self._open &= bool(current and not current.words and current.relation and item not in ",.;?!")
        elif item != "missing~":
            phrase = current or self._begin("", sibling=before == "and")
            phrase.follows_did |= before in ("did", "has") and self._asks_what
            if item.endswith(("'s", "s'")):
                phrase.owner, phrase.words = " ".join([*phrase.words, item.removesuffix("'s").rstrip("'")]), []
            else:
                phrase.words.append(item.strip("~"))
                if before in ("i", "you", "we") and len(phrase.words) == 1 and not self._words.is_name(item):
                    phrase.role, self._open = "unused", False

    def _continues(self, current: _Phrase, before: str, item: str, after: str) -> bool:
        """Whether a word that would end a name is part of it, as in "red and black poster" or "box with a lid"."""
        if item == "and":
            if current.relation == "between" or after in DETERMINERS or after in FILLERS or ":" in after or not after:
                return False
            return after not in ("my", "our") and (after in COLOUR_WORDS or not self._words.is_name(before))
        return item in JOINERS or (item in DETERMINERS and before in JOINERS)

    def _is_noun(self, before: str, item: str, current: _Phrase | None) -> bool:
        """A can, a saw and a robot are things too."""
        return bool(current and self._words.is_name(item) and not (current.words and self._words.is_name(before)))

    def _begin(self, relation: str, sibling: bool = False) -> _Phrase:
        role = "was" if self._past else "places"
        if relation == "from":
            role, relation = "origin" if self._verb else "was", "at"
        elif relation == "to":
            role, relation = "destination", "at"
        elif relation == "by":
            role, relation = ("actor", "by") if self._verb and self._verb != "put" else (role, "near")
        elif relation and self._verb in ("put", "appeared") and not any(p.role == "destination" for p in self._phrases):
            role = "destination"
        elif relation and self._phrases and self._open and self._phrases[-1].relation and self._phrases[-1].words:
            role = self._phrases[-1].role
        if self._open and self._phrases[-1].relation and not self._phrases[-1].words and relation:
            outer = self._phrases.pop()  # As in "from under the bed".
            role = outer.role
            self.fields["unused"] += ["to"] * (role == "destination" and not self._verb)
        self._phrases.append(_Phrase(relation, role, sibling=sibling, before_change=not self._verb))
        self._open = True
        return self._phrases[-1]

    def _assign(self) -> None:
        fields, chains, subject = self.fields, list[tuple[str, list[dict[str, str]]]](), None
        phrases = [phrase for phrase in self._phrases if phrase.words]
        fields["unused"] += ["to"] * any(p.role == "destination" and not (p.words or self._verb) for p in self._phrases)
        bare = [phrase for phrase in phrases if not phrase.relation and phrase.role != "unused" and not phrase.sibling]
        actor = self._actor(bare)
        for before, phrase in zip([None, *phrases], phrases, strict=False):
            text = AMOUNTS.sub("", " ".join(phrase.words)).removeprefix("of ")
            if (
                phrase is actor
                or (phrase.role == "actor" and not self._words.is_name(text))
                or (phrase.role == "actor" and text in PEOPLE)
            ):
                fields["actor"] = "person" if text in PEOPLE else text
            elif phrase.role == "unused":
                fields["unused"].append(text)
            elif phrase.relation and self._is_topic(phrase, before, subject):
                fields["thing"] += f" about {text}"
            elif phrase.relation:
                if phrase.relation in ("in", "at") and EVERYWHERE.fullmatch(text):
                    continue
                if not (text := self._placeable(text)):
                    continue
                named = phrase.owned(text)
                links = self._links("near" if phrase.relation == "by" else phrase.relation, named)
                links += [{"relation": "nearest", "name": "me"}] * phrase.is_nearest
                role = "places" if phrase.role == "actor" else phrase.role
                nests = chains and before and before.relation and chains[-1][0] == role and not phrase.sibling
                if nests and before and before.words != ["me"] and before.before_change == phrase.before_change:
                    chains[-1][1].extend(links)
                else:
                    chains.append((role, links))
            elif phrase.sibling and chains and (pair := [k for k in chains[-1][1] if k["relation"] == "between"]):
                pair[-1]["other"] = text
            elif not (phrase.has_article or self._words.is_name(text)) and re.fullmatch(r"\w{3,}(?:ed|tten|own)", text):
                fields["unused"].append(text)
            elif subject is None:
                subject, (room, fields["thing"]) = phrase, self._in_room(self._name(self._placeable(text)))
                fields["owner"] = phrase.owner
                chains += [("places", [{"relation": "in", "name": room}])] * bool(room)
            elif phrase.sibling and not chains and (phrase.has_article or self._words.is_name(phrase.words[-1])):
                fields["also" if len(fields.setdefault("also", [])) < 8 else "unused"].append(phrase.owned(text))
            elif text not in GENERIC:
                fields["unused"].append(text)
        for role, links in chains:
            self._place(role, links)
        if self._verb:
            fields["change"] = {"put": "moved", "left": "disappeared"}.get(self._verb, self._verb)

    def _actor(self, bare: list[_Phrase]) -> _Phrase | None:
        """Who is named before a verb of change, beside the thing: "did Anna move the mug", "the mug Anna moved"."""
        early = [phrase for phrase in bare if phrase.before_change] if self._verb else []
        person = next((phrase for phrase in early if phrase.words[-1] in PEOPLE), None)
        if person or not early or (len(bare) < 2 and not early[-1].follows_did):
            return person
        return None if self._words.is_name(early[-1].words[-1]) or early[-1].words[-1] in GENERIC else early[-1]

    def _name(self, text: str) -> str:
        """A verb that the grammar does not know would pass for the end of the name."""
        words = text.split()
        known = [n for n in range(1, len(words)) if self._words.is_name(words[n - 1])]
        cut = next(
            (n for n in known if words[n].endswith(("ed", "ing", "ly")) and not self._words.is_name(words[-1])), None
        )
        if cut is None or JOINERS & {*words[:cut]} or self._words.is_name(text):
            return "" if text in GENERIC else text
        self.fields["unused"].append(" ".join(words[cut:]))
        return " ".join(words[:cut])

    def _placeable(self, text: str) -> str:
        match = UNPLACEABLE.match(text)
        if match is None or (self._words.is_name(text) and match.end() < len(text)):
            return text
        self.fields["unused"].append(match[0])
        return text[match.end() :]

    def _is_topic(self, phrase: _Phrase, before: _Phrase | None, subject: _Phrase | None) -> bool:
        """As in "the book on sailing"."""
        bare = phrase.relation == "on" and not phrase.has_article and not phrase.owner
        return bare and before is not None and before is subject and not self._words.is_name(phrase.words[-1])

    def _in_room(self, text: str) -> tuple[str, str]:
        """A room and a thing, for "bedroom lamp". An office chair need not be in the office."""
        words = text.split()
        for n in (
            range(len(words) - 1, 0, -1) if not self._words.is_name(text) and text not in self._words.rooms else ()
        ):
            # A garage opener is no opener, and an office chair with wheels is still an office chair.
            apart = any(map(self._words.is_name, words[n:])) and not self._words.is_name(" ".join(words[: n + 1]))
            if " ".join(words[:n]) in self._words.rooms and (apart or words[n:] == ["floor"]):
                return " ".join(words[:n]), " ".join(words[n:])
        return "", text

    def _links(self, relation: str, text: str) -> list[dict[str, str]]:
        room, name = self._in_room(text.removeprefix("my "))
        name = name if room or name in self._words.rooms else text
        return [{"relation": relation, "name": name}] + [{"relation": "in", "name": room}] * bool(room)

    def _place(self, role: str, links: list[dict[str, str]]) -> None:
        within: tuple[Place, ...] = ()
        for link in reversed(links[:4]):
            if link["relation"] == "between" and "other" not in link:
                link["other"] = link["name"] = re.sub(r"^(?:two|2) ", "", link["name"])
            within = (Place.model_validate(link | {"within": within}),)
        self.fields["unused"] += [link["name"] for link in links[4:]]
        if len(self.fields.setdefault(role, [])) < 8:
            self.fields[role] += within
        else:
            self.fields["unused"].append(links[0]["name"])
