"""One camera's watch on what moves, between detector runs."""

from collections.abc import Callable

from memory_nodes.geometry.arrays import Array
from memory_nodes.graph.carrying import Chase, may_be_lifted
from memory_nodes.graph.passers import Passers
from memory_nodes.graph.scene import Scene
from memory_nodes.mapping.movers import find_movers
from memory_nodes.mapping.views import View
from memory_nodes.mapping.voxels import VoxelMap
from memory_nodes.records import Frame, Stay

_MOST_CHASES = 4


class Motion:
    """Movers are looked for in checked frames. A thing that is being carried is followed in every frame."""

    def __init__(self, scene: Scene, passers: Passers, keep: Callable[[Frame, Array], str]) -> None:
        """`keep` stores the picture of a thing in a box (2, 3), and gives its id."""
        self._scene, self._passers, self._keep = scene, passers, keep
        self._chases: dict[Stay, Chase] = {}

    def step(self, frame: Frame, view: View, voxels: VoxelMap, checked: bool) -> None:
        """Take in a frame before the map does."""
        if checked:
            movers = find_movers(view, frame.world_from_camera, voxels)
            self._passers.follow(frame.stamp, movers)
            for stay, seen in self._scene.unshown(frame) if movers else ():
                fresh = stay not in self._chases and (stay.track is None or stay.track.end < stay.last_seen)
                if fresh and len(self._chases) < _MOST_CHASES and may_be_lifted(stay, frame.stamp, movers):
                    self._chases[stay] = Chase(stay, seen, frame.stamp)
        for stay in [stay for stay, chase in self._chases.items() if not chase.step(frame, view, voxels)]:
            self._end(stay)

    def finish(self) -> None:
        """No further frame will come."""
        for stay in list(self._chases):
            self._end(stay)

    def _end(self, stay: Stay) -> None:
        chase = self._chases.pop(stay)
        if chase.has_moved and chase.shot:
            self._scene.carried(stay, chase.track(self._keep(chase.shot, chase.shown)))
