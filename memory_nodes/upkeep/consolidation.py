"""Tidying a memory, and keeping it within its budget by giving up the least useful detail first."""

import hashlib
import logging
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from memory_nodes.errors import InputError
from memory_nodes.graph.identity import resemblance
from memory_nodes.graph.ledger import Ledger
from memory_nodes.graph.matching import Matcher
from memory_nodes.graph.summaries import is_worth_mention
from memory_nodes.graph.watch import Watch
from memory_nodes.history.album import Album
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.history.habits import places_of
from memory_nodes.history.objects import Thing
from memory_nodes.history.sentences import listed, moment, sentence, spot
from memory_nodes.memory import SpatialMemory
from memory_nodes.records import DAY, Keyframe, Note
from memory_nodes.settings import Settings
from memory_nodes.store import corrections, evidence, keyframes, notes, purging, stays, thinning
from memory_nodes.store.database import Database
from memory_nodes.upkeep.retracing import retrace
from memory_nodes.upkeep.thinning import covered, cut_down, digest, shed

log = logging.getLogger("memory_nodes")

DEFAULT_BUDGET_MB = 2000
_HEADROOM = 0.9
"""Once the budget is reached, this share of it is aimed at, so that the work is not due again at once."""
_OFTEN = 3
_HOUR = DAY // 24
_EVERY = 6 * _HOUR
_FOLDED = re.compile(r"Often \((\d+) times since ([\d-]+)\)")


@dataclass(frozen=True)
class _Stage:
    """From which age things are thinned, and how far."""

    keyframes: int
    within: tuple[float, float]
    """How near a newer keyframe has to be, in metres and degrees."""
    habits: int
    stays: int
    quality: int
    is_last: bool = False


_ROUTINE = _Stage(DAY, (0.35, 15), 2 * DAY, 14 * DAY, 75)
_PRESSED = _Stage(_HOUR, (0.5, 25), 0, 2 * DAY, 60), _Stage(0, (0.9, 35), 0, 0, 30, is_last=True)


@dataclass
class Consolidation:
    """What was tidied and what was given up."""

    budget_mb: float
    before_mb: float
    after_mb: float = 0
    duplicates: int = 0
    false_detections: int = 0
    keyframes: int = 0
    """Those that frames are no longer compared with."""
    pictures_deleted: int = 0
    pictures_cropped: int = 0
    stays_thinned: int = 0
    """Past places that keep their times, and one picture."""
    sights_dropped: int = 0
    """Times at which a thing was seen to be still in its place, other than the first and the last."""
    episodes_folded: int = 0
    habits: list[str] = field(default_factory=list)
    text: str = ""

    @property
    def fits(self) -> bool:
        """Whether the budget is kept."""
        return self.after_mb <= self.budget_mb


def consolidate(memory: SpatialMemory, budget_mb: float | None = None) -> Consolidation:
    """Merge duplicates, drop false detections, thin old detail, and keep the budget. A given one is kept for good."""
    if budget_mb is not None and not 0 < budget_mb <= 1e7:
        raise InputError("Give a budget of more than 0 and at most 10,000,000 MB.")

    def job(db: Database) -> Consolidation:
        budget = budget_mb or _budget(db, memory.settings)
        db.revise("budget_mb", budget)
        report = _Consolidator(db, memory.settings, Consolidation(budget, round(db.size / 1e6, 2))).run()
        db.shrink()
        return report

    return memory.rewrite(job)


def tidy(memory: SpatialMemory, routinely: bool = True) -> Consolidation | None:
    """Consolidate if the file has outgrown its budget; or `routinely`, if it was last done six hours of frames ago."""
    with memory.snapshot():
        db, now = memory.db, memory.latest_time() or 0
        stamp, size = db.fact("consolidated") or (keyframes.first_time(db) or now, 0)
        # If what may not be given up is more than the budget, trying again at once is of no use.
        is_over = db.size > (budget := _budget(db, memory.settings) * 1e6) and (size <= budget or db.size > 1.02 * size)
        is_new = memory.settings.budget_mb not in (None, db.fact("budget_mb"))
    if is_new and not is_over:
        with memory.amending() as (_, write):
            write(lambda db: db.revise("budget_mb", memory.settings.budget_mb))
    report = consolidate(memory) if is_over or (routinely and now - stamp >= _EVERY) else None
    if report:
        log.log(logging.INFO if report.fits else logging.WARNING, "%s", report.text)
    return report


def _budget(db: Database, settings: Settings) -> float:
    return float(settings.budget_mb or db.fact("budget_mb") or DEFAULT_BUDGET_MB)


