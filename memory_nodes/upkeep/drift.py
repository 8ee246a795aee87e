"""Where a path of corrected poses puts each anchor.

A path is too sparse to interpolate, but its difference from the reported poses changes slowly. So that is interpolated.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.trajectories import Trajectory, apart, blend, matrices, rows_of
from memory_nodes.graph.robots import robot_of
from memory_nodes.history.trail import LONGEST_LEG
from memory_nodes.records import SECOND, Anchor
from memory_nodes.store import trails
from memory_nodes.store.database import Database
from memory_nodes.store.trails import Placing
from memory_nodes.store.visits import Visit

_BEYOND = 3 * SECOND
"""A path's end may speak for anchors this far outside it."""
_FINEST = SECOND // 20
_MOST_TURN, _MOST_TILT = np.radians(30), np.radians(10)
_MOST_MISFIT = 0.3
"""Of the robot's motion in a second, the share by which a path's may differ."""
_MOVING_M, _MOST_AT_REST_M = 0.1, 1.0
_ROLLS = matrices(
    np.column_stack([np.zeros((4, 3)), Rotation.from_rotvec(np.outer(range(4), (0, 0, np.pi / 2))).as_quat()])
)


@dataclass(frozen=True, eq=False)
class Proposal:
    """What a path says of one anchor."""

    anchor: Anchor
    told: Array
    """Its pose as the robot last gave it, before it was aligned to any keyframe."""
    poses: Array
    """(n, 4, 4), the likeliest first. They differ where the reported poses jumped between two of the path's."""

    @property
    def change_m(self) -> float:
        """The least that the path asks for."""
        return float(apart(self.poses, self.told).min())


def proposals(db: Database, path: Trajectory) -> dict[str, Proposal]:
    """By anchor. Raises InputError if the path is of none of the visits in its time."""
    first, last = int(path.stamps[0]), int(path.stamps[-1])
    found, causes = dict[str, Proposal](), list[str]()
    visits = trails.origins(db, first, last)
    for visit, world_from_source in visits:
        try:
            found |= {p.anchor.id: p for p in _of_visit(db, path, visit, world_from_source)}
        except InputError as error:
            causes.append(str(error))
    if causes and not found:
        raise InputError(f"These poses are not of the way that the memory saw: {causes[0]}")
    # Another robot may have moved alike at the time, or stood still. The path is of the one that it lies nearest to.
    robots: dict[str, dict[str, Proposal]] = defaultdict(dict)
    for key, proposal in found.items():
        robots[robot_of(proposal.anchor.camera)][key] = proposal
    return min(robots.values(), key=lambda own: float(np.median([p.change_m for p in own.values()])), default={})


def _of_visit(db: Database, path: Trajectory, visit: Visit, world_from_source: Array) -> list[Proposal]:
    path = Trajectory(path.stamps + visit.clock_offset, path.rows, path.joined)
    since, until = max(int(path.stamps[0]), visit.started), min(int(path.stamps[-1]), visit.ended)
    placings = [p for p in trails.placings(db, since - _BEYOND, until + _BEYOND) if p.anchor.visit == visit.id]
    if not placings:
        return []
    camera, mount = _reported(db, visit, (since, until), placings, world_from_source)
    stamps = path.stamps[(path.stamps >= since - _BEYOND) & (path.stamps <= until + _BEYOND)]
    # Where the reported poses are the sparse ones, the path is interpolated to them.
    stamps = np.union1d(stamps[_one_in_each(_FINEST, stamps)], camera.stamps[~camera.joined])
    given, cameras = world_from_source @ path.at(stamps), world_from_source @ camera.at(stamps)
    known = np.isfinite(given + cameras).all(axis=(1, 2))
    if not known.any():
        return []
    stamps, given, cameras = stamps[known], given[known], cameras[known]
    shifts = _shifts(stamps, given, cameras, cameras @ mount.at(stamps))

    times = np.array([p.anchor.stamp for p in placings])
    stored = np.array([p.anchor.world_from_camera for p in placings])
    reported = _rolled(world_from_source @ camera.at(times), stored)
    before = (np.searchsorted(stamps, times, "right") - 1).clip(min=0)
    after = np.searchsorted(stamps, times).clip(max=len(stamps) - 1)
    shares = (times - stamps[before]) / np.maximum(stamps[after] - stamps[before], 1)
    outside = np.maximum(stamps[0] - times, times - stamps[-1])
    found = []
    for n in np.flatnonzero(np.isfinite(reported).all(axis=(1, 2)) & (outside <= _BEYOND)):
        told = reported[n] if (given_before := placings[n].told) is None else given_before
        ends = shifts[[before[n], after[n]]] @ reported[n]
        rows = rows_of(ends)
        poses = [ends[0], told] if outside[n] > 0 else [*matrices(blend(rows[:1], rows[1:], shares[n : n + 1])), *ends]
        found.append(Proposal(placings[n].anchor, told, np.array(poses)))
    return found


