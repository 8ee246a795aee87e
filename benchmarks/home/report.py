"""The benchmark's tables, as Markdown, and its plots."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.home.ablations import ABLATIONS
from benchmarks.home.questions import DELAYS, SORTS, TASKS
from benchmarks.home.scores import GOALS, TARGETS, Share, accuracy, blame, event_shares, target_of
from benchmarks.home.trial import BASELINES, IN_WORDS, PRODUCT, Result

_TITLES = {"true": "True detections", "real": "Real models"}
_SYSTEMS = (PRODUCT, IN_WORDS, *BASELINES)
_GROUPINGS = {"goal": tuple(GOALS), "task": TASKS, "sort": SORTS, "delay": tuple(DELAYS)}


def tables(results: Sequence[Result]) -> str:
    """Percentages, each with its 95% interval. A missed target is in bold."""
    runs, parts = _runs(results), []
    for detections, run in runs.items():
        looks = {name: sum(result.looks[name] for result in run) for name in run[0].looks}
        parts.append(
            f"## {_TITLES[detections]}\n\nSeeds {', '.join(str(result.seed) for result in run)}: "
            f"{sum(result.frames for result in run)} frames, "
            f"{looks[PRODUCT]} detector runs for {PRODUCT} and {looks['baselines']} for the baselines."
        )
        events = {system: event_shares(run, system) for system in run[0].events}
        rows = []
        for name, own in events[PRODUCT].items():
            cells = [_cell(shares[name]) for shares in events.values()]
            missed = own.value < TARGETS[detections].get(name, 0)
            rows.append([name, str(own.cases), f"**{cells[0]}**" if missed else cells[0], *cells[1:]])
        parts.append(_table(["Change events", "n", *events], rows))
        for by, keys in _GROUPINGS.items():
            columns = [accuracy(run, system, by) for system in _SYSTEMS]
            rows = [
                [key, str(columns[0][key].cases), *(_cell(c[key]) for c in columns)]
                for key in keys
                if key in columns[0]
            ]
            for row in (row for row in rows if columns[1][row[0]].value < target_of(row[0], detections)):
                row[3] = f"**{row[3]}**"
            if by == "goal":
                errors = [sum(share.cases - share.hits for share in column.values()) for column in columns]
                rows.append(["Errors in all of these", "", *map(str, errors)])
            parts.append(_table([f"By {by}", "n", *_SYSTEMS], rows))
        columns = [accuracy(run, name, "task") for name in ABLATIONS]
        rows = [[task, *(f"{100 * c[task].value:.0f}" for c in columns)] for task in TASKS if task in columns[0]]
        parts.append(_table(["In words, leaving out", *ABLATIONS], rows))
        tallies = {name: np.sum([result.stories[name] for result in run], axis=0) for name in run[0].stories}
        rows = [[name, f"{whole:.0f}", f"{part / max(whole, 1):.2f}"] for name, (part, whole) in tallies.items()]
        parts.append(_table(["Stories", "n", PRODUCT], rows))
    if len(runs) == len(_TITLES):
        shares = blame(runs["true"], runs["real"])
        rows = [[task, *(f"{100 * share:.0f}" for share in shares[task].values())] for task in TASKS if task in shares]
        parts += ["## Where errors arise", _table(["In words, real models", *next(iter(shares.values()))], rows)]
    return "\n\n".join(parts) + "\n"


def plot(results: Sequence[Result], out: Path) -> None:
    """Events, and accuracy by sort and by delay, with a row for each kind of detections."""
    runs = _runs(results)
    figure = Figure((15, 3.6 * len(runs)), layout="constrained")
    grid = figure.subplots(len(runs), 3, squeeze=False, sharey=True, width_ratios=(3, 6, 5))
    for row, (detections, run) in zip(grid, runs.items(), strict=True):
        row[0].set(ylabel=f"{_TITLES[detections]}, %", ylim=(0, 102))
        for n, system in enumerate(_SYSTEMS):
            panels = {"Change events": event_shares(run, system) if system in run[0].events else {}}
            for by in ("sort", "delay"):
                shares = accuracy(run, system, by)
                panels[f"Questions by {by}"] = {key: shares[key] for key in _GROUPINGS[by] if key in shares}
            for axes, (title, shown) in zip(row, panels.items(), strict=True):
                if shown:
                    values, places = np.array([100 * share.value for share in shown.values()]), np.arange(len(shown))
                    reach = np.abs(100 * np.array([share.interval for share in shown.values()]).T - values)
                    axes.bar(
                        places + (n - 2) * 0.17, values, 0.17, yerr=reach, color=f"C{n}", ecolor="0.4", label=system
                    )
                    axes.set(title=title, xticks=places, xticklabels=list(shown))
    figure.legend(*grid[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=len(_SYSTEMS))
    figure.savefig(out, dpi=90)


def _runs(results: Sequence[Result]) -> dict[str, list[Result]]:
    runs = {detections: [result for result in results if result.detections == detections] for detections in _TITLES}
    return {detections: run for detections, run in runs.items() if run}


def _cell(share: Share) -> str:
    return "{:.0f} ({:.0f}-{:.0f})".format(*(100 * value for value in (share.value, *share.interval)))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
