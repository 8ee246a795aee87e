"""The whole graph as of one time, with a table of its stays by which questions are pruned."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.graph import room_names
from memory_nodes.graph.summaries import has_lasted, is_worth_mention
from memory_nodes.history.atlas import Atlas, Room, locate
from memory_nodes.history.hearsay import with_reports
from memory_nodes.history.objects import Thing, stays_as_of, things_of
from memory_nodes.records import END_OF_TIME, ROBOT, Area, Stay, Track
from memory_nodes.store import deeds, keyframes, rooms, stays, tracks
from memory_nodes.store.database import Database

_ON_FLOOR_M = 0.12


class Table:
    """One row for each stay that was ever read. A column is an array, with room to spare after the last row."""

    def __init__(self) -> None:
        self.real, self.listed, self.latest, self.on_floor = (np.zeros(0, bool) for _ in range(4))
        """`real`: its thing can be an answer. A row that is not is never used."""
        self.first, self.last, self.gone, self.changed = (np.zeros(0, np.int64) for _ in range(4))
        """`changed`: the end of its thing's last change that involves it; 0 for none."""
        self.room, self.previous, self.sign, self.on, self.inside, self.under = (np.zeros(0, int) for _ in range(6))
        """Indices, or -1."""
        self.newest = np.zeros(0, int)
        """The row of its thing's latest stay."""
        self.sureness, self.low, self.high = np.zeros(0), np.zeros((0, 3)), np.zeros((0, 3))

    def grow(self, rows: int) -> None:
        """Make room for that many."""
        if rows > len(self.real):
            for name, column in vars(self).items():
                setattr(self, name, np.concatenate([column, np.zeros((rows, *column.shape[1:]), column.dtype)]))


