"""A picture's corners as points in space, and the poses at which those of two views coincide."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply
from memory_nodes.mapping.views import View

_LEAST_PAIRS = 5
_SEEDS = 4


@dataclass(frozen=True, eq=False)
class Corners:
    """ORB features that have a depth."""

    points: Array
    """(n, 3), in the camera frame."""
    codes: Array
    """(n, 32) uint8."""

    @classmethod
    def of(cls, view: View, count: int, levels: int, contrast: int) -> "Corners":
        """Up to `count` corners of at least this contrast, on a pyramid of so many levels."""
        orb = cv2.ORB.create(count, nlevels=levels, edgeThreshold=16, fastThreshold=contrast)
        corners, codes = orb.detectAndCompute(view.grey, None)
        if not corners:
            return cls(np.zeros((0, 3)), np.zeros((0, 32), np.uint8))
        u, v = np.array([corner.pt for corner in corners]).T
        depth = view.depth[v.astype(int), u.astype(int)]
        return cls(view.lens.lift(u, v, depth)[depth > 0], codes[depth > 0])

    def paired(self, other: "Corners") -> tuple[Array, Array]:
        """Our points and theirs (n, 3), where each is the other's best match."""
        if not len(self.codes) or not len(other.codes):
            return self.points[:0], other.points[:0]
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(self.codes, other.codes)
        return self.points[[m.queryIdx for m in pairs]], other.points[[m.trainIdx for m in pairs]]


def consensus(ours: Array, theirs: Array) -> list[Array]:
    """The transforms theirs_from_ours that several pairs agree on.

    Right pairs keep their distances to each other, so they are found even among many wrong ones, by the second-order
    compatibility of Chen et al. (SC2-PCR). A pattern that repeats, or a thing that was moved, gives several.
    """
    slack, apart = 0.02 + 0.015 * ours[:, 2], cdist(ours, ours)
    # Pairs that lie close together agree by chance, and one corner is often found on several levels.
    fits = (np.abs(apart - cdist(theirs, theirs)) < np.maximum.outer(slack, slack)) & (apart > 2 * slack)
    shared = fits * (fits.astype(np.float32) @ fits.astype(np.float32))
    found, unused = [], np.ones(len(ours), bool)
    for _ in range(_SEEDS):
        if unused.sum() < _LEAST_PAIRS:
            break
        seed = np.argmax((shared @ unused) * unused)
        ties = shared[seed] * unused
        chosen = ties > 0.6 * ties.max()
        chosen[seed], unused[seed] = True, False
        for widening in (2, 1, 1):
            if chosen.sum() < 3:
                break
            pose = rigid(ours[chosen], theirs[chosen])
            chosen = np.linalg.norm(apply(pose, ours) - theirs, axis=1) < widening * slack
        if (chosen & unused).sum() >= _LEAST_PAIRS:
            found.append(pose)
            unused &= ~chosen
    return found


def rigid(source: Array, target: Array) -> Array:
    """Kabsch's least-squares transform."""
    pose = np.eye(4)
    pose[:3, :3] = rotation(source - source.mean(axis=0), target - target.mean(axis=0))
    pose[:3, 3] = target.mean(axis=0) - pose[:3, :3] @ source.mean(axis=0)
    return pose


def rotation(source: Array, target: Array) -> Array:
    """The 3x3 rotation that best turns vectors (n, 3) into others."""
    left, _, right = np.linalg.svd(target.T @ source)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
