"""Asking a vision-language model for what geometry cannot see. Its words are kept apart from the sentences."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.paths import positions_at
from memory_nodes.geometry.transforms import apply, invert
from memory_nodes.graph.summaries import carrying
from memory_nodes.history.catalogue import Catalogue
from memory_nodes.perception.appearance import crop
from memory_nodes.records import Remark, Stay
from memory_nodes.store import keyframes
from memory_nodes.store.database import Database

if TYPE_CHECKING:
    from memory_nodes.models.captioners import Captioner

_AT_REST = "Describe the main object in one short sentence: its colour, material, markings and state."
_MOVING = "In one short sentence, say what is being done with the object in the middle. Do not describe any person."
_LONGEST = 200
_AROUND_M = 0.4


@dataclass(frozen=True, eq=False)
class Sitting:
    """One picture that has no caption yet."""

    stay_id: str
    keyframe: str
    stamp: int
    picture: Array
    prompt: str

    def caption(self, captioner: "Captioner") -> Remark:
        """Its first sentence, as one printable line."""
        said = "".join(c if c.isprintable() else " " for c in captioner.describe(self.picture, self.prompt))
        text = re.split(r"(?<=[.!?]) ", " ".join(said.split()))[0][:_LONGEST]
        return Remark("caption", text, self.stamp, captioner.name, self.keyframe)


def next_sitting(db: Database, known: Catalogue) -> Sitting | None:
    """Each stay gets one caption, and each carrying. The newest go first."""
    t = known.table
    rows = np.flatnonzero(t.listed)
    for row in rows[np.argsort(-t.first[rows], kind="stable")]:
        if (entry := known.entries[row]) and not entry[1].report:
            stay, track = entry[1], carrying(entry[1])
            done, way = {r.keyframe for r in stay.remarks if r.kind == "caption"}, track.keyframe if track else None
            if not done - {way}:
                picture = crop(keyframes.read_picture(db, stay.summary.keyframe)[0], stay.summary.box)
                return Sitting(stay.id, stay.summary.keyframe, stay.first_seen, picture, _AT_REST)
            if way and way not in done:
                return _on_its_way(db, stay, way)
    return None


def _on_its_way(db: Database, stay: Stay, keyframe: str) -> Sitting:
    assert stay.track
    anchor, picture = keyframes.read_snapshot(db, keyframe).anchor, keyframes.read_picture(db, keyframe)[0]
    at = apply(
        invert(anchor.world_from_camera),
        positions_at(stay.track.stamps, stay.track.points, np.array([anchor.stamp]))[0],
    )
    lens = anchor.intrinsics
    u, v = np.clip(lens.project(at), 0, (lens.width - 1, lens.height - 1))
    half = _AROUND_M * lens.fx / max(at[2], 0.3)
    box = tuple(int(max(edge, 0)) for edge in (u - half, v - half, u + half, v + half))
    return Sitting(stay.id, keyframe, anchor.stamp, crop(picture, box), _MOVING)
