"""Whether a context holds the evidence that a question needs. Only its text is read."""

import re
from datetime import datetime, timezone

import numpy as np

from benchmarks.home.questions import Question
from benchmarks.home.systems import Reply, is_at
from memory_nodes.records import SECOND

_POINT = re.compile(r"\((-?\d+\.\d+), (-?\d+\.\d+), (-?\d+\.\d+)\)")
_DAY, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d"
_INTERVAL = re.compile(rf"between ({_DAY}) ({_CLOCK}) and (?:({_DAY}) )?({_CLOCK})")


def holds_evidence(text: str, question: Question) -> bool:
    """One line has to give all of it: the place, the interval, the word, and that the thing is there or is not."""
    expected, lines = question.expected, text.splitlines()[3:]
    if expected.present is False:
        return any(line.startswith(("answer absent", "answer unknown")) for line in lines)
    for line in lines:
        points = [(float(x), float(y), float(z)) for x, y, z in _POINT.findall(line)][-1:]
        points = [point for point in points if any(is_at(point, np.array(place)) for place in expected.places)]
        intervals = [(_stamp(a, b), _stamp(c or a, d)) for a, b, c, d in _INTERVAL.findall(line)]
        for interval in (None, *intervals):
            if Reply("GONE" not in line, next(iter(points), None), interval, line).satisfies(expected):
                return True
    return False


def _stamp(day: str, clock: str) -> int:
    return int(datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=timezone.utc).timestamp()) * SECOND
