"""Reading questions that people wrote, and the time that a question takes on a large memory."""

import json
import time
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.crowd import multiply
from benchmarks.figures import Figure, at_least, at_most, noted
from benchmarks.home.eyes import TrueEyes
from benchmarks.home.questions import questions
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import ROUNDS, Simulation
from benchmarks.home.truth import Truth
from memory_nodes import Query, Settings, SpatialMemory
from memory_nodes.models.loading import load_encoder

_OF_PLACES = (
    "What is on the {station}?",
    "What changed in the {room} today?",
    "How many mugs are in the {room}?",
    "What is next to the {name}?",
    "Where was the {name} at noon?",
    "Where is the nearest {name}?",
)


def run(data: Path, seed: int) -> list[Figure]:
    """On one day in a simulated home, with true detections."""
    recording = recorded(Simulation(seed))
    truth, encoder = Truth(recording), load_encoder(Settings().models)
    end, eyes = truth.simulation.patrols[len(ROUNDS) - 1].stamps[-1], TrueEyes(truth.life.things, encoder)
    with TemporaryDirectory() as folder:
        with SpatialMemory(day := Path(folder, "day.db"), write=True, eyes=eyes) as memory:
            for frame, eyes.owners in takewhile(lambda shot: shot[0].stamp <= end, recording.frames()):
                memory.observe(frame)
            count = len(memory.objects())
        with SpatialMemory(day) as memory:
            figures = read_open_eqa(memory, data)
        for objects, target in ((1000, 20), (10_000, 40)):
            multiply(day, large := Path(folder, f"{objects}.db"), -(-objects // count))
            figures += _timed(large, _wordings(truth), f"{objects} objects", target)
    return figures


def read_open_eqa(memory: SpatialMemory, data: Path) -> list[Figure]:
    """The odd lines, counted from 0, were held out while the parser was written. Their labels are model-made."""
    lines = (data / "questions" / "open_eqa.jsonl").read_text(encoding="utf-8").splitlines()
    labels = json.loads(Path(__file__).with_name("open_eqa_labels.json").read_text(encoding="utf-8"))
    right, confident, others = [], 0, 0
    for n, row in list(enumerate(map(json.loads, lines)))[1::2]:
        answer = memory.ask(row["question"], thorough=False)
        if row["category"] == "object localization":
            right.append(
                answer.query is not None and _gist(answer.query) == _gist(Query.model_validate(labels[str(n)]))
            )
        else:
            others += 1
            confident += answer.status in ("answered", "absent") and any(m.score > 0.5 for m in answer.matches)
    return [
        at_least("OpenEQA, held-out localisation: right target and conditions", float(np.mean(right)), 0.95),
        noted(f"OpenEQA, {others} other held-out questions: answered with confidence", confident),
    ]


def _gist(query: Query) -> tuple[object, ...]:
    """The labels say that something cannot be used, and not in which words; nor do they give times."""
    return query.model_dump(exclude={"unused", "start", "end"}), bool(query.unused)


def _wordings(truth: Truth) -> list[str]:
    random, house = np.random.default_rng(0), truth.simulation.house
    stations = [station for room in house.rooms for station in room.stations if station.name != "floor"]
    names = [kind.name for kind in truth.life.things if kind.name and kind.use == "small"]
    asked = [question.words for question in questions(truth) if not question.query.picture]
    for wording in _OF_PLACES * 20:
        station = stations[random.integers(len(stations))]
        asked.append(wording.format(station=station.name, room=station.room, name=names[random.integers(len(names))]))
    return [asked[n] for n in random.permutation(len(asked))]


def _timed(path: Path, wordings: list[str], title: str, target_ms: float) -> list[Figure]:
    """One pass through an open memory, so that each phrase is new once."""
    began, times = time.perf_counter(), []
    with SpatialMemory(path) as memory:
        memory.ask("where is the thingummy?", thorough=False)
        first_s = time.perf_counter() - began
        for words in wordings:
            began = time.perf_counter()
            memory.ask(words, thorough=False)
            times.append(1000 * (time.perf_counter() - began))
    return [
        noted(f"{title}: opening, loading the encoder and a first question, s", first_s),
        noted(f"{title}: a question in words, median ms", float(np.median(times))),
        at_most(f"{title}: a question in words, p95 ms", float(np.percentile(times, 95)), target_ms),
        noted(f"{title}: a question in words, slowest ms", max(times)),
    ]
