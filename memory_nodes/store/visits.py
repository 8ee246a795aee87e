"""Which frames the memory has taken in, and when."""

from dataclasses import astuple, dataclass

from memory_nodes.store.database import Database


@dataclass
class Visit:
    """One camera's unbroken run of frames. Its times are the camera's stamps plus the clock offset."""

    id: int
    camera: str
    started: int
    ended: int
    clock_offset: int


def knows(db: Database, stamp: int, digest: int) -> bool:
    """Whether a frame was taken in before."""
    return bool(db.run("SELECT 1 FROM frames WHERE stamp = ? AND digest = ?", stamp, digest))


def add_frame(db: Database, stamp: int, digest: int) -> None:
    """Record that a frame was taken in."""
    db.run("INSERT INTO frames VALUES (?, ?)", stamp, digest)


def write(db: Database, visit: Visit) -> None:
    """Save a visit as it now stands."""
    db.run(
        "INSERT INTO visits VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET ended = excluded.ended", *astuple(visit)
    )


def last_of(db: Database, camera: str) -> Visit | None:
    """A camera's latest visit."""
    rows = db.run("SELECT * FROM visits WHERE camera = ? ORDER BY ended DESC LIMIT 1", camera)
    return Visit(*rows[0]) if rows else None


def next_id(db: Database) -> int:
    """An id for a new visit."""
    return int(db.run("SELECT coalesce(max(id), 0) + 1 FROM visits")[0][0])


def latest_time(db: Database) -> int | None:
    """The time of the newest frame."""
    latest: int | None = db.run("SELECT max(ended) FROM visits")[0][0]
    return latest


def cameras(db: Database) -> tuple[str, ...]:
    """All that have fed the memory."""
    return tuple(camera for (camera,) in db.run("SELECT DISTINCT camera FROM visits ORDER BY 1"))
