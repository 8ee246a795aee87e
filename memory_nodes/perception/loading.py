"""The models and words that go with a memory file."""

from pathlib import Path
from typing import TYPE_CHECKING

from memory_nodes.errors import ModelError
from memory_nodes.models.interfaces import Encoder
from memory_nodes.models.loading import load_detector, load_encoder
from memory_nodes.perception.vocabulary import Word, vocabulary
from memory_nodes.settings import ModelSettings, Settings
from memory_nodes.store.database import Database

if TYPE_CHECKING:
    from memory_nodes.perception.perceiver import Eyes


def models_for(db: Database, settings: Settings) -> ModelSettings:
    """The weights that the memory was built with, where the settings name none."""
    given = settings.models.model_dump(exclude_unset=True)
    return ModelSettings(**(db.fact("weights") or {}) | given)


def words_for(db: Database, settings: Settings) -> tuple[Word, ...]:
    """The built-in words, those that the memory was built with, and those of the settings."""
    return vocabulary([*(db.fact("vocabulary") or []), *settings.vocabulary])


def encoder_for(db: Database, settings: Settings) -> Encoder:
    """The encoder whose vectors the memory holds."""
    encoder = load_encoder(models_for(db, settings))
    _require(db, encoder.name)
    return encoder


def load_eyes(db: Database, settings: Settings, eyes: "Eyes | None") -> "Eyes":
    """Perception for a memory that is being written: the given one, or else the built-in one."""
    from memory_nodes.perception.perceiver import Perceiver

    if eyes is None:
        models, words, encoder = models_for(db, settings), words_for(db, settings), encoder_for(db, settings)
        eyes = Perceiver(load_detector(models, [word.name for word in words]), encoder, words, settings.range_m)
        db.settle("weights", {"encoder_weights": _portable(models.encoder_weights)})
        db.revise("vocabulary", [word.name for word in words[len(vocabulary()) :]])
    _require(db, eyes.model)
    db.settle("encoder", eyes.model)
    return eyes


def _portable(weights: str) -> str:
    """A hub name as it is, and a folder by its full path, so that it is found from any working directory."""
    return str(Path(weights).resolve()) if Path(weights).is_dir() else weights


def _require(db: Database, model: str) -> None:
    if (stored := db.fact("encoder")) not in (None, model):
        raise ModelError(f"The memory holds vectors of {stored}, which {model} cannot read. Use the same encoder.")
