"""Which stored keyframes show a place. Poses stay in memory; pictures are read when needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transforms import apply, invert, separation
from memory_nodes.mapping.registration import look_up
from memory_nodes.mapping.views import View
from memory_nodes.records import END_OF_TIME, Frame, Keyframe

_NOW = END_OF_TIME - 1
_LIKE_VIEWPOINT = 0.45
_SAME_VIEWPOINT = (0.15, np.radians(8))
_CANDIDATES = 48
_RECENT = 400


@dataclass(eq=False)
class Keyframes:
    """The index of keyframes. One is superseded when a newer one is taken from the same viewpoint."""

    read: Callable[[Keyframe], tuple[Array, Array]]
    """Gives a keyframe's picture and reduced depth."""
    all: list[Keyframe] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.view = lru_cache(maxsize=48)(self._view)
        self._thumbnail = lru_cache(maxsize=_RECENT)(lambda keyframe: self._view(keyframe).thumbnail)
        self._poses = np.array([k.anchor.world_from_camera for k in self.all]).reshape(-1, 4, 4)
        self._spans = np.array([(k.anchor.stamp, k.superseded or END_OF_TIME) for k in self.all], int).reshape(-1, 2)
        self.by_id = {keyframe.anchor.id: keyframe for keyframe in self.all}
        self._slopes = np.array([_slopes(k) for k in self.all]).reshape(-1, 2)

    def add(self, keyframe: Keyframe) -> list[Keyframe]:
        """Index a new keyframe, and give those that it supersedes."""
        pose = keyframe.anchor.world_from_camera
        near = np.flatnonzero((self._spans[:, 1] == END_OF_TIME) & (self._distances(pose[:3, 3]) < _SAME_VIEWPOINT[0]))
        old = [i for i in near if separation(self._poses[i], pose)[1] < _SAME_VIEWPOINT[1]]
        old = [i for i in old if self.all[i].anchor.intrinsics == keyframe.anchor.intrinsics]
        for i in old:
            self.all[i].superseded = self._spans[i, 1] = keyframe.anchor.stamp
        self.all.append(keyframe)
        self.by_id[keyframe.anchor.id] = keyframe
        self._poses = np.concatenate([self._poses, pose[None]])
        self._spans = np.concatenate([self._spans, [(keyframe.anchor.stamp, END_OF_TIME)]])
        self._slopes = np.concatenate([self._slopes, [_slopes(keyframe)]])
        return [self.all[i] for i in old]

    def like(self, view: View, world_from_camera: Array) -> list[Keyframe]:
        """Current keyframes that share this view's surfaces, those from the most similar viewpoint first."""
        return list(self._likenesses(view, world_from_camera, _NOW))

    def guides(self, view: View, world_from_camera: Array, at: int = _NOW, since: int = _NOW) -> list[Keyframe]:
        """The few keyframes, current at a time, that a view is best aligned to.

        Those taken `since` another time count only from a like viewpoint: across a room, a degree of error in the
        keyframe's own pose is more than what it would correct.
        """
        ranked = self._likenesses(view, world_from_camera, at)
        return [k for k, likeness in ranked.items() if k.anchor.stamp < since or likeness > _LIKE_VIEWPOINT][:3]

    def _likenesses(self, view: View, world_from_camera: Array, at: int) -> dict[Keyframe, float]:
        """Ranked by how much they show and how alike; the value, from 0 to 1, is for how alike alone."""
        points = apply(world_from_camera, view.surfels[:: len(view.surfels) // 48 + 1, :3])
        if not len(points) or not self.all:
            return {}
        eye = world_from_camera[:3, 3]
        remoteness = self._distances(eye) + 2 * (1 - self._poses[:, :3, 2] @ world_from_camera[:3, 2])
        current = (self._spans[:, 0] <= at) & (at < self._spans[:, 1])
        near = np.argsort(np.where(current, remoteness, np.inf), kind="stable")[:_CANDIDATES]
        near = near[current[near]]
        theirs, ours = points - self._poses[near, None, :3, 3], points - eye
        their_range, our_range = np.linalg.norm(theirs, axis=2), np.linalg.norm(ours, axis=1)
        likeness = np.maximum((theirs * ours).sum(axis=2), 0) / np.maximum(their_range, our_range) ** 2
        seen = self._sees(near, theirs)
        scores = (seen * likeness**2).mean(axis=1)
        return {
            self.all[near[i]]: scores[i] / seen[i].mean()
            for i in np.argsort(-scores, kind="stable")
            if scores[i] > 0.01
        }

    def reference(self, keyframe: Keyframe) -> tuple[View, Array]:
        """A keyframe's view and pose."""
        return self.view(keyframe), keyframe.anchor.world_from_camera

    def frame(self, keyframe: Keyframe) -> Frame:
        """A keyframe with its depth at the picture's size again."""
        view, anchor = self.view(keyframe), keyframe.anchor
        depth = cv2.resize(view.depth, view.picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return Frame(anchor.stamp, view.picture, depth, anchor.intrinsics, anchor.world_from_camera, anchor.camera)

    def twin(self, view: View, taken_by: int) -> Keyframe | None:
        """Among the latest few hundred keyframes up to a time, one whose picture is much like this view's."""
        recent = [k for k in self.all if k.superseded is None and k.anchor.stamp <= taken_by][-_RECENT:]
        likeness = {keyframe: float(self._thumbnail(keyframe) @ view.thumbnail) for keyframe in recent}
        return max(
            (keyframe for keyframe in recent if likeness[keyframe] > 0.8), key=likeness.__getitem__, default=None
        )

    def showing(self, point: Array, within_m: float) -> list[Keyframe]:
        """All keyframes, superseded ones too, whose field of view holds a world point. Newest first."""
        near = np.flatnonzero(self._distances(point) < within_m)
        seen = self._sees(near, point - self._poses[near, None, :3, 3])[:, 0]
        return [self.all[i] for i in near[seen][::-1]]

    def exposes(self, keyframe: Keyframe, point: Array) -> bool:
        """Whether a point in a keyframe's field of view is not far behind what that shows, as in the next room."""
        view = self.view(keyframe)
        *_, along, measured = look_up(*point, invert(keyframe.anchor.world_from_camera), view.depth, view.lens.vector)
        return bool(measured > along - 0.5)

    def _view(self, keyframe: Keyframe) -> View:
        picture, depth = self.read(keyframe)
        return View(picture, depth, keyframe.anchor.intrinsics.resized(depth.shape[1], depth.shape[0]))

    def _distances(self, point: Array) -> Array:
        return np.linalg.norm(self._poses[:, :3, 3] - point, axis=1)

    def _sees(self, chosen: Array, offsets: Array) -> Array:
        local = offsets @ self._poses[chosen, :3, :3]
        return (np.abs(local[..., :2]) < local[..., 2:] * self._slopes[chosen, None]).all(axis=2)


def keyframe_from_camera(keyframe: Keyframe, world_from_camera: Array) -> Array:
    """The transform from a camera into a keyframe's camera."""
    return invert(keyframe.anchor.world_from_camera) @ world_from_camera


def _slopes(keyframe: Keyframe) -> tuple[float, float]:
    lens = keyframe.anchor.intrinsics
    return lens.width / 2 / lens.fx, lens.height / 2 / lens.fy
