"""The typed query: what a question in words becomes, and what a program can give in its place."""

import re
import unicodedata
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from memory_nodes.errors import InputError
from memory_nodes.records import END_OF_TIME, SECOND

ID = re.compile(r"[0-9a-f]{12}")
MAX_LENGTH = 500
_MAX_JSON = 10_000

Asks: TypeAlias = Literal[
    "where", "last seen", "usually", "list", "count", "exists", "colour", "size", "state",
    "changes", "when", "how long", "who", "why", "story", "people",
]  # fmt: skip
Preposition: TypeAlias = Literal[
    "at", "on", "in", "under", "above", "near", "between", "left of", "right of", "behind", "in front of", "nearest"
]
State: TypeAlias = Literal["open", "closed", "on", "off"]
Happening: TypeAlias = Literal["any", "moved", "appeared", "disappeared", "missing", "open", "closed", "on", "off"]


def _stamp(time: datetime) -> int:
    return round(time.timestamp() * 10**6) * (SECOND // 10**6)


def _tidy(text: str) -> str:
    words = " ".join(text.casefold().split())
    if any(unicodedata.category(letter) == "Cc" for letter in words):
        raise ValueError("it holds a control character")
    return words


def _in_range(time: datetime) -> datetime:
    if not 1969 <= time.year < 2200:
        raise ValueError("a time must be from 1970 to 2200")
    return time


_Words = Annotated[str, Field(max_length=MAX_LENGTH), AfterValidator(_tidy)]
_Time = Annotated[datetime, AfterValidator(_in_range)]


class _Typed(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Place(_Typed):
    """Such as on the table, or in the kitchen."""

    relation: Preposition = Field(default="at", description='"at" is on, in or right beside.')
    name: _Words = Field(min_length=1, description='A thing, a room, "floor", or "me" for where the robot is.')
    other: _Words = Field(default="", description='The second thing of "between".')
    within: "tuple[Place, ...]" = Field(default=(), max_length=8, description="Where that thing is.")

    @model_validator(mode="after")
    def _has_two(self) -> "Place":
        if (self.relation == "between") != bool(self.other):
            raise ValueError('"between", and nothing else, takes an other')
        return self


class Query(_Typed):
    """A question about things. All that is given has to hold."""

    asks: Asks = Field(default="where", description="What is wanted.")
    thing: _Words = Field(default="", description='What it is, such as "red mug". Empty for anything.')
    also: tuple[_Words, ...] = Field(default=(), max_length=8, description="Further things to ask the same of.")
    owner: _Words = Field(default="", description='As taught: "me", or a name.')
    object_id: _Words = Field(default="", description="One object, in place of a thing.")
    state: State | None = Field(default=None, description='What it is in; for "state", what it is asked to be in.')
    places: tuple[Place, ...] = Field(default=(), max_length=8, description="Where it is, or where it changed.")
    was: tuple[Place, ...] = Field(default=(), max_length=8, description="Where it has been at some time.")
    change: Happening | None = Field(default=None, description="What happened to it.")
    origin: tuple[Place, ...] = Field(default=(), max_length=8, description="Where it went from.")
    destination: tuple[Place, ...] = Field(default=(), max_length=8, description="Where it went to.")
    actor: _Words = Field(default="", description='Who did that: "person", or a name that was reported.')
    start: _Time | None = Field(default=None, description="From when. For a moment, give the same start and end.")
    end: _Time | None = Field(default=None, description="Until when.")
    before: "Query | None" = Field(default=None, description="A change that it was before.")
    after: "Query | None" = Field(default=None, description="A change that it was after.")
    during: "Query | None" = Field(default=None, description="A change that it was at the time of.")
    unused: tuple[_Words, ...] = Field(default=(), description="Words of the question that fit nowhere else.")

    @model_validator(mode="after")
    def _runs_forward(self) -> "Query":
        if self.window[0] > self.window[1]:
            raise ValueError("the end is before the start")
        return self

    @property
    def window(self) -> tuple[int, int]:
        """Start and end in nanoseconds, without limit where none is given. A time without a zone is local."""
        return _stamp(self.start) if self.start else 0, _stamp(self.end) if self.end else END_OF_TIME

    @property
    def is_by_change(self) -> bool:
        """Whether it says what happened to the thing."""
        return bool(self.change or self.origin or self.destination or self.actor)


def query_from(text: str) -> Query:
    """A typed query from JSON. Times are ISO 8601 or Unix seconds."""
    if len(text) > _MAX_JSON:
        raise InputError(f"The query has {len(text)} characters. Give at most {_MAX_JSON}.")
    try:
        return Query.model_validate_json(text.encode(errors="replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise InputError(f"The query{field and f' field {field}'} is not valid: {problem['msg']}.") from None
