"""Comparing names."""

import re
from functools import lru_cache

from memory_nodes.perception.vocabulary import Word

_IRREGULAR = {"mice": "mouse", "feet": "foot", "men": "man", "women": "woman", "children": "child"}
_DETAIL = re.compile(r" (?:with|of|about|for|containing) .*")


@lru_cache(16384)
def stems(text: str) -> str:
    """Words between spaces, with singular and plural made alike."""
    found = []
    for word in (_IRREGULAR.get(word, word) for word in re.findall(r"[\w']+", text)):
        stem = word if len(word) < 3 or word.endswith("ss") or word == "glasses" else word.removesuffix("s")
        stem = stem.removesuffix("e") if len(stem) > 3 and stem[-2] in "sxhoivf" else stem
        found.append(stem[:-1] + {"y": "i", "v": "f"}.get(stem[-1], stem[-1]))
    return f" {' '.join(found)} "


def owner_and_name(taught: str) -> tuple[str, str]:
    """Such as "anna" and "keys" for "Anna's keys", or "me" and "mug" for "my mug"."""
    text = " ".join(taught.casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()).removeprefix("the ")
    if match := re.fullmatch(r"(?:my )?(.+?)(?:'s|(?<=s)') (.+)", text):
        return match[1], match[2]
    first, _, rest = text.partition(" ")
    return ("me", rest) if first in ("my", "our") and rest else ("", text)


def kinds_named(phrase: str, words: tuple[Word, ...]) -> tuple[dict[str, float], bool]:
    """The words that a phrase names, each with a weight; and whether it says nothing beyond such a name."""
    asked = stems(phrase)
    names = [(word.name, stems(name)) for word in words for name in (word.name, *word.synonyms)]
    exact = {word: 1.0 for word, name in names if name == asked}
    narrower = {word: 0.5 if exact else 1.0 for word, name in names if name.endswith(asked)}
    if narrower:
        return ({} if exact else {word: 0.5 for word, name in names if asked in name}) | narrower | exact, True
    for part in (stems(_DETAIL.sub("", phrase)), asked):
        if within := {word_name: word for word, word_name in names if word_name in part}:
            heads = [name for name in within if part.endswith(name)] or list(within)
            return kinds_named(within[max(heads, key=len)], words)[0], False
    return {}, False


def is_headed(phrase: str, kinds: dict[str, float], words: tuple[Word, ...]) -> bool:
    """Whether a phrase is for one of those kinds, as "old laptop" is and "laptop sleeve" is not."""
    head = stems(_DETAIL.sub("", phrase))
    names = (name for word in words if word.name in kinds for name in (word.name, *word.synonyms))
    return any(head.endswith(stems(name.split()[-1])) for name in names)
