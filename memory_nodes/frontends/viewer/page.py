"""One visitor's page: a question box, a time slider, and the story of what is clicked on."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import viser

from memory_nodes.errors import SpatialMemoryError
from memory_nodes.export.tableau import moments, tableau, trail
from memory_nodes.frontends.viewer import panels
from memory_nodes.frontends.viewer.stage import Stage
from memory_nodes.geometry.arrays import Array
from memory_nodes.history.atlas import Room
from memory_nodes.history.sentences import moment
from memory_nodes.memory import SpatialMemory

_HEAD_M, _BELOW_M = 1.9, 0.3
"""What is shown of a floor."""
_FLIGHT_STEPS, _REPLAY_STEPS = 12, 120
_MOST_POINTS = 600_000


@dataclass(frozen=True, eq=False)
class Surface:
    """The map as all pages share it."""

    points: Array
    colours: Array
    voxel_m: float
    floors: list[float]


class Page:
    """Whatever the visitor does is handed to `later`, which runs it on the one thread that uses the memory."""

    def __init__(
        self, client: viser.ClientHandle, memory: SpatialMemory, later: Callable[[Callable[[], None]], None]
    ) -> None:
        self._memory, gui = memory, client.gui
        with memory.reading() as known:
            self._stage, self._shown = Stage(client, known.robot.round()), tableau(known, 0)
        self._times, self._rooms, self._eye = [0], list[Room](), np.zeros(3)
        self._time: int | None = None
        """None for the latest."""
        self._surface: Surface | None = None
        self._chosen: str | None = None
        self._places = np.zeros((0, 2, 3))
        self._flight: list[tuple[Array, Array]] = []
        self._playing = self._framed = False
        self._stale = self._unlabelled = True

        with gui.add_form(None) as form:
            self._question = gui.add_text("Ask", "", hint='Such as "where is the mug?"')
        self._answer = gui.add_html("")
        self._slider: Any = gui.add_slider("Time", 0, 1, 1, 1, marks=())
        self._clock, self._play = gui.add_html(""), gui.add_button("Replay")
        self._floor: Any = gui.add_dropdown("Floor", ["0"], visible=False)
        self._story = gui.add_html(panels.say("Click on an object for its story."))
        form.on_submit(lambda _: later(self._ask))
        self._slider.on_update(lambda event: later(self._slide) if event.client else None)
        self._play.on_click(lambda _: later(self._replay))
        self._floor.on_update(lambda event: later(self._draw_floor) if event.client else None)
        client.scene.on_click()(
            lambda e: later(partial(self._click, np.array(e.ray_origin), np.array(e.ray_direction)))
        )
        client.camera.on_update(lambda _: setattr(self, "_unlabelled", True))

    def follow(self) -> None:
        """The file has changed."""
        with self._memory.reading() as known:
            self._times = moments(known)
        last = len(self._times) - 1
        self._slider.max = max(last, 1)
        self._slider.value = (
            self._slider.max if self._time is None else min(bisect.bisect_left(self._times, self._time), last)
        )
        self._stale = True
        self._tell()

    def show_map(self, surface: Surface) -> None:
        """The first one with anything in it also sets the camera."""
        self._surface, floors = surface, [str(n) for n in range(len(surface.floors))]
        if len(floors) > 1 and list(self._floor.options) != floors:
            self._floor.options, self._floor.visible = floors, True
        self._draw_floor()

    def tick(self) -> None:
        """Go on with a flight or a replay, and draw what is due."""
        if self._playing:
            self._slider.value = min(self._slider.value + len(self._times) // _REPLAY_STEPS + 1, self._slider.max)
            self._slide(by_hand=False)
        if self._flight:
            self._stage.view(*self._flight.pop(0))
        if self._stale:
            self._stale, self._unlabelled = False, True
            self._draw()
        if self._unlabelled and not self._flight:
            self._unlabelled = False
            self._label()

    def _on_floor(self, heights: Array) -> Array:
        floors = self._surface.floors if self._surface else []
        if not floors:
            return np.ones(len(heights), bool)
        n = min(int(self._floor.value), len(floors) - 1)
        return (heights < floors[n] + _HEAD_M) & ((heights > floors[n] - _BELOW_M) | (n == 0))

    def _draw_floor(self) -> None:
        assert self._surface
        kept = np.flatnonzero(self._on_floor(self._surface.points[:, 2]))
        kept = kept[:: len(kept) // _MOST_POINTS + 1]
        points, self._stale = self._surface.points[kept], True
        self._stage.draw_map(points, self._surface.colours[kept], self._surface.voxel_m)
        if len(points) and not self._framed:
            (low, high), self._framed = np.percentile(points, [1, 99], axis=0), True
            self._stage.view(
                np.append((low + high)[:2] / 2, low[2]) - (0, 0.07 * (high - low)[1], 0),
                (high - low).max() * np.array([0, -0.42, 0.86]),
            )

    def _draw(self) -> None:
        with self._memory.reading() as known:
            whole = tableau(known, known.time if self._time is None else self._time)
            self._rooms = [r for r in known.atlas.current if self._on_floor(np.array([r.position[2] + 0.1]))[0]]
        self._shown = whole.only(self._on_floor(whole.boxes[:, 0, 2] + 0.1))
        self._stage.draw_objects(self._shown)
        self._stage.draw_rooms(self._rooms)
        when = moment(self._times[-1] if self._time is None else self._time)
        self._clock.content = panels.say(f"{when}{' (latest)' * (self._time is None)}: {len(whole.ids)} objects")

    def _label(self) -> None:
        shown, target = self._shown, self._stage.viewing[0]
        tops = np.column_stack([shown.boxes.mean(axis=1)[:, :2], shown.boxes[:, 1, 2]])
        order = np.argsort(np.linalg.norm(tops - target, axis=1) - 1e6 * (np.array(shown.ids) == (self._chosen or "")))
        places = np.vstack([np.reshape([room.position for room in self._rooms], (-1, 3)), tops[order]])
        self._stage.label([*(room.name.upper() for room in self._rooms), *(shown.names[n] for n in order)], places)

    def _slide(self, by_hand: bool = True) -> None:
        n = int(self._slider.value)
        self._time, self._stale = self._times[n] if n < len(self._times) - 1 else None, True
        self._playing = self._playing and not by_hand and self._time is not None
        self._play.label = "Pause" if self._playing else "Replay"

    def _replay(self) -> None:
        self._playing = not self._playing
        if self._playing and self._time is None:
            self._slider.value = 0
        self._slide(by_hand=False)

    def _click(self, origin: Array, direction: Array) -> None:
        self._chosen, self._places = self._shown.hit(origin + self._stage.origin, direction), np.zeros((0, 2, 3))
        self._tell()

    def _ask(self) -> None:
        self._answer.content = panels.say("Looking...")
        try:
            with self._memory.snapshot():
                answer = self._memory.ask(self._question.value, self._time)
                self._answer.content = panels.answer(self._memory, answer)
        except SpatialMemoryError as error:
            self._answer.content = panels.say(str(error))
            return
        centres = np.reshape([match.position for match in answer.matches], (-1, 1, 3))
        self._chosen = answer.matches[0].object_id if answer.matches else None
        self._places = centres + np.array([[-0.02], [0.02]])
        self._tell()
        if answer.matches:
            self._fly_to(centres[0, 0])

    def _fly_to(self, place: Array) -> None:
        """To the side that the robot saw it from, which no wall hides."""
        floors = self._surface.floors if self._surface else []
        if len(floors) > 1:
            self._floor.value = str(max(bisect.bisect_right(floors, place[2] + _BELOW_M) - 1, 0))
            self._draw_floor()
        target, offset = self._stage.viewing
        level = (self._eye - place)[:2] if self._chosen else offset[:2]
        goal = np.append(2.0 * level / (np.linalg.norm(level) + 1e-6), 1.9)
        shares = (1 - np.cos(np.linspace(0, np.pi, _FLIGHT_STEPS + 1)[1:])) / 2
        self._flight = [(target + s * (place - target), offset + s * (goal - offset)) for s in shares]

    def _tell(self) -> None:
        """The chosen object may have been forgotten since."""
        self._unlabelled = True
        with self._memory.reading() as known:
            chain = known.chain_of(self._chosen) if self._chosen else []
            if not chain or not (thing := known.things[chain[0].object_id]).listed:
                self._answer.content = "" if self._chosen else self._answer.content
                self._chosen, self._story.content = None, panels.say("Click on an object for its story.")
                self._stage.mark(self._places, self._places[:0])
                return
            self._story.content = panels.story(self._memory, thing.id)
            self._eye = self._memory.keyframe(thing.latest.summary.keyframe).anchor.world_from_camera[:3, 3]
        boxes = np.array([(stay.summary.low, stay.summary.high) for stay in chain])
        self._stage.mark(np.concatenate([boxes, self._places]), trail(thing))
