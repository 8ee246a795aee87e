"""Reading questions that people wrote, and the time that a question takes on a large memory."""

import json
import time
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from benchmarks.crowd import first_day, multiply
from benchmarks.figures import Figure, at_least, at_most, noted
from benchmarks.home.questions import questions
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import Simulation
from benchmarks.home.truth import Truth
from benchmarks.timing import milliseconds
from memory_nodes import Query, SpatialMemory
from memory_nodes.records import SECOND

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
    wordings, p95s = _wordings(Truth(recording)), list[float]()
    with TemporaryDirectory() as folder:
        with SpatialMemory(day := first_day(recording, Path(folder, "day.db"))) as memory:
            figures = read_open_eqa(memory, data)
        for objects in (1000, 10_000):
            multiply(day, large := Path(folder, f"{objects}.db"), objects)
            figures += _timed(large, wordings, objects, p95s)
        return [
            *figures,
            at_most("ten times the objects: p95, times as long", p95s[1] / p95s[0], 2),
            *_beside_emem(Path(folder, "1000.db"), wordings),
        ]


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


def _timed(path: Path, wordings: list[str], objects: int, p95s: list[float]) -> list[Figure]:
    """One pass through an open memory, so that each phrase is new once; and one with the typed forms."""
    began, title = time.perf_counter(), f"{objects} objects"
    with SpatialMemory(path) as memory:
        ask = partial(memory.ask, thorough=False)
        ask("where is the thingummy?")
        first_s = time.perf_counter() - began
        times = [milliseconds(ask, words) for words in wordings]
        typed = [milliseconds(ask, query) for query in [ask(words).query for words in wordings]]
    p95s.append(float(np.percentile(times, 95)))
    return [
        noted(f"{title}: opening, loading the encoder and a first question, s", first_s),
        noted(f"{title}: a question in words, median ms", float(np.median(times))),
        at_most(f"{title}: a question in words, p95 ms", p95s[-1], 20 if objects <= 1000 else 40),
        noted(f"{title}: a question in words, slowest ms", max(times)),
        noted(f"{title}: a typed query, median ms", float(np.median(typed))),
        at_most(f"{title}: a typed query, p95 ms", float(np.percentile(typed, 95)), 2 if objects <= 1000 else 4),
    ]


def _beside_emem(path: Path, wordings: list[str]) -> list[Figure]:
    """eMEM holds each stay as a sentence with its place and time, and gets our text encoder with a cache."""
    from emem import SpatioTemporalMemory
    from emem.config import SpatioTemporalMemoryConfig

    with SpatialMemory(path) as memory, memory.reading() as known:
        vector = cache(lambda text: memory.search.encoder.embed_texts([text])[0])
        provider = SimpleNamespace(dim=len(vector("thing")), embed=lambda texts: np.array([*map(vector, texts)]))
        files = {"db_path": f"{path}.emem", "hnsw_path": f"{path}.hnsw"}
        config = SpatioTemporalMemoryConfig(**files, embedding_dim=provider.dim)
        with SpatioTemporalMemory(config=config, embedding_provider=provider) as theirs:
            for thing, stay in ((each, stay) for each in known.listing() for stay in each.chain):
                theirs.add(f"{thing.colour} {thing.label}", *stay.summary.position, timestamp=stay.last_seen / SECOND)
            theirs.semantic_search("thing")
            memory.ask("where is the thingummy?", thorough=False)
            asks = partial(memory.ask, thorough=False), theirs.semantic_search
            first, again = (np.mean([[milliseconds(ask, w) for ask in asks] for w in wordings], axis=0) for _ in "12")
    return [
        noted("eMEM: a question in words, mean ms", first[1]),
        at_least("times as fast as eMEM", first[1] / first[0], 2),
        noted("times as fast as eMEM when every question is asked again", again[1] / again[0]),
    ]
