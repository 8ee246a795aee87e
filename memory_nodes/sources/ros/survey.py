"""What a robot publishes, as far as it has been seen."""

import math
from dataclasses import dataclass, field

from memory_nodes.errors import InputError
from memory_nodes.geometry.arrays import Array
from memory_nodes.geometry.transform_buffer import TransformBuffer, TransformError
from memory_nodes.records import SECOND
from memory_nodes.sources.ros.messages import POSES, TRANSFORMS, Message, transforms_of

TF_KEPT = 30 * SECOND
SAME_HOUSING_M = 0.25


@dataclass
class Survey:
    """The type of each topic, the first message of those whose type is used, and the tf tree."""

    types: dict[str, str] = field(default_factory=dict)
    first: dict[str, Message] = field(default_factory=dict)
    tree: TransformBuffer = field(default_factory=lambda: TransformBuffer(TF_KEPT))

    def wants(self, topic: str) -> bool:
        """Whether another message on a topic could tell anything new."""
        return topic not in self.first or self.types[topic] in TRANSFORMS

    def add(self, topic: str, kind: str, message: Message) -> None:
        """Take note of a message of a type that is used."""
        self.types[topic] = kind
        self.first.setdefault(topic, message)
        for transform in transforms_of(topic, message) if kind in (*TRANSFORMS, *POSES) else ():
            self.tree.add(*transform)

    def topics(self, *kinds: str) -> list[str]:
        """The topics of these types that have had a message."""
        return sorted(topic for topic in self.first if self.types[topic] in kinds)

    def named(self, option: str, name: str, *kinds: str) -> str:
        """The topic that an option names."""
        for topic in self.topics(*kinds):
            if topic.lstrip("/") == name.lstrip("/"):
                return topic
        raise InputError(f"{option} {name} has no messages of that kind. There are: {listed(self.topics(*kinds))}.")

    def offset(self, target: str, source: str) -> Array | None:
        """The latest target_from_source, if tf has it."""
        try:
            return self.tree.lookup(target, source, None)
        except TransformError:
            return None

    def same_housing(self, first: str, second: str) -> bool:
        """Whether tf puts two frames close enough to belong to one camera."""
        offset = self.offset(first, second)
        return offset is not None and math.hypot(*offset[:3, 3]) < SAME_HOUSING_M

    def frame_names(self) -> list[str]:
        """The tf frames, without those that stand for pose topics."""
        return sorted(frame for frame in self.tree.frames if frame and not frame.startswith("/"))

    def frames(self) -> str:
        """The tf frames, for a message."""
        return listed(self.frame_names())


def listed(names: list[str], most: int = 40) -> str:
    """Names for a message."""
    return ", ".join(names[:most] + ["..."] * (len(names) > most)) or "none"
