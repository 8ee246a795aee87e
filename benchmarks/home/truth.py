"""What happened, as far as the robot could have seen it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from benchmarks.home.furniture import size_of
from benchmarks.home.life import Rest
from benchmarks.home.recording import Recording
from memory_nodes.geometry.arrays import Array
from memory_nodes.records import END_OF_TIME, SECOND

LEAST_PIXELS = 100
_LEAST_FRAMES = 3
_GLIMPSE_PIXELS = 25
_CARRIED = 30 * SECOND


@dataclass(frozen=True, eq=False)
class Sight:
    """One rest, and the times of the frames that tell of it."""

    rest: Rest
    centre: Array
    seen: Array
    glimpsed: Array
    """Seen at all, if only by a few pixels."""
    vacant: Array
    """Its place was in plain view before it came."""
    emptied: Array
    """And after it left."""


@dataclass(frozen=True)
class Change:
    """A change, and the looks between which it happened."""

    kind: Literal["appeared", "moved", "disappeared"]
    origin: Sight | None
    destination: Sight | None

    @property
    def sight(self) -> Sight:
        """The latest of its places."""
        sight = self.destination or self.origin
        assert sight
        return sight

    @property
    def happened(self) -> tuple[int, int]:
        """From when the thing was lifted until it was put down."""
        first = self.origin.rest.ended if self.origin else self.sight.rest.began
        return first, self.destination.rest.began if self.destination else first

    @property
    def interval(self) -> tuple[int, int]:
        """From the last look at the old state to the first at the new: all that an observer can know."""
        after = self.origin.seen[-1] if self.origin else self.sight.vacant[-1]
        return int(after), int(self.destination.seen[0] if self.destination else self.sight.emptied[0])


class Truth:
    """A recording's truth. It shares no code with the memory."""

    def __init__(self, recording: Recording) -> None:
        self.simulation, self.life = recording.simulation, recording.simulation.life
        self.stamps = stamps = np.concatenate([patrol.stamps for patrol in self.simulation.patrols])
        counts, exposed = recording.sight()
        self.sights = []
        for n, rest in enumerate(self.life.rests):
            pixels = counts[:, rest.thing] * ((stamps >= rest.began) & (stamps < rest.ended))
            centre = rest.pose[:3, 3] + size_of(self.life.things[rest.thing]) * (0, 0, 0.5)
            showing = pixels >= LEAST_PIXELS, pixels >= _GLIMPSE_PIXELS
            empty = (exposed[:, n] & when for when in (stamps < rest.began, stamps >= rest.ended))
            seen, glimpsed, vacant, emptied = (stamps[frames] for frames in (*showing, *empty))
            seen, vacant, emptied = (t if len(t) >= _LEAST_FRAMES else t[:0] for t in (seen, vacant, emptied))
            self.sights.append(Sight(rest, centre, seen, glimpsed, vacant, emptied))

    def of(self, thing: int) -> list[Sight]:
        """A thing's rests, in order."""
        return [sight for sight in self.sights if sight.rest.thing == thing]

    def twins(self, thing: int) -> list[int]:
        """The things that cannot be told from one, itself among them."""
        return [n for n, kind in enumerate(self.life.things) if kind == self.life.things[thing]]

    def stop_after(self, sight: Sight, time: int) -> int | None:
        """When the robot next leaves the station of a rest."""
        ends = (p.stops[sight.rest.spot.station][1] for p in self.simulation.patrols if sight.rest.spot)
        return next((end for end in ends if end >= time), None)

    @cached_property
    def changes(self) -> list[Change]:
        """Those that were plain to see. A memory has to tell each of them."""
        return [change for change in self._story(plain=True) if change in self._story(plain=False)]

    @cached_property
    def debatable(self) -> list[Change]:
        """Those that rest on a glimpse, or on a place that was partly hidden. They are no error, and no merit."""
        return [change for change in self._story(plain=True) + self._story(plain=False) if change not in self.changes]

    def _story(self, plain: bool) -> list[Change]:
        changes = []
        for thing in range(len(self.life.things)):
            known = [sight for sight in self.of(thing) if len(sight.seen if plain else sight.glimpsed)]
            for old, new in zip([None, *known], [*known, None], strict=True):
                if old and new and not self._was_away(old, new, plain):
                    changes.append(Change("moved", old, new))
                    continue
                if old and (len(old.emptied) if plain else old.rest.ended < END_OF_TIME):
                    changes.append(Change("disappeared", old, None))
                if new and (len(new.vacant) if plain else new.rest.began):
                    changes.append(Change("appeared", None, new))
        return changes

    def _was_away(self, old: Sight, new: Sight, plain: bool) -> bool:
        """Whether a patrol found the thing in neither place."""
        if not plain:
            return any(old.rest.ended < p.stamps[-1] < new.rest.began for p in self.simulation.patrols)
        looked = len(old.emptied) and len(new.vacant)
        return bool(
            looked and new.seen[0] > old.emptied[0] + _CARRIED and new.vacant[-1] + 10 * _CARRIED > old.emptied[0]
        )
