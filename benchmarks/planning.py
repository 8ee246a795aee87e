"""What a planner gets: searches and contexts in a reporting home, relocalisation, and the trigger."""

import os
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tokenizers import Tokenizer

from benchmarks import relocalising, waking
from benchmarks.figures import Figure, at_least, at_most, noted
from benchmarks.home.briefings import holds_evidence
from benchmarks.home.eyes import TrueEyes
from benchmarks.home.questions import questions
from benchmarks.home.recording import Recording, recorded
from benchmarks.home.searches import errands, run_errand
from benchmarks.home.simulation import Simulation
from benchmarks.home.trial import REPORTING_SEEDS
from benchmarks.home.truth import Truth
from memory_nodes import Planner, Settings, SpatialMemory
from memory_nodes.models.hub import set_up_hub
from memory_nodes.models.loading import load_encoder
from memory_nodes.upkeep.backups import backup

_TOKENS = 1000


@dataclass
class Tally:
    """Rows of what each trial gave."""

    searches: list[tuple[bool, bool, float, bool, float]] = field(default_factory=list)
    """Whether the move was a habit; then found and metres, for the product and for the sweep."""
    contexts: list[tuple[bool, int]] = field(default_factory=list)
    """Whether it held the evidence, and its tokens by GPT-2."""


def run(data: Path, seed: int) -> list[Figure]:
    """The seed picks the home, and the half of each recording that is held out."""
    live_through(recorded(Simulation(REPORTING_SEEDS[0] + seed)), tally := Tally())
    return [*figures(tally), *relocalising.run(data, seed), *waking.run(data, seed)]


def live_through(recording: Recording, tally: Tally) -> None:
    """With true detections. Searches start from a copy of the memory as it is before each patrol.

    Every other thing that has moved is searched for.
    """
    os.environ["TZ"] = "UTC"
    time.tzset()
    set_up_hub()
    simulation, truth, tokenizer = (
        recording.simulation,
        Truth(recording),
        Tokenizer.from_pretrained("openai-community/gpt2"),
    )
    eyes = TrueEyes(truth.life.things, load_encoder(Settings().models))
    waiting = deque(question for question in questions(truth) if not question.query.picture)
    starts = {int(patrol.stamps[0]): n for n, patrol in enumerate(simulation.patrols) if n}
    with TemporaryDirectory() as folder, SpatialMemory(Path(folder, "home.db"), write=True, eyes=eyes) as memory:

        def brief_until(stamp: float) -> None:
            while waiting and waiting[0].now < stamp:
                text = Planner(memory).context(waiting[0].words, _TOKENS, now=waiting[0].now).text
                tally.contexts.append((holds_evidence(text, waiting.popleft()), len(tokenizer.encode(text))))

        for frame, owners in recording.frames():
            brief_until(frame.stamp)
            if patrol := starts.get(frame.stamp):
                backup(memory, copy := Path(folder, f"{patrol}.db"))
                for errand in islice(errands(truth, patrol), patrol % 2, None, 2):
                    ours, swept = (run_errand(simulation, errand, copy, eyes, eyes, s) for s in (False, True))
                    tally.searches.append((errand.by_habit, *ours, *swept))
            eyes.owners = owners
            memory.observe(frame)
        brief_until(np.inf)


def figures(tally: Tally) -> Iterator[Figure]:
    """Travel is summed over all trials, found or not."""
    searches, (held, tokens) = np.array(tally.searches), np.array(tally.contexts).T
    yield at_least(f"search: share of {len(searches)} found", searches[:, 1].mean(), 0.9)
    yield at_most("search: travel over the sweep's", searches[:, 2].sum() / searches[:, 4].sum(), 0.5)
    for title, rows in (("by habit", searches[searches[:, 0] == 1]), ("at random", searches[searches[:, 0] == 0])):
        names = "found", "mean metres", "found by the sweep", "mean metres of the sweep"
        for name, value in zip(names, rows.mean(axis=0)[1:], strict=True):
            yield noted(f"search, {len(rows)} moved {title}: {name}", value)
    yield at_least(f"context: share of {len(held)} that hold the evidence", held.mean(), 0.95)
    yield at_most("context: most tokens by GPT-2", tokens.max(), _TOKENS)
    yield noted("context: mean tokens by GPT-2", tokens.mean())
