"""Each object's latest stay. Every revision appends its evidence and brings the derived rows up to date."""

import hashlib
from collections import deque
from dataclasses import replace
from functools import cached_property

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.relations import REACH_M, relate
from memory_nodes.graph.reported import last_move
from memory_nodes.graph.summaries import is_listed, may_have_left, summarise
from memory_nodes.records import Anchor, Deed, Evidence, Remark, Sighting, Stay, Summary, Track
from memory_nodes.store import corrections, deeds, evidence, stays, tracks
from memory_nodes.store.database import Database

_SOURCE = "identity"
_LOOKS_KEPT = 4
_ENDED_KEPT = 200


class Ledger:
    """The graph's state, and the only code that writes it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        latest = stays.read_latest(db)
        self.present = [stay for stay in latest if stay.gone is None]
        self.absent = {s: self.looks(s) for s in latest if s.gone is not None and (s.previous or _is_sought(s))}
        """Each with how its object looked in its last few places."""
        self.ended = deque(sorted(self.absent, key=lambda stay: stay.gone or 0), _ENDED_KEPT)
        """The stays that ended last, which a look that comes back late may still show."""
        self.revision = 0
        """Grows with each change to a listed object, other than being seen again."""
        self._sightings: dict[Stay, list[tuple[Anchor, Sighting]]] = {}
        self._boxes: Array | None = None
        self._unsaved: dict[Stay, None] = {}
        self._disturbed: list[Array] = []
        self._told, self._heard = [stay for stay in latest if stay.deeds], deeds.last_number(db)

    @property
    def boxes(self) -> Array:
        """(n, 2, 3): the low and high corners of the present stays."""
        if self._boxes is None:
            self._boxes = np.array([(s.summary.low, s.summary.high) for s in self.present]).reshape(-1, 2, 3)
        return self._boxes

    def around(self, low: Array, high: Array, reach_m: float) -> list[Stay]:
        """The present stays within reach of a box."""
        touching = ((self.boxes[:, 0] <= high + reach_m) & (self.boxes[:, 1] >= low - reach_m)).all(axis=1)
        return [self.present[i] for i in np.flatnonzero(touching)]

    @cached_property
    def rejected(self) -> list[tuple[Summary, list[tuple[Anchor, Sighting]]]]:
        """What a user said is no object, with its sightings."""
        ids = (stay_id for kind, stay_id, _ in corrections.rulings(self._db) if kind == "rejected")
        return [(summarise(seen), seen) for stay_id in ids if (seen := evidence.given_to(self._db, stay_id))]

    def reported(self) -> list[Stay]:
        """The objects' latest stays that they are reported to have left."""
        return [stay for stay in self._told if last_move(stay) and (stay.gone is None or stay in self.absent)]

    def hear(self) -> int | None:
        """Take in the reports that have been added to the file, and give the time of the last."""
        fresh = deeds.after(self._db, self._heard)
        for stay_id, deed in fresh:
            self._heard = deed.number
            for stay in (stay for stay in (*self.present, *self.absent) if stay.id == stay_id):
                stay.deeds = tuple(sorted((*stay.deeds, deed), key=lambda deed: deed.stamp))
                self._told += [stay] * (stay not in self._told)
        return fresh[-1][1].stamp if fresh else None

    def refute(self, stay: Stay, deed: Deed, stamp: int) -> None:
        """The place where a report put the thing was seen without it."""
        stay.deeds = tuple(replace(deed, refuted=stamp) if other is deed else other for other in stay.deeds)
        deeds.refute(self._db, deed, stamp)
        stays.touch(self._db, stay.id)
        self.revision += 1

    def sightings(self, stay: Stay) -> list[tuple[Anchor, Sighting]]:
        """A stay's sightings, oldest first."""
        if stay.gone is not None:
            return evidence.sightings(self._db, stay.id)
        if stay not in self._sightings:
            self._sightings[stay] = evidence.sightings(self._db, stay.id)
        return self._sightings[stay]

    def misses(self, stay: Stay) -> int:
        """How many looks had a stay in plain view and did not find it."""
        return evidence.misses(self._db, stay.id)

    def begin(self, anchor: Anchor, sighting: Sighting) -> Stay:
        """Open a stay with its first sighting."""
        stay_id = hashlib.blake2b(f"{anchor.id} {sighting.box}".encode(), digest_size=6).hexdigest()
        stay = Stay(stay_id, stay_id, summarise([(anchor, sighting)]), anchor.stamp, anchor.stamp)
        self.present.append(stay)
        self._sightings[stay] = []
        self.sight(stay, anchor, sighting)
        return stay

    def sight(self, stay: Stay, anchor: Anchor, sighting: Sighting) -> None:
        """Add a sighting."""
        self.sightings(stay).append((anchor, sighting))
        evidence.add_sighting(self._db, stay.id, anchor, sighting)
        self.confirm(stay, anchor.stamp, anchor.camera)
        self._summarise(stay)

    def confirm(self, stay: Stay, stamp: int, camera: str) -> None:
        """The thing is still there."""
        was_listed = is_listed(stay)
        stay.last_seen = max(stay.last_seen, stamp)
        evidence.add(self._db, Evidence(stay.id, "present", stamp, camera))
        self._unsaved[stay] = None
        if is_listed(stay) != was_listed:
            self._disturb(stay)

    def miss(self, stay: Stay, anchor: Anchor) -> None:
        """A look had the place in plain view, and found no thing there."""
        evidence.add(self._db, Evidence(stay.id, "missed", anchor.stamp, anchor.camera))
        self._summarise(stay)

    def end(self, stay: Stay, stamp: int, camera: str) -> None:
        """The place was seen without the thing."""
        self._disturb(stay)
        stay.gone = max(stamp, stay.last_seen)
        evidence.add(self._db, Evidence(stay.id, "gone", stay.gone, camera))
        self._remove(stay)
        neighbours = self._neighbours(stay)
        came = {other.id for other in neighbours if other.first_seen > stay.last_seen}
        if any(relation.other in came for relation in stay.relations):
            stay.relations = relate(stay, neighbours)
        self._unsaved[stay] = None
        self.ended.append(stay)
        if _is_sought(stay):
            self.absent[stay] = self.looks(stay)

    def merge(self, stay: Stay, into: Stay, stamp: int) -> None:
        """Two stays are one thing in one place. `stay` must be its object's first."""
        self._sightings[into] = sorted(self.sightings(into) + self.sightings(stay), key=lambda s: s[0].stamp)
        if stay.first_seen < into.first_seen and not into.previous:
            into.first_seen, into.vacant = stay.first_seen, stay.vacant
        into.remarks = tuple(sorted(into.remarks + stay.remarks, key=lambda remark: remark.stamp))
        into.deeds = tuple(sorted(into.deeds + stay.deeds, key=lambda deed: deed.stamp))
        self._told = [other for other in dict.fromkeys([*self._told, into]) if other.deeds and other is not stay]
        into.last_seen, into.given = max(into.last_seen, stay.last_seen), into.given or stay.given
        into.apart += stay.apart
        evidence.add(self._db, Evidence(stay.id, "same", stamp, _SOURCE, into.id))
        stays.merge(self._db, stay.id, into.id)
        self._remove(stay)
        self._unsaved.pop(stay, None)
        self._summarise(into)

    def link(self, old: Stay, new: Stay, stamp: int) -> None:
        """The thing that left one place is the one in the other."""
        new.previous, new.object_id, new.given = old.id, old.object_id, new.given or old.given
        evidence.add(self._db, Evidence(new.id, "follows", stamp, _SOURCE, old.id))
        self.absent.pop(old, None)
        self._unsaved[new] = None
        self._disturb(new)

    def unlink(self, old: Stay, new: Stay, stamp: int) -> None:
        """It is not, after all. `new` must be its object's latest stay."""
        self.revision += 1
        new.previous, new.object_id, new.given = None, new.id, new.given * (new.given != old.given)
        evidence.add(self._db, Evidence(new.id, "follows", stamp, _SOURCE))
        stays.write(self._db, new)
        self.absent[old] = self.looks(old)
        self._disturb(new)

    def vacate(self, stay: Stay, stamp: int, camera: str) -> None:
        """The place was seen without the thing at this time, before it came."""
        stay.vacant = stamp
        evidence.add(self._db, Evidence(stay.id, "vacant", stamp, camera))
        self._unsaved[stay] = None
        self._disturb(stay)

    def remark(self, stay: Stay, remark: Remark) -> None:
        """Add words about a stay."""
        stay.remarks += (remark,)
        stays.add_remark(self._db, stay.id, remark)
        self.revision += 1

    def follow(self, stay: Stay, track: Track) -> None:
        """Something like the thing was seen to move off from its place."""
        stay.track = track
        tracks.write(self._db, track, stay.id)
        stays.touch(self._db, stay.id)
        self.revision += 1

    def save(self) -> None:
        """Give new relations to what changed and to its neighbours, and to nothing else; then write the rows."""
        for stay in dict.fromkeys(s for low, high in self._disturbed for s in self.around(low, high, REACH_M)):
            relations = relate(stay, self._neighbours(stay))
            if relations != stay.relations:
                stay.relations, self._unsaved[stay] = relations, None
        for stay in self._unsaved:
            stays.write(self._db, stay)
        self._disturbed, self._unsaved = [], {}

    def looks(self, stay: Stay) -> list[Summary]:
        """How a stay's object looked in its last few places."""
        chain = stays.read(self._db, [stay.object_id])
        earlier = [other.summary for other in chain if other.first_seen < stay.first_seen]
        return [*earlier[-_LOOKS_KEPT:], stay.summary]

    def _neighbours(self, stay: Stay) -> list[Stay]:
        return [other for other in self.around(stay.summary.low, stay.summary.high, REACH_M) if is_listed(other)]

    def _summarise(self, stay: Stay) -> None:
        self._disturb(stay)
        stay.summary = summarise(self.sightings(stay), self.misses(stay))
        stays.write_summary(self._db, stay)
        self._disturb(stay)
        self._boxes = None

    def _remove(self, stay: Stay) -> None:
        self.present.remove(stay)
        self._sightings.pop(stay, None)
        self._disturb(stay)
        self._boxes = None

    def _disturb(self, stay: Stay) -> None:
        if is_listed(stay):
            self.revision += 1
            self._disturbed.append(np.array([stay.summary.low, stay.summary.high]))


def _is_sought(stay: Stay) -> bool:
    """Whether look-alikes of a stay that has ended are worth linking to it."""
    return may_have_left(stay) or bool(stay.deeds)
