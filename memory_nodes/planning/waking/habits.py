"""How usual an event is for its time of day."""

from collections import defaultdict
from collections.abc import Sequence

from memory_nodes.planning.waking.cues import Cue, ids_of
from memory_nodes.records import SECOND

DAY = 86_400 * SECOND
_SLACK, _DAYS = DAY // 12, 14


def habitualness(past: Sequence[Cue], cues: Sequence[Cue]) -> list[float]:
    """Per cue: the share of the days before it on which its object did the same at about the same hour."""
    times = defaultdict(list)
    for cue in past:
        times[_deed(cue)].append(cue.time)
    shares = []
    for cue in cues:
        ago = (divmod(cue.time - time + _SLACK, DAY) for time in times.get(_deed(cue), ()))
        days = {day for day, rest in ago if 0 < day <= _DAYS and rest < 2 * _SLACK}
        # One day more than is known, so that a single repeat is no habit yet.
        shares.append(len(days) / (min(max((cue.time - past[0].time) / DAY, *days), _DAYS) + 1) if days else 0.0)
    return shares


def are_wanted(past: Sequence[Cue], cues: Sequence[Cue]) -> list[bool]:
    """Per cue: whether the last two answers, when its object did the same, were both that it mattered."""
    answers = defaultdict(list)
    for cue in (cue for cue in past if cue.useful is not None):
        answers[_deed(cue)].append(cue.useful)
    return [answers[_deed(cue)][-2:] == [True, True] for cue in cues]


def _deed(cue: Cue) -> tuple[str, ...]:
    return cue.kind, *ids_of(cue, "object", "destination")
