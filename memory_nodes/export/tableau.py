"""The graph as shapes to draw, at any moment of its story."""

import colorsys
import zlib
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.summaries import carrying
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.objects import Thing
from memory_nodes.records import END_OF_TIME


@dataclass(frozen=True, eq=False)
class Tableau:
    """The objects that were in their places at one time. The arrays have a row for each."""

    ids: list[str]
    names: list[str]
    boxes: Array
    """(n, 2, 3): low and high corners."""
    colours: Array
    relations: Array
    """(m, 2): rows of a thing, and of what it is on, in or under."""

    def only(self, kept: Array) -> "Tableau":
        """Some of them, by a mask."""
        relations = (np.cumsum(kept) - 1)[self.relations[kept[self.relations].all(axis=1)]]
        ids, names = (list(compress(each, kept)) for each in (self.ids, self.names))
        return Tableau(ids, names, self.boxes[kept], self.colours[kept], relations)

    def hit(self, origin: Array, direction: Array) -> str | None:
        """The smallest that a ray meets near the first, since a table's box holds what lies on it."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ways = (self.boxes + np.array([[-0.03], [0.03]]) - origin) / direction
        enters, leaves = np.nanmax(ways.min(axis=1), axis=1), np.nanmin(ways.max(axis=1), axis=1)
        if not (met := np.flatnonzero((enters <= leaves) & (leaves > 0))).size:
            return None
        met = met[enters[met] <= leaves[met[enters[met].argmin()]]]
        return self.ids[met[np.ptp(self.boxes[met], axis=1).prod(axis=1).argmin()]]


def tableau(known: Catalogue, at: int = END_OF_TIME - 1) -> Tableau:
    """With all that has been learnt since, which costs nothing to work out."""
    t = known.table
    rows = np.flatnonzero(t.listed & (t.first <= at) & (at < t.gone)).tolist()
    things, numbers = (
        [entry[0] for row in rows if (entry := known.entries[row])],
        {row: n for n, row in enumerate(rows)},
    )
    related = [
        (n, numbers[c[row]]) for row, n in numbers.items() for c in (t.on, t.inside, t.under) if c[row] in numbers
    ]
    return Tableau(
        [thing.id for thing in things],
        [thing.called for thing in things],
        np.stack([t.low[rows], t.high[rows]], axis=1),
        np.array([hue(thing.label) for thing in things], np.uint8).reshape(-1, 3),
        np.array(related, int).reshape(-1, 2),
    )


def hue(label: str) -> tuple[int, int, int]:
    """A colour for each label, dark enough for a white page."""
    red, green, blue = (
        round(255 * part) for part in colorsys.hsv_to_rgb(zlib.crc32(label.encode()) / 2**32, 0.85, 0.8)
    )
    return red, green, blue


def trail(thing: Thing) -> Array:
    """(n, 2, 3): the legs from place to place. They are straight where the way was not seen."""
    points = []
    for stay in thing.chain:
        points += [stay.summary.centre, *(track.points if (track := carrying(stay)) else ())]
    return np.reshape(list(pairwise(points)), (-1, 2, 3))


def moments(known: Catalogue) -> list[int]:
    """The times at which the picture changes, to the second, and the latest."""
    t = known.table
    times = np.concatenate([t.first[t.listed], t.gone[t.listed & (t.gone < END_OF_TIME)]])
    return np.unique(np.minimum(np.append(-(-times // 10**9) * 10**9, known.time), known.time)).tolist()
