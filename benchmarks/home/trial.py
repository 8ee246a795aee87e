"""One home, lived through by the product and the baselines side by side."""

import os
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias, get_args

from benchmarks.home.ablations import ABLATIONS, Ablated
from benchmarks.home.baselines import FeatureVoxels, NearestKeyframes, ObjectMap
from benchmarks.home.eyes import SharedEyes, TrueEyes
from benchmarks.home.grading import grade, identity_switches
from benchmarks.home.questions import Question, questions
from benchmarks.home.recording import Recording
from benchmarks.home.simulation import portrait
from benchmarks.home.stories import Stories
from benchmarks.home.systems import Product, System, put
from benchmarks.home.truth import Truth
from memory_nodes import SpatialMemory
from memory_nodes.models.loading import load_encoder
from memory_nodes.perception.loading import load_perceiver
from memory_nodes.perception.vocabulary import vocabulary
from memory_nodes.records import SECOND, Position
from memory_nodes.settings import Settings

Detections: TypeAlias = Literal["true", "real"]

DETECTIONS: tuple[Detections, ...] = get_args(Detections)
REPORTING_SEEDS = (100, 101)
"""Seeds below 100 are for tuning."""
PRODUCT, IN_WORDS = "spatial-memory", "spatial-memory, in words"
BASELINES = {"object map": ObjectMap, "feature voxels": FeatureVoxels, "nearest keyframe": NearestKeyframes}
_QUESTION_HEADING = -0.5
"""A question's picture shows the thing from another side than the picture behind a true detection's vector."""


@dataclass
class Result:
    """Plain data, so that it can be kept as JSON."""

    seed: int
    detections: Detections
    frames: int = 0
    looks: dict[str, int] = field(default_factory=lambda: {PRODUCT: 0, "baselines": 0})
    questions: list[dict[str, str]] = field(default_factory=list)
    right: dict[str, list[bool]] = field(default_factory=dict)
    """Per system, for each question."""
    events: dict[str, dict[str, int]] = field(default_factory=dict)
    """Per system: right, false, missed, switches, chances."""
    stories: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Further tallies of the product's, each a part and a whole."""


def run_trial(recording: Recording, detections: Detections) -> Result:
    """Each question is asked when its time comes, so no system has seen the future."""
    os.environ["TZ"] = "UTC"  # The home's own zone, which the questions' days are in.
    time.tzset()
    truth, settings, patrols = Truth(recording), Settings(), recording.simulation.patrols
    result, encoder = Result(recording.simulation.seed, detections), load_encoder(settings.models)
    true = TrueEyes(truth.life.things, encoder)
    eyes = SharedEyes(true if detections == "true" else load_perceiver(settings.models, vocabulary(), settings.range_m))
    baselines = {name: kind(encoder) for name, kind in BASELINES.items()}
    # They cannot tell when a look pays, so they get each of the product's looks, and two more at every stop.
    steady = {
        int(p.stamps[p.stamps <= left - early][-1])
        for p in patrols
        for _, left in p.stops.values()
        for early in (0, SECOND)
    }
    ends, waiting = {int(p.stamps[-1]): int(p.stamps[0]) for p in patrols}, deque(questions(truth))
    with TemporaryDirectory() as folder, SpatialMemory(Path(folder, "home.db"), write=True, eyes=eyes) as memory:
        product = Product(memory, thorough=detections == "real")
        systems: dict[str, System] = {PRODUCT: product, **baselines}
        ablated, stories = {name: Ablated(memory, encoder, name) for name in ABLATIONS}, Stories(truth, memory)
        stocks = {name: list[dict[str, Position]]() for name in systems}
        for frame, true.owners in recording.frames():
            while waiting and waiting[0].now < frame.stamp:
                _ask(waiting.popleft(), product, systems, ablated, result)
            looked = memory.observe(frame).looked is not None
            result.frames += 1
            stories.count_sightings(frame.stamp)
            result.looks[PRODUCT] += looked
            if looked or frame.stamp in steady:
                result.looks["baselines"] += 1
                for baseline in baselines.values():
                    baseline.observe(frame, eyes.look(frame))
            if frame.stamp in ends:
                for baseline in baselines.values():
                    baseline.end_patrol(ends[frame.stamp], frame.stamp)
                for name, system in systems.items():
                    stocks[name].append(system.positions())
                if later := [start for start in ends.values() if start > frame.stamp]:
                    stories.forecast(frame.stamp, later[0])
        for question in waiting:
            _ask(question, product, systems, ablated, result)
        for name, system in systems.items():
            graded, (switches, chances) = grade(system.events(), truth), identity_switches(stocks[name], truth)
            counts = {key: len(found) for key, found in vars(graded).items()}
            result.events[name] = counts | {"switches": switches, "chances": chances}
        result.stories = stories.tallies()
    return result


def _ask(
    question: Question, product: Product, systems: dict[str, System], ablated: dict[str, Ablated], result: Result
) -> None:
    query = question.query
    picture = portrait(query.picture, _QUESTION_HEADING).colour if query.picture else None
    replies = {name: put(system, query, picture) for name, system in systems.items()}
    replies[IN_WORDS] = product.ask(question.words, picture, question.now)
    replies |= {name: each.ask(question.words, picture, question.now) for name, each in ablated.items()}
    subject = query.picture.model if query.picture else query.name or question.words
    result.questions.append({"task": question.task, "sort": question.sort, "delay": question.delay, "subject": subject})
    for name, reply in replies.items():
        result.right.setdefault(name, []).append(reply.satisfies(question.expected))
