"""Which stays are at a place: from 0 to 1, for every row of a table at once."""

from collections.abc import Callable, Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.history.catalogue import Catalogue, Table
from memory_nodes.query.names import stems
from memory_nodes.query.typed import Place
from memory_nodes.records import Stay

_MOST_MEASURED = 32
"""Stored relations serve for all the things that fit a place's name. Distances are taken from the best of them."""
_NEAR_M, _NEAR_ME_M, _BESIDE_M, _AT_M = 0.75, 2.0, 1.5, 0.25
_FLOOR = ("floor", "ground")


class Places:
    """`named` gives, by row, how well each thing fits a name.

    `eye` gives where a stay was seen from; or, without one, where the robot is.
    """

    def __init__(self, known: Catalogue, named: Callable[[str], Array], eye: Callable[[Stay | None], Array]) -> None:
        self._known, self._named, self._eye = known, named, eye
        self.missing: list[str] = []
        """The names that fitted nothing."""
        self.unused: list[str] = []
        """The conditions that could not be applied."""

    def fit(self, places: Sequence[Place], window: tuple[int, int], table: Table | None = None) -> Array:
        """All of some places, whose own things have to be there at some time in a window."""
        t = table or self._known.table
        fit = np.ones(len(t.real))
        for place in places:
            fit *= self._one(place, window, t) if place.relation != "nearest" else 1
        return fit

    def distances(self, place: Place, window: tuple[int, int], rows: Array) -> Array:
        """From some rows to the nearest thing of a place, or to the robot."""
        t = self._known.table
        if place.name == "me":
            return np.linalg.norm((t.low[rows] + t.high[rows]) / 2 - self._eye(None), axis=1)
        anchors = _best(self._weights(place.name, window) * self.fit(place.within, window))
        gaps = np.maximum(t.low[rows, None] - t.high[anchors], t.low[anchors] - t.high[rows, None]).clip(0)
        return np.where(rows[:, None] == anchors, np.inf, np.linalg.norm(gaps, axis=2)).min(axis=1, initial=np.inf)

    def _one(self, place: Place, window: tuple[int, int], t: Table) -> Array:
        rooms = self._known.atlas.called(place.name)
        if rooms is None and place.name == "room":  # The one that the robot is in.
            rooms = np.arange(len(self._known.atlas.rooms)) == self._known.rooms_at(self._eye(None)[None])[0]
        if rooms is not None or place.name in (*_FLOOR, "me"):
            self.unused += [words_for([inner]) for inner in place.within if inner.relation == "nearest"]
        if rooms is not None:
            self.missing += [place.name] * (not rooms.any())
            own = np.append(rooms, 0)[t.room]
        elif place.name in _FLOOR:
            own = t.on_floor * 1.0
        elif place.name == "me":
            own = (np.linalg.norm((t.low + t.high) / 2 - self._eye(None), axis=1) < _NEAR_ME_M) * 1.0
        elif t is self._known.table and (reported := self._reported(place)).any():
            own = reported
        else:
            weights = self._weights(place.name, window)
            for nearest in (inner for inner in place.within if inner.relation == "nearest" and weights.any()):
                rows = np.flatnonzero(weights > 0.5 * weights.max())
                weights = weights * (np.arange(len(weights)) == rows[self.distances(nearest, window, rows).argmin()])
            own = self._related(place, weights, window, t)
            if place.within:
                # In "the mug on the table by the door", either of the two may be what is by the door.
                inner = self._related(place, weights * self.fit(place.within, window), window, t)
                return np.maximum(inner, own * self.fit(place.within, window, t))
        return own * self.fit(place.within, window, t)

    def _reported(self, place: Place) -> Array:
        """The stays at a place that only reports name, such as a drawer."""
        known, name = self._known, stems(place.name)
        fit = np.zeros(len(known.table.real))
        for stay in (stay for thing in known.told() for stay in thing.chain if stay.report):
            for r in (r for r in stay.relations if place.relation in (r.kind, "at")):
                part, of, _ = r.label.partition(" of the ")
                fit[known.rows[stay.id]] = bool(of or not r.other) and (
                    stems(part).endswith(name) or name == stems(r.label)
                )
        return fit

    def _weights(self, name: str, window: tuple[int, int]) -> Array:
        """By row, how surely each stay is of a thing with that name."""
        known, t, weights = self._known, self._known.table, self._named(name)
        # A kitchen table is a table, and more likely the one in the kitchen.
        if " " in name and (rooms := known.atlas.called(name.split()[0])) is not None and rooms.any():
            weights *= np.append(np.maximum(rooms, 0.4), 0.4)[t.room]
        weights *= (t.gone > window[0]) & ((t.first <= window[1]) | (t.changed == 0))
        self.missing += [name] * (not weights.any())
        return weights

    def _related(self, place: Place, weights: Array, window: tuple[int, int], t: Table) -> Array:
        relation, own, fit = place.relation, self._known.table, np.zeros(len(t.real))
        by_row = np.append(weights, 0)
        if relation in ("on", "in", "at"):
            base = np.where(t.on >= 0, t.on, t.inside)
            # What is in a bowl on the table is on the table too.
            fit = np.append(np.maximum(weights, by_row[np.where(own.on >= 0, own.on, own.inside)]), 0)[base]
            fit = np.maximum(by_row[t.inside], 0.6 * fit) if relation == "in" else fit
        if relation in ("under", "at"):
            fit = np.maximum(fit, by_row[t.under] * (1 if relation == "under" else 0.7))
        others = _best(self._weights(place.other, window)) if place.other else np.zeros(0, int)
        reach = _AT_M if relation in ("on", "in", "at") else _BESIDE_M + 3 * bool(place.other)
        best, free = _best(weights), np.flatnonzero(_may_be(relation, t) & (t.real | (t is not own)))
        near = np.ones((len(best), len(free)), bool)
        for axis in (0, 1):
            near &= t.low[free, axis] < own.high[best, axis, None] + reach
            near &= t.high[free, axis] > own.low[best, axis, None] - reach
        pairs = np.divmod(np.flatnonzero(near), max(len(free), 1))
        anchors, rows = best[pairs[0]], free[pairs[1]]
        together = (t.gone[rows] > own.first[anchors] * (own.changed[anchors] > 0)) & (
            t.first[rows] < own.gone[anchors]
        )
        together &= (rows != anchors) | (t is not own)
        anchors, rows = anchors[together], rows[together]
        np.maximum.at(fit, rows, weights[anchors] * self._measured(relation, anchors, others, t, rows))
        return fit

    def _measured(self, relation: str, anchors: Array, others: Array, t: Table, rows: Array) -> Array:
        """For pairs of a place's own row and another."""
        own = self._known.table
        low, high, lows, highs = own.low[anchors], own.high[anchors], t.low[rows], t.high[rows]
        centres, middle = (lows + highs) / 2, (low + high) / 2
        over = ((centres[:, :2] > low[:, :2] - 0.05) & (centres[:, :2] < high[:, :2] + 0.05)).all(axis=1)
        smaller = (highs - lows)[:, :2].prod(axis=1) < 0.7 * (high - low)[:, :2].prod(axis=1)
        rests = over & smaller & (lows[:, 2] > middle[:, 2] - 0.1) & (lows[:, 2] < high[:, 2] + 0.1) & ~t.on_floor[rows]
        if relation == "on":
            return 0.9 * rests
        if relation == "in":
            return 0.6 * (over & smaller & (lows[:, 2] > low[:, 2]) & (highs[:, 2] < high[:, 2]))
        gaps = np.linalg.norm(np.maximum(lows - high, low - highs).clip(0), axis=1)
        if relation == "at":
            return np.maximum(0.9 * rests, 0.55 * ((gaps < _AT_M) & smaller & ~t.on_floor[rows] & (t.on[rows] < 0)))
        same_room = (t.room[rows] == own.room[anchors]) | (t.room[rows] < 0) | (own.room[anchors] < 0)
        if relation in ("under", "above"):
            close = np.linalg.norm(np.maximum(centres - high, low - centres).clip(0)[:, :2], axis=1) < 0.3
            close &= same_room & (gaps < _BESIDE_M)
            if relation == "above":
                return close & (lows[:, 2] > high[:, 2]) & (t.on[rows] != anchors) & ~rests
            return 0.9 * (close & (highs[:, 2] < low[:, 2] + 0.05) & smaller)
        beside = same_room & (t.on[rows] != anchors) & (t.inside[rows] != anchors)
        beside &= (rows != own.on[anchors]) | (t is not own)
        if relation == "near":
            return beside * (gaps < _NEAR_M) * (1 - 0.5 * gaps)
        offsets = (centres - middle)[:, :2]
        if relation == "between":
            fit = np.zeros(len(rows), bool)
            for other in others:
                lines = ((own.low[other] + own.high[other]) / 2 - middle)[:, :2]
                lengths = np.linalg.norm(lines, axis=1)
                along = (offsets * lines).sum(axis=1) / np.maximum(lengths**2, 1e-6)
                off = np.linalg.norm(offsets - along[:, None] * lines, axis=1)
                apart = (anchors != other) & (rows != other) & (own.room[anchors] == own.room[other])
                fit |= apart & (along > 0.1) & (along < 0.9) & (off < 0.1 + 0.2 * lengths)
            return fit & beside & (t.on[rows, None] != others).all(axis=1)
        distinct, of_pair = np.unique(anchors, return_inverse=True)
        eyes = [self._eye(entry[1] if (entry := self._known.entries[row]) else None) for row in distinct]
        ahead = (middle - np.reshape(eyes, (-1, 3))[of_pair])[:, :2]
        depth, side = ((offsets * axis).sum(axis=1) for axis in (ahead, ahead[:, ::-1] * (1, -1)))
        wanted = {"behind": depth, "in front of": -depth, "right of": side, "left of": -side}[relation]
        return beside * (wanted >= np.maximum(abs(depth), abs(side))) * (gaps < _BESIDE_M) * (1 - 0.3 * gaps)


def _may_be(relation: str, t: Table) -> Array:
    """The rows that are worth measuring. What is known to be on something is on or in nothing else."""
    if relation in ("on", "in"):
        return (t.on < 0) & ~(t.on_floor & (relation == "on"))
    return ~t.on_floor if relation == "at" else np.ones(len(t.on), bool)


def _best(weights: Array) -> Array:
    rows = np.flatnonzero(weights > 0)
    return rows[np.argsort(-weights[rows], kind="stable")[:_MOST_MEASURED]]


def words_for(places: Sequence[Place], preposition: str | None = None) -> str:
    """Such as "on the table in the kitchen". `preposition` replaces that of the first."""
    phrases: list[str] = []
    for place in places:
        relation = (preposition if not phrases else None) or {"nearest": "nearest to"}.get(
            place.relation, place.relation
        )
        bare = (
            place.name.startswith("my ")
            or place.name in ("me", "upstairs", "downstairs")
            or "'" in place.name
            or place.name[-1].isdigit()
        )
        name = place.name if bare else f"the {place.name}"
        relation = "" if place.name.endswith("stairs") and bare and relation == "in" else relation
        phrases += [relation, name, place.other and f"and the {place.other}", words_for(place.within)]
    return " ".join(filter(None, phrases))
