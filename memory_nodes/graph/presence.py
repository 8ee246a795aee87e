"""Is a known thing still there? Told from depth and colour, with no neural network.

Only a channel that showed the thing may call it gone: depth for what stood out from its support, colour for what
contrasted with it. Darkness, glare, blur, glass and missing depth abstain.
"""

from enum import Enum

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.statistics import mean
from memory_nodes.graph.by_colour import ByColour, bare_samples
from memory_nodes.graph.by_depth import ByDepth
from memory_nodes.graph.samples import Samples
from memory_nodes.mapping.alignment import Placed
from memory_nodes.records import UNRANGED, Frame, Imprint


class Verdict(Enum):
    """What one frame says about one thing."""

    THERE = "still there"
    LIKELY = "seems to be there, but another thing could look like that"
    GONE = "seen gone"
    HIDDEN = "hidden"
    ALTERED = "something is there, but it does not look the same"
    UNSURE = "cannot tell"

    @property
    def suggests_presence(self) -> bool:
        """Whether it speaks for the thing."""
        return self in (Verdict.THERE, Verdict.LIKELY)


def check(imprint: Imprint, world_from_imprint: Array, frame: Frame, placed: Placed) -> Verdict:
    """Compare a frame with the samples that a sighting left."""
    s = Samples(imprint, world_from_imprint, frame, placed)
    if s.share < 0.3:
        return Verdict.UNSURE
    depth, colour = ByDepth(s), ByColour(s)
    is_hidden = depth.hidden.sum() > 0.5 * s.thing.sum()
    ranged = depth.ranged[s.thing]
    in_place = depth.level[s.thing].sum() / ranged.sum() if mean(ranged) > 0.3 else 0.5
    if (
        s.is_legible
        and not is_hidden
        and in_place > 0.25
        and colour.is_recognised(shaped=in_place > 0.7 and depth.standing > 0.7)
    ):
        return Verdict.THERE
    if colour.is_similar:
        return Verdict.HIDDEN if is_hidden else Verdict.LIKELY

    telling, bare = bare_samples(s, ~s.thing & depth.level & depth.supported)
    bare = bare & ~depth.hidden & (depth.ranged | (s.kinds == UNRANGED))
    if s.share > 0.6:
        # From the very same viewpoint, a good part seen empty is enough: something else may cover the rest.
        most = 0.5 if s.same_view else 0.7
        if s.cosine > -0.2 and s.range_ratio < 2.5 and _emptied(depth.through, s.solid, depth.hidden, most):
            return Verdict.GONE
        if depth.standing < 0.5 and _emptied(bare | (depth.through & telling), telling, depth.hidden, most):
            return Verdict.GONE
    if is_hidden:
        return Verdict.HIDDEN
    if telling.sum() > 0.3 * s.thing.sum():
        return Verdict.ALTERED
    return Verdict.LIKELY if depth.standing > 0.7 else Verdict.UNSURE


def _emptied(empty: Array, able: Array, hidden: Array, most: float) -> bool:
    """Whether enough of the samples that could show an empty place are in sight, and most of those do."""
    return bool(empty.sum() >= max(10, 0.3 * able.sum(), most * (able & ~hidden).sum()))