class _Consolidator:
    def __init__(self, db: Database, settings: Settings, report: Consolidation) -> None:
        self._db, self._settings, self._report = db, settings, report
        self._now = Catalogue(db).time
        self._pinned = {object_id for _, object_id, _ in corrections.resolved(db, "pinned")}
        own = stays.read(db, self._pinned)
        self._pinned_ids = stays.ids_of(db, (stay.id for stay in own))
        self._pinned_pictures = {anchor.id for stay in own for anchor, _ in evidence.sightings(db, stay.id)}

    def run(self) -> Consolidation:
        db, report = self._db, self._report
        self._merge_duplicates()
        self._drop_false_detections()
        self._fold_episodes()
        thinning.frames(db, self._now - 2 * DAY)
        self._thin(_ROUTINE)
        target = report.budget_mb * 1e6 * (_HEADROOM if db.size > report.budget_mb * 1e6 else 1)
        for stage in _PRESSED:
            if db.size > target:
                self._thin(stage)
        while db.size > target and (oldest := self._free(keyframes.read(db)[:-1])):
            self._retire(oldest[: int((db.size - target) / 1e5) + 1], _PRESSED[-1].quality)
        if db.size > target:
            db.scrub()
        db.revise("consolidated", [self._now, db.size])
        report.after_mb = round(db.size / 1e6, 2)
        report.text = _told(report)
        return report

    def _merge_duplicates(self) -> None:
        """By the rule for a new look, which meets only the things that are in it."""
        ledger = Ledger(self._db)
        matcher = Matcher(ledger, Watch(ledger, Album(self._db).index, self._settings.range_m))
        for stay in ledger.present[:]:
            for other in ledger.around(stay.summary.low, stay.summary.high, 0.1):
                if other is stay or other.id in stay.apart or not (stay in ledger.present and other in ledger.present):
                    continue
                slack_m = 0.08 if resemblance(stay.summary, other.summary) > 0 else 0.02
                if pair := matcher.as_one(stay, other, slack_m):
                    ledger.merge(*pair, self._now)
                    self._report.duplicates += 1
        ledger.save()

    def _drop_false_detections(self) -> None:
        db = self._db
        ruled = {key for decision in corrections.read(db) for _, *keys in decision.rulings for key in keys}
        doubtful = (
            thing.latest
            for thing in Catalogue(db).things.values()
            if not (thing.listed or is_worth_mention(thing.latest)) and thing.latest.last_seen < self._now - DAY
        )
        false = [s.id for s in doubtful if s.gone is not None or len(evidence.sightings(db, s.id)) == 1]
        if false := [key for key in false if ruled.isdisjoint(stays.ids_of(db, [key]))]:
            purging.ids(db, stays.ids_of(db, false), keeps_links=False)
            retrace(db)
        self._report.false_detections = len(false)

    def _fold_episodes(self) -> None:
        """The same episode, written down again and again, becomes one fact."""
        db, alike = self._db, defaultdict[tuple[object, ...], list[Note]](list)
        for note in thinning.episodes(db, self._now - _ROUTINE.habits):
            if note.about not in self._pinned_ids:
                alike[note.text.casefold(), note.about, note.author, note.private].append(note)
        for key, own in alike.items():
            note_id = hashlib.blake2b(repr(key).encode(), digest_size=6).hexdigest()
            earlier = notes.one(db, own[0].author, note_id)
            before = _FOLDED.match(earlier.text) if earlier else None
            if before or (len(own) >= _OFTEN and not earlier):
                count, since = (int(before[1]), before[2]) if before else (0, moment(own[0].time)[:10])
                text = f"Often ({count + len(own)} times since {since}), last on {moment(own[-1].time)[:10]}:"
                notes.drop(db, (note.id for note in own))
                notes.write(db, replace(own[-1], id=note_id, kind="fact", text=f"{text} {own[-1].text}"))
                self._report.episodes_folded += len(own)

    def _thin(self, stage: _Stage) -> None:
        db, report, known = self._db, self._report, Catalogue(self._db)
        for thing in (thing for thing in known.things.values() if thing.id not in self._pinned):
            self._thin_past(known, thing, stage)
        self._retire(
            self._free(list(covered(keyframes.read(db), self._now - stage.keyframes, stage.within))), stage.quality
        )
        if stage.is_last:
            report.pictures_cropped += cut_down(
                db, thinning.bare_pictures(db).keys() - self._pinned_pictures, stage.quality
            )
            report.sights_dropped += thinning.confirmations(db, self._now - DAY, self._pinned_ids)
            thinning.trails(db, self._now - _HOUR)
            thinning.frames(db, self._now - _HOUR)

    def _thin_past(self, known: Catalogue, thing: Thing, stage: _Stage) -> None:
        """One more time in a place that a thing keeps coming back to says little, so that is thinned early."""
        for own in places_of(thing.sighted):
            before = self._now - (stage.habits if len(own) >= _OFTEN else stage.stays)
            past = [s for s in own if s is not thing.sighted[-1] and (s.gone or self._now) <= before]
            self._report.stays_thinned += (count := sum(digest(self._db, stay) for stay in past))
            told = sentence(thing.called, f"was {spot(known, own[0])} {len(own)} times")
            self._report.habits += [told] * (count > 0 and len(own) >= _OFTEN and told not in self._report.habits)

    def _free(self, known: list[Keyframe]) -> list[str]:
        return [keyframe.anchor.id for keyframe in known if keyframe.anchor.id not in self._pinned_pictures]

    def _retire(self, anchor_ids: list[str], quality: int) -> None:
        db, report = self._db, self._report
        thinning.keyframes(db, anchor_ids)
        current = {keyframe.anchor.id for keyframe in keyframes.read(db)}
        own = {stays.resolve(db, key) for anchor_id in anchor_ids for _, key, *_ in purging.sightings_in(db, anchor_id)}
        for stay in stays.read(db):
            if stay.id in own and stay.object_id not in self._pinned:
                shed(db, stay, current)
        report.keyframes += len(anchor_ids)
        report.pictures_deleted += purging.leftovers(db)
        report.pictures_cropped += cut_down(db, anchor_ids, quality)


def _told(r: Consolidation) -> str:
    counts = {
        "merged {} duplicates": r.duplicates,
        "dropped {} false detections": r.false_detections,
        "gave up {} keyframes": r.keyframes,
        "deleted {} pictures": r.pictures_deleted,
        "cropped {} pictures": r.pictures_cropped,
        "thinned {} past places": r.stays_thinned,
        "dropped {} repeated sights": r.sights_dropped,
        "folded {} episodes": r.episodes_folded,
    }
    done = listed([words.format(count) for words, count in counts.items() if count]) or "found nothing to tidy"
    text = f"{done.capitalize()}. The memory went from {r.before_mb:g} to {r.after_mb:g} MB, of {r.budget_mb:g}."
    return text + " What is left may not be given up: raise the budget, unpin, or forget a period." * (not r.fits)
