"""The text files of data sets: rows of fields, with comments and blank lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal, DecimalException
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import SECOND

SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
LATEST_S = 2**63 // SECOND
MOST_BYTES, MOST_LINES, LONGEST_LINE = 250_000_000, 1_100_000, 10_000


@dataclass(frozen=True)
class Row:
    """A line that holds data."""

    path: Path
    number: int
    text: str

    def error(self, expected: str) -> InputError:
        """The error for a line that is not what it should be."""
        return InputError(f"{self.path}, line {self.number}: expected {expected}, but found {self.text[:80]!r}.")

    def numbers(self, expected: str, count: int | None = None) -> list[float]:
        """Every field as a number."""
        try:
            values = [float(field) for field in SEPARATOR.split(self.text)]
        except ValueError:
            raise self.error(expected) from None
        if count not in (None, len(values)):
            raise self.error(expected)
        return values

    def stamped(self, expected: str) -> tuple[int, str]:
        """The first field, in seconds, as exact nanoseconds, and the rest of the line."""
        try:
            first, rest = SEPARATOR.split(self.text, maxsplit=1)
            if 0 <= Decimal(first) < LATEST_S:
                return round(Decimal(first) * SECOND), rest
        except (ValueError, DecimalException):
            pass
        raise self.error(f"{expected}, with the time in seconds")


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(f"{path} has {size:,} bytes. A text file may have {MOST_BYTES:,}.")
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def read_text(path: Path) -> str:
    """A whole text file."""
    with _opened(path) as file:
        return file.read()


def read_rows(path: Path) -> Iterator[Row]:
    """The lines of a file that hold data."""
    with _opened(path) as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
            if len(line := line.removesuffix("\n")) > LONGEST_LINE or number > MOST_LINES:
                raise Row(path, number, line).error(f"at most {MOST_LINES:,} lines of {LONGEST_LINE:,} characters")
            if text := re.sub(r"(^|\s)#.*", "", line).strip(" \t,;\xa0\f"):
                yield Row(path, number, text)


def read_numbers(path: Path) -> Array:
    """The numbers of a matrix, in reading order. One too many stands for all further ones."""
    return np.array(list(islice((value for row in read_rows(path) for value in row.numbers("numbers")), 4 * 4 + 1)))
