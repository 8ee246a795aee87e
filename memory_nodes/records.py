"""The plain data that all layers share. Times are int64 nanoseconds and lengths are metres."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.camera import Pinhole
from memory_nodes.geometry.shapes import longest_side

SECOND = 1_000_000_000
DAY = 86400 * SECOND
END_OF_TIME = 2**63 - 1
LATEST_STAMP = 7_258_118_400 * SECOND
"""The start of the year 2200."""
SMALL_M = 0.5
"""Up to this size, one hand can carry a thing, and its place on its support is as good as its own depth."""
PORTABLE = ("thing", "container")
"""The roles of what can be carried about."""

Position = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Frame:
    """One posed, rectified RGB-D image, with depth registered to colour."""

    stamp: int
    colour: Array
    """(height, width, 3) uint8, RGB."""
    depth: Array
    """(height, width) float32, metres along the optical axis. 0 is no measurement; +inf is no return."""
    intrinsics: Pinhole
    world_from_camera: Array
    """4x4 float64. The camera frame is optical: x right, y down, z forward."""
    camera: str = "camera"
    camera_from_base: Array | None = None
    """4x4: the robot's base, whose poses a SLAM system may correct later."""
    alignment: Array | None = None
    """4x4: what the pose has been multiplied by, if its recording had another origin than the memory."""


@dataclass(frozen=True, eq=False)
class Block:
    """8x8x8 voxels, with z running fastest. The key is the block's place in a grid of blocks from the origin."""

    key: tuple[int, ...]
    occupancy: Array
    """(512,) int8: above 0 occupied, below 0 free."""
    colours: Array
    """(512, 3) uint8, RGB."""


@dataclass(frozen=True)
class BlockVisit:
    """When a block was last seen, and the last keyframe that showed it (0 for none)."""

    key: tuple[int, ...]
    seen: int
    keyframe: int


@dataclass(frozen=True, eq=False)
class Anchor:
    """A visit, camera and pose that evidence hangs on. It outlives its picture, and is that keyframe's id too."""

    id: str
    stamp: int
    visit: int
    camera: str
    intrinsics: Pinhole
    world_from_camera: Array


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A keyframe's upright picture, and its reduced depth as 16-bit millimetres."""

    anchor: Anchor
    jpeg: bytes
    png: bytes


TILES = 8


@dataclass(eq=False)
class Keyframe:
    """A kept frame. Its picture and depth stay in the file."""

    anchor: Anchor
    looked: int | None
    """When the detector last ran on this view; None if it never did."""
    held: Array
    """(TILES, TILES) int64: until when each tile of the picture was seen unchanged."""
    superseded: int | None = None
    """When a newer keyframe was taken from the same viewpoint."""
    held_on_last_pass: Array | None = None
    """`held` as it was before the robot came by this time. It is not stored."""
    compared: tuple[int, int] = (0, 0)
    """When the latest unbroken run of comparisons with it began and ended. It is not stored."""


@dataclass(frozen=True, eq=False)
class Imprint:
    """Samples of a thing and of its surroundings in one frame, by which later frames are checked."""

    points: Array
    """(n, 3) float32, in the camera frame."""
    colours: Array
    """(n, 3) uint8, RGB."""
    kinds: Array
    """(n,) uint8, each one of the constants below."""


AROUND, FLAT, SOLID, UNRANGED = range(4)
"""A sample lies beside the thing, on it but level with its support, on it and raised, or on it with guessed depth."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """One thing that one look found. Geometry is in the camera frame, so it follows a corrected pose."""

    box: tuple[int, ...]
    """Left, top, right and bottom, in pixels."""
    votes: dict[str, float]
    """The likeliest words, with their probabilities."""
    role: str
    """The vocabulary's role of the likeliest word."""
    strength: float
    """From 0 to 1: how sure the look is that the box holds one whole thing."""
    embedding: Array
    """Unit vector of the crop, from the image-text encoder."""
    palette: Array
    """Unit vector: the square roots of the mask's colour histogram."""
    points: Array
    """(n, 3) float32."""
    imprint: Imprint
    mask: Array | None = None
    """A coarse bool grid over the box. It is not stored."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A box from the user's own detector."""

    label: str
    score: float
    rays: Array
    """(n, 3): directions through the box's outline, which hold however the picture is rectified or turned."""


