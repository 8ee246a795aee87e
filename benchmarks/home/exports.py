"""Recordings for use elsewhere: the truth as JSON, the credits, and the demo's bag."""

import json
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.home.bag import write_bag
from benchmarks.home.catalogue import Kind
from benchmarks.home.furniture import credit, size_of
from benchmarks.home.simulation import Simulation
from benchmarks.home.truth import Sight, Truth
from memory_nodes.records import END_OF_TIME, SECOND

_DEMO_SEED, _DEMO_STOPS = 13, 3


def write_truth(truth: Truth, folder: Path) -> None:
    """`truth.json` and `CREDITS.md`. Times are Unix seconds; a thing's index is its value in the owner images."""
    things = [
        {
            "name": kind.name,
            "label": kind.label,
            "size": size_of(kind).tolist(),
            "twins": truth.twins(n),
            "rests": [_rest(s) for s in truth.of(n)],
        }
        for n, kind in enumerate(truth.life.things)
    ]
    changes = [
        {"kind": c.kind, "thing": c.sight.rest.thing, "after": c.interval[0] / SECOND, "before": c.interval[1] / SECOND}
        | {end: sight.centre.tolist() if sight else None for end, sight in (("from", c.origin), ("to", c.destination))}
        for c in sorted(truth.changes, key=lambda change: change.interval[1])
    ]
    poses = [pose.ravel().tolist() for patrol in truth.simulation.patrols for pose in patrol.poses]
    content = {
        "things": things,
        "changes": changes,
        "stamps": (truth.stamps / SECOND).tolist(),
        "world_from_camera": poses,
    }
    (folder / "truth.json").write_text(json.dumps(content), encoding="utf-8")
    _write_credits([*truth.life.things, *(carry.person for carry in truth.life.carries)], folder)


def write_demo(folder: Path) -> None:
    """The first stops of two patrols through one room, as `home.mcap`."""
    simulation = Simulation(_DEMO_SEED, rooms=1, patrols=2, people=False)
    spans = [(patrol.stamps[0], list(patrol.stops.values())[_DEMO_STOPS - 1][1]) for patrol in simulation.patrols]
    frames = takewhile(lambda frame: frame.stamp <= spans[-1][1], (shot.frame for shot in simulation.shots()))
    with TemporaryDirectory() as scratch:
        write_bag(Path(scratch, "home"), (f for f in frames if any(start <= f.stamp <= end for start, end in spans)))
        (folder / "home.mcap").write_bytes(next(Path(scratch, "home").glob("*.mcap")).read_bytes())
    _write_credits(simulation.life.things, folder)


def _rest(sight: Sight) -> dict[str, object]:
    rest = sight.rest
    return {
        "centre": sight.centre.tolist(),
        "on": rest.spot.station.name if rest.spot else "floor",
        "from": rest.began / SECOND if rest.began else None,
        "until": rest.ended / SECOND if rest.ended < END_OF_TIME else None,
        "why": rest.cause,
        "covered": [[time / SECOND if time < END_OF_TIME else None for time in span] for span in rest.covered],
        "seen": (sight.seen / SECOND).tolist(),
    }


def _write_credits(shown: Iterable[Kind], folder: Path) -> None:
    rows = sorted({f"| {' | '.join(credit(kind))} |" for kind in shown})
    lines = [
        "# Credits\n",
        "The recording was rendered by spatial-memory's home simulator. It shows these models, resized and some",
        "of them tinted, from the furniture libraries of [Sweet Home 3D](https://www.sweethome3d.com/).",
        "Licences: [CC0](https://creativecommons.org/publicdomain/zero/1.0/),",
        "[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/) and",
        "[CC BY 3.0 US](https://creativecommons.org/licenses/by/3.0/us/).\n",
        "| Model | Creator | Licence |\n|---|---|---|",
    ]
    (folder / "CREDITS.md").write_text("\n".join(lines + rows) + "\n", encoding="utf-8")
