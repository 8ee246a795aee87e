"""What the model has learnt, as bytes."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory_nodes.geometry.arrays import Array
from memory_nodes.planning.waking.cues import Cue

_RELEASE = 1
"""Seeds the checksum. Raise it when the weights change their meaning."""


@dataclass(frozen=True)
class Learnt:
    """The weights, and the digests of the answers that they were trained on."""

    network: Array
    handover: Array
    answers: Array


def digests(past: Sequence[Cue]) -> Array:
    """One number per answer, so that late and corrected feedback counts as new."""
    answers = (ascii((cue.id, cue.useful, cue.used)) for cue in past if cue.useful is not None)
    return np.array([zlib.crc32(answer.encode()) for answer in answers], dtype="<u4")


def packed(learnt: Learnt) -> bytes:
    """A checksum, the weights, then the digests."""
    body = np.append(learnt.network, learnt.handover).astype("<f8").tobytes() + learnt.answers.tobytes()
    return _checksum(body) + body


def unpacked(state: bytes, network: tuple[int, int], handover: tuple[int, int]) -> Learnt | None:
    """Takes the shapes of the weights. None if the state is empty, damaged or from another release."""
    body, split = state[4:], math.prod(network)
    end = 8 * (split + math.prod(handover))
    if len(body) < end or state[:4] != _checksum(body):
        return None
    weights = np.frombuffer(body[:end], "<f8").copy()
    return Learnt(weights[:split].reshape(network), weights[split:].reshape(handover), np.frombuffer(body[end:], "<u4"))


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body, _RELEASE).to_bytes(4, "little")