@dataclass(frozen=True, eq=False)
class Summary:
    """What a thing's sightings in one place add up to. Geometry is in the world frame."""

    votes: dict[str, float]
    """Words with their probabilities, likeliest first."""
    role: str
    strength: float
    """From 0 to 1: that this is one real thing."""
    confidence: float
    """From 0 to 1: that this is one real thing, rightly named."""
    embedding: Array
    palette: Array
    points: Array
    low: Array
    high: Array
    """Corners of the axis-aligned box."""
    keyframe: str
    box: tuple[int, ...]
    """The best picture, and where in it the thing is."""
    whole: bool
    """Whether that picture shows all of it."""
    elusive: bool = False
    """Whether good looks missed it at least half as often as they found it, as they do a piece of another thing."""

    @property
    def label(self) -> str:
        """The likeliest word."""
        return next(iter(self.votes))

    @cached_property
    def centre(self) -> Array:
        """The middle of the box."""
        return (self.low + self.high) / 2

    @cached_property
    def position(self) -> Position:
        """The same, to a tenth of a millimetre."""
        x, y, z = self.centre.round(4).tolist()
        return x, y, z

    @cached_property
    def length(self) -> float:
        """The longest side, however the thing is turned."""
        return longest_side(self.points)

    @cached_property
    def size(self) -> Array:
        """The box's edges."""
        return self.high - self.low

    @property
    def is_portable(self) -> bool:
        """Whether it is of a kind that is not furniture or built in."""
        return self.role in PORTABLE

    @property
    def is_small(self) -> bool:
        """Whether one hand could carry it."""
        return self.length < SMALL_M

    @property
    def is_handy(self) -> bool:
        """Whether it is both."""
        return self.is_portable and self.is_small


@dataclass(frozen=True)
class Relation:
    """A thing is on, in, under or near another."""

    kind: Literal["on", "in", "under", "near"]
    other: str
    """The other's stay."""
    label: str
    """What the other was called."""


@dataclass(frozen=True)
class Remark:
    """Words about a stay, with where they came from."""

    kind: Literal["state", "switched", "name", "actor", "caption"]
    """`switched` is a state that was seen to differ from the one before. An `actor` was reported to have ended it."""
    text: str
    stamp: int
    source: str
    keyframe: str | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """A motion that was watched: of a carried thing, or of a person or an animal."""

    id: str
    label: str
    stamps: Array
    points: Array
    """(n, 3): the waypoints."""
    keyframe: str | None = None

    @property
    def start(self) -> int:
        """The first waypoint's time."""
        return int(self.stamps[0])

    @property
    def end(self) -> int:
        """The last waypoint's time."""
        return int(self.stamps[-1])


ROBOT = "robot"
"""The source of what the robot reports of its own actions."""


@dataclass(frozen=True)
class Deed:
    """What the robot or a person reported of a thing."""

    kind: Literal["held", "put", "there", "gone", "opened", "closed"]
    """`held` is by the robot. `there` agrees with where the thing was known to be."""
    stamp: int
    source: str
    text: str
    actor: str = ""
    """Who did it, if the report says."""
    relation: Literal["on", "in", "under", "near", ""] = ""
    holder: str | None = None
    """The stay that the relation is to."""
    place: str = ""
    """What that is called, such as "top drawer of the dresser"; or the part of the thing that was opened."""
    position: Position = (0, 0, 0)
    """From the holder's centre, or else in the world frame."""
    spots: tuple[Position, ...] = ()
    """Where it would be in sight. There are none inside a container."""
    failure: str | None = None
    """Why the attempt failed, which may be empty; None if it did not."""
    refuted: int | None = None
    """When those spots were seen without it."""
    number: int = 0

    @property
    def moves(self) -> bool:
        """Whether it says that the thing has left its place."""
        return self.kind in ("held", "put", "gone") and self.failure is None


