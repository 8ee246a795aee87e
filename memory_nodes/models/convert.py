"""Converts a two-tower network for OpenVINO. Runs as a child process: `python -m ... FAMILY WEIGHTS TARGET`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import torch

from memory_nodes.errors import ModelError
from memory_nodes.models.interfaces import Family
from memory_nodes.models.telemetry import import_openvino
from memory_nodes.models.towers import load_towers
from memory_nodes.models.weights import reading


def convert(family: Family, source: Path, target: Path) -> None:
    """Writes both towers, the tokenizer and the facts into the folder `target`."""
    openvino = import_openvino()
    with reading(source):
        towers = load_towers(family, source)
    side = towers.facts.side_px
    image = _traced(towers.image, torch.zeros(1, side, side, 3, dtype=torch.uint8))
    openvino.save_model(image, target / "image.xml")
    text = _traced(towers.text, torch.tensor([towers.tokenizer.encode("a mug").ids]))
    openvino.save_model(text, target / "text.xml")
    towers.tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    (target / "facts.json").write_text(json.dumps(asdict(towers.facts)))


def _traced(tower: torch.nn.Module, example: torch.Tensor) -> Any:
    with torch.no_grad():
        return import_openvino().convert_model(tower, example_input=example, input=[list(example.shape)])


if __name__ == "__main__":
    try:
        convert(cast(Family, sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
    except ModelError as error:
        Path(sys.argv[3], "error.txt").write_text(str(error))
        sys.exit(1)
