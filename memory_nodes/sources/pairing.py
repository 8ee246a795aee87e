"""Pairs colour and depth images by stamp."""

from bisect import insort
from collections.abc import Iterator
from typing import Generic, TypeVar

from memory_nodes.records import SECOND
from memory_nodes.sources.drops import FrameError

T = TypeVar("T")

MOST_WAITING = 90
"""How many images of one stream are held while the other stream is behind."""


class Pairer(Generic[T]):
    """Pairs a depth image with a colour image if each is the other's nearest in time. Either may arrive first."""

    def __init__(self, max_skew_s: float) -> None:
        self._max_skew = round(max_skew_s * SECOND)
        self._colours: list[tuple[int, T]] = []
        self._depths: list[tuple[int, T]] = []
        self._paired_until = -1

    def add(self, stamp: int, image: T, is_depth: bool) -> None:
        """Take one image."""
        insort(self._depths if is_depth else self._colours, (stamp, image), key=lambda entry: entry[0])

    def pairs(self, final: bool = False) -> Iterator[tuple[int, T, T] | FrameError]:
        """The depth's stamp, the colour and the depth of each pair that is settled. If `final`, no more will come."""
        colours, depths = self._colours, self._depths
        while colours and depths:
            colour_first = colours[0][0] <= depths[0][0]
            early, late = (colours, depths) if colour_first else (depths, colours)
            skew = late[0][0] - early[0][0]
            if 0 < skew <= self._max_skew and len(early) == 1 and not final:
                break
            if depths[0][0] <= self._paired_until:
                del depths[0]
                yield FrameError("repeated or late stamp")
            elif skew > self._max_skew or (len(early) > 1 and abs(early[1][0] - late[0][0]) < skew):
                del early[0]
                if not colour_first:
                    yield self._unpaired()
            else:
                self._paired_until, depth = depths.pop(0)
                yield self._paired_until, colours.pop(0)[1], depth
        del colours[: len(colours) if final else -MOST_WAITING]
        while len(depths) > (0 if final else MOST_WAITING):
            del depths[0]
            yield self._unpaired()

    def _unpaired(self) -> FrameError:
        return FrameError(
            "no colour image for the depth",
            f"Colour and depth must be stamped within {self._max_skew / SECOND:g} s of each other. "
            "Stamp both from one clock, or raise --max-skew-s.",
        )
