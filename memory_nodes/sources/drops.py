"""Frames that cannot be used. A stream of frames holds a FrameError in place of each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from memory_nodes.errors import InputError

T = TypeVar("T")
U = TypeVar("U")


class FrameError(InputError):
    """One frame cannot be used. It is counted under `reason`; the message is shown if no frame can be used."""

    def __init__(self, reason: str, message: str = "") -> None:
        super().__init__(message or f"A frame was dropped: {reason}.")
        self.reason = reason


def attempt(step: Callable[[T], U], items: Iterable[T | FrameError]) -> Iterator[U | FrameError]:
    """Apply a step to each item that is still usable."""
    for item in items:
        try:
            yield item if isinstance(item, FrameError) else step(item)
        except FrameError as error:
            # Its traceback would keep the images alive until the next garbage collection.
            yield error.with_traceback(None)


def first_usable(source: object, items: Iterable[T | FrameError], count: int) -> list[T]:
    """Up to `count` usable items. If there is none, raises the error that explains most of the drops."""
    usable: list[T] = []
    reasons: Counter[str] = Counter()
    messages: dict[str, str] = {}
    for item in items:
        if isinstance(item, FrameError):
            reasons[item.reason] += 1
            messages.setdefault(item.reason, str(item))
        else:
            usable.append(item)
        if len(usable) == count:
            break
    if usable:
        return usable
    if not reasons:
        raise InputError(f"{source} holds no frames.")
    counts = ", ".join(f"{reason}: {number}" for reason, number in reasons.most_common())
    raise InputError(f"No frame of {source} can be used ({counts}). {messages[reasons.most_common(1)[0][0]]}")
