from dataclasses import replace

import numpy as np
import pytest

from memory_nodes.errors import InputError
from test.home import FRONT, MUG
from test.scenes import CAMERA, ROOM, render

FRAME = render(ROOM, FRONT)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"stamp": 1.7e9}, "nanoseconds"),
        ({"stamp": -1}, "nanoseconds"),
        ({"depth": FRAME.depth[:100]}, "320x240"),
        ({"depth": FRAME.depth.astype(np.uint16)}, "metres"),
        ({"colour": FRAME.colour / 255}, "uint8"),
        ({"intrinsics": replace(CAMERA, fx=0)}, "pinhole"),
        ({"intrinsics": replace(CAMERA, cx=np.nan)}, "pinhole"),
        ({"world_from_camera": np.full((4, 4), np.nan)}, "pose"),
        ({"world_from_camera": np.diag([2.0, 2, 2, 1])}, "pose"),
        ({"world_from_camera": np.diag([-1.0, 1, 1, 1])}, "pose"),
    ],
)
def test_a_bad_frame_is_refused_and_loses_nothing(home, change, cause):
    home.visit([*ROOM, MUG], [FRONT] * 4)
    with pytest.raises(InputError, match=cause):
        home.memory.observe(replace(FRAME, **change))
    assert "mug" in home.present()


def test_any_float_type_and_layout_will_do(home):
    def awkward(frame):
        return replace(
            frame, depth=np.asfortranarray(frame.depth, np.float64), colour=frame.colour[..., ::-1].copy()[..., ::-1]
        )

    home.visit([*ROOM, MUG], alter=awkward)
    assert home.the("mug").position == pytest.approx(MUG.centre, abs=0.03)
