"""Compiling the kernels before the first frame, so that none stalls the stream when it is first needed."""

import numpy as np

from memory_nodes.geometry.camera import Pinhole
from memory_nodes.graph.presence import check
from memory_nodes.mapping.alignment import Placed
from memory_nodes.mapping.comparison import compare
from memory_nodes.mapping.keyframes import Keyframes
from memory_nodes.mapping.registration import NEARBY, register
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import SOLID, TILES, Anchor, Frame, Imprint, Keyframe


def warm_up() -> None:
    """Run each once on a blank wall. It takes some tens of seconds after an installation, and then about one."""
    lens, pose = Pinhole(64.0, 64.0, 31.5, 31.5, 64, 64), np.eye(4)
    frame = Frame(0, np.zeros((64, 64, 3), np.uint8), np.full((64, 64), 2, np.float32), lens, pose)
    voxels, view = VoxelMap(0.05, 3.0), View.of(frame)
    voxels.integrate(frame)
    voxels.occupancy(np.zeros((1, 3)))
    voxels.layers()
    register(view, pose, [(view, pose)], NEARBY)
    keyframe = Keyframe(Anchor("", 0, 0, "", lens, pose), 0, np.zeros((TILES, TILES), np.int64))
    compare(view, pose, Keyframes(lambda _: (frame.colour, view.depth), [keyframe]), [keyframe], 3.0)
    points = np.random.default_rng(0).uniform((-0.1, -0.1, 1), (0.1, 0.1, 1.2), (20, 3)).astype(np.float32)
    check(Imprint(points, frame.colour[0, :20], np.full(20, SOLID, np.uint8)), pose, frame, Placed(pose, 0.02, 0))
