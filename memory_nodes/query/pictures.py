"""Finding, in the keyframes, a thing that the detector had no word for when they were taken."""

from memory_nodes.graph.arrivals import check_keyframe
from memory_nodes.graph.presence import Verdict
from memory_nodes.graph.relations import relate
from memory_nodes.graph.summaries import summarise
from memory_nodes.history.objects import Thing
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.models.loading import load_detector
from memory_nodes.perception.perceiver import Perceiver
from memory_nodes.perception.vocabulary import Word
from memory_nodes.query.meaning import Meaning
from memory_nodes.query.selection import Fit, Selection
from memory_nodes.records import Anchor, Sighting, Stay
from memory_nodes.settings import ModelSettings
from memory_nodes.store import keyframes
from memory_nodes.store.database import Database

_MOST_PICTURES = 4
_RANGE_M = 10.0
_SLACK_M = 0.05


def search_pictures(db: Database, selection: Selection, models: ModelSettings) -> list[Fit]:
    """The best find, if there is one. Keyframes with a glimpse of the thing are tried first, then the likeliest."""
    known, meaning, now = selection.known, selection.recognition.meaning, selection.known.time
    assert meaning
    unlisted = [thing for thing in known.things.values() if not thing.listed]
    glimpses = zip(meaning.odds(unlisted).tolist(), (thing.latest.summary.keyframe for thing in unlisted), strict=True)
    hints = [keyframe for odds, keyframe in sorted(glimpses, reverse=True) if odds > 1.5]
    promise = {key: meaning.logit(vector) for key, vector in keyframes.embeddings(db).items()}
    taken = [k for k in keyframes.read(db) if k.anchor.stamp <= now and k.anchor.id in promise]
    index = Keyframes(lambda keyframe: keyframes.read_picture(db, keyframe.anchor.id), taken)
    chosen = sorted(taken, key=lambda k: (k.anchor.id not in hints[:2], -promise[k.anchor.id]))[:_MOST_PICTURES]
    if not chosen:
        return []
    words = meaning.words if meaning.is_plain else (*meaning.words, Word(meaning.phrase))
    names = meaning.kinds if meaning.is_plain else {meaning.phrase: 1.0}
    meaning.encoder.expect_pictures()
    detector = load_detector(models, [word.name for word in words], remember=False)
    perceiver = Perceiver(detector, meaning.encoder, words, _RANGE_M, remember=False)
    finds = [
        (keyframe.anchor, sighting, _score(meaning, sighting, names))
        for keyframe in chosen
        for sighting in perceiver.find(index.frame(keyframe), names)
    ]
    anchor, sighting, score = max(finds, key=lambda find: find[2], default=(None, None, 0.0))
    if not (anchor and sighting and score > 0):
        return []
    stay = _followed(index, anchor, sighting)
    stay.relations = relate(stay, [thing.latest for thing in known.listing() if thing.present])
    return [Fit(Thing([stay]), stay, score)]


def _score(meaning: Meaning, sighting: Sighting, names: dict[str, float]) -> float:
    """One picture is thin evidence, so detector and encoder must both be sure."""
    chance = sum(sighting.votes.get(name, 0) for name in names)
    shown = meaning.logit(sighting.embedding) + 3
    return min(6 * (chance - 0.35), 6 * (sighting.strength - 0.15), shown, float(meaning.odds([sighting])[0]))


def _followed(index: Keyframes, anchor: Anchor, sighting: Sighting) -> Stay:
    """The find as a stay, which has ended if the newest keyframe that can tell shows its place empty."""
    stay = Stay("", "", summarise([(anchor, sighting)]), anchor.stamp, anchor.stamp)
    for keyframe in index.showing(stay.summary.centre, _RANGE_M)[:12]:
        if keyframe.anchor.stamp > anchor.stamp:
            verdict = check_keyframe(index, keyframe, (anchor, sighting), _SLACK_M)
            if verdict.suggests_presence:
                break
            stay.gone = keyframe.anchor.stamp if verdict is Verdict.GONE else stay.gone
    return stay