class Catalogue:
    """Without a time it follows the file: `refresh` reads only the objects that have changed."""

    def __init__(self, db: Database, at: int | None = None) -> None:
        self._db, self._at, self._edition = db, at, db.edition
        self.things: dict[str, Thing] = {}
        self.table, self.rows = Table(), dict[str, int]()
        self.entries: list[tuple[Thing, Stay] | None] = []
        """By row."""
        self.by_word: dict[str, dict[Thing, list[int]]] = defaultdict(dict)
        """The real things that have a vote for each word, with their rows."""
        self.named: set[Thing] = set()
        self.captioned: set[Thing] = set()
        self.time = at or 0
        self._riders: dict[str, set[str]] = {}  # For each object with reports, the objects whose places decide its own.
        self._carrier: list[float] | None = None
        self._mobility = np.array([2.0, 6.0])  # Of all small things; it starts from one move in three days.
        self._vectors: Array | None = None
        self.phrases: dict[Stay, str] = {}
        """For sentences to keep the words for each stay's whereabouts in, until anything changes."""
        self._derived = WeakKeyDictionary[object, dict[str, Array]]()
        self._areas: list[Area] = []
        self.revision, self._rooms_revision = stays.changed(db, 0)[0], -1
        self._add(self._with_reports(things_of(stays.read(db) if at is None else stays_as_of(db, at))))
        self.refresh()

    @property
    def is_void(self) -> bool:
        """Whether it may hold what the writer has since taken back or rewritten."""
        return self._edition != self._db.edition

    @property
    def is_present(self) -> bool:
        """False for one of the past."""
        return self._at is None

    @property
    def days_per_move(self) -> float:
        """How long a small thing tends to stay in one place here."""
        return float(self._mobility[1] / self._mobility[0])

    def refresh(self) -> None:
        """Catch up with the file."""
        self.time = (deeds.latest_time(self._db) or 0) if self._at is None else self._at
        if (revision := rooms.revision(self._db)) != self._rooms_revision:
            self._areas = [area for area in rooms.read(self._db) if area.first_seen <= self.time]
            self._rooms_revision, self._taught = revision, rooms.names(self._db)
            self._place(np.arange(len(self.table.real)))
        if self._at is not None:
            return
        self.revision, changed = stays.changed(self._db, self.revision)
        former = (entry[0].id for key in changed if key in self.rows and (entry := self.entries[self.rows[key]]))
        objects = {*former, *filter(None, changed.values())}
        moved = objects | {ROBOT} if self._carrier and self._carrier != self.robot.tolist() else objects
        if objects := objects | {key for key, holders in self._riders.items() if holders & moved}:
            fresh = things_of(stays.read(self._db, objects))
            for key in objects & self.things.keys():
                self._drop(self.things[key])
            for key in objects - {thing.id for thing in fresh}:
                self.things.pop(key, None)
            self._add(self._with_reports(fresh))

    @property
    def robot(self) -> Array:
        """Where the camera is."""
        if self.is_present and (position := self._db.fact("camera")):
            return np.array(position)
        anchor = keyframes.newest_anchor(self._db, self.time)
        return keyframes.camera_position(self._db, anchor) if anchor else np.zeros(3)

    def chain_of(self, stay_id: str) -> list[Stay]:
        """The stays of the object that a stay belongs to."""
        entry = self._entry(stay_id)
        return entry[0].chain if entry else []

    def listing(self) -> list[Thing]:
        """The things that count as objects, in the order in which they were first seen."""
        return sorted((t for t in self.things.values() if t.listed), key=lambda thing: thing.chain[0].first_seen)

    def told(self) -> list[Thing]:
        """The things that anything was reported of."""
        return [self.things[key] for key in self._riders if key in self.things]

    def thing(self, object_id: str) -> Thing:
        """An object by any id that it has had."""
        if (entry := self._entry(object_id)) is None or not entry[0].listed:
            raise InputError(f"The memory has no object {object_id!r}.")
        return entry[0]

    def things_at(self, rows: Iterable[int]) -> list[Thing]:
        """The things of some rows, each once."""
        return list(dict.fromkeys(entry[0] for row in rows if (entry := self.entries[row])))

    def rows_of(self, things: Iterable[Thing] = (), words: Iterable[str] = ()) -> Array:
        """A mask of the rows of some things, and of the real ones that have a vote for some words."""
        mask = np.zeros(len(self.table.real), bool)
        mask[[self.rows[stay.id] for thing in things for stay in thing.chain]] = True
        for word in self.by_word.keys() & words:
            mask[np.fromiter(chain.from_iterable(self.by_word[word].values()), int)] = True
        return mask

    def derived(self, owner: object, name: str, values_of: Callable[[list[Thing]], Array], rows: Array) -> Array:
        """A number for the thing of each row. It is kept under its owner's name for it, until the thing changes."""
        columns = self._derived.setdefault(owner, {})
        if name not in columns or len(columns[name]) != len(self.table.real):
            columns[name] = np.full(len(self.table.real), np.nan)
        column = columns[name]
        if (missing := rows[np.isnan(column[rows])]).size:
            newest, of_row = np.unique(self.table.newest[missing], return_inverse=True)
            column[missing] = values_of(self.things_at(newest.tolist()))[of_row]
        return column[rows]

    def passers(self, start: int = 0, end: int = END_OF_TIME, most: int = -1) -> list[Track]:
        """The people and animals that were seen between two times; or the last few of them."""
        return tracks.passers(self._db, start, min(end, self.time), most)

    @cached_property
    def atlas(self) -> Atlas:
        """The rooms, named after what stands in them."""
        t = self.table
        there = np.flatnonzero((t.sureness > 0) & (t.gone == END_OF_TIME) & (t.room >= 0))
        evidence = room_names.evidence(t.room[there], t.sign[there], t.sureness[there], len(self._areas))
        return Atlas(self._areas, self._taught, evidence)

    def area(self, room_id: str) -> Area:
        """A room's cells."""
        return next(area for area in self._areas if area.id == room_id)

    def rooms_at(self, points: Array) -> Array:
        """Indices into the atlas's rooms; -1 for none."""
        return locate(self._areas, points)

    def room_of(self, stay: Stay) -> Room | None:
        """The room that a stay is in."""
        if (row := self.rows.get(stay.id)) is None:
            return self.room_at(stay.summary.centre)
        return self.atlas.rooms[self.table.room[row]] if self.table.room[row] >= 0 else None

    def room_at(self, point: Array) -> Room | None:
        """The room that a point is in."""
        index = self.rooms_at(point[None])[0]
        return self.atlas.rooms[index] if index >= 0 else None

    def is_on_floor(self, stay: Stay) -> bool:
        """Whether a portable thing stands on the floor."""
        return stay.summary.is_portable and stay.id in self.rows and bool(self.table.on_floor[self.rows[stay.id]])

    def cosines(self, vector: Array) -> Array:
        """Of each row's embedding with a vector."""
        if self._vectors is None or len(self._vectors) != len(self.table.real):
            self._vectors = np.zeros((len(self.table.real), len(vector)), np.float32)
            for row, entry in enumerate(self.entries):
                self._vectors[row] = entry[1].summary.embedding if entry else 0
        return self._vectors[: len(self.entries)] @ vector

    def _entry(self, any_id: str) -> tuple[Thing, Stay] | None:
        row = self.rows.get(any_id if "~" in any_id else stays.resolve(self._db, any_id) or "")
        return None if row is None else self.entries[row]

    def _with_reports(self, fresh: list[Thing]) -> list[Thing]:
        if not any(stay.deeds for thing in fresh for stay in thing.chain):
            return fresh
        by_stay = {stay.id: thing for thing in fresh for stay in thing.chain}

        def told(thing: Thing, within: tuple[str, ...]) -> Thing:
            """`within` are the things that this one holds, so that a ring of reports ends."""
            if not any(stay.deeds for stay in thing.sighted) or thing.id in within:
                return thing
            depends = self._riders.setdefault((*within, thing.id)[0], set())

            def holders(stay_id: str) -> list[Stay]:
                entry = self._entry(stay_id)
                holder = by_stay.get(stays.resolve(self._db, stay_id) or "") or (entry[0] if entry else None)
                depends.add(holder.id if holder else stay_id)
                return told(holder, (*within, thing.id)).chain if holder else []

            def robot() -> Array:
                depends.add(ROBOT)
                self._carrier = self.robot.tolist()
                return self.robot

            return Thing(with_reports(thing.sighted, holders, robot), thing.sighted)

        return [told(thing, ()) for thing in fresh]

    def _row(self, stay_id: str | None) -> int:
        if not stay_id:
            return -1
        if stay_id not in self.rows:
            self.rows[stay_id] = len(self.entries)
            self.entries.append(None)
            self.table.grow(len(self.entries))
        return self.rows[stay_id]

    def _add(self, fresh: list[Thing]) -> None:
        t, rows = self.table, list[int]()
        for thing in fresh:
            self.things[thing.id], real = thing, thing.listed or is_worth_mention(thing.latest)
            self._mobility += _mobility(thing)
            if thing.name:
                self.named.add(thing)
            if real and any(remark.kind == "caption" for stay in thing.chain for remark in stay.remarks):
                self.captioned.add(thing)
            changed = {stay: change.before for change in thing.changes for stay in (change.old, change.new)}
            own: list[int] = []
            for stay, until in zip(thing.chain, [*(s.first_seen for s in thing.chain[1:]), END_OF_TIME], strict=True):
                others: dict[str, str] = {relation.kind: relation.other for relation in stay.relations}
                row, *links = map(self._row, (stay.id, stay.previous, *map(others.get, ("on", "in", "under"))))
                self.entries[row], (t.previous[row], t.on[row], t.inside[row], t.under[row]) = (thing, stay), links
                t.real[row], t.listed[row], t.latest[row] = real, thing.listed, stay is thing.latest
                t.first[row], t.last[row], t.changed[row] = stay.first_seen, stay.last_seen, changed.get(stay, 0)
                t.gone[row] = until if stay is thing.latest and thing.present else min(stay.gone or 0, until)
                t.low[row], t.high[row] = stay.summary.low, stay.summary.high
                t.sign[row], t.sureness[row] = room_names.sign_of(stay) if has_lasted(stay) else (0, 0)
                if self._vectors is not None and row < len(self._vectors):
                    self._vectors[row] = stay.summary.embedding
                own.append(row)
            t.newest[own] = own[-1]
            for word in thing.votes if real else ():
                self.by_word[word][thing] = own
            rows += own
        for column in (column for columns in self._derived.values() for column in columns.values()):
            column[[row for row in rows if row < len(column)]] = np.nan
        self._place(np.array(rows, int))

    def _drop(self, thing: Thing) -> None:
        self._mobility -= _mobility(thing)
        self._riders.pop(thing.id, None)
        self.named.discard(thing)
        self.captioned.discard(thing)
        for word in thing.votes:
            self.by_word[word].pop(thing, None)
        for row in (self.rows[stay.id] for stay in thing.chain):
            self.entries[row], self.table.real[row], self.table.listed[row] = None, False, False
            self.table.sureness[row] = 0

    def _place(self, rows: Array) -> None:
        t, floors = self.table, np.array([*(area.centre[2] for area in self._areas), -np.inf])
        t.room[rows] = self.rooms_at((t.low[rows] + t.high[rows]) / 2)
        t.on_floor[rows] = (t.low[rows, 2] < floors[t.room[rows]] + _ON_FLOOR_M) & (t.on[rows] < 0)
        vars(self).pop("atlas", None)
        self.phrases.clear()


def _mobility(thing: Thing) -> tuple[float, float]:
    return thing.mobility if thing.listed and thing.latest.summary.is_handy else (0, 0)
