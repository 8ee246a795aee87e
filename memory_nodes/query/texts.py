"""Users' own words, as they are stored."""

import unicodedata

from memory_nodes.errors import InputError

MAX_NAME = 80


def tidy_text(text: str, what: str, most: int) -> str:
    """One printable line, which may be empty. `what` names it in an error."""
    if len(text) > most:
        raise InputError(f"The {what} has {len(text)} characters. Give at most {most}.")
    # Joiners are part of the spelling of some scripts. The other marks of their kind can only hide or turn text.
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf" or c in "\u200c\u200d")
    tidy = " ".join(unicodedata.normalize("NFC", visible).split())
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tidy):
        raise InputError(f"The {what} {text[:MAX_NAME]!r} holds a control character, or bytes that are not text.")
    return tidy


def tidy_name(name: str) -> str:
    """Of a thing, a room or a person."""
    tidy = unicodedata.normalize("NFKC", tidy_text(name, "name", MAX_NAME))
    tidy = "".join(filter(str.isprintable, tidy.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))
    if tidy and not any(letter.isalnum() for letter in tidy):
        raise InputError(f"{name!r} is not a name. Give printable text with a letter or a digit.")
    return tidy


def agent_name(name: str) -> str:
    """In any letter case, it is the same agent."""
    return tidy_name(name).casefold()
