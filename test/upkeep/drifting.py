"""A round of a table with poses that drift, too quickly for earlier keyframes to hold them."""

from dataclasses import replace

import numpy as np

from memory_nodes.geometry.trajectories import apart, rows_of
from memory_nodes.records import END_OF_TIME, SECOND
from memory_nodes.store import trails
from memory_nodes.upkeep.poses import path_of
from test.graph.test_poses import offset
from test.scenes import START, orbit
from test.sources.messages import BASE_FROM_OPTICAL

ROUND = orbit(30, 1.7, first=-np.pi / 2)
WAY = [ROUND[0]] * 3 + ROUND + [ROUND[0]] * 12
ERRORS = [offset(0.4 * share, 0.13 * share, 3 * share) for share in np.clip((np.arange(len(WAY)) - 20) / 12, 0, 1)]
STAMPS = START + np.arange(len(WAY)) * (SECOND // 10)
CAMERA_FROM_BASE = np.linalg.inv(BASE_FROM_OPTICAL)


def drifting():
    errors = iter(ERRORS)
    return lambda frame: replace(
        frame, world_from_camera=next(errors) @ frame.world_from_camera, camera_from_base=CAMERA_FROM_BASE
    )


def path(poses=WAY, every=4, stamps=STAMPS):
    return path_of(stamps[::every], rows_of(np.array(poses[::every])))


def anchor_error(memory, poses=WAY, since=START):
    anchors = [placing.anchor for placing in trails.placings(memory.db, since, END_OF_TIME)]
    return max(apart(a.world_from_camera, poses[(a.stamp - since) * 10 // SECOND]) for a in anchors)
