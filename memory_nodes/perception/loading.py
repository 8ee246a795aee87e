"""The models and words that go with a memory file."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from memory_nodes.errors import ModelError
from memory_nodes.models.interfaces import ReadingEncoder
from memory_nodes.models.loading import load_detector, load_encoder
from memory_nodes.models.weights import identity
from memory_nodes.perception.vocabulary import MAX_EXTRA_WORDS, Word, vocabulary
from memory_nodes.settings import ModelSettings, Settings
from memory_nodes.store.database import Database

if TYPE_CHECKING:
    from memory_nodes.perception.perceiver import Eyes, Perceiver


def models_for(db: Database, settings: Settings) -> ModelSettings:
    """The weights that the memory was built with, where the settings name none."""
    given = settings.models.model_dump(exclude_unset=True)
    return ModelSettings(**(db.fact("weights") or {}) | given)


def words_for(db: Database, settings: Settings) -> tuple[Word, ...]:
    """The built-in words, those that the memory was built with, and those of the settings."""
    return vocabulary([*(db.fact("vocabulary") or []), *settings.vocabulary])


def encoder_for(db: Database, settings: Settings) -> ReadingEncoder:
    """The encoder whose vectors the memory holds."""
    encoder = load_encoder(models_for(db, settings))
    _require(db, encoder.name)
    return encoder


def load_eyes(db: Database, settings: Settings, eyes: "Eyes | None") -> "Eyes":
    """Perception for a memory that is being written: the given one, or else the built-in one."""
    if eyes is None:
        return load_perceiver(*enrol(db, settings), settings.range_m)
    _require(db, eyes.model)
    db.settle("encoder", eyes.model)
    return eyes


def enrol(db: Database, settings: Settings) -> tuple[ModelSettings, tuple[Word, ...]]:
    """Record the models and words that a memory is being written with, and give them."""
    models, words = models_for(db, settings), words_for(db, settings)
    _require(db, model := identity(models.encoder_weights))
    db.settle("encoder", model)
    db.settle("weights", {"encoder_weights": _portable(models.encoder_weights)})
    learn_words(db, [word.name for word in words])
    return models, words


def learn_words(db: Database, names: Iterable[str]) -> None:
    """Add names to the memory's own words, as far as there is room."""
    known, built_in = db.fact("vocabulary") or [], {word.name for word in vocabulary()}
    own = [name for name in dict.fromkeys([*known, *names]) if name not in built_in][:MAX_EXTRA_WORDS]
    if own != known:
        db.revise("vocabulary", own)


def load_perceiver(models: ModelSettings, words: tuple[Word, ...], range_m: float, detects: bool = True) -> "Perceiver":
    """The built-in perception. Unless it `detects`, it only describes the boxes that it is given."""
    from memory_nodes.perception.perceiver import Perceiver

    encoder = load_encoder(models)
    encoder.expect_pictures()
    return Perceiver(load_detector(models, [word.name for word in words]) if detects else None, encoder, words, range_m)


def _portable(weights: str) -> str:
    """A hub name as it is, and a folder by its full path, so that it is found from any working directory."""
    return str(Path(weights).resolve()) if Path(weights).is_dir() else weights


def _require(db: Database, model: str) -> None:
    if (stored := db.fact("encoder")) not in (None, model):
        raise ModelError(f"The memory holds vectors of {stored}, which {model} cannot read. Use the same encoder.")
