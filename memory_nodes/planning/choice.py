"""Whether an answer is clear enough for a robot to move on."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from memory_nodes.history.hearsay import GRIP
from memory_nodes.history.listing import Object
from memory_nodes.query.answers import Answer, Match

Refusal: TypeAlias = Literal["unknown", "gone", "ambiguous"]


@dataclass(frozen=True)
class Choice:
    """The one object to go to, or why there is none."""

    object_id: str | None
    refusal: Refusal | None
    text: str
    candidates: tuple[Match, ...]


def choose_object(found: Object) -> Choice:
    """For an object that the caller has named by its id."""
    if found.status == "absent":
        return Choice(None, "gone", f"The {found.label} is gone from its last place.", ())
    if GRIP in found.place:
        return Choice(None, "unknown", f"The robot holds the {found.label}.", ())
    return Choice(found.id, None, "", ())


def choose(answer: Answer) -> Choice:
    """Several fits, or a single doubtful one, are handed back for the caller to choose from."""
    if answer.status != "answered":
        return Choice(None, "gone" if answer.status == "absent" else "unknown", answer.text, answer.matches)
    present = tuple(match for match in answer.matches if match.status == "present")
    query = answer.query
    if not present or (query and query.asks not in ("where", "last seen")):
        return Choice(None, "unknown", f"That does not say where one thing is now. {answer.text}", answer.matches)
    if (
        len(present) > 1
        or answer.matches[0] is not present[0]
        or present[0].score <= 0.5
        or present[0].object_id is None
    ):
        return Choice(None, "ambiguous", f"{answer.text} Choose one by its id.", present)
    return Choice(present[0].object_id, None, answer.text, present)
