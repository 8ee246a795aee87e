"""Finds which way is up in a recording's world frame."""

import math
from collections.abc import Sequence

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.records import Frame

GRID_COLUMNS = 32
MOST_NORMALS = 6000
TOLERANCE = math.sin(math.radians(10))
"""How far off a measured normal may be and still count as level or upright."""
CONVENTIONS = (((0, 0, 1), 6.0, 1.25), ((0, 1, 0), 5.0, 0.3), ((0, -1, 0), 0.7, 0.1))
"""The ups that world frames usually have, the degrees within which each is taken as exact, and its head start.
-y is that of a world that is the first camera pose, which is level only by chance."""


def find_up(frames: Sequence[Frame]) -> Array:
    """The unit vector against gravity. It is exactly +z or +y if the frames allow that."""
    if not frames:
        return np.array([0.0, 0.0, 1.0])
    poses = np.array([frame.world_from_camera for frame in frames])
    normals = np.concatenate([_normals(frame) for frame in frames])
    normals = normals[:: 1 + len(normals) // MOST_NORMALS].astype(np.float32)
    axes = [_refine(guess, normals) for guess in _guesses(normals, poses)]
    candidates = [_snap(sign * axis) for axis in axes for sign in (1, -1)]
    return max(candidates, key=lambda candidate: _evidence(candidate[0], normals, poses) + candidate[2])[1]


def level(up: Array) -> Array:
    """The smallest rotation z_up_from_recording, as a 4x4 transform."""
    x, y, z = np.asarray(up, np.float64) / np.linalg.norm(up)
    if z < -1 + 1e-9:
        return np.diag([1.0, -1.0, -1.0, 1.0])
    cross = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
    z_up_from_recording = np.eye(4)
    z_up_from_recording[:3, :3] += cross + cross @ cross / (1 + z)
    return z_up_from_recording


def _normals(frame: Frame) -> Array:
    """World-frame unit normals (n, 3) of the flat patches in view, on the side that faces the camera."""
    step = max(1, max(frame.depth.shape) // GRID_COLUMNS)
    v, u = np.mgrid[step // 2 : frame.depth.shape[0] : step, step // 2 : frame.depth.shape[1] : step]
    depth = frame.depth[v, u]
    points = frame.intrinsics.lift(u, v, np.where((depth > 0) & np.isfinite(depth), depth, np.nan))
    centre, left, right = points[1:-1, 1:-1], points[1:-1, :-2], points[1:-1, 2:]
    above, below = points[:-2, 1:-1], points[2:, 1:-1]
    normals = np.cross(below - above, right - left)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    bend = sum(np.abs(((a + b - 2 * centre) * normals).sum(-1)) for a, b in ((left, right), (above, below)))
    facing = -(normals * centre).sum(-1) / np.linalg.norm(centre, axis=-1)
    flat = (bend < 0.15 * np.linalg.norm(right - left, axis=-1)) & (facing > 0.2)
    return normals[flat] @ frame.world_from_camera[:3, :3].T


def _guesses(normals: Array, poses: Array) -> list[Array]:
    """The usual axes, the camera's own and the one it turns about, the largest planes, and where they meet."""
    turning = np.linalg.svd(poses[:, :3, :3].mean(0))[0][:, 0]
    guesses = [np.eye(3)[2], np.eye(3)[1], poses[:, :3, 1].mean(0), turning]
    planes: list[Array] = []
    rest = normals[:: 1 + len(normals) // 400]
    while len(rest) and len(planes) < 4:
        alike = np.abs(rest @ rest.T)
        best = (alike > math.cos(math.radians(10))).sum(1).argmax()
        planes.append(rest[best].astype(np.float64))
        rest = rest[alike[best] < math.cos(math.radians(25))]
    guesses += planes + [np.cross(planes[0], other) for other in planes[1:3]]
    # A lone wall leaves up open within its plane, and the top of the picture is then the best guess.
    guesses += [guesses[2] - (guesses[2] @ plane) * plane for plane in planes[:1]]
    return [guess / length for guess in guesses if (length := np.linalg.norm(guess)) > 0.1]


def _agreement(up: Array, normals: Array, tolerance: float = TOLERANCE) -> tuple[Array, Array, Array]:
    """For each normal: its cosine with up, and from 0 to 1 how well it fits a level and an upright surface."""
    cosine = normals @ up.astype(np.float32)
    flat, upright = (np.maximum(0, 1 - off / tolerance**2) ** 2 for off in (1 - cosine**2, cosine**2))
    return cosine, flat, upright


def _refine(guess: Array, normals: Array) -> Array:
    """The axis near a guess that level surfaces face along and upright ones across. With few, the guess."""
    up = guess
    for tolerance in (2, 1.5, 1, 1, 1, 0.7, 0.7, 0.7):
        _, flat, upright = _agreement(up, normals, tolerance * TOLERANCE)
        # Chair backs and sofas lean, while floors and table tops are true.
        misfit = (normals.T * (0.3 * upright - flat)) @ normals - 0.003 * (len(normals) + 1) * np.outer(up, up)
        up = np.linalg.eigh(misfit)[1][:, 0]
    _, flat, upright = _agreement(up, normals)
    return up if (flat + upright).sum() > 0.2 * len(normals) else guess


def _snap(up: Array) -> tuple[Array, Array, float]:
    """A measured direction, the answer that it stands for, and that answer's head start."""
    for axis, degrees, head_start in CONVENTIONS:
        if up @ axis > math.cos(math.radians(degrees)):
            return up, np.array(axis, np.float64), head_start
    return up, up, 0.0


def _evidence(up: Array, normals: Array, poses: Array) -> float:
    """How much a direction looks like up. Each term is between 0 and 1 in size before its weight."""
    cosine, flat, upright = _agreement(up, normals)
    count = max(1, len(normals))
    square = (flat + upright).sum() / count
    facing_up = np.tanh(3 * (flat * np.sign(cosine)).sum() / count)
    up_in_camera = up @ poses[:, :3, :3]
    image_up, looking_up = max(0.0, -up_in_camera[:, 1].mean()), up_in_camera[:, 2].mean()
    # A camera travels across gravity and turns about it. Each is judged as a share of all its motion.
    positions = poses[:, :3, 3]
    climbing = (positions @ up).std() / (np.linalg.norm(positions.std(0)) + 0.3)
    tumbling = np.linalg.norm(up_in_camera.std(0)) / (np.linalg.norm(poses[:, :3, :3].std(0)) / math.sqrt(2) + 0.15)
    surfaces = 2.0 * square + 0.6 * facing_up
    attitude = 0.7 * image_up - 1.2 * max(0.0, looking_up) - 0.6 * looking_up**2
    return float(surfaces + attitude - 0.8 * climbing - 0.8 * tumbling)