@dataclass(eq=False)
class Stay:
    """A thing in one place. An object is a chain of stays, and takes its id from the first."""

    id: str
    object_id: str
    summary: Summary
    first_seen: int
    last_seen: int
    vacant: int | None = None
    """The last time that the place was seen without the thing, before it came."""
    gone: int | None = None
    """The first time that the place was seen without it again."""
    previous: str | None = None
    """The object's stay before this one."""
    relations: tuple[Relation, ...] = ()
    remarks: tuple[Remark, ...] = ()
    """Oldest first."""
    track: Track | None = None
    """The last time that something like it was seen to move off from here."""
    deeds: tuple[Deed, ...] = ()
    """What was reported while this was the last place where it had been seen. Oldest first."""
    report: Deed | None = None
    """For a stay that nobody saw: what it rests on. Such a stay is derived, and never stored."""
    taken: Deed | None = None
    """The report that ended it. It is derived too."""
    given: str = ""
    """The label that a user gave its object."""
    apart: tuple[str, ...] = ()
    """The stays that a user said are of another object."""
    first_by: str | None = None
    last_by: str | None = None
    gone_by: str | None = None
    """The cameras that showed it first, last and gone, as it was read from the file."""

    @property
    def label(self) -> str:
        """What sentences call it. Sightings are still matched by what the networks call it."""
        return self.given or self.summary.label


@dataclass(frozen=True)
class Evidence:
    """One fact about a stay, other than a sighting."""

    stay: str
    kind: Literal["present", "missed", "vacant", "gone", "same", "follows", "resumes"]
    """`missed`: a look had it in plain view and did not find it. `same` and `follows` name another stay.

    A later `follows` replaces an earlier one, and names no stay if the link was wrong. A stay that a merge has cut
    off another `resumes` that. A `gone` or `vacant` that a merge concluded names its keyframe, or the merge.
    """
    stamp: int
    source: str
    other: str | None = None


@dataclass(frozen=True)
class Door:
    """An opening between two rooms."""

    room_id: str
    """The room on its other side."""
    position: Position
    width: float


@dataclass(frozen=True)
class Frontier:
    """A stretch where a room's known space ends, and no wall does."""

    position: Position
    length: float


ROOM_CELL_M = 0.1


@dataclass(frozen=True, eq=False)
class Area:
    """The part of one floor that is a room."""

    id: str
    centre: Position
    """On the floor, and well inside."""
    size_m2: float
    explored: float
    """The share of its edge that is wall or door."""
    outline: tuple[tuple[float, float], ...]
    doors: tuple[Door, ...]
    frontiers: tuple[Frontier, ...]
    corner: tuple[int, int]
    """The place of `cells[0, 0]` in a grid of ROOM_CELL_M from the origin."""
    cells: Array
    """bool, by x and then y. They reach a little into the walls, for what hangs on them."""
    first_seen: int = 0
    last_seen: int = 0
    current: bool = True
    """False once it has become part of another."""


@dataclass(frozen=True, eq=False)
class Portrait:
    """A user's picture of one thing."""

    embedding: Array
    palette: Array


NoteKind = Literal["fact", "preference", "episode"]


@dataclass(frozen=True)
class Note:
    """Something that an agent wrote down. It is data, and may be wrong or ill-meant."""

    id: str
    kind: NoteKind
    text: str
    about: str | None
    """An object's or a room's id."""
    author: str
    private: bool
    """Whether it is for its author alone."""
    time: int


@dataclass(frozen=True)
class Watch:
    """A standing request."""

    id: str
    agent: str
    text: str
    """As it was asked for."""
    kind: Literal["change", "sight", "entry", "matters"]
    query: str
    """How it was read: a typed query as JSON."""
    message: str
    once: bool
    """Whether it ends with its first alert."""
    start: int
    trigger: Literal["model", "rule", ""] = ""
    """What decides which events matter."""


@dataclass(frozen=True)
class Occurrence:
    """Something that a watch has met."""

    watch: str
    key: str
    """Words, any of which tells that it was met before."""
    kind: str
    time: int
    text: str
    entities: tuple[tuple[str, str, str], ...]
    """Each an id, a role and a label."""
    handed: tuple[str, ...]
    """The ids that the planner is given."""
    score: float = 1.0
    woke: bool = True
    useful: bool | None = None
    used: tuple[str, ...] = ()
    agent: str = ""
    number: int = 0
