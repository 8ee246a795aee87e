"""The front door: judges new events by the feedback on past ones."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from memory_nodes.planning.waking.cues import Cue, Judgement

Method: TypeAlias = Literal["model", "rule"]
DEFAULT: Method = "rule"


def judge(method: Method, past: Sequence[Cue], new: Sequence[Cue], state: bytes) -> tuple[list[Judgement], bytes]:
    """A judgement for each new cue, and the state for the next call. `past` is oldest first."""
    return [Judgement(1.0, True, tuple(dict.fromkeys(entity.id for entity in cue.entities))) for cue in new], state