def _reported(
    db: Database, visit: Visit, period: tuple[int, int], placings: list[Placing], world_from_source: Array
) -> tuple[Trajectory, Trajectory]:
    """The camera's way, and the base's place on it. Anchors stand in for a way that is no longer kept."""
    margin = LONGEST_LEG + _BEYOND
    stamps, joined, cameras, bases = trails.read(db, visit.id, period[0] - margin, period[1] + margin)
    early = {
        p.anchor.stamp: p.anchor.world_from_camera if p.told is None else p.told
        for p in placings
        if not len(stamps) or p.anchor.stamp < stamps[0]
    }
    if early:
        extra = np.array(list(early), np.int64)
        own = rows_of(np.linalg.inv(world_from_source) @ np.array(list(early.values())))
        joined[:1] = False
        stamps, joined = np.append(extra, stamps), np.append(np.zeros(len(extra), bool), joined)
        cameras, bases = np.vstack([own, cameras]), np.vstack([np.tile(np.eye(7)[6], (len(extra), 1)), bases])
    return Trajectory(stamps, cameras, joined), Trajectory(stamps, bases, joined)


def _shifts(stamps: Array, given: Array, cameras: Array, bases: Array) -> Array:
    """From the reported world to the corrected one, at each time. The path is of the camera or of the base."""
    pairs = (_rolled(given, cameras), cameras), (given, bases)
    given, reported = min(pairs, key=lambda pair: float(np.median(apart(*pair))))
    shifts = given @ np.linalg.inv(reported)
    turn = np.median(Rotation.from_matrix(shifts[:, :3, :3]).magnitude())
    if turn > _MOST_TURN or np.median(shifts[:, 2, 2]) < np.cos(_MOST_TILT):
        raise InputError(
            f"they are turned by {np.degrees(turn):.0f} degrees. Give those of the camera's optical frame or of the "
            "robot's base, in the recording's world frame. For a map with a new origin, use `spatial-memory realign`."
        )
    chosen = _one_in_each(SECOND, stamps)
    a, b = chosen[:-1], chosen[1:]
    motions = np.maximum(apart(reported[a], reported[b]), apart(given[a], given[b]))
    misfits = (apart(shifts[a] @ reported[b], given[b]) / np.maximum(motions, _MOVING_M))[motions > _MOVING_M]
    if np.median(misfits) > _MOST_MISFIT if len(misfits) > 2 else np.median(apart(given, reported)) > _MOST_AT_REST_M:
        raise InputError("they move otherwise. Check that they are this robot's, in metres, and on the camera's clock.")
    lifts = given[:, 2, 3] - reported[:, 2, 3]
    if reported is bases and np.ptp(np.percentile(lifts, [10, 90])) < 0.005:
        shifts[:, 2, 3] -= np.median(lifts)  # As between base_footprint and base_link, which is no drift.
    return shifts


def _one_in_each(period: int, stamps: Array) -> Array:
    return np.unique(stamps // period, return_index=True)[1]


def _rolled(poses: Array, like: Array) -> Array:
    """Cameras after the quarter turns about their axes that bring them nearest to others, as anchors are upright."""
    turned = poses[:, None] @ _ROLLS
    return turned[np.arange(len(poses)), np.nan_to_num(apart(turned, like[:, None])).argmin(axis=1)]
