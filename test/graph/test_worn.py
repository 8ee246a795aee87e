"""What a bystander wears has no place."""

from types import SimpleNamespace

import numpy as np
import pytest

from memory_nodes.graph.passers import is_worn


def sighting(box, role, votes, depth_m=2.0):
    points = np.random.default_rng(0).uniform(-0.08, 0.08, (60, 3)) + np.array([0, 0, depth_m])
    return SimpleNamespace(box=box, role=role, votes=votes, strength=0.75, points=points)


LEG = sighting((34, 0, 140, 62), "animate", {"leg": 0.43, "foot": 0.28, "shoe": 0.11})
ON_A_FOOT = {"shoe": 0.42, "foot": 0.33}


@pytest.mark.parametrize(
    ("votes", "depth_m", "others", "worn"),
    [
        (ON_A_FOOT, 2, [LEG], True),
        (ON_A_FOOT, 2, [], False),
        (ON_A_FOOT, 3, [LEG], False),
        ({"ball": 0.9}, 2, [LEG], False),
    ],
)
def test_a_leg_alone_claims_only_the_shoe_at_its_end(votes, depth_m, others, worn):
    thing = sighting((47, 31, 106, 62), "thing", votes, depth_m)
    assert is_worn(thing, [thing, *others]) == worn
