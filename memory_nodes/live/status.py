"""How a live memory is doing."""

import time
from collections import Counter
from dataclasses import dataclass, field

from memory_nodes.graph.robots import robot_of

AT_REST = "nothing moved"
_QUIET_S = 5.0
_TROUBLE_S = 3.0
_ADVICE = {
    "lost": "The robot is lost: what it sees contradicts the memory, so nothing is written. Localise it again.",
    "pose not yet confirmed": "Nothing is written until a view confirms the pose. Turn toward a known place.",
    "queue full": "Frames come faster than they can be used. Lower the camera's rate or size.",
    "already known": "These frames are in the memory already.",
}


@dataclass
class Status:
    """Counts run from the start. Each frame that was received is used, dropped, or still in a queue."""

    received: int = 0
    used: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    looks: int = 0
    looks_waiting: int = 0
    looks_given_up: int = 0
    clock_offset: int = 0
    lost: bool = False
    confirmed: bool = False
    """Whether the latest frame that was tested showed the robot's poses to fit the memory."""
    perception: str | None = None
    """Why no objects are being found, if none are."""
    failure: str | None = None
    """Why the memory could not be written, until it can again."""
    clock: str | None = None
    """What is wrong with a robot's clock."""
    robots: dict[str, "Status"] = field(default_factory=dict)
    """That of each named robot. Their frames count here too; `lost` and `confirmed` are the first one's."""
    _whole: "Status | None" = field(default=None, repr=False, compare=False)
    _used_at: float | None = None
    _trouble: tuple[float, str] | None = None

    def enlist(self, robot: str) -> None:
        """Keep a status for a robot."""
        self.robots = self.robots | {robot: self.robots.get(robot) or Status(_whole=self)}

    def of(self, camera: str) -> "Status":
        """That of a camera's robot."""
        return self.robots.get(robot_of(camera), self)

    @property
    def first(self) -> "Status":
        """That of the robot that goals are for."""
        return next(iter(self.robots.values()), self)

    def use(self) -> None:
        """A frame is in the map."""
        self.used, self._trouble, self._used_at = self.used + 1, None, time.monotonic()
        self.lost, self.confirmed = False, True
        if whole := self._whole:
            whole.used, whole._trouble, whole._used_at = whole.used + 1, None, self._used_at
            whole.lost, whole.confirmed = whole.first.lost, whole.first.confirmed

    def drop(self, reason: str, advice: str | None = None) -> None:
        """A frame was left out."""
        self.dropped[reason] += 1
        self.lost |= reason == "lost"
        self.confirmed &= reason not in ("lost", "pose not yet confirmed")
        if whole := self._whole:
            whole.dropped[reason] += 1
            whole.lost, whole.confirmed = whole.first.lost, whole.first.confirmed
        if reason != AT_REST:
            since = self._trouble[0] if self._trouble else time.monotonic()
            self._trouble = since, _ADVICE.get(reason) or f"Frames are dropped: {reason}. {advice or ''}".strip()

    @property
    def trouble(self) -> str | None:
        """Why no frame has been used for some seconds, although frames came."""
        if self.lost and not self.robots:
            return _ADVICE["lost"]
        trouble = self._trouble
        return trouble[1] if trouble and time.monotonic() - trouble[0] > _TROUBLE_S else None

    @property
    def quiet_s(self) -> float:
        """Seconds since a frame was last used; infinite if none has been."""
        return float("inf") if self._used_at is None else time.monotonic() - self._used_at

    @property
    def caveat(self) -> str:
        """What an answer about the present has to admit."""
        if len(self.robots) > 1:
            return " ".join(filter(None, (status._absence(robot) for robot, status in self.robots.items())))
        if self.lost:
            return "The robot is lost, so nothing is being checked."
        if self._used_at is None:
            return "The camera has shown nothing since the start."
        return f"The camera has been quiet for {self.quiet_s:.0f} s." if self.quiet_s > _QUIET_S else ""

    def _absence(self, robot: str) -> str:
        if self.lost or self._used_at is None:
            return f"Robot {robot} {'is lost' if self.lost else 'has shown nothing since the start'}."
        return f"Robot {robot} has been quiet for {self.quiet_s:.0f} s." if self.quiet_s > _QUIET_S else ""
