"""From settings to networks. A back end's libraries are imported only when it is chosen."""

from collections.abc import Sequence

from memory_nodes.errors import InputError
from memory_nodes.models.devices import choose_device
from memory_nodes.models.interfaces import Detector, Family, Network, ReadingEncoder
from memory_nodes.models.on_cpu import CpuNetwork
from memory_nodes.models.on_torch import TorchNetwork
from memory_nodes.models.owlvit import OwlDetector
from memory_nodes.models.siglip import SiglipEncoder
from memory_nodes.models.weights import identity
from memory_nodes.settings import ModelSettings

OWLVIT_WEIGHTS = "google/owlvit-base-patch32"
GROUNDING_DINO_WEIGHTS = "IDEA-Research/grounding-dino-tiny"


def load_detector(settings: ModelSettings, words: Sequence[str], remember: bool = True) -> Detector:
    """A detector whose score columns are `words`. Raises ModelError if its weights cannot be had.

    Without `remember`, no word is written to the cache on disk: that is for the words of a question.
    """
    if not words:
        raise InputError("A detector needs at least one word to look for.")
    device = choose_device(settings.device)
    if settings.detector == "grounding-dino" or (settings.detector == "auto" and device == "cuda"):
        from memory_nodes.models.grounding_dino import GroundingDinoDetector

        weights = settings.detector_weights or GROUNDING_DINO_WEIGHTS
        return GroundingDinoDetector(weights, settings.segmenter_weights, device, words)
    return OwlDetector(_network("owlvit", settings.detector_weights or OWLVIT_WEIGHTS, settings), words, remember)


def load_encoder(settings: ModelSettings) -> ReadingEncoder:
    """The image-text encoder. Raises ModelError if its weights cannot be had."""
    return SiglipEncoder(identity(settings.encoder_weights), _network("siglip", settings.encoder_weights, settings))


def _network(family: Family, weights: str, settings: ModelSettings) -> Network:
    if (device := choose_device(settings.device)) != "cpu":
        return TorchNetwork(family, weights, device)
    return CpuNetwork(family, weights, settings.threads)
