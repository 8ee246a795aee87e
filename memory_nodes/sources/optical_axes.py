"""Tells poses of a camera's body (x forward, z up) from those of its optical frame (z forward, y down)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from memory_nodes.geometry.transforms import apply, invert, separation
from memory_nodes.records import Frame
from memory_nodes.sources.drops import FrameError
from memory_nodes.sources.gravity import find_up
from memory_nodes.sources.recording import SAMPLE_SPAN, Capture, decoded

BODY_FROM_OPTICAL = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
VIEWS = 6
STEP_M, STEP_RAD = 0.15, math.radians(8)


def has_body_axes(captures: Iterable[Capture | FrameError]) -> bool:
    """Whether views agree better with body axes. If the camera does not move: whether only those make z point up."""
    views: list[Capture] = []
    for capture in (item for item in captures if isinstance(item, Capture)):
        if len(views) == VIEWS or (views and abs(capture.stamp - views[0].stamp) > SAMPLE_SPAN):
            break
        metres, radians = separation(views[-1].world_from_camera, capture.world_from_camera) if views else (1e9, 0)
        if metres > STEP_M or radians > STEP_RAD:
            views.append(capture)
    optical = [frame for frame in decoded(views) if isinstance(frame, Frame)]
    body = [replace(frame, world_from_camera=frame.world_from_camera @ BODY_FROM_OPTICAL) for frame in optical]
    as_optical, as_body = _agreement(optical), _agreement(body)
    if max(as_optical, as_body) > 1.25 * min(as_optical, as_body) + 0.03:
        return as_body > as_optical
    return bool(find_up(optical)[2] < 1 and find_up(body)[2] == 1)


def _agreement(frames: Sequence[Frame]) -> float:
    """The share of each frame's surface that the next frame sees at the same place."""
    shares = []
    for a, b in pairwise(frames):
        v, u = np.mgrid[: a.depth.shape[0] : 8, : a.depth.shape[1] : 8]
        valid = (a.depth[v, u] > 0) & np.isfinite(a.depth[v, u])
        points = a.intrinsics.lift(u[valid], v[valid], a.depth[v, u][valid])
        points = apply(invert(b.world_from_camera) @ a.world_from_camera, points)
        points = points[b.intrinsics.sees(points)]
        columns, rows = np.round(b.intrinsics.project(points)).astype(int)
        agree = np.abs(b.depth[rows, columns] - points[:, 2]) < 0.01 + 0.015 * points[:, 2]
        shares.append(agree.sum() / max(1, valid.sum()))
    return float(np.mean(shares)) if shares else 0.0
