"""Adding up the results of trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scipy.stats import norm

from benchmarks.figures import Figure, at_least, noted
from benchmarks.home.recording import recorded
from benchmarks.home.simulation import Simulation
from benchmarks.home.trial import DETECTIONS, IN_WORDS, PRODUCT, Result, run_trial

TARGETS = {"true": {"precision": 0.95, "recall": 0.95}, "real": {"precision": 0.85, "recall": 0.8}}
GOALS = {
    "Where now, and last seen": (("where now", "last seen"), {"true": 0.97, "real": 0.85}),
    "By behaviour; when": (("by behaviour", "which and when", "when"), {"true": 0.92, "real": 0.75}),
    "By picture": (("by picture",), {"true": 0.92, "real": 0.8}),
    "Never seen or gone": (("never existed", "gone"), {"true": 0.98, "real": 0.95}),
}
"""Groups of tasks, with the share that each of them should reach in words."""
_Z = float(norm.ppf(0.975))


@dataclass(frozen=True)
class Share:
    """A share of some cases, of which `independent` are about different things."""

    hits: int
    cases: int
    independent: int

    @property
    def value(self) -> float:
        """0 if there are no cases."""
        return self.hits / max(self.cases, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        p, weight = self.value, _Z**2 / max(self.independent, 1e-9)
        reach = (weight * p * (1 - p) + weight**2 / 4) ** 0.5
        return max((p + weight / 2 - reach) / (1 + weight), 0), min((p + weight / 2 + reach) / (1 + weight), 1)


def event_shares(results: Sequence[Result], system: str) -> dict[str, Share]:
    """Precision, recall and identity switches."""
    right, false, missed, switches, chances = (
        sum(result.events[system][key] for result in results)
        for key in ("right", "false", "missed", "switches", "chances")
    )
    counts = {
        "precision": (right, right + false),
        "recall": (right, right + missed),
        "identity switches": (switches, chances),
    }
    return {name: Share(hits, cases, cases) for name, (hits, cases) in counts.items()}


def goal_of(task: str) -> str:
    """The group that a task is in; empty for none."""
    return next((goal for goal, (tasks, _) in GOALS.items() if task.split(",")[0] in tasks), "")


def target_of(task: str, detections: str) -> float:
    """For a task or a group of them; 0 if there is none."""
    goal = task if task in GOALS else goal_of(task)
    return GOALS[goal][1][detections] if goal else 0


def accuracy(results: Sequence[Result], system: str, by: str) -> dict[str, Share]:
    """For each task, goal, sort or delay. Questions about one thing in one home count as one case in the interval."""
    groups: dict[str, list[tuple[bool, int, str]]] = {}
    for result in results:
        for question, right in zip(result.questions, result.right[system], strict=True):
            key = goal_of(question["task"]) if by == "goal" else question[by]
            groups.setdefault(key, []).append((right, result.seed, question["subject"]))
    return {
        key: Share(sum(r[0] for r in rows), len(rows), len({r[1:] for r in rows}))
        for key, rows in groups.items()
        if key
    }


def blame(true: Sequence[Result], real: Sequence[Result]) -> dict[str, dict[str, float]]:
    """Per task, the shares of the product's answers in words, with the real models, that each stage got wrong.

    Perception: right with true detections. Parsing: right with those only when typed. Memory: not even then.
    """
    stages: dict[str, list[str]] = {}
    for ideal, actual in zip(true, real, strict=True):
        outcomes = ideal.right[PRODUCT], ideal.right[IN_WORDS], actual.right[IN_WORDS]
        for question, typed, worded, right in zip(ideal.questions, *outcomes, strict=True):
            stage = "right" if right else "perception" if worded else "parsing" if typed else "memory"
            stages.setdefault(question["task"], []).append(stage)
    order = "right", "perception", "memory", "parsing"
    return {task: {stage: found.count(stage) / len(found) for stage in order} for task, found in stages.items()}


def run(data: Path, seed: int) -> list[Figure]:
    """One home, with true detections and with the real models. It needs no recordings."""
    recording = recorded(Simulation(seed))
    return [figure for detections in DETECTIONS for figure in figures(run_trial(recording, detections))]


def figures(result: Result) -> list[Figure]:
    """One trial, in the form that all benchmarks print."""
    found, targets = [], TARGETS[result.detections]
    for system in result.right:
        title = f"{result.detections} detections, {system}"
        for name, share in event_shares([result], system).items() if system in result.events else ():
            judged = system == PRODUCT and name in targets
            found.append(
                at_least(f"{title}: {name}", share.value, targets[name])
                if judged
                else noted(f"{title}: {name}", share.value)
            )
        for task, share in sorted(accuracy([result], system, "task").items()):
            target = target_of(task, result.detections) if system == IN_WORDS else 0
            name = f"{title}: {task}"
            found.append(at_least(name, share.value, target) if target else noted(name, share.value))
    return found + [noted(name, part / max(whole, 1)) for name, (part, whole) in result.stories.items()]
