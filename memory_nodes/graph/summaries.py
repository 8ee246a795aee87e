"""Adding up a stay's sightings."""

from collections import defaultdict

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.graph.hulls import agreement
from memory_nodes.graph.ranges import telling
from memory_nodes.records import SECOND, Anchor, Sighting, Stay, Summary, Track

_MOST_POINTS = 400
_DOUBT = 4.5
"""The odds that a thing and its name need, together, to be as likely right as wrong."""
_REAL, _PLAUSIBLE = 0.8, 0.7
_LARGE, _LARGE_M = 0.4, 1.0
"""Wide furniture seldom fits in one picture, which counts against each sighting of it. So it needs less."""
_ELUSIVE = 0.6
"""The confidence that a thing needs to be listed although looks often miss it."""
_LASTS, _RESTS, _PASSES = 0.15 * SECOND, 1.2 * SECOND, 5 * SECOND
_CARRIED, _ROUND = 30 * SECOND, 300 * SECOND


def summarise(sightings: list[tuple[Anchor, Sighting]], misses: int = 0) -> Summary:
    """Weigh the sightings by how strong and how decided they are. Looks that missed the thing count against it."""
    count, sightings = len(sightings), telling(sightings)
    weights = np.array([s.strength**2 * max(s.votes.values()) for _, s in sightings])
    tally: dict[str, float] = defaultdict(float)
    # One telling side, such as a front with drawers, says more than several plain ones.
    says = weights / [1.05 - max(s.votes.values()) for _, s in sightings]
    for weight, (_, sighting) in zip(says / says.sum(), sightings, strict=True):
        for word, chance in sighting.votes.items():
            tally[word] += float(weight) * chance
    votes = {word: round(tally[word], 4) for word in sorted(tally, key=lambda word: -tally[word])[:8]}
    label = next(iter(votes))

    named = np.array([s.votes.get(label, 0) for _, s in sightings])
    areas = np.array([(s.box[2] - s.box[0]) * (s.box[3] - s.box[1]) for _, s in sightings])
    anchor, best = sightings[int(np.argmax(weights**2 * named * areas**0.25))]
    points = _thinned(np.concatenate([apply(a.world_from_camera, s.points) for a, s in sightings]), 4 * _MOST_POINTS)
    if len(sightings) > 1:
        shares = np.nan_to_num(agreement(points, sightings, 0.03))
        points = _main_cluster(points[shares >= min(0.6, np.percentile(shares, 75))], sightings)
    points = _thinned(points, _MOST_POINTS)
    odds = sum(s.strength / (1 - s.strength) for _, s in sightings) / (1 + misses / len(sightings))
    # A vote for "office chair" is no vote against "chair".
    share = sum(chance for word, chance in votes.items() if word.split()[-1] == label.split()[-1])
    low, high = np.percentile(points, [1.5, 98.5], axis=0)
    return Summary(
        votes=votes,
        role=best.role,
        strength=odds / (1 + odds),
        confidence=min(odds * share / (_DOUBT + odds * share), share + 0.1),
        embedding=mean_direction(weights, [s.embedding for _, s in sightings]),
        palette=mean_direction(weights, [s.palette for _, s in sightings]),
        points=points.astype(np.float32),
        low=low,
        high=high,
        keyframe=anchor.id,
        box=best.box,
        whole=anchor.intrinsics.frames(best.box),
        elusive=2 * misses >= count,
    )


def has_lasted(stay: Stay) -> bool:
    """Whether more than one moment showed the thing. A reflection does not last, nor does a thing in someone's hand."""
    passed = stay.gone is not None and stay.gone - stay.first_seen < (_RESTS if stay.vacant is None else _PASSES)
    return stay.last_seen - stay.first_seen >= _LASTS and not passed


def is_real(stay: Stay) -> bool:
    """Whether something is surely there, whatever it is called."""
    return has_lasted(stay) and stay.summary.strength >= _REAL


