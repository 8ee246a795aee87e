"""Notes as Markdown that a person can edit, and the way back."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from memory_nodes.errors import InputError
from memory_nodes.export.graphs import escaped
from memory_nodes.records import Note, NoteKind

MOST_BYTES = 20_000_000
GENERAL = "General"
_HELP = """<!--
Edit, move, add or delete the items, then read the file back. A heading ties its notes to an object or a room, by the id
in it or by its name. An item may begin with [preference], [episode] or [fact, private]. Leave the comments as they are.
-->"""
_LIST = re.compile(r"<!--\s*exported:([\s0-9a-f.]*)-->", re.IGNORECASE)
_MARK = re.compile(r"<!--\s*([0-9a-f]{12})\s*-->", re.IGNORECASE)
_WORD = "|".join([*get_args(NoteKind), "private", "shared"])
_TAGS = re.compile(rf"\\?\[\s*((?:{_WORD})(?:[,;\s]+(?:{_WORD}))*)\s*\\?\]", re.IGNORECASE)


@dataclass(frozen=True)
class Item:
    """A note as a file has it."""

    line: int
    id: str | None
    heading: str
    """Empty if it is tied to nothing."""
    kind: NoteKind
    private: bool
    text: str


def digest(kind: str, private: bool, text: str, about: str | None) -> str:
    """Of all that can be edited. It tells which side has changed a note since its export."""
    return hashlib.blake2b(f"{kind} {private} {about} {text}".encode(), digest_size=4).hexdigest()


def as_markdown(notes: list[Note], titles: dict[str, str]) -> str:
    """`titles` says what each id is called."""
    lines = ["# Notes", "", _HELP]
    for about in dict.fromkeys([None, *(note.about for note in notes)]):
        lines += ["", f"## {escaped(titles[about])} ({about})" if about else f"## {GENERAL}", ""]
        for note in (note for note in notes if note.about == about):
            lines.append(f"- [{note.kind}{', private' * note.private}] {escaped(note.text)} <!-- {note.id} -->")
    marks = (f"{note.id}.{digest(note.kind, note.private, note.text, note.about)}" for note in notes)
    return "\n".join([*lines, "", "<!-- exported:", *marks, "-->", ""])


def read_text(path: Path) -> str:
    """Of a Markdown file."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is larger than {MOST_BYTES // 10**6} MB, which is too much for notes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def read_markdown(text: str, name: object) -> tuple[list[Item], dict[str, str]]:
    """Its notes; and by id, the digest of each that it was exported with. `name` is for errors."""
    if len(text) > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES // 10**6} MB, which is too much for notes.")
    marks = (mark.lower().partition(".") for found in _LIST.findall(text) for mark in found.split())
    return list(_items(name, text)), {key: value for key, _, value in marks}


def _items(name: object, text: str) -> Iterator[Item]:
    """Each paragraph is a note, whether or not it is in a list, so that nothing that was typed is passed over."""
    from markdown_it import MarkdownIt
    from markdown_it.common.utils import unescapeAll

    heading, parts = "", MarkdownIt("commonmark").disable("reference").parse(text)
    for opening, part in zip([None, *parts], parts, strict=False):
        line, ids = part.map[0] + 1 if part.map else 0, _MARK.findall(part.content)
        content = re.sub(r"(?<!\\)<!--.*?-->", " ", part.content, flags=re.DOTALL).strip()
        if opening and opening.type == "heading_open":
            is_general = opening.tag == "h1" or content.casefold() == GENERAL.casefold()
            heading = "" if is_general and not re.search(r"[0-9a-f]{12}", content) else unescapeAll(content)
        elif len(ids) > 1 or (content.startswith("<!--") and part.type == "html_block"):
            raise InputError(f"{name}, line {line}: a comment is not closed, or two notes run together in one item.")
        elif content:
            tags = _TAGS.match(content)
            words = re.findall(r"\w+", tags[1].lower()) if tags else []
            kind: Any = next((kind for kind in get_args(NoteKind) if kind in words), "fact")
            said = unescapeAll(content[tags.end() if tags else 0 :])
            yield Item(line, ids[0].lower() if ids else None, heading, kind, "private" in words, said)