def is_worth_mention(stay: Stay) -> bool:
    """Whether a stay may be the answer to a question, with a hedge if it is not listed."""
    return is_real(stay) or (has_lasted(stay) and stay.summary.confidence >= 0.35)


def may_have_left(stay: Stay) -> bool:
    """Whether a stay that has ended is worth looking for elsewhere. A look-alike there would prove it real."""
    return is_listed(stay) or (has_lasted(stay) and stay.summary.strength >= _PLAUSIBLE and stay.summary.is_small)


def is_listed(stay: Stay) -> bool:
    """Whether the evidence is good enough to call this an object. The rest is kept, and may become one."""
    came_or_went = is_real(stay) and stay.summary.is_small and (stay.vacant is not None or stay.gone is not None)
    summary = stay.summary
    large = summary.role == "furniture" and summary.size[:2].max() > _LARGE_M
    convincing = summary.confidence >= (_ELUSIVE if summary.elusive else _LARGE if large else 0.5)
    vouched = stay.previous is not None or bool(stay.given)
    return has_lasted(stay) and (convincing or (came_or_went and not summary.elusive) or vouched)


def carrying(stay: Stay) -> Track | None:
    """The way by which a thing left its place. A motion counts only if the place was then found empty."""
    track = stay.track
    left = track and stay.gone is not None and stay.last_seen <= track.start and stay.gone < track.end + _CARRIED
    return track if left else None


def was_carried_to(old: Stay, new: Stay) -> bool:
    """Whether a thing was followed from one place right to where another stay began."""
    if (track := carrying(old)) is None or not track.start < new.first_seen < track.end + _CARRIED:
        return False
    return bool(np.linalg.norm(track.points[-1] - new.summary.centre) < 0.2 + old.summary.length / 2)


def was_away(old: Stay, new: Stay) -> bool:
    """Whether the thing was known to be in neither place for a while, so that it did not simply move."""
    if old.gone is None or new.vacant is None or old.taken or was_carried_to(old, new):
        return False
    # A robot cannot look at both places at once, so a round that finds both empty counts, in whichever order.
    in_one_round = new.vacant > old.gone - _ROUND and new.first_seen > old.gone + 6 * _ROUND
    return in_one_round or (new.vacant >= old.gone and new.first_seen > old.gone + _CARRIED)


def mean_direction(weights: Array, vectors: list[Array]) -> Array:
    """The weighted mean of unit vectors, as a unit vector."""
    mean = weights @ np.array(vectors)
    return (mean / np.linalg.norm(mean)).astype(np.float32)


def _main_cluster(points: Array, sightings: list[tuple[Anchor, Sighting]]) -> Array:
    """The connected points that most sightings show. One look's stray patch lies apart from them."""
    from scipy.ndimage import label

    low, cell = points.min(axis=0), 0.03 + float(np.ptp(points, axis=0).max()) / 20
    cells = tuple(((points - low) / cell).astype(int).T)
    grid = np.zeros((21, 21, 21), bool)
    grid[cells] = True
    clusters, count = label(grid, np.ones((3, 3, 3)))
    shown = np.zeros(count + 1)
    for anchor, sighting in sightings:
        own = np.floor((apply(anchor.world_from_camera, sighting.points) - low) / cell).astype(int)
        own = own[((own >= 0) & (own < len(grid))).all(axis=1)]
        shown += np.bincount(clusters[tuple(own.T)], minlength=count + 1) / len(sighting.points)
    return points[shown[clusters[cells]] >= 0.3 * shown[1:].max()]


def _thinned(points: Array, most: int) -> Array:
    """Evenly spread, so that a side seen often weighs no more than one seen once."""
    cell = float(np.ptp(points, axis=0).max()) / 60 + 1e-3
    while len(points) > most:
        cells = np.floor((points - points.min(axis=0)) / cell).astype(np.int64) @ (1 << 20, 1 << 10, 1)
        points, cell = points[np.sort(np.unique(cells, return_index=True)[1])], cell * 1.25
    return points
